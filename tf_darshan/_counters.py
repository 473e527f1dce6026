"""The counters of a whole job as they are stored."""

from __future__ import annotations

import dataclasses
import json
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 1
FOLDER = "plugins/io"
SUFFIX = ".iojob.json"
MOST_BUCKETS = 512
MOST_BYTES = 1 << 20

COUNTS = ("bytes_read", "bytes_written", "reads", "writes", "metadata_calls", "steps")
TIMES = (
    "thread_seconds",  # In I/O calls, summed over threads.
    "busy_seconds",  # With at least one call in progress.
    "input_wait_seconds",  # Waiting for tf.data's next element, for whatever reason.
    "delay_seconds",  # What fast storage would have saved. The next two are parts of it.
    "listing_delay_seconds",
    "write_delay_seconds",
    "cpu_seconds",
)
COLUMNS = COUNTS + TIMES
_LARGEST = 2**63


class CountersError(ValueError):
    """The bytes are not counters that this release can read."""


@dataclasses.dataclass(frozen=True, eq=False)
class Counters:
    """One process and its workers, from the start of `fit` or of the script."""

    host: str
    pid: int
    rank: int
    job_id: str
    command: str
    scope: str  # "fit" or "script"
    start_time: float
    seconds: float
    finished: bool  # If not, the job is running or was killed.
    workers: int  # Child processes that are counted in.
    sees_waits: bool  # If not, the job's waits for input are hidden from us.
    warnings: tuple[str, ...]
    bucket_seconds: float
    series: dict[str, NDArray[np.float64]]  # For each of COLUMNS, the amount in each bucket.
    path: str = ""  # These two say where it was found, and are not stored.
    run: str = ""

    def total(self, column: str) -> float:
        return float(self.series[column].sum())

    @property
    def edges(self) -> NDArray[np.float64]:
        """Of the buckets, in seconds from `start_time`. The last bucket may be short."""
        edges = np.arange(len(self.series["reads"]) + 1) * self.bucket_seconds
        return np.minimum(edges, self.seconds)


_KINDS = {"str": str, "int": int, "bool": bool, "float": float}
_HEADER = {
    field.name: _KINDS[str(field.type)]
    for field in dataclasses.fields(Counters)
    if field.type in _KINDS and field.default is dataclasses.MISSING
}


def encode(counters: Counters) -> bytes:
    series = {name: counters.series[name].round().astype(np.int64).tolist() for name in COUNTS}
    series |= {name: counters.series[name].round(6).tolist() for name in TIMES}
    header = {name: getattr(counters, name) for name in (*_HEADER, "warnings")}
    return json.dumps({"version": VERSION, **header, "series": series}).encode() + b"\n"


def decode(data: bytes) -> Counters:
    if len(data) > MOST_BYTES:
        raise CountersError(f"the job's counters are damaged: they are over {MOST_BYTES:,} bytes")
    try:
        fields = json.loads(data)
        if (version := _checked(fields["version"], int)) <= VERSION:
            return _counters(fields)
    except KeyError as error:
        raise CountersError(f"the job's counters are damaged: they lack {error}") from error
    except (ValueError, TypeError, RecursionError) as error:
        raise CountersError(f"the job's counters are damaged: {error}") from error
    raise CountersError(
        f"the job's counters have version {version}, and this tf-ingest reads up to {VERSION}: "
        "upgrade tf-ingest"
    )


def _counters(fields: dict[str, Any]) -> Counters:
    header = {name: _checked(fields[name], kind) for name, kind in _HEADER.items()}
    series = {
        name: np.array([_checked(value, float) for value in fields["series"][name]])
        for name in COLUMNS
    }
    (buckets,) = {len(values) for values in series.values()}
    width, seconds = header["bucket_seconds"], header["seconds"]
    if not (seconds >= 1e-6 and width >= 1e-6 and math.ceil(seconds / width) == buckets):
        raise ValueError(f"{buckets} buckets of {width} s do not make {seconds} s")
    if header["start_time"] + seconds > 2**36:
        raise ValueError("the job ends after the year 4000")
    warnings = tuple(_checked(each, str) for each in fields["warnings"])
    return Counters(**header, warnings=warnings, series=series)


def _checked(value: Any, kind: type) -> Any:
    is_kind = type(value) is kind or (kind is float and type(value) is int)
    if not is_kind or (kind in (int, float) and not 0 <= value < _LARGEST):
        raise ValueError(f"{value!r:.40} is not a valid {kind.__name__}")
    return kind(value)
