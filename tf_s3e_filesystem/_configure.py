"""Keeps the native core's settings in step with `configure` and the environment."""

import atexit
import copy
import ctypes
import os
import threading
from typing import Any

from tf_s3e_filesystem._handover import pack, pack_error
from tf_s3e_filesystem._native import check, function
from tf_s3e_filesystem._settings import SETTINGS

_configure = function("s3e_configure", ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t)
_on_environment_change = function("s3e_on_environment_change", None, ctypes.c_void_p)
_lock = threading.RLock()


def configure(**settings: Any) -> None:
    """Changes settings for the files that are opened from now on.

        s3e.configure(memory_limit="1GiB", cache_dir="/mnt/ssd/s3-cache")

    A value given here beats its environment variable, such as `S3E_MEMORY_LIMIT`. Sizes are bytes
    or text such as `64MiB`. `None` hands a setting back to the environment and the AWS profile. A
    bad value raises ValueError and an unknown name TypeError, and then nothing changes.
    docs/settings.md lists them all.
    """
    with _lock:
        trial = copy.copy(SETTINGS)
        trial.configure(**settings)
        packed = pack(trial)
        SETTINGS.configure(**settings)
        check(_configure(packed, len(packed)))


@ctypes.CFUNCTYPE(None)
def _reload() -> None:
    """The core calls this, on any thread. It reports a bad value from the operation in hand."""
    with _lock:
        try:
            packed = pack(SETTINGS)
        except ValueError as error:
            packed = pack_error(str(error))
        _configure(packed, len(packed))


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


def follow_environment() -> None:
    """Raises for a bad variable. Trouble in the AWS profile waits until S3 is used."""
    SETTINGS.values()
    _reload()
    _on_environment_change(_reload)
    atexit.register(_on_environment_change, None)
    os.register_at_fork(after_in_child=_renew_lock)
