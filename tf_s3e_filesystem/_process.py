"""Tells the native core what it cannot safely find out: of the environment, Ctrl-C and the GIL."""

import atexit
import ctypes
import functools
import importlib
import os
import signal
from collections.abc import Callable
from typing import Any

from tf_ingest._boundary import entry
from tf_s3e_filesystem._configure import notice_variable
from tf_s3e_filesystem._native import library

_set_variables = entry(library, "s3e_set_variables")
_watch_interrupts = entry(library, "s3e_watch_interrupts")


@functools.cache
def attach() -> None:
    """Only the first call does anything."""
    _hand_over_python()

    for method in ("__setitem__", "__delitem__"):
        _follow(type(os.environ), method, _copy_variable)
    _set_variables(variables=list(os.environb.items()))

    # Each new handler removes the core's, and a notebook sets one for every cell. `signal.signal`
    # looks this function up at each call, so the wrapper reaches those who imported it earlier.
    _follow(importlib.import_module("_signal"), "signal", _watch_ctrl_c)
    _watch_ctrl_c(signal.SIGINT, signal.getsignal(signal.SIGINT))


def _follow(owner: object, name: str, action: Callable[..., None]) -> None:
    """Has `action` called with the arguments of each call of a function, after it."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def followed(*arguments: Any) -> Any:
        result = original(*arguments)
        action(*arguments)
        return result

    setattr(owner, name, followed)


def _copy_variable(_: object, name: str | bytes, value: str | bytes | None = None) -> None:
    _set_variables(variables=[(os.fsencode(name), None if value is None else os.fsencode(value))])
    notice_variable(os.fsdecode(name))


def _watch_ctrl_c(number: int, handler: object) -> None:
    """See native/base/interruption.h."""
    if number == signal.SIGINT and handler is signal.default_int_handler:
        _watch_interrupts()


def _hand_over_python() -> None:
    """See native/base/interpreter.h."""
    api = ctypes.pythonapi
    functions = {
        "state_of_this_thread": api.PyGILState_GetThisThreadState,
        # Python 3.13 made it public.
        "running_state": getattr(api, "PyThreadState_GetUnchecked", None)
        or api._PyThreadState_UncheckedGet,
        "release_gil": api.PyEval_SaveThread,
        "take_gil": api.PyEval_RestoreThread,
    }
    addresses = {name: ctypes.cast(each, ctypes.c_void_p).value for name, each in functions.items()}
    entry(library, "s3e_attach_python")(**addresses)
    atexit.register(entry(library, "s3e_detach_python"))
