"""One schema for files whose columns have drifted."""

from collections.abc import Hashable, Mapping

import numpy as np
import pyarrow as pa

from tf_arrow_ops._format import classes
from tf_arrow_ops._format.kinds import is_bytes, is_number, is_ragged, is_text, values_of


def _tensors(kind: pa.DataType) -> Hashable:
    kind = values_of(kind)
    if is_bytes(kind):
        return "string"
    if pa.types.is_decimal(kind):
        return "decimal"
    if pa.types.is_timestamp(kind):
        return kind.unit, kind.tz is None
    if pa.types.is_map(kind):
        return "map", _tensors(kind.key_type), _tensors(kind.item_type)
    if is_ragged(kind) or pa.types.is_fixed_size_list(kind):
        return "list", getattr(kind, "list_size", None), _tensors(kind.value_type)
    if pa.types.is_struct(kind):
        return tuple((member.name, _tensors(member.type)) for member in kind)
    return str(kind)


def are_alike(first: pa.DataType, second: pa.DataType) -> bool:
    """Whether they give the same tensors, with the same meaning, and so need no cast."""
    return first == second or _tensors(first) == _tensors(second)


def _number(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    names = [
        f"float{kind.bit_width}" if pa.types.is_floating(kind) else str(kind)
        for kind in (first, second)
    ]
    wide = pa.from_numpy_dtype(np.promote_types(*names))
    are_whole = pa.types.is_integer(first) and pa.types.is_integer(second)
    return pa.int64() if are_whole and pa.types.is_floating(wide) else wide


def _nested(first: pa.DataType, second: pa.DataType) -> pa.DataType | None:
    pair = first, second
    if all(isinstance(kind, pa.FixedShapeTensorType) for kind in pair):
        if (first.shape, first.permutation) != (second.shape, second.permutation):
            return None
        values = widen_type(first.value_type, second.value_type)
        return pa.fixed_shape_tensor(values, first.shape, permutation=first.permutation)
    if all(map(pa.types.is_map, pair)):
        keys = widen_type(first.key_type, second.key_type)
        return pa.map_(keys, widen_type(first.item_type, second.item_type))
    if all(map(pa.types.is_struct, pair)):
        members = {member.name: member.type for member in first}
        for member in second:
            members[member.name] = widen_type(members.get(member.name, pa.null()), member.type)
        return pa.struct(members)
    if all(map(pa.types.is_fixed_size_list, pair)):
        values = widen_type(first.value_type, second.value_type)
        return pa.list_(values, first.list_size) if first.list_size == second.list_size else None
    if all(is_ragged(kind) or pa.types.is_fixed_size_list(kind) for kind in pair):
        return pa.large_list(widen_type(first.value_type, second.value_type))
    return None


def widen_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    """A type for the values of both. Raises ValueError if there is none.

    Where it cannot hold every value of each, as float64 beside int64, the cast checks them.
    """
    if first == second or pa.types.is_null(second):
        return first
    if pa.types.is_null(first):
        return second
    first, second = pair = values_of(first), values_of(second)
    if first == second:
        return first
    if all(map(is_bytes, pair)):
        return pa.large_string() if all(map(is_text, pair)) else pa.large_binary()
    if all(map(is_number, pair)):
        return _number(first, second)
    if all(map(pa.types.is_timestamp, pair)) and first.tz and second.tz:
        second = pa.timestamp(second.unit, first.tz)
    if all(map(pa.types.is_temporal, pair)) or all(map(pa.types.is_decimal, pair)):
        schemas = [pa.schema({"": first}), pa.schema({"": second})]
        try:
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except pa.ArrowException:
            pass
    elif (wide := _nested(first, second)) is not None:
        return wide
    raise ValueError(f"no type holds both {first} and {second}")


def widen_field(first: pa.Field, second: pa.Field) -> pa.Field:
    if pa.types.is_null(first.type):
        return second.with_nullable(True)
    try:
        wide = first.with_type(widen_type(first.type, second.type))
    except ValueError:
        raise ValueError(
            f"column {first.name!r} is {second.type}, but {first.type} in the data before it"
        ) from None
    return wide.with_nullable(first.nullable or second.nullable)


def widened(schemas: Mapping[str, pa.Schema]) -> pa.Schema:
    """The columns and classes of all. The keys name them in a ValueError."""
    fields: dict[str, pa.Field] = {}
    names = None
    for origin, schema in schemas.items():
        try:
            names = classes.joined(names, classes.classes_of(schema))
            for field in schema:
                fields[field.name] = widen_field(fields.get(field.name, field), field)
        except ValueError as error:
            raise ValueError(f"{origin}: {error}") from None
    result = pa.schema(fields.values(), next(iter(schemas.values())).metadata)
    return classes.with_classes(result, names) if names else result
