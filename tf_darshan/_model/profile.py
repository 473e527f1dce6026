"""One process's I/O during one capture."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from tf_darshan._model.columns import numbers, sum_by, texts
from tf_darshan._model.file_table import file_table
from tf_darshan._model.host_trace import HostTrace
from tf_darshan._model.scope import record_under
from tf_darshan._model.summary import Summary, summary_of
from tf_darshan._model.timeline import NO_OP, Timeline
from tf_darshan._model.waiting import Waiting, waiting_of
from tf_darshan._record import Record

if TYPE_CHECKING:
    from tf_darshan._findings.examination import Examination
    from tf_darshan._findings.finding import Finding


class ProfileError(ValueError):
    """A profile cannot be read. The message names the file and the cause.

    `load` turns it into a warning, and goes on with the other profiles.
    """


class Profile:
    """One process's I/O during one capture. Only `load` and `snapshot` make these.

        profile = tf_darshan.load("logs")[-1]
        profile.summary.read_bandwidth
        profile.files.sort_by([("seconds", "descending")]).slice(0, 10)

    Times in the tables are seconds from `start_time`.
    """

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
        self._find_among_others: Callable[[], list[Finding]] | None = None
        record = self._record
        self.path = path
        self.run = run
        self.capture = capture
        self.host = record.host
        self.rank = record.rank
        self.pid = record.pid
        self.job_id = record.job_id
        self.command = record.command
        self.engine = record.engine
        self.engine_reason = record.engine_reason
        self.start_time = record.start_unix_ns / 1e9
        self.seconds = record.duration_ns / 1e9
        self.dropped_events = record.dropped_events
        self.warnings = record.warnings

    def __repr__(self) -> str:
        return (
            f"Profile(run={self.run!r}, capture={self.capture!r}, host={self.host!r}, "
            f"rank={self.rank}, seconds={self.seconds:.3f})"
        )

    @cached_property
    def summary(self) -> Summary:
        """Totals and distributions."""
        return summary_of(self._record, self.files)

    @cached_property
    def waiting(self) -> Waiting:
        """How long the job waited for input, and how much of that was I/O."""
        return waiting_of(self._record, self.files, self.summary, self._trace)

    @property
    def findings(self) -> list[Finding]:
        """What to change, costliest first. Other profiles loaded with this one are evidence too."""
        from tf_darshan._findings import diagnose

        return self._find_among_others() if self._find_among_others else diagnose([self]).findings

    @cached_property
    def files(self) -> pa.Table:
        """A row for each path, with all layers added up."""
        return file_table(self._record)

    @property
    def posix(self) -> pa.Table:
        """Darshan's POSIX counters, a row for each file."""
        return self._with_paths(self._record.posix)

    @property
    def stdio(self) -> pa.Table:
        """Darshan's STDIO counters, a row for each file."""
        return self._with_paths(self._record.stdio)

    @property
    def s3(self) -> pa.Table:
        """Requests, stalls, cache hits, reads and writes, a row for each object."""
        return self._with_paths(self._record.s3)

    @property
    def arrow(self) -> pa.Table:
        """The Arrow reader's decodes and its reads through mappings, a row for each file."""
        return self._with_paths(self._record.arrow)

    @cached_property
    def events(self) -> pa.Table:
        """A row for each call, with the TensorFlow op and the step that it belongs to."""
        return Timeline(self._record).table(self._trace)

    @cached_property
    def steps(self) -> pa.Table:
        """A row for each marked step, with its wait for input and the I/O that ended in it."""
        trace, timeline = self._trace, Timeline(self._record)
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
        """A row for each type of TensorFlow op that made I/O calls, costliest first."""
        trace, timeline = self._trace, Timeline(self._record)
        found, names = timeline.ops(trace)
        totals = timeline.totals(found + np.int32(1), len(names) + 1)
        table = pa.table({"op": [NO_OP, *names], **totals})
        return sum_by(table.filter(numbers(table, "calls") > 0), ["op"], order="io_seconds")

    def under(self, path: str | os.PathLike[str]) -> Profile:
        """The same capture, with only the files at or below `path`."""
        return Profile(
            lambda: record_under(self._borrow_record(), os.fspath(path)),
            lambda: self._trace,
            path=self.path,
            run=self.run,
            capture=self.capture,
        )

    @cached_property
    def _record(self) -> Record:
        return self._read_record()

    @cached_property
    def _trace(self) -> HostTrace:
        return self._read_trace()

    @cached_property
    def _examination(self) -> Examination:
        from tf_darshan._findings.examination import examine

        return examine(self)

    def _borrow_record(self) -> Record:
        """Without keeping it, if it is not in memory."""
        return vars(self).get("_record") or self._read_record()

    def _release(self) -> None:
        """Frees the large tables; the figures made from them stay. Asking reads them again."""
        for name in ("_record", "_trace", "files", "events"):
            vars(self).pop(name, None)
        if "summary" in vars(self):
            self.summary._used.release(self._borrow_record)

    def _with_paths(self, table: pa.Table) -> pa.Table:
        paths = texts(self._record.files, "path").take(numbers(table, "file"))
        return (
            table.add_column(0, "path", paths) if table.num_columns else pa.table({"path": paths})
        )
