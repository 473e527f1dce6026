"""Lets Ctrl-C end a native wait. See native/base/interruption.h."""

import atexit
import ctypes
import functools
import importlib
import signal
import threading

from tf_s3e_filesystem._native import function

_watch = function("s3e_watch_interrupts", None, ctypes.c_void_p, ctypes.c_void_p)

# Built from C functions alone. `signal.getsignal` is Python code, which would run a pending
# handler and lose its KeyboardInterrupt inside the callback.
_current_handler = ctypes.CFUNCTYPE(ctypes.py_object)(
    functools.partial(importlib.import_module("_signal").getsignal, int(signal.SIGINT))
)


def watch() -> None:
    """Does nothing off the main thread, which alone may touch signal handlers."""
    if threading.current_thread() is threading.main_thread():
        _watch(_current_handler, id(signal.default_int_handler))
        atexit.register(_watch, None, None)
