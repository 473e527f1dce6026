"""Counts a job's I/O from its start to its end, and saves the counters as it goes."""

from __future__ import annotations

import atexit
import collections
import copy
import logging
import math
import os
import resource
import sys
import threading
import time
import uuid
from collections.abc import Callable

import numpy as np

import tf_ingest_storage as storage
from tf_darshan import _counters, _job, _native, _tracer
from tf_darshan._capture import workers
from tf_darshan._capture.delay import BLOCK, DelayModel, Floats
from tf_darshan._capture.ledger import Ledger
from tf_darshan._settings import SETTINGS
from tf_darshan._units import size

_log = logging.getLogger("tf_darshan")
_SAVE_SECONDS = (2.0, 15.0)  # Between these, a quarter of the time so far.
_LONGEST_UNREAD_SECONDS = 60.0  # The ring has room for 69 beside its longest call.
_FAULTS_A_SECOND = 50  # At a millisecond each, these would be delay worth a word.
_BUSY_CHILD_BYTES = 16 << 20  # Less may be only the start of an interpreter.


class _Process:
    """A script and a `fit` within it may both be counted, from the one ledger."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.ledger: Ledger | None = None
        self.counters: list[JobCounter] = []


_process = _Process()
os.register_at_fork(after_in_child=lambda: vars(_process).update(vars(_Process())))


class _Series:
    """Buckets that double in width whenever there would be too many."""

    def __init__(self) -> None:
        self.width = BLOCK  # In slices.
        self.columns = {name: np.zeros(_counters.MOST_BUCKETS) for name in _counters.COLUMNS}

    def reach(self, slices: float) -> None:
        while slices >= self.width * _counters.MOST_BUCKETS:
            self.width *= 2
            for values in self.columns.values():
                values[:] = np.append(values[::2] + values[1::2], np.zeros(len(values) // 2))

    def add(self, name: str, slices: Floats, amounts: Floats | float) -> None:
        np.add.at(self.columns[name], (slices // self.width).astype(np.intp), amounts)


def count_job(
    log_dir: str, scope: str, is_over: Callable[[], bool] = lambda: False
) -> JobCounter | None:
    """Call on the thread that runs the job. Any failure is logged, and the job goes on.

    `is_over` is asked now and then, for a job that may end without `finish`.
    """
    try:
        _tracer.configure()
        return JobCounter(log_dir, scope, is_over) if SETTINGS.get("enabled") else None
    except (OSError, RuntimeError, ValueError) as error:
        _log.error("The job's I/O cannot be counted: %s", error)
        return None


class JobCounter:
    def __init__(self, log_dir: str, scope: str, is_over: Callable[[], bool]) -> None:
        self._scope, self._is_over = scope, is_over
        self._host, self._pid = os.uname().nodename, os.getpid()
        name = f"{time.strftime('%Y_%m_%d_%H_%M_%S')}_{self._host}_{uuid.uuid4().hex[:8]}"
        self._path = storage.join(log_dir, f"{_counters.FOLDER}/{name}{_counters.SUFFIX}")
        self._series = _Series()
        self._steps: collections.deque[int] = collections.deque()
        self._saving = threading.RLock()
        self._finished = threading.Event()
        self._has_failed = False
        self._read_at = time.monotonic()
        _native.call("watch_input_waits")
        self._faults_before = _major_faults()
        self._uncounted: dict[str, int] = {}
        with _process.lock, _tracer.untraced():
            self._ledger = ledger = _process.ledger = _process.ledger or Ledger()
            if not _process.counters:
                ledger.open()
            _process.counters.append(self)
            self._uncounted_before = workers.uncounted_bytes(ledger.name, at_least=0)
            self._workers_before = ledger.workers
            self._start_time, self._start_ns = time.time(), time.monotonic_ns()
            self._first = self._unsettled = self._start_ns // ledger.slice_ns
            self._before = ledger.read(self._first, self._first + 1)
        self._model = DelayModel(ledger.slice_ns, _job.usable_cores())
        self._thread = threading.get_ident()
        self._was_own = _native.call("set_own_thread", own=True)
        atexit.register(self.finish)
        for work in (self._keep_saving, self._keep_reading):
            threading.Thread(target=work, name="tf-darshan-job", daemon=True).start()

    def count_step(self) -> None:
        self._steps.append(time.monotonic_ns())

    def save(self) -> None:
        self._save(finished=False)

    def finish(self) -> None:
        self._save(finished=True)
        atexit.unregister(self.finish)
        if threading.get_ident() == self._thread and os.getpid() == self._pid:
            _native.call("set_own_thread", own=self._was_own)

    def _keep_saving(self) -> None:
        pause = _SAVE_SECONDS[0]
        while not self._finished.wait(pause):
            self._save(finished=self._is_over())
            pause = np.clip((time.monotonic_ns() - self._start_ns) / 4e9, *_SAVE_SECONDS)

    def _keep_reading(self) -> None:
        """The ring would wrap while a save waits out an outage."""
        while not self._finished.wait(_LONGEST_UNREAD_SECONDS / 2):
            with _process.lock:
                unread = time.monotonic() - self._read_at
                if unread > _LONGEST_UNREAD_SECONDS / 2 and not self._finished.is_set():
                    self._read_ledger()

    def _save(self, *, finished: bool) -> None:
        if os.getpid() != self._pid:  # A forked child is counted by its parent.
            return
        with self._saving, _tracer.untraced():
            if self._finished.is_set():
                return
            try:
                data = _counters.encode(self._take(finished=finished))
                storage.make_directories(os.path.dirname(self._path))
                with storage.replacing(self._path) as file:
                    file.write(data)
            except Exception as error:  # Nothing in here may end the job.
                if finished or not self._has_failed:
                    _log.error("The job's counters could not be saved as %s: %s", self._path, error)
                self._has_failed = True

    def _take(self, *, finished: bool) -> _counters.Counters:
        with _process.lock:
            try:
                return self._counters(finished=finished)
            finally:
                if finished:
                    self._finished.set()
                    _process.counters.remove(self)
                    if not _process.counters:
                        self._ledger.close()

    def _counters(self, *, finished: bool) -> _counters.Counters:
        seconds = max(time.monotonic_ns() - self._start_ns, 1000) / 1e9
        warnings = self._warnings(seconds)
        series = self._read_ledger()
        bucket_seconds = series.width * self._ledger.slice_ns / 1e9
        last = math.ceil(seconds / bucket_seconds) - 1
        return _counters.Counters(
            host=self._host,
            pid=self._pid,
            rank=_job.rank_and_size()[0],
            job_id=_job.job_id(),
            command="{command} {arguments}".format_map(_tracer.sent_settings).rstrip(),
            scope=self._scope,
            start_time=self._start_time,
            seconds=seconds,
            finished=finished,
            workers=self._ledger.workers - self._workers_before,
            sees_waits=_sees_waits(series),
            warnings=warnings,
            bucket_seconds=bucket_seconds,
            series={n: np.append(v[:last], v[last:].sum()) for n, v in series.columns.items()},
        )

    def _read_ledger(self) -> _Series:
        """A call that is in flight may yet add to the recent slices, so they are read each time."""
        ledger, settled, self._read_at = self._ledger, self._series, time.monotonic()
        steps = np.array([self._steps.popleft() for _ in range(len(self._steps))], np.int64)
        end = ledger.now() + 1
        start = max(self._unsettled, ledger.oldest(end))
        rows = ledger.read(start, end)
        if start == self._first:
            for name, values in rows.items():
                values[0] -= self._before[name][0]
        blocks = self._model.blocks(rows, from_start=start == self._first)
        times = np.arange(start, end, BLOCK, dtype=np.float64) - self._first
        old = max(0, (end - ledger.longest_call - start) // BLOCK - 1)

        settled.reach(end - self._first)
        settled.add("steps", steps / ledger.slice_ns - self._first, 1)
        for name, amounts in blocks.items():
            settled.add(name, times[:old], amounts[:old])
        self._unsettled = start + old * BLOCK
        ledger.clear(min(counter._unsettled for counter in _process.counters))
        whole = copy.deepcopy(settled)
        for name, amounts in blocks.items():
            whole.add(name, times[old:], amounts[old:])
        return whole

    def _warnings(self, seconds: float) -> tuple[str, ...]:
        self._uncounted |= workers.uncounted_bytes(self._ledger.name, at_least=_BUSY_CHILD_BYTES)
        moved = sum(n - self._uncounted_before.get(pid, 0) for pid, n in self._uncounted.items())
        faults = _major_faults() - self._faults_before
        warnings = []
        if moved >= _BUSY_CHILD_BYTES:
            warnings.append(
                f"Child processes read or wrote {size(moved)} that is not counted: they are other "
                "programs, or were started before the job."
            )
        # The Arrow reader's own faults are counted as its reads.
        if faults > _FAULTS_A_SECOND * max(seconds, 10) and "tf_arrow_ops" not in sys.modules:
            warnings.append(
                f"Mapped memory was read from storage {faults:,} times, and that time is not seen."
            )
        return tuple(warnings)


def _sees_waits(series: _Series) -> bool:
    """Not those of steps that never ask tf.data, as Keras's do on JAX with a PyDataset."""
    took_steps, fetched = (series.columns[name].any() for name in ("steps", "input_wait_seconds"))
    return bool(_native.call("watch_input_waits") and (fetched or not took_steps))


def _major_faults() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_majflt
