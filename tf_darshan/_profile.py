"""The Profile that users see, from a log folder or from the capture in progress."""

from __future__ import annotations

import dataclasses
import functools
import os
import warnings
from collections.abc import Callable

import pyarrow as pa

from tf_darshan import _tracer
from tf_darshan._findings import Diagnoser, Finding
from tf_darshan._model.columns import numbers, texts
from tf_darshan._model.discovery import read_log_folder
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.summary import Summary
from tf_darshan._model.timeline import Timeline
from tf_darshan._model.waiting import Waiting


class Profile:
    """One process's I/O during one capture. Only `load` and `snapshot` make these.

        profile = tf_darshan.load("logs")[-1]
        profile.summary.read_bandwidth
        profile.files.sort_by([("seconds", "descending")]).slice(0, 10)

    Times in the tables are seconds from `start_time`.
    """

    def __init__(
        self, stored: StoredProfile, diagnoser: Callable[[], Diagnoser] | None = None
    ) -> None:
        self._stored = stored
        self._diagnoser = diagnoser or functools.partial(Diagnoser, [stored])
        self.path, self.run, self.capture = stored.path, stored.run, stored.capture
        self.host, self.rank, self.pid = stored.host, stored.rank, stored.pid
        self.job_id = stored.job_id
        self.command = f"{stored.record.command} {stored.record.arguments}".rstrip()
        self.engine, self.engine_reason = stored.engine, stored.engine_reason
        self.start_time, self.seconds = stored.start_time, stored.seconds
        self.dropped_events, self.warnings = stored.dropped_events, stored.warnings

    def __repr__(self) -> str:
        return (
            f"Profile(run={self.run!r}, capture={self.capture!r}, host={self.host!r}, "
            f"rank={self.rank}, seconds={self.seconds:.3f})"
        )

    @property
    def summary(self) -> Summary:
        """Totals and distributions."""
        return self._stored.summary

    @property
    def waiting(self) -> Waiting:
        """How long the job waited for input, and how much of that was I/O."""
        return self._stored.waiting

    @property
    def findings(self) -> list[Finding]:
        """What to change, costliest first. Other profiles loaded with this one are evidence too."""
        return self._diagnoser().diagnose([self._stored]).findings

    @property
    def files(self) -> pa.Table:
        """A row for each path, with all layers added up."""
        return self._stored.files

    @property
    def posix(self) -> pa.Table:
        """Darshan's POSIX counters, a row for each file."""
        return self._with_paths(self._stored.record.posix)

    @property
    def stdio(self) -> pa.Table:
        """Darshan's STDIO counters, a row for each file."""
        return self._with_paths(self._stored.record.stdio)

    @property
    def s3(self) -> pa.Table:
        """Requests, stalls, cache hits, reads and writes, a row for each object."""
        return self._with_paths(self._stored.record.s3)

    @property
    def arrow(self) -> pa.Table:
        """The Arrow reader's decodes and its reads through mappings, a row for each file."""
        return self._with_paths(self._stored.record.arrow)

    @functools.cached_property
    def events(self) -> pa.Table:
        """A row for each call, with the TensorFlow op and the step that it belongs to."""
        return Timeline(self._stored.record).table(self._stored.trace)

    @property
    def steps(self) -> pa.Table:
        """A row for each marked step, with its wait for input and the I/O that ended in it."""
        return self._stored.steps

    @property
    def ops(self) -> pa.Table:
        """A row for each type of TensorFlow op that made I/O calls, costliest first."""
        return self._stored.ops

    def under(self, path: str | os.PathLike[str]) -> Profile:
        """The same capture, with only the files at or below `path`."""
        return Profile(self._stored.under(path))

    def _with_paths(self, table: pa.Table) -> pa.Table:
        paths = texts(self._stored.record.files, "path").take(numbers(table, "file"))
        return (
            table.add_column(0, "path", paths) if table.num_columns else pa.table({"path": paths})
        )


def load(log_dir: str | os.PathLike[str]) -> list[Profile]:
    """Reads every profile below a folder, on any scheme, oldest first.

        for profile in tf_darshan.load("logs"):
            print(profile.rank, profile.summary.bytes_read, profile.events.num_rows)

    `log_dir` may also be one *.xplane.pb. A damaged profile, or one from a newer release, gives
    a warning and is left out. Raises OSError if the folder cannot be listed.
    """

    def read_whole(profile: StoredProfile) -> StoredProfile:
        _ = profile.trace  # So that damage shows now, and the folder is not needed again.
        return profile

    folder = read_log_folder(log_dir, read_whole)
    for problem in folder.problems:
        warnings.warn(problem, stacklevel=2)
    diagnoser = functools.cache(functools.partial(Diagnoser, folder.profiles))
    return [Profile(stored, diagnoser) for stored in folder.profiles]


def snapshot() -> Profile | None:
    """The counters of the capture in progress, without its events; None outside a capture.

    with tf.profiler.experimental.Profile("logs"):
        ...
        print(tf_darshan.snapshot().summary.bytes_read)
    """
    record = _tracer.snapshot()
    if record is None:
        return None
    return Profile(StoredProfile(lambda: dataclasses.replace(record, timeline=False)))
