"""The ring of time slices that a job's processes count in. See native/record/ledger.h."""

from __future__ import annotations

import ctypes
import mmap
import time
import uuid

import numpy as np
from numpy.typing import NDArray

from tf_darshan import _native
from tf_darshan._capture import workers

_libc = ctypes.CDLL(None)
Rows = dict[str, NDArray[np.int64]]


class Ledger:
    """A slice is known by its number since the monotonic clock began. Not thread-safe."""

    def __init__(self) -> None:
        self.name = f"tf-darshan-{uuid.uuid4().hex}"
        made = _native.call("create_ledger", name=self.name)
        self._address, self._path, self._columns = made["address"], made["path"], made["columns"]
        self._is_read = ctypes.c_int64.from_address(made["is_read"])
        self._workers = ctypes.c_int64.from_address(made["workers"])
        row = ctypes.c_int64 * len(self._columns)
        self._ring = np.ctypeslib.as_array((row * made["slices"]).from_address(made["rows"]))
        self._cleared = 0
        self.slice_ns: int = made["slice_ns"]
        self.longest_call: int = made["longest_call"]  # In slices.

    @property
    def workers(self) -> int:
        """How many have ever joined."""
        return self._workers.value

    def now(self) -> int:
        return time.monotonic_ns() // self.slice_ns

    def oldest(self, end: int) -> int:
        """The first slice that is in the ring together with those up to `end`."""
        return end - len(self._ring)

    def open(self) -> None:
        # Giving the pages back zeroes them, for far less than touching each.
        start, end = self._address, self._ring.ctypes.data + self._ring.nbytes
        if _libc.madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_REMOVE):
            self._ring.fill(0)
        self._cleared = self.now()
        _native.call("count", ledger=self._address, as_worker=False)
        self._is_read.value = 1
        workers.enlist(workers.Invitation(self.name, self._path, self._address))

    def close(self) -> None:
        workers.enlist(None)
        self._is_read.value = 0
        _native.call("count", ledger=0, as_worker=False)

    def read(self, start: int, end: int) -> Rows:
        rows = self._ring.take(np.arange(start, end), axis=0, mode="wrap")
        return dict(zip(self._columns, rows.T, strict=True))

    def clear(self, end: int) -> None:
        """Frees the slices before `end` for the ring's next turn."""
        start = max(self._cleared, self.oldest(self.now()))
        self._ring[np.arange(start, end) % len(self._ring)] = 0
        self._cleared = max(start, end)
