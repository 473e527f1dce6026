"""A file object that writes to S3."""

import ctypes
import io
import os
import threading
import weakref
from typing import Any

import numpy as np

from tf_ingest._boundary import entry
from tf_s3e_filesystem._exit import after_exit_handlers
from tf_s3e_filesystem._native import library

_open = entry(library, "s3e_writer_open")
_write = entry(library, "s3e_writer_write")
_tell = entry(library, "s3e_writer_tell")
_flush = entry(library, "s3e_writer_flush")
_close = entry(library, "s3e_writer_close")
_abort = entry(library, "s3e_writer_abort")
_untrack = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyObject_GC_UnTrack", ctypes.pythonapi))
_at_c_exit = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(("__cxa_atexit", ctypes.CDLL(None)))


class _Handle(int):
    """The native writer's address. Frees it once no thread can be using it."""

    # Not an `entry`, whose modules may be gone when the interpreter frees the last files.
    _free = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(("s3e_writer_free", library))
    _freed_at_exit = False

    def __init__(self, address: int) -> None:
        # The collector finalizes a cycle in any order, and its other members may have yet to write.
        # What it does not track goes only with its last reference.
        _untrack(self)

    def free_at_exit(self) -> None:
        self._freed_at_exit = True
        _at_c_exit(self._free, int(self), None)

    def __del__(self) -> None:
        if not self._freed_at_exit:
            self._free(int(self))


class ObjectWriter(io.BufferedIOBase):
    """Readers see what is written at `flush` and `close`. A `with` block that raises aborts."""

    _handle: _Handle | None = None

    def __init__(self, url: str, *, append: bool = False) -> None:
        self.name = url
        self.mode = "ab" if append else "wb"
        self.opened_by = os.getpid()
        self._handle = _Handle(_open(url=url, append=append))
        if not threading.current_thread().daemon:  # The exit may cut such a thread off in mid-file.
            _stored_at_exit.add(self)

    @property
    def closed(self) -> bool:
        return self._handle is None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        array = np.frombuffer(data, np.uint8)
        address, _ = array.__array_interface__["data"]  # `array.ctypes` imports, and fails at exit.
        _write(writer=self._open_handle(), data=address, size=array.size)
        return array.size

    def tell(self) -> int:
        return _tell(writer=self._open_handle())

    def flush(self) -> None:
        _flush(writer=self._open_handle())

    def close(self) -> None:
        handle, self._handle = self._handle, None
        # A forked child leaves the file to its parent.
        if handle is not None and self.opened_by == os.getpid():
            _close(writer=handle)

    def abort(self) -> None:
        """Closes, and leaves the object as the last `flush` did."""
        handle, self._handle = self._handle, None
        if handle is not None:
            _abort(writer=handle)

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        if error_type is None:
            self.close()
        else:
            self.abort()

    def __del__(self) -> None:
        """Leaves closing to the native writer, which reports a failure that `io` would hide."""

    def _open_handle(self) -> _Handle:
        if (handle := self._handle) is None:
            raise ValueError("I/O operation on closed file")
        return handle


_stored_at_exit: weakref.WeakSet[ObjectWriter] = weakref.WeakSet()


def _leave_open_files_to_the_exit() -> None:
    """The interpreter does not free every object, and may write until its last moment."""
    for file in list(_stored_at_exit):
        if (handle := file._handle) is not None:
            handle.free_at_exit()


after_exit_handlers(_leave_open_files_to_the_exit)
