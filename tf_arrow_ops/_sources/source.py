"""What each kind of file or table provides: a schema, and stored batches of rows."""

import abc
import contextlib
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources.filters import RowFilter
from tf_ingest._status import Code, Status


class Source(abc.ABC):
    version: FileVersion
    schema: pa.Schema
    rows: NDArray[np.int64]  # Of each stored batch.
    header_bytes = 0  # About what keeping it open costs.
    is_private = False  # Only this process can read it.

    @property
    def path(self) -> str:
        return self.version.path

    @abc.abstractmethod
    def read(self, batch: int, names: Sequence[str]) -> pa.Table:
        """One or more columns of a stored batch, validated and held to the limit on growth."""

    def decoded_fields(self, names: Sequence[str]) -> list[pa.Field]:
        """The types that `read` gives as a rule, which cost no cast."""
        return [self.schema.field(name) for name in names]

    @abc.abstractmethod
    def sizes(self, names: Sequence[str]) -> NDArray[np.int64]:
        """An estimate of the memory that reading each batch takes."""

    def sizes_0_1(self, names: Sequence[str]) -> NDArray[np.int64]:
        """The estimate of 0.1.0, on which the order in its iterator checkpoints depends."""
        return self.sizes(names)

    def hides_sizes(self, names: Sequence[str]) -> bool:
        """Whether `sizes` may be far too low, as for compressed text."""
        return False

    def possible_batches(self, row_filter: RowFilter) -> Sequence[int]:
        """Those that may hold a row that passes."""
        return range(len(self.rows))


@contextlib.contextmanager
def blaming(path: str) -> Iterator[None]:
    """Reports pyarrow's complaints about a file as the native reader reports its own."""
    try:
        yield
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if getattr(error, "errno", None):  # The storage's, not the bytes'.
            raise
        code = Code.RESOURCE_EXHAUSTED if isinstance(error, MemoryError) else Code.DATA_LOSS
        raise Status(code, f"{path}: {error}").exception() from error
