"""The one encoding of what crosses between Python and C++. common/value.h states it."""

import operator
import struct
from typing import Any

_TAGGED_INTEGER = struct.Struct("<cq")
_TAGGED_NUMBER = struct.Struct("<cd")
_COUNT = struct.Struct("<q")


def encode(value: Any) -> bytes:
    """Takes None, numbers, text, bytes, and lists, tuples and dicts of these."""
    parts: list[bytes] = []
    _append(value, parts)
    return b"".join(parts)


def _append(value: Any, parts: list[bytes]) -> None:
    if value is None:
        parts.append(b"n")
    elif isinstance(value, str):
        text = value.encode(errors="surrogateescape")
        parts += _TAGGED_INTEGER.pack(b"t", len(text)), text
    elif isinstance(value, bytes):
        parts += _TAGGED_INTEGER.pack(b"b", len(value)), value
    elif isinstance(value, dict):
        parts.append(_TAGGED_INTEGER.pack(b"r", len(value)))
        for name, item in value.items():
            text = name.encode()
            parts += _COUNT.pack(len(text)), text
            _append(item, parts)
    elif isinstance(value, (list, tuple)):
        parts.append(_TAGGED_INTEGER.pack(b"l", len(value)))
        for item in value:
            _append(item, parts)
    elif isinstance(value, float):
        parts.append(_TAGGED_NUMBER.pack(b"f", value))
    else:
        parts.append(_TAGGED_INTEGER.pack(b"i", operator.index(value)))


def decode(data: bytes) -> Any:
    """For bytes that our own code encoded. Booleans come back as 0 and 1, and tuples as lists."""
    return _take(data, 0)[0]


def _take(data: bytes, at: int) -> tuple[Any, int]:
    """The value that starts at `at`, and where it ends."""
    if data.startswith(b"n", at):
        return None, at + 1
    layout = _TAGGED_NUMBER if data.startswith(b"f", at) else _TAGGED_INTEGER
    tag, count = layout.unpack_from(data, at)
    at += layout.size
    if tag in b"if":
        return count, at
    if tag in b"tb":
        string = data[at : at + count]
        return string if tag == b"b" else string.decode(errors="surrogateescape"), at + count
    if tag == b"l":
        items = []
        for _ in range(count):
            item, at = _take(data, at)
            items.append(item)
        return items, at
    if tag != b"r":
        raise ValueError(f"an encoded value has the unknown tag {tag!r}")
    fields = {}
    for _ in range(count):
        end = at + _COUNT.size + _COUNT.unpack_from(data, at)[0]
        name = data[at + _COUNT.size : end].decode()
        fields[name], at = _take(data, end)
    return fields, at
