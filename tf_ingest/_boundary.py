"""Calls between Python and the native libraries. The other half is common/entry.h."""

import ctypes
from collections.abc import Callable
from typing import Any

from tf_ingest._status import Code, Status
from tf_ingest._values import decode, encode

_libc = ctypes.PyDLL(None)  # These two never wait, so they keep the GIL.
_malloc = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("malloc", _libc))
_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("free", _libc))


class _Reply(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_int64))


_ENTRY_POINT = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.POINTER(_Reply))


def _bytes_at(address: int, size: int) -> bytes:
    return (ctypes.c_char * size).from_address(address).raw  # ctypes.string_at stops at 2 GiB.


def entry(library: ctypes.CDLL, name: str) -> Callable[..., Any]:
    """A TF_INGEST_ENTRY, whose request is the keyword arguments. It releases the GIL.

    A failure is raised as `Status.exception` makes it.
    """
    function = _ENTRY_POINT((name, library))

    def call(**request: Any) -> Any:
        data, reply = encode(request), _Reply()
        try:
            function(data, len(data), reply)
            if not reply.data:
                raise MemoryError
            answer = decode(_bytes_at(reply.data, reply.size))
        finally:
            _free(reply.data)
        if "value" in answer:
            return answer["value"]
        message = answer["message"].encode(errors="surrogateescape").decode(errors="replace")
        raise Status(Code(answer["code"]), message, answer["errno"]).exception()

    return call


class Served:
    """A function that C++ can `Ask`, at `address`, for as long as this object lives.

    It gets the request as keyword arguments, and what it raises becomes a Status.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        def serve(request: int, size: int, reply: Any) -> None:
            try:
                data = encode({"value": function(**decode(_bytes_at(request, size)))})
            except BaseException as error:
                data = encode(Status.of(error)._asdict())
            if address := _malloc(len(data)):
                ctypes.memmove(address, data, len(data))
                reply[0] = _Reply(address, len(data))

        self._entry_point = _ENTRY_POINT(serve)
        self.address = ctypes.cast(self._entry_point, ctypes.c_void_p).value
