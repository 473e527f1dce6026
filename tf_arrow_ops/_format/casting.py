"""Casts that keep every value, or fail. pyarrow's safe casts still merge some."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from tf_arrow_ops._format import bfloat16
from tf_arrow_ops._format.growth import check_growth
from tf_arrow_ops._format.kinds import is_bytes, is_ragged
from tf_arrow_ops._format.portable import made_portable
from tf_ingest._status import Code, Status


def _compute() -> Any:
    import pyarrow.compute  # Slow to import, and most jobs cast nothing.

    return pyarrow.compute


def _storage(array: pa.Array) -> pa.Array:
    return array.storage if isinstance(array, pa.ExtensionArray) else array


def _leaves(before: pa.Array, after: pa.Array) -> Iterator[tuple[pa.Array, pa.Array]]:
    if isinstance(before.type, bfloat16.Type) != isinstance(after.type, bfloat16.Type):
        raise pa.ArrowNotImplementedError("Arrow cannot convert bfloat16; use tf.cast")
    before, after = _storage(before), _storage(after)
    if pa.types.is_dictionary(after.type):
        after = after.dictionary_decode()
    if pa.types.is_map(before.type) and pa.types.is_map(after.type):
        yield from _leaves(_entries(before), _entries(after))
    elif pa.types.is_struct(before.type):
        members = dict(zip((each.name for each in after.type), after.flatten(), strict=True))
        for field, member in zip(before.type, before.flatten(), strict=True):
            if field.name in members:
                yield from _leaves(member, members[field.name])
    elif is_ragged(before.type) or pa.types.is_fixed_size_list(before.type):
        yield from _leaves(before.flatten(), after.flatten())
    elif before.type != after.type and before.null_count < len(before):
        yield before, after


def _entries(array: pa.MapArray) -> pa.Array:
    pair = pa.struct({"key": array.type.key_type, "value": array.type.item_type})
    return array.cast(pa.list_(pair))


def _check_kept(before: pa.Array, after: pa.Array) -> None:
    pc = _compute()
    if is_bytes(before.type) or is_bytes(after.type):
        return
    is_fraction = pa.types.is_floating(before.type) or pa.types.is_decimal(before.type)
    if is_fraction and pa.types.is_floating(after.type):  # Rounding is what was asked for.
        changed = pc.not_equal(*(pc.is_inf(each.cast(pa.float64())) for each in (before, after)))
    else:
        changed = pc.not_equal(before, after.cast(before.type, safe=False))
    if (first := pc.index(changed, True).as_py()) >= 0:
        raise pa.ArrowInvalid(f"{before[first]} would become {after[first]}")


def _cast_array(array: pa.Array, kind: pa.DataType) -> pa.Array:
    if 0 < array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if isinstance(kind, pa.BaseExtensionType):
        result = pa.ExtensionArray.from_storage(kind, _storage(array).cast(kind.storage_type))
    else:
        result = _storage(array).cast(kind)
    for before, after in _leaves(array, result):
        _check_kept(before, after)
    return result


def expanded(table: pa.Table, origin: str) -> pa.Table:
    """Without runs, views and dictionaries, which many of pyarrow's kernels do not take."""
    check_growth(table, origin)
    for i, field in enumerate(table.schema):
        if pa.types.is_run_end_encoded(field.type):
            table = table.set_column(i, field.name, _compute().run_end_decode(table[i]))
    return made_portable(table, False)


def expanded_schema(schema: pa.Schema) -> pa.Schema:
    return expanded(pa.Table.from_batches([], schema), "").schema


def cast(column: pa.ChunkedArray, field: pa.Field, origin: str) -> pa.ChunkedArray:
    if column.type == field.type:
        return column
    plain = expanded(pa.table({field.name: column}), origin)[0]
    try:
        chunks = plain.chunks or [pa.nulls(0, plain.type)]
        return pa.chunked_array([_cast_array(each, field.type) for each in chunks], field.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError) as error:
        message = (
            f"{origin}: column {field.name!r} does not fit {field.type}: {error}. "
            f"Choose a type that holds it, with types={{{field.name!r}: TYPE}}"
        )
        raise Status(Code.INVALID_ARGUMENT, message).exception() from None


def conformed(table: pa.Table, schema: pa.Schema, origin: str) -> pa.Table:
    """The table with exactly these columns. One that it lacks is all nulls."""
    if table.schema == schema or not schema.names:
        return table.select(range(len(schema))).replace_schema_metadata(schema.metadata)
    present = set(table.schema.names)
    columns = [
        cast(table[field.name], field, origin)
        if field.name in present
        else pa.nulls(table.num_rows, field.type)
        for field in schema
    ]
    return pa.Table.from_arrays(columns, schema=schema)
