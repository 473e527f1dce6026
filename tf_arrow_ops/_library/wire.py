"""The format of requests and op attributes. The other half is native/base/wire.h."""

import struct
from collections.abc import Sequence

_INTEGER = struct.Struct("<q")


def pack(*values: int | str | bytes) -> bytes:
    """Integers as int64, and strings after their length."""
    parts = []
    for value in values:
        if isinstance(value, str):
            value = value.encode(errors="surrogateescape")
        if isinstance(value, bytes):
            parts += [_INTEGER.pack(len(value)), value]
        else:
            parts.append(_INTEGER.pack(value))
    return b"".join(parts)


def pack_list(packed_items: Sequence[bytes]) -> bytes:
    return pack(len(packed_items)) + b"".join(packed_items)


class Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def integer(self) -> int:
        self._position += _INTEGER.size
        return _INTEGER.unpack_from(self._data, self._position - _INTEGER.size)[0]

    def string(self) -> bytes:
        size = self.integer()
        self._position += size
        return self._data[self._position - size : self._position]

    def text(self) -> str:
        return self.string().decode(errors="surrogateescape")
