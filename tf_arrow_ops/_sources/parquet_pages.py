"""Checks the CRCs of a column chunk's pages, which Polars does not do.

It only ever vouches for a chunk. Whatever it doubts goes to pyarrow, which names the fault.
"""

import re
import zlib

# A page's header, in Thrift's compact encoding, starts with its type, two sizes and any CRC.
_WITH_CRC = re.compile(rb"(?:\x15[\x80-\xff]{0,4}[\x00-\x7f]){3}\x15")
START_BYTES = 19  # Enough to tell.
_STORED_SIZE, _CRC = 3, 4
_BOOLS, _INTEGERS, _BINARY, _STRUCT = (1, 2), (4, 5, 6), 8, 12
_MOST_DEPTH = 4


def has_crc(page_start: bytes | memoryview) -> bool:
    return _WITH_CRC.match(page_start) is not None


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[at]
        value |= (byte & 0x7F) << shift
        at += 1
        if byte < 0x80:
            return value, at
    raise ValueError("an endless number")


def _struct(data: memoryview, at: int, depth: int) -> tuple[dict[int, int], int]:
    """Its integers by field number, and where it ends."""
    integers, number = {}, 0
    while head := data[at]:
        at, kind = at + 1, head & 0x0F
        number += head >> 4
        if head < 0x10 or depth > _MOST_DEPTH:
            raise ValueError("not as page headers are")
        if kind in _INTEGERS:
            zigzag, at = _varint(data, at)
            integers[number] = (zigzag >> 1) ^ -(zigzag & 1)
        elif kind == _BINARY:
            length, at = _varint(data, at)
            at += length
        elif kind == _STRUCT:
            at = _struct(data, at, depth + 1)[1]
        elif kind not in _BOOLS:
            raise ValueError("not as page headers are")
    return integers, at + 1


def is_sound(chunk: bytes | memoryview) -> bool:
    """Whether the pages fill the chunk exactly, and each that has a CRC matches it."""
    data, at = memoryview(chunk).cast("B"), 0
    try:
        while at < len(data):
            header, start = _struct(data, at, 0)
            at = start + header[_STORED_SIZE]
            if at < start:
                return False
            if _CRC in header and zlib.crc32(data[start:at]) != header[_CRC] & 0xFFFFFFFF:
                return False
    except (LookupError, ValueError):
        return False
    return at == len(data)
