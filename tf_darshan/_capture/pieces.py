"""Captures a whole process in pieces, so that a job that is killed keeps what it had."""

from __future__ import annotations

import atexit
import logging
import math
import os
import threading
import time
from collections.abc import Callable

from tf_darshan._capture import sessions
from tf_darshan._capture.counting import JobCounter
from tf_darshan._capture.sigterm import SigtermWatch
from tf_ingest._after_import import after_import

_log = logging.getLogger("tf_darshan")


class PiecewiseCapture(sessions.Listener):
    """Runs for `duration`, once `delay` has passed and TensorFlow has been imported.

    Only one capture can run at a time, so it steps aside for any that the job makes itself.
    The job's counters, which run throughout, are saved with it at exit and on SIGTERM.
    """

    def __init__(
        self,
        log_dir: str,
        *,
        delay: float,
        duration: float,
        piece_seconds: float,
        counter: JobCounter | None,
        on_finish: Callable[[int], None],
    ) -> None:
        self._log_dir = log_dir
        self._piece_seconds = piece_seconds
        self._counter = counter
        self._on_finish = on_finish
        self._earliest, self._duration = time.monotonic() + delay, duration
        self._begin = self._end = math.inf
        self._lock = threading.RLock()
        self._session: sessions.Session | None = None
        self._piece_end = math.inf
        self._pieces = 0
        self._saved_for_signal = -math.inf
        self._aside = self._finished = False
        self._sigterm = SigtermWatch(on_fatal=self._finish, on_handled=self._save_for_signal)

    def start(self) -> None:
        """Call on the main thread."""
        self._sigterm.start()
        os.register_at_fork(after_in_child=self._forget)
        atexit.register(self._finish)
        sessions.listeners.add(self)
        threading.Thread(target=self._watch, name="tf-darshan", daemon=True).start()
        after_import("tensorflow", self._schedule)

    def _schedule(self) -> None:
        import tensorflow as tf

        with self._lock:
            self._refusal = tf.errors.AlreadyExistsError
            self._begin = max(self._earliest, time.monotonic())
            self._end = self._begin + self._duration
            self._update()
        self._sigterm.wake()

    def before_start(self) -> None:
        with self._lock:
            self._aside = True
            self._save()

    def after_stop(self, saved: str | None) -> None:
        with self._lock:
            self._aside = False
            if saved:
                _log.warning("The script made a capture of its own: that time is in %s", saved)
            self._update()
            self._sigterm.wake()

    def _watch(self) -> None:
        while True:
            self._sigterm.wait(min(self._update(), 3600.0))

    def _update(self) -> float:
        """Starts or saves a piece if that is due, and returns the seconds until the next change."""
        with self._lock:
            if time.monotonic() >= self._piece_end:
                self._save()
            now = time.monotonic()
            if now < self._begin:
                return self._begin - now
            if not (self._session or self._aside or self._finished or now >= self._end):
                try:
                    self._session = sessions.Session(self._log_dir, {})
                except self._refusal:
                    return 1.0  # A remote capture is running.
                self._piece_end = min(time.monotonic() + self._piece_seconds, self._end)
            return max(0.0, self._piece_end - time.monotonic())

    def _save(self) -> None:
        session, self._session, self._piece_end = self._session, None, math.inf
        if session:
            try:
                session.save()
                self._pieces += 1
            except Exception as error:  # The watcher must live on, to act on SIGTERM.
                _log.error("The profile could not be saved in %s: %s", self._log_dir, error)

    def _finish(self) -> None:
        with self._lock:
            if not self._finished:
                self._finished = True
                if self._counter:
                    self._counter.finish()
                self._save()
                self._on_finish(self._pieces)

    def _save_for_signal(self) -> None:
        """Two threads may ask for the same signal. The script's handler decides what comes next."""
        with self._lock:
            if time.monotonic() > self._saved_for_signal + 1:
                if self._counter:
                    self._counter.save()
                self._save()
                self._saved_for_signal = time.monotonic()
        self._sigterm.wake()

    def _forget(self) -> None:
        """A forked child must not save its parent's capture."""
        self._lock, self._finished = threading.RLock(), True
        sessions.listeners.discard(self)
