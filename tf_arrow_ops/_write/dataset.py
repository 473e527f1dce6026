"""`write_dataset`: shards are written under hidden names, and renamed once all are whole."""

import contextlib
import os
import re
import uuid
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._arguments import whole_number
from tf_arrow_ops._format.shard import EncodedBatch, ShardEncoder, encode
from tf_arrow_ops._sources.listing import PUBLISHING, is_data
from tf_arrow_ops._write.batches import read_tables, rebatch
from tf_ingest._sizes import parse_size

OUR_SHARD = re.compile(r"part-\d{5,}\.arrow")
_UNFINISHED = re.compile(r"\.part-\d{5,}\.[0-9a-f]{32}\.unfinished")
_COMPRESSIONS = ("lz4", "zstd")


def write_dataset(
    data: Any,
    directory: str | os.PathLike[str],
    *,
    rows_per_batch: int | None = None,
    shard_bytes: int | str = "256MiB",
    compression: str | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Writes Arrow files that `dataset` reads with no copy, and returns their paths.

        write_dataset({"image": images, "label": labels}, "s3://my-bucket/shards")

    Args:
      data: a dict of arrays whose first axis is the row, a pyarrow table or reader, a DataFrame,
        or an iterable or tf.data.Dataset of such batches, which is read once, in bounded memory.
      directory: a folder on any scheme. It is made if it is missing.
      rows_per_batch: rows in a stored batch. By default a power of two that takes about 4 MiB,
        or up to 16 MiB to hold 64 rows.
      shard_bytes: the size past which a shard takes no further batch.
      compression: "lz4" or "zstd". Reading then has to decompress.
      overwrite: replaces the shards of an earlier call, once the new ones are whole.

    Raises:
      FileExistsError: if the folder holds data already, and `overwrite` is not set.
      ValueError: for a bad argument, or batches that disagree. Nothing is left behind.
    """
    if rows_per_batch is not None:
        rows_per_batch = whole_number(rows_per_batch, "rows_per_batch", least=1)
    limit = whole_number(parse_size(shard_bytes), "shard_bytes", least=1)
    codec = None if compression is None else str(compression).lower()
    if codec not in (None, *_COMPRESSIONS):
        raise ValueError(f"compression is None or one of {_COMPRESSIONS}, found {compression!r}")
    folder = _storage.normalize(directory)
    files = _storage.files(folder)
    old_names = files.listdir(folder) if files.exists(folder) else []
    _refuse_to_mix(folder, old_names, overwrite)

    schema, tables = read_tables(data)
    if not schema.names:
        raise ValueError("there is nothing to write: the data has no columns")
    files.makedirs(folder)
    batches = encode(schema, rebatch(tables, rows_per_batch), codec)
    unfinished: list[str] = []
    try:
        _write_shards(folder, schema, batches, limit, unfinished)
    except BaseException:
        for path in unfinished:
            with contextlib.suppress(Exception):  # The first error is the one to report.
                files.remove(path)
        raise

    digits = max(5, len(str(len(unfinished) - 1)))
    paths = [_storage.join(folder, f"part-{i:0{digits}}.arrow") for i in range(len(unfinished))]
    moves = list(zip(unfinished, paths, strict=True))
    marker = _storage.join(folder, PUBLISHING)  # Readers refuse a mix of old and new shards.
    with files.GFile(marker, "wb") as file:
        file.write(b"")
    _storage.side_by_side(lambda move: files.rename(*move, overwrite=True), moves)
    if overwrite:
        ours = [
            name for name in old_names if OUR_SHARD.fullmatch(name) or _UNFINISHED.fullmatch(name)
        ]
        stale = {_storage.join(folder, name) for name in ours}.difference(paths)
        _storage.side_by_side(files.remove, sorted(stale))
    files.remove(marker)
    return paths


def _refuse_to_mix(folder: str, names: list[str], overwrite: bool) -> None:
    shards = sorted(name for name in names if OUR_SHARD.fullmatch(name))
    if shards and not overwrite:
        raise FileExistsError(f"{folder} holds shards already; overwrite=True replaces them")
    others = sorted(name for name in names if is_data(name) and not OUR_SHARD.fullmatch(name))
    if others and not overwrite:
        raise FileExistsError(
            f"{folder} holds {others[0]}, which would be read as part of the dataset; choose an "
            "empty folder, or pass overwrite=True to write beside it"
        )


def _write_shards(
    folder: str, schema: pa.Schema, batches: Iterator[EncodedBatch], limit: int, paths: list[str]
) -> None:
    """Adds each file to `paths` before it exists. With no batches, one shard holds the schema."""
    attempt = uuid.uuid4().hex
    batch = next(batches, None)
    while batch is not None or not paths:
        paths.append(_storage.join(folder, f".part-{len(paths):05}.{attempt}.unfinished"))
        with _storage.files(folder).GFile(paths[-1], "wb") as file:
            shard = ShardEncoder(file.write, schema)
            while batch is not None:
                shard.add(batch)
                batch = next(batches, None)
                if batch is not None and (
                    shard.size + batch.message.size > limit or not shard.shares_dictionaries(batch)
                ):
                    break
            shard.finish()
            if _storage.is_local(folder):  # Or a crash could keep the name and lose the bytes.
                file.flush()
                os.fsync(file.fileno())
