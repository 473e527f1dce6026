"""Keeps the native core's settings in step with `configure` and the environment."""

import copy
import os
import threading
from typing import Any

from tf_ingest._boundary import Served, entry
from tf_s3e_filesystem._aws_config import instance_region
from tf_s3e_filesystem._exit import after_exit_handlers
from tf_s3e_filesystem._handover import describe
from tf_s3e_filesystem._native import library
from tf_s3e_filesystem._settings import SETTINGS

_configure = entry(library, "s3e_configure")
_outdate = entry(library, "s3e_outdate_settings")
_reload_through = entry(library, "s3e_reload_settings_through")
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
        # Finding the instance's region takes the network, so that is left to the first operation.
        described = describe(trial, instance_region=_outdate)
        SETTINGS.configure(**settings)
        _configure(settings=described)


@Served
def _reload() -> None:
    """The core calls this, on any thread. It reports a bad value from the operation in hand."""
    with _lock:
        _configure(settings=describe(SETTINGS, instance_region))


def notice_variable(name: str) -> None:
    """Has the settings read again, before they are next used, if `name` may bear on them."""
    if name.startswith(("AWS_", "S3")) or name.upper().endswith(("_PROXY", "_BUNDLE", "HOME")):
        _outdate()


def _renew_lock() -> None:
    global _lock
    _lock = threading.RLock()


def follow_environment() -> None:
    """Raises for a bad variable. Trouble in the AWS profile waits until S3 is used."""
    SETTINGS.values()
    try:
        configure()
    except ValueError:
        _outdate()
    _reload_through(reload=_reload.address)
    after_exit_handlers(lambda: _reload_through(reload=0))
    os.register_at_fork(after_in_child=_renew_lock)
