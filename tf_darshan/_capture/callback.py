"""The Keras callback."""

from __future__ import annotations

import atexit
import logging
import os
import sys
import threading
import traceback
from collections.abc import Sequence
from typing import Any, ClassVar

import tensorflow as tf

import tf_ingest_storage as storage
from tf_darshan import _heap, _tracer
from tf_darshan._capture import sessions
from tf_darshan._capture.counting import count_job
from tf_darshan._capture.scalars import ScalarWriter
from tf_darshan._capture.windows import Windows
from tf_darshan._darshan_log import darshan_log
from tf_darshan._model.discovery import SUFFIX, find_profile_files, read_profile
from tf_darshan._model.host_trace import STEP_NAME

_log = logging.getLogger("tf_darshan")


class Callback(tf.keras.callbacks.Callback):
    """Counts the I/O of the whole of `fit`, and captures some steps in detail.

        model.fit(dataset, callbacks=[tf_darshan.Callback("logs", profile_batch=(10, 20))])

    The counters are saved as the job goes, and `tf-darshan report` takes its verdict from them.
    Each capture gives a profile with step markers, a Darshan log beside it, and scalars under
    `io/`. While `fit` runs, a capture that Keras's TensorBoard callback makes gets all three too.

    Args:
        log_dir: The log folder, on any scheme. Ranks may share it.
        profile_batch: The first and last step, counted from 1 across epochs; or one step; or 0.
        every_n_steps: Repeat the capture this many steps later, again and again.
    """

    def __init__(
        self,
        log_dir: str | os.PathLike[str],
        *,
        profile_batch: int | str | Sequence[int] = (10, 20),
        every_n_steps: int | None = None,
    ) -> None:
        super().__init__()
        self._log_dir = storage.normalize(log_dir)
        self._windows = Windows.parse(profile_batch, every_n_steps)
        self._fit: _Fit | None = None

    def on_train_begin(self, logs: Any = None) -> None:
        if _Fit.capturing:  # An exception ended the last `fit`, so Keras never said so.
            _Fit.capturing.finish()
        if self._fit:
            self._fit.finish()
        for listener in list(sessions.listeners):  # One that was in a step would mark all of ours.
            if isinstance(listener, _Fit):
                listener.abandon_step()
                listener.finish_counting_if_over()
        self._fit = _Fit(self._log_dir, self._windows)

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        self._fit = self._fit or _Fit(self._log_dir, self._windows)
        self._fit.begin_step()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if self._fit:
            self._fit.end_step()

    def on_test_begin(self, logs: Any = None) -> None:
        self.on_epoch_end(0)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._fit:
            self._fit.abandon_step()

    def on_train_end(self, logs: Any = None) -> None:
        if self._fit:
            if self._fit.steps < self._windows.first <= self._windows.last:
                _log.warning(
                    "The report will have totals but no detail: training ended after %d steps, "
                    "and profile_batch starts at step %d.",
                    self._fit.steps,
                    self._windows.first,
                )
            self._fit.finish()
            self._fit = None


class _Fit(sessions.Listener):
    """The captures of one call of `fit`. A failure in here is logged, and training goes on."""

    capturing: ClassVar[_Fit | None] = None

    def __init__(self, log_dir: str, windows: Windows) -> None:
        self.steps = 0
        self._log_dir = log_dir
        self._windows = windows
        self._in_step = False
        self._marker: Any = None
        self._saved: list[tuple[str, int]] = []
        self._scalars: ScalarWriter | None = None
        sessions.listeners.add(self)
        self._call = _Call()
        self._counter = count_job(log_dir, "fit", self._call.is_over)

    def begin_step(self) -> None:
        self._describe_saved()
        if _Fit.capturing is None and self._windows.holds(self.steps + 1):
            self._start()
        self._in_step = True
        self.after_start()

    def end_step(self) -> None:
        self.before_save()
        self._in_step = False
        self.steps += 1
        if self._counter:
            self._counter.count_step()
        if self._windows.ends_at(self.steps):
            self._stop()

    def abandon_step(self) -> None:
        """Keras begins a step and never ends it when a dataset of unknown length runs out."""
        self._in_step, self._marker = False, None

    def finish_counting_if_over(self) -> None:
        if self._counter and self._call.is_over():
            self._counter.finish()

    def finish(self) -> None:
        self.abandon_step()
        self._stop()
        self._describe_saved()
        self._call.end()
        if self._counter:
            self._counter.finish()
        sessions.listeners.discard(self)
        scalars, self._scalars = self._scalars, None
        try:
            if scalars:
                scalars.close()
        except tf.errors.OpError as error:
            _log.error("The scalars could not be saved in %s: %s", self._log_dir, error)

    def after_start(self) -> None:
        if self._in_step:
            self._marker = tf.profiler.experimental.Trace(STEP_NAME)

    def before_save(self) -> None:
        if self._marker:
            # xprof takes an event for a step only if `_r` makes it a root.
            self._marker.set_metadata(step_num=self.steps + 1, _r=1)
            self._marker.__exit__(None, None, None)
            self._marker = None

    def after_stop(self, saved: str | None) -> None:
        if _Fit.capturing is self:
            _Fit.capturing = None
        if saved:
            self._saved.append((saved, self.steps + self._in_step))

    def _start(self) -> None:
        try:
            tf.profiler.experimental.start(self._log_dir)
        except tf.errors.AlreadyExistsError:
            return  # Another capture has this step. Ours starts if that one ends first.
        except tf.errors.OpError as error:
            _log.error("The profiler could not start: %s", error)
            return
        _Fit.capturing = self
        atexit.register(self.finish)

    def _stop(self) -> None:
        if _Fit.capturing is not self:
            return
        _Fit.capturing = None
        atexit.unregister(self.finish)
        try:
            tf.profiler.experimental.stop()
        except Exception as error:
            _log.error("The profile could not be saved in %s: %s", self._log_dir, error)
        self._describe_saved()

    def _describe_saved(self) -> None:
        while self._saved:
            path, step = self._saved.pop(0)
            try:
                with _tracer.untraced():
                    profile = read_profile(find_profile_files(path)[0])
                    if profile is None:
                        continue
                    with storage.replacing(path.removesuffix(SUFFIX) + ".darshan") as file:
                        file.write(darshan_log(profile))
                    self._scalars = self._scalars or ScalarWriter(self._log_dir, profile.rank)
                    self._scalars.write(profile, step)
            except Exception as error:
                _log.error("No Darshan log or scalars for %s: %s", path, error)
            finally:
                _heap.trim()


class _Call:
    """The call of `fit` that this is made in. Keras does not say when an exception ends it."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        stack = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
        self._frame = next((frame for frame in stack if frame.f_code.co_name == "fit"), None)
        self._is_over = False

    def is_over(self) -> bool:
        """Never, if a loop of the user's own drives the callback."""
        if own := self._frame:
            top = sys._current_frames().get(self._thread)
            if not top or all(frame is not own for frame, _ in traceback.walk_stack(top)):
                self.end()
        return self._is_over

    def end(self) -> None:
        self._frame, self._is_over = None, True  # The frame holds the job's iterators.
