"""Rewrites a table without the types that older readers and pyarrow's own kernels lack."""

import pyarrow as pa


def _portable(kind: pa.DataType, keep_dictionaries: bool) -> pa.DataType:
    """Without views, which older readers lack and whose every slice carries all the text."""

    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(_portable(field.type, keep_dictionaries))

    if pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_dictionary(kind):
        values = _portable(kind.value_type, keep_dictionaries)
        stays = keep_dictionaries or pa.types.is_nested(values)  # No cast looks those up.
        return pa.dictionary(kind.index_type, values, kind.ordered) if stays else values
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if pa.types.is_list(kind):
        return pa.list_(inner(kind.value_field))
    if pa.types.is_large_list(kind):
        return pa.large_list(inner(kind.value_field))
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(inner(kind.value_field), kind.list_size)
    return pa.struct(map(inner, kind)) if pa.types.is_struct(kind) else kind


def made_portable(table: pa.Table, keep_dictionaries: bool) -> pa.Table:
    # In two steps, because pyarrow cannot look up values that are views.
    for keep in dict.fromkeys([True, keep_dictionaries]):
        fields = [field.with_type(_portable(field.type, keep)) for field in table.schema]
        schema = pa.schema(fields, table.schema.metadata)
        if schema != table.schema:
            table = table.cast(schema)
    return table
