"""Stands between tf.profiler and its native session, to save safely and to tell listeners.

Keras's callback, `start` and `stop`, and `Profile` all get their session from one private name in
TensorFlow. If a release lacks it, captures work as they do without this module.
"""

from __future__ import annotations

import importlib
import logging
import os
import weakref
from typing import Any

import tf_ingest_storage as storage
from tf_darshan import _heap, _tracer
from tf_darshan._capture import saving
from tf_ingest._paths import PathError

_PROFILER = "tensorflow.python.profiler.profiler_v2"
_log = logging.getLogger("tf_darshan")


class Listener:
    """Hears of each capture that goes through tf.profiler, on the thread that runs it."""

    def before_start(self) -> None:
        pass

    def after_start(self) -> None:
        pass

    def before_save(self) -> None:
        pass

    def after_stop(self, saved: str | None) -> None:
        pass


listeners: weakref.WeakSet[Listener] = weakref.WeakSet()


class Session:
    """One capture, of which no listener hears."""

    def __init__(self, log_dir: str | os.PathLike[str], options: dict[str, Any]) -> None:
        self._log_dir = storage.normalize(log_dir)
        self._incoming = saving.incoming_folder(self._log_dir)
        self._native = _native_profiler().ProfilerSession()
        self._native.start(self._incoming, options)

    def save(self) -> str | None:
        """Ends the capture and returns the path of its profile."""
        self._native.export_to_tb()
        _heap.trim()
        with _tracer.untraced():
            return saving.publish(self._incoming, self._log_dir)


class _AnnouncedSession:
    """What tf.profiler takes for a native session."""

    _session: Session | None = None

    def start(self, logdir: str | os.PathLike[str], options: dict[str, Any]) -> None:
        _announce("before_start")
        try:
            self._session = Session(_as_tensorflow_takes(logdir), options)
        except BaseException:
            # Refused during a remote capture, TensorFlow would keep us and refuse every later one.
            vars(importlib.import_module(_PROFILER))["_profiler"] = None
            _announce("after_stop", None)
            raise
        _announce("after_start")

    def export_to_tb(self) -> None:
        assert self._session
        _announce("before_save")
        saved = None
        try:
            saved = self._session.save()
        finally:
            self._end(saved)

    def __del__(self) -> None:
        self._end(None)  # All that `stop(save=False)` does is drop the session.

    def _end(self, saved: str | None) -> None:
        if self._session:
            self._session = None
            _announce("after_stop", saved)


class _ProfilerModule:
    ProfilerSession = _AnnouncedSession

    def __getattr__(self, name: str) -> Any:
        return getattr(_native_profiler(), name)


def take_over_saving() -> None:
    try:
        profiler: Any = importlib.import_module(_PROFILER)
        _ = profiler._pywrap_profiler.ProfilerSession.export_to_tb
    except (ImportError, AttributeError) as error:
        _log.warning(
            "This TensorFlow's profiler is not built as expected (%s). I/O is recorded, but "
            "processes on one host need a log folder each, and Callback writes no Darshan log.",
            error,
        )
    else:
        profiler._pywrap_profiler = _ProfilerModule()


def _as_tensorflow_takes(log_dir: str | os.PathLike[str]) -> str:
    """A job that runs without us must not fail with us, even on a URL that pathlib has spoiled."""
    try:
        return storage.normalize(log_dir or ".")  # Keras warms the profiler up with "".
    except PathError as error:
        _log.warning("The profile goes to a local folder: %s", str(error))
        return os.path.abspath(log_dir)


def _native_profiler() -> Any:
    return importlib.import_module("tensorflow.python.profiler.internal._pywrap_profiler")


def _announce(event: str, *arguments: object) -> None:
    for listener in list(listeners):
        getattr(listener, event)(*arguments)
