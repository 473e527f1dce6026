"""Turns `fill_nulls` into what the converter does with a null in each flat tensor."""

import datetime
import decimal
import itertools
import math
import numbers
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tf_arrow_ops._format.tensors import FlatTensor


def _in_column_unit(value: np.datetime64 | np.timedelta64, kind: pa.DataType) -> int | None:
    if np.datetime_data(value.dtype)[0] == "generic" or not pa.types.is_temporal(kind):
        return int(value.item())
    if pa.types.is_time(kind) and isinstance(value, np.timedelta64):
        kind = pa.duration(kind.unit)  # Since midnight.
    try:
        return pa.scalar(value).cast(kind).value
    except pa.ArrowException:
        return None


def _is_same_time(stored: Any, given: Any) -> bool:
    """A datetime with no zone is in UTC, and a date is its midnight."""

    def instant(value: Any) -> Any:
        if type(value) is datetime.date:
            value = datetime.datetime.combine(value, datetime.time())
        is_naive = isinstance(value, datetime.datetime) and value.tzinfo is None
        return value.replace(tzinfo=datetime.timezone.utc) if is_naive else value

    return bool(instant(stored) == instant(given))


def _stored(value: Any, flat: FlatTensor) -> bytes | None:
    """The value as the tensor stores it, or None if it would not be the same value there."""
    if flat.arrow_type is None:
        return b""  # A null list is empty, whatever the value.
    if isinstance(value, np.datetime64 | np.timedelta64) and isinstance(value.item(), int):
        value = _in_column_unit(value, flat.arrow_type)  # `item` forgets a unit such as ns.
    elif isinstance(value, np.generic):
        value = value.item()
    if flat.dtype == "string":
        return value.encode() if isinstance(value, str) else value if type(value) is bytes else None
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        try:
            scalar = pa.scalar(value, flat.arrow_type)
        except (pa.ArrowException, TypeError):
            return None
        value = scalar.value if _is_same_time(scalar.as_py(), value) else None
    if not isinstance(value, numbers.Real | decimal.Decimal):
        return None
    try:
        with np.errstate(all="ignore"):
            stored = np.array(value).astype(flat.dtype)
    except (OverflowError, TypeError, ValueError):
        return None
    if "float" in flat.dtype and not isinstance(value, numbers.Integral):
        return stored.tobytes() if math.isinf(stored) == math.isinf(value) else None
    return stored.tobytes() if stored.item() == value else None


def _dotted(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{name}.")
        elif value is not None:
            yield f"{prefix}{name}", value


def _check(name: str, value: Any, reached: Sequence[FlatTensor], unselected: set[str]) -> None:
    if not reached:
        if unselected.isdisjoint(itertools.accumulate(name.split("."), "{}.{}".format)):
            raise ValueError(f"fill_nulls names {name!r}, but there is no such column")
        return
    if isinstance(value, list | tuple) and not value:  # Asks only for empty lists.
        fits = any(flat.arrow_type is None for flat in reached)
    else:
        leaves = [flat for flat in reached if flat.arrow_type is not None]
        fits = any(_stored(value, flat) is not None for flat in leaves)
    if not fits:
        raise ValueError(f"fill_nulls: {value!r} does not fit {name!r}, of {reached[-1].dtype}")


def null_rules(
    tensors: Sequence[FlatTensor], fill_nulls: Any, other_names: Sequence[str]
) -> list[dict[str, Any]]:
    """A NullRule for each tensor.

    One value for all columns need not fit them all: where it does not, a null is an error.
    """
    by_name = dict(_dotted(fill_nulls)) if isinstance(fill_nulls, Mapping) else {}
    default = None if isinstance(fill_nulls, Mapping) else fill_nulls
    reached = defaultdict(list)
    for flat in tensors:
        for name in flat.names():
            reached[name].append(flat)
    unselected = set(other_names).difference(flat.path[0] for flat in tensors)
    for name, value in by_name.items():
        _check(name, value, reached[name], unselected)
    rules = []
    for flat in tensors:
        value = next((by_name[name] for name in flat.names() if name in by_name), default)
        stored = None if value is None else _stored(value, flat)
        name = flat.names()[0]
        misfit = "" if value is None else f", and {value!r} does not fit {flat.dtype}"
        complaint = f"column {name!r} has nulls{misfit}; pass fill_nulls={{{name!r}: VALUE}}"
        rules.append(
            {"filled": stored is not None, "text": complaint if stored is None else stored}
        )
    return rules
