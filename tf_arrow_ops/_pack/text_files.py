"""Reads the text of CSV and JSON Lines files in blocks of whole lines."""

import contextlib
import io
from collections.abc import Iterator
from typing import TextIO

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._pack.choosing import COMPRESSIONS

BLOCK_BYTES = 4 << 20
MOST_ROW_BYTES = 64 << 20


@contextlib.contextmanager
def open_text(path: str, encoding: str) -> Iterator[TextIO]:
    """Decompressed by its suffix. Errors while it is open name the file."""
    codec = COMPRESSIONS.get(path.lower().rpartition(".")[2])
    try:
        with storage.open_file(path) as file:
            stream = pa.CompressedInputStream(file, codec) if codec else file
            yield io.TextIOWrapper(stream, encoding, newline="")
    except UnicodeError as error:
        raise ValueError(
            f"{path} is not {encoding.removesuffix('-sig')} text; name its encoding, as in "
            "--encoding cp1252 or --encoding utf-16"
        ) from error
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):
            raise
        raise ValueError(f"{path}: {error}") from error


def line_of(text: TextIO, path: str) -> str:
    line = text.readline(MOST_ROW_BYTES)
    if len(line) == MOST_ROW_BYTES:
        raise ValueError(f"{path} has a line longer than the limit of {MOST_ROW_BYTES >> 20} MiB")
    return line


def block_of(text: TextIO, path: str) -> str:
    """Empty at the end."""
    return text.read(BLOCK_BYTES) + line_of(text, path)
