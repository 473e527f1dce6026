"""What the planner needs from each kind of file or table."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import pyarrow as pa

from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion, Format

if TYPE_CHECKING:
    from tf_arrow_ops._sources.filters import RowFilter


class StoredBatch(NamedTuple):
    rows: int
    size: int  # An estimate of the memory that reading it takes.
    block: Sequence[int] = (0, 0, 0)  # Offset, metadata bytes and body bytes of an IPC message.
    request: dict[str, Any] | None = None  # What the host gets beside the file's request.


@dataclass(frozen=True)
class FilePlan:
    version: FileVersion
    format: Format  # How to read `header`.
    header: bytes  # Holds the schema of the arrays that the converter will get.
    layout: bytes  # Files for which this is equal share one header.
    batches: list[StoredBatch]
    dictionaries: Sequence[Sequence[int]] = field(default=())
    request: dict[str, Any] | None = None  # None if the native reader needs no help.
    checksums: bool = False


class Source(Protocol):
    path: str
    schema: pa.Schema

    def plan(self, columns: pa.Schema, row_filter: "RowFilter | None") -> FilePlan:
        """How to read these of its own columns, from the rows that pass the filter."""


def hosted_plan(
    version: FileVersion, columns: pa.Schema, request: dict[str, Any], batches: list[StoredBatch]
) -> FilePlan:
    """For a source whose batches Python hands over, each with exactly these columns."""
    header = columns.serialize().to_pybytes()
    return FilePlan(version, Format.ARROW_STREAM, header, header, batches, request=request)


@contextlib.contextmanager
def blaming(path: str) -> Iterator[None]:
    """Reports pyarrow's complaints about a file as the native reader reports its own."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if hasattr(error, "_status"):
            raise
        raise binding.tensorflow().errors.DataLossError(None, None, f"{path}: {error}") from error
