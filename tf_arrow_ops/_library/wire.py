"""The unmarked `schedule` attribute. The other half is native/base/attribute.h."""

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
