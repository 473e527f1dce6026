"""Makes the exit status non-zero when a file that was dropped unclosed cannot be written.

The native writer sees to that by itself. This is for owners that close it and hide the failure.
"""

import ctypes
import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from tf_ingest._after_import import after_import
from tf_ingest._boundary import entry
from tf_s3e_filesystem._native import library

_any_write_was_lost = entry(library, "s3e_any_write_was_lost")
# Not an `entry`, whose modules may be gone when the interpreter frees the last files.
_report = ctypes.CFUNCTYPE(None, ctypes.c_char_p)(("s3e_report_lost_write", library))


def close_dropped(
    url: str,
    opened_by: int,
    close: Callable[[], object],
    report: Any = _report,
    getpid: Callable[[], int] = os.getpid,
) -> None:
    """For a `__del__`, which may run when this module's names are gone."""
    try:
        if opened_by == getpid():  # A forked child leaves the file to its parent.
            close()
    except Exception as error:
        report(f"closing {url}: {error}".encode(errors="replace"))


def watch_forked_workers() -> None:
    """multiprocessing ends a forked child with `os._exit`, which runs no native exit handler."""

    def fail_if_lost() -> None:
        if _any_write_was_lost():
            sys.stdout.flush()
            os._exit(1)

    def register() -> None:
        util = sys.modules["multiprocessing.util"]
        last = functools.partial(util.Finalize, None, fail_if_lost, exitpriority=-1000)
        util.register_after_fork(library, lambda _: last())
        package = sys.modules["multiprocessing"]
        if package.parent_process() and package.get_start_method() != "spawn":
            last()  # This worker imported us after its fork.

    after_import("multiprocessing.util", register)
