"""Registers the tracer with TensorFlow, and passes the settings on to it."""

import atexit
import contextlib
import copy
import dataclasses
import functools
import importlib
import logging
import os
import shlex
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tf_darshan import _job, _native, _search_paths
from tf_darshan._folder_rules import folder_rules
from tf_darshan._settings import SETTINGS
from tf_ingest._boundary import Served
from tf_ingest._settings import Settings
from tf_ingest._tensorflow import import_tensorflow

if TYPE_CHECKING:
    from tf_darshan._record import Record

# From this release on, TensorFlow's ids for threads have 64 bits.
_LONG_THREAD_IDS = (2, 19)

_short_thread_ids = False
sent_settings: dict[str, Any] = {}  # What the library has, for a spawned worker to take over.


@dataclasses.dataclass(frozen=True)
class EngineStatus:
    engine: str
    reason: str


@functools.cache
def register() -> None:
    """Imports TensorFlow and makes each of its captures record I/O."""
    global _short_thread_ids
    tensorflow = import_tensorflow("tf_darshan")
    release = tuple(int(part) for part in tensorflow.__version__.split(".")[:2])
    _short_thread_ids = release < _LONG_THREAD_IDS
    _apply_settings()
    loader = importlib.import_module("tensorflow.python.framework.load_library")
    try:
        loader.load_pluggable_device_library(str(_native.PATH))
    except tensorflow.errors.OpError as error:
        raise ImportError(f"TensorFlow refused {_native.PATH.name}: {error.message}") from error
    _native.call("on_start", refresh=_REFRESH.address)
    # A remote capture may start while the interpreter is shutting down.
    atexit.register(_native.call, "on_start", refresh=0)


def configure(**settings: Any) -> None:
    changed = copy.copy(SETTINGS)
    changed.configure(**settings)
    try:
        _apply_settings(changed)
    except RuntimeError:
        with contextlib.suppress(ValueError, RuntimeError):
            _apply_settings()
        raise
    SETTINGS.configure(**settings)


def engine_status() -> EngineStatus:
    """The engine that the next capture would use, and why."""
    _apply_settings()
    return _chosen_engine()


def snapshot() -> "Record | None":
    """The counters of the capture in progress, without events; None outside a capture."""
    with untraced():
        from tf_darshan import _record  # Only this function needs pyarrow.

        data = _native.call("snapshot")
        return _record.decode(data) if data else None


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Leaves the calling thread's I/O out of the capture, and out of the job's counters."""
    before = _native.call("set_untraced", untraced=True)
    try:
        yield
    finally:
        _native.call("set_untraced", untraced=before)


def send_settings(request: dict[str, Any]) -> None:
    _native.call("configure", **request)
    sent_settings.update(request)


def _chosen_engine() -> EngineStatus:
    chosen = _native.call("engine")
    return EngineStatus(
        chosen["engine"], os.fsencode(chosen["reason"]).decode(errors="backslashreplace")
    )


def _apply_settings(settings: Settings = SETTINGS) -> None:
    values = settings.values()
    rank, world_size = _job.rank_and_size()
    # Darshan gives the same counters for more time, so it is sought only if it was asked for.
    is_named = values["engine"] == "darshan" or values["library"] is not None
    candidates = _search_paths.darshan_candidates(values["library"]) if is_named else []
    as_given = ("enabled", "timeline", "max_events", "max_files", "max_drawn_events")
    with untraced():
        rules = folder_rules(values["include"], values["exclude"])
    send_settings(
        {name: values[name] for name in as_given}
        | {
            "use_darshan": values["engine"] != "builtin",
            "mpi_may_follow": values["engine"] == "auto" and _job.has_launcher(),
            "darshan_candidates": candidates,
            "record_by_default": not values["include"],
            "rules": rules,
            "short_thread_ids": _short_thread_ids,
            "rank": rank,
            "world_size": world_size,
            "job_id": _job.job_id(),
            "command": shlex.join(sys.argv[:1]),
            "arguments": shlex.join(sys.argv[1:]) if values["record_arguments"] else "",
        }
    )
    if values["enabled"] and values["engine"] == "darshan":
        status = _chosen_engine()
        if status.engine != "darshan":
            raise RuntimeError(
                f"The engine setting is darshan. {status.reason} Set TF_DARSHAN_LIBRARY to a "
                "libdarshan.so, or choose the engine auto or builtin."
            )


def _refresh_settings() -> None:
    """Scripts often set TF_CONFIG, and may set our variables, after their imports."""
    try:
        _apply_settings()
    except (ValueError, RuntimeError) as error:
        _warn_once(str(error))


_REFRESH = Served(_refresh_settings)


@functools.cache
def _warn_once(message: str) -> None:
    logging.getLogger("tf_darshan").warning("This capture cannot follow a setting: %s", message)
