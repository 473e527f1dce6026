"""The record's events in seconds, and their attribution to TensorFlow's ops and steps."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_darshan._model.columns import JOB_LAYERS, Mask, numbers, select, texts
from tf_darshan._model.file_table import by_file
from tf_darshan._model.host_trace import HostTrace, thread_key
from tf_darshan._model.intervals import Floats, Intervals, Nesting, slices
from tf_darshan._record import Record

NO_OP = "(no TensorFlow op)"
_ARROW_READ_AHEAD = "(Arrow read-ahead)"


class Timeline:
    def __init__(self, record: Record) -> None:
        self._record = record
        self.complete = record.timeline and not record.dropped_events
        self.files = numbers(record.events, "file")
        self.lengths = numbers(record.events, "length")
        self.offsets = numbers(record.events, "offset")
        self.calls = numbers(record.events, "call")
        self.threads = numbers(record.events, "thread")
        self._thread_keys = [thread_key(i) for i in numbers(record.threads, "line_id").tolist()]

    def __len__(self) -> int:
        return self._record.events.num_rows

    def select(self, layers: Sequence[str] = JOB_LAYERS, categories: Sequence[str] = ()) -> Mask:
        return select(self._record.calls, layers, categories)[self.calls]

    def of_files(self, files: Mask) -> Mask:
        return np.append(files, False)[self.files]  # An event with no file has -1.

    def of_threads(self, keys: Collection[int]) -> Mask:
        return np.array([key in keys for key in self._thread_keys], np.bool_)[self.threads]

    def of_main_thread(self) -> Mask:
        return (numbers(self._record.threads, "tid") == self._record.pid)[self.threads]

    def spans(self, rows: Mask | slice | NDArray[np.intp] = slice(None)) -> tuple[Floats, Floats]:
        starts = numbers(self._record.events, "start_ns")[rows] / 1e9
        ends = self._durations(rows)
        ends += starts
        return starts, ends

    def busy(self, rows: Mask) -> Intervals:
        return Intervals.union(*self.spans(rows))

    def ops(self, trace: HostTrace) -> tuple[NDArray[np.int32], list[str]]:
        """For each event, the innermost op on its thread, as an index into the names, or -1."""
        found = np.full(len(self), -1, np.int32)
        order = np.argsort(self.threads, kind="stable")
        counts = np.bincount(self.threads, minlength=len(self._thread_keys))
        for key, own in zip(self._thread_keys, np.split(order, counts.cumsum()), strict=False):
            spans = trace.ops.get(key)
            if spans is None or not len(spans.labels):
                continue
            nesting = Nesting(spans.starts, spans.ends)
            for part in slices(len(own)):
                starts, ends = self.spans(own[part])
                span = nesting.innermost((starts + ends) / 2)
                found[own[part]] = np.where(span >= 0, spans.labels[span], -1)
        # The Arrow reader fetches on threads of its own, where no op runs.
        decoded = by_file(self._record, self._record.arrow, "decodes") > 0
        found[(found < 0) & self.select(["s3"], ["read"]) & self.of_files(decoded)] = len(
            trace.op_names
        )
        return found, [*trace.op_names, _ARROW_READ_AHEAD]

    def steps(self, trace: HostTrace) -> NDArray[np.int32]:
        """For each event, the step in which it ended, as an index into `steps`, or -1."""
        found = np.empty(len(self), np.int32)
        for rows in slices(len(self)):
            found[rows] = trace.steps.containing(self.spans(rows)[1])
        return found

    def totals(self, groups: NDArray[np.int32], count: int) -> dict[str, NDArray[np.generic]]:
        """The job's calls, bytes and thread time in each of `count` groups; -1 is in none."""
        ours = self.select() & (groups >= 0)

        def moved(category: str) -> NDArray[np.int64]:
            rows = ours & self.select(categories=[category])
            return np.bincount(groups[rows], self.lengths[rows], count).astype(np.int64)

        return {
            "calls": np.bincount(groups[ours], minlength=count),
            "bytes_read": moved("read"),
            "bytes_written": moved("write"),
            "io_seconds": np.bincount(groups[ours], self._durations(ours), count).astype(float),
        }

    def table(self, trace: HostTrace) -> pa.Table:
        record = self._record
        step = self.steps(trace)
        op, op_names = self.ops(trace)
        return pa.table(
            {
                "start": self.spans()[0],
                "seconds": self._durations(slice(None)),
                "call": _labels(self.calls, texts(record.calls, "name")),
                "layer": _labels(self.calls, texts(record.calls, "layer")),
                "category": _labels(self.calls, texts(record.calls, "category")),
                "file": self.files.astype(np.int32),
                "path": _labels(self.files, texts(record.files, "path")),
                "offset": self.offsets.astype(np.int64),
                "length": self.lengths.astype(np.int64),
                "thread": numbers(record.threads, "tid")[self.threads],
                "op": _labels(op, pa.array(op_names)),
                "step": pa.array(np.append(trace.step_numbers, 0)[step], pa.int64(), mask=step < 0),
            }
        )

    def _durations(self, rows: Mask | slice | NDArray[np.intp]) -> Floats:
        return numbers(self._record.events, "duration_ns")[rows] / 1e9


def _labels(rows: NDArray[np.signedinteger], names: pa.Array) -> pa.Array:
    """Each row's name, dictionary-encoded with no name twice; null for row -1."""
    distinct = names.dictionary_encode()
    codes = np.append(distinct.indices.to_numpy(), np.int32(0))[rows]
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=rows < 0), distinct.dictionary)
