"""One row a file, with the counters of all layers added up."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from tf_darshan._model.columns import Ints, Mask, is_in, numbers, texts
from tf_darshan._record import Record

_SUMMED = (
    "opens",
    "reads",
    "zero_reads",
    "sequential_reads",
    "consecutive_reads",
    "writes",
    "bytes_read",
    "bytes_written",
    "bytes_mapped",
)
_TIMES = ("read", "write", "meta")


def layer_tables(record: Record) -> dict[str, pa.Table]:
    """No byte is in two of these: the Arrow reader's reads are only those through a mapping."""
    return {"posix": record.posix, "stdio": record.stdio, "s3": record.s3, "mapped": record.arrow}


def by_file(record: Record, table: pa.Table, name: str) -> Ints:
    """A layer's column, with one value for each row of `files`."""
    values = np.zeros(record.files.num_rows, np.int64)
    values[numbers(table, "file")] = numbers(table, name)
    return values


def file_table(record: Record) -> pa.Table:
    layers = layer_tables(record)

    def summed(name: str) -> Ints:
        return np.sum([by_file(record, table, name) for table in layers.values()], axis=0)

    # A file's layer is the one that moved most of its bytes, or else the first that touched it.
    weights = np.zeros((len(layers), record.files.num_rows), np.int64)
    for weight, table in zip(weights, layers.values(), strict=True):
        moved = numbers(table, "bytes_read") + numbers(table, "bytes_written")
        weight[numbers(table, "file")] = 1 + moved
    seconds = {f"{name}_seconds": summed(f"{name}_ns") / 1e9 for name in _TIMES}
    return pa.table(
        {
            **{name: texts(record.files, name) for name in ("path", "kind", "mount", "filesystem")},
            "layer": pa.array(list(layers)).take(weights.argmax(axis=0)),
            "size": numbers(record.files, "size"),
            **{name: summed(name) for name in _SUMMED},
            **seconds,
            "seconds": sum(seconds.values()),
        }
    )


def is_used(files: pa.Table) -> Mask:
    """What counts as a file of the job: opened, read, written or mapped, not just looked at."""
    touches = sum(numbers(files, name) for name in ("opens", "reads", "writes", "bytes_mapped"))
    return (touches > 0) & ~is_in(files, "kind", ["directory"])


def passes(files: pa.Table) -> Ints:
    """How many times each file was read through, rounded up; 1 if its size is unknown."""
    size, bytes_read = numbers(files, "size"), numbers(files, "bytes_read")
    return np.where(size > 0, -(-bytes_read // np.maximum(size, 1)), bytes_read > 0)


def real_opens(record: Record, files: pa.Table) -> Ints:
    """Darshan's opens include dup, fdopen and fileno, which a C++ stream calls at each read."""
    aliases = [(record.posix, "dups"), (record.posix, "filenos"), (record.stdio, "fdopens")]
    return numbers(files, "opens") - sum(by_file(record, *alias) for alias in aliases)


def read_pattern(files: pa.Table, opens: Ints) -> dict[str, Ints]:
    """Sorts each file's reads into five kinds that add up to `reads`.

    Darshan calls a first read neither sequential nor consecutive, and the empty read at the end
    both, so a file read whole in one call looks half random. Here those two are set apart.
    """
    empty = numbers(files, "zero_reads")
    filled = numbers(files, "reads") - empty
    in_order, adjacent = numbers(files, "sequential_reads"), numbers(files, "consecutive_reads")
    consecutive = np.clip(adjacent - empty, 0, filled)
    forward = np.clip(in_order - adjacent, 0, filled - consecutive)
    rest = filled - consecutive - forward
    first = np.minimum(rest, np.maximum(opens, np.maximum(passes(files), 1)))
    return {
        "first": first,
        "consecutive": consecutive,
        "forward": forward,
        "backward": rest - first,
        "empty": empty,
    }
