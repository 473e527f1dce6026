"""Values from the standard library that the format has no column for."""

import array
import collections
import datetime
import decimal
import functools
import pathlib
import types
import uuid
import zoneinfo
from typing import Any

from tf_arrow_ops._objects.restorers import Parts, Reducer, require, restores

_FACTORIES: dict[str, type] = {
    cls.__name__: cls
    for cls in (
        *(bool, int, float, complex, str, bytes, list, tuple, set, frozenset, dict),
        *(collections.Counter, collections.OrderedDict, collections.deque),
    )
}
"""The only classes that are stored as values: the usual factories of a defaultdict."""


@functools.cache
def known_zones() -> frozenset[str]:
    """The keys that may reach ZoneInfo, which turns any other into a path and a module name."""
    return frozenset(zoneinfo.available_timezones())


def _reduce_int(value: int) -> Parts:
    return "int", value.to_bytes(value.bit_length() // 8 + 1, "little", signed=True)


def _reduce_clock(value: datetime.datetime | datetime.time) -> Parts:
    naive = value if value.tzinfo is None else value.replace(tzinfo=None)
    return type(value).__name__, naive.isoformat(), value.tzinfo, value.fold


def _reduce_ordered_dict(value: collections.OrderedDict[Any, Any]) -> Parts:
    # A plain copy would follow insertion order, and so lose the effect of move_to_end.
    return "OrderedDict", dict(value.items())


REDUCERS: dict[type, Reducer] = {
    # Only an int beyond 64 bits, and a str with a lone surrogate, come this far.
    int: _reduce_int,
    str: lambda value: ("str", value.encode("utf-8", "surrogatepass")),
    complex: lambda value: ("complex", value.real, value.imag),
    bytearray: lambda value: ("bytearray", bytes(value)),
    range: lambda value: ("range", value.start, value.stop, value.step),
    slice: lambda value: ("slice", value.start, value.stop, value.step),
    types.EllipsisType: lambda _: ("Ellipsis",),
    type: lambda cls: ("class", cls.__name__) if cls in _FACTORIES.values() else None,
    datetime.date: lambda value: ("date", value.isoformat()),
    datetime.time: _reduce_clock,
    datetime.datetime: _reduce_clock,
    datetime.timedelta: lambda value: ("timedelta", value.days, value.seconds, value.microseconds),
    datetime.timezone: lambda value: ("timezone", *value.__getinitargs__()),
    zoneinfo.ZoneInfo: lambda value: (
        ("ZoneInfo", value.key) if value.key in known_zones() else None
    ),
    decimal.Decimal: lambda value: ("Decimal", str(value)),
    uuid.UUID: lambda value: ("UUID", value.bytes),
    pathlib.PosixPath: lambda value: ("Path", str(value)),
    pathlib.PurePosixPath: lambda value: ("PurePath", str(value)),
    array.array: lambda value: ("array", value.typecode, value.tobytes()),
    collections.deque: lambda value: ("deque", value.maxlen, list(value)),
    collections.OrderedDict: _reduce_ordered_dict,
    collections.Counter: lambda value: ("Counter", dict(value)),
    collections.defaultdict: lambda value: ("defaultdict", value.default_factory, dict(value)),
    collections.ChainMap: lambda value: ("ChainMap", value.maps),
    types.SimpleNamespace: lambda value: ("SimpleNamespace", vars(value)),
}

restores("int", bytes)(lambda data: int.from_bytes(data, "little", signed=True))
restores("str", bytes)(lambda data: data.decode("utf-8", "surrogatepass"))
restores("complex", float, float)(complex)
restores("bytearray", bytes)(bytearray)
restores("range", int, int, int)(range)
restores("slice", object, object, object)(slice)
restores("Ellipsis")(lambda: ...)
restores("class", str)(_FACTORIES.__getitem__)
restores("date", str)(datetime.date.fromisoformat)
restores("timedelta", int, int, int)(datetime.timedelta)
restores("timezone", datetime.timedelta, more=True)(datetime.timezone)
restores("Decimal", str)(decimal.Decimal)
restores("UUID", bytes)(lambda data: uuid.UUID(bytes=data))
restores("Path", str)(pathlib.PosixPath)
restores("PurePath", str)(pathlib.PurePosixPath)
restores("array", str, bytes)(array.array)
restores("deque", (int, types.NoneType), list)(lambda limit, items: collections.deque(items, limit))
restores("OrderedDict", dict)(collections.OrderedDict)
restores("Counter", dict)(collections.Counter)
restores("defaultdict", object, dict)(collections.defaultdict)
restores("ChainMap", list)(lambda maps: collections.ChainMap(*maps))
restores("SimpleNamespace", dict)(lambda attributes: types.SimpleNamespace(**attributes))


@restores("time", str, object, int)
def _restore_time(text: str, zone: datetime.tzinfo | None, fold: int) -> datetime.time:
    return datetime.time.fromisoformat(text).replace(tzinfo=zone, fold=fold)


@restores("datetime", str, object, int)
def _restore_datetime(text: str, zone: datetime.tzinfo | None, fold: int) -> datetime.datetime:
    naive = datetime.datetime.fromisoformat(text)
    return naive.replace(tzinfo=zone, fold=fold) if fold or zone is not None else naive


@restores("ZoneInfo", str)
def _restore_zone(key: str) -> zoneinfo.ZoneInfo:
    """Opens a time zone of the system's database."""
    require(key in known_zones(), f"a time zone that this system knows, found {key[:80]!r}")
    return zoneinfo.ZoneInfo(key)
