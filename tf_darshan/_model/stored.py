"""A capture of one process as it is stored, and the figures that are worked out from it."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa

from tf_darshan._model.columns import numbers, sum_by
from tf_darshan._model.file_table import file_table
from tf_darshan._model.host_trace import HostTrace
from tf_darshan._model.scope import record_under
from tf_darshan._model.summary import Summary, summary_of
from tf_darshan._model.timeline import NO_OP, Timeline
from tf_darshan._model.used_files import UsedFiles
from tf_darshan._model.waiting import Waiting, waiting_of
from tf_darshan._record import Record


class ProfileError(ValueError):
    """A profile cannot be read. The message names the file and the cause.

    `load` turns it into a warning, and goes on with the other profiles.
    """


class StoredProfile:
    """Reads its large parts on demand, and again after `release`. Users get a `Profile` of it."""

    def __init__(
        self,
        read_record: Callable[[], Record],
        read_trace: Callable[[], HostTrace] = HostTrace,
        *,
        path: str = "",
        run: str = "",
        capture: str = "",
    ) -> None:
        self._read_record = read_record
        self._read_trace = read_trace
        record = self.record
        self.path = path
        self.run = run
        self.capture = capture
        self.host = record.host
        self.rank = record.rank
        self.pid = record.pid
        self.job_id = record.job_id
        self.engine = record.engine
        self.engine_reason = record.engine_reason
        self.start_time = record.start_unix_ns / 1e9
        self.seconds = record.duration_ns / 1e9
        self.dropped_events = record.dropped_events
        self.warnings = record.warnings

    @cached_property
    def record(self) -> Record:
        return self._read_record()

    @cached_property
    def trace(self) -> HostTrace:
        return self._read_trace()

    @cached_property
    def files(self) -> pa.Table:
        return file_table(self.record)

    @cached_property
    def used_files(self) -> UsedFiles:
        return UsedFiles.among(self.files)

    @cached_property
    def summary(self) -> Summary:
        return summary_of(self.record, self.files, self.used_files)

    @cached_property
    def waiting(self) -> Waiting:
        return waiting_of(self.record, self.files, self.summary, self.trace)

    @cached_property
    def steps(self) -> pa.Table:
        trace, timeline = self.trace, Timeline(self.record)
        starts, ends = trace.steps.starts, trace.steps.ends
        return pa.table(
            {
                "step": pa.array(trace.step_numbers, pa.int64()),
                "start": starts,
                "seconds": ends - starts,
                "input_wait_seconds": trace.waits.overlap(starts, ends),
                **timeline.totals(timeline.steps(trace), len(starts)),
            }
        )

    @cached_property
    def ops(self) -> pa.Table:
        trace, timeline = self.trace, Timeline(self.record)
        found, names = timeline.ops(trace)
        totals = timeline.totals(found + np.int32(1), len(names) + 1)
        table = pa.table({"op": [NO_OP, *names], **totals})
        return sum_by(table.filter(numbers(table, "calls") > 0), ["op"], order="io_seconds")

    def under(self, path: str | os.PathLike[str]) -> StoredProfile:
        return StoredProfile(
            lambda: record_under(self._borrow_record(), os.fspath(path)),
            lambda: self.trace,
            path=self.path,
            run=self.run,
            capture=self.capture,
        )

    def release(self) -> None:
        """Frees the large tables; the figures made from them stay."""
        for name in ("record", "trace", "files"):
            vars(self).pop(name, None)
        if "used_files" in vars(self):
            self.used_files.release(self._borrow_record)

    def _borrow_record(self) -> Record:
        """Without keeping it, if it is not in memory."""
        return vars(self).get("record") or self._read_record()
