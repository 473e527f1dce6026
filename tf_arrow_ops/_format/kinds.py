"""Families of Arrow types that give the same kind of tensor."""

import pyarrow as pa

from tf_arrow_ops._format import bfloat16

VARIABLE_TENSOR = "arrow.variable_shape_tensor"
_MEANINGFUL = (bfloat16.NAME, "arrow.fixed_shape_tensor", VARIABLE_TENSOR)
_TEXTS = (pa.string(), pa.large_string(), pa.string_view())
_BINARIES = (pa.binary(), pa.large_binary(), pa.binary_view())


def is_text(kind: pa.DataType) -> bool:
    return kind in _TEXTS


def is_bytes(kind: pa.DataType) -> bool:
    """Text too."""
    return kind in _TEXTS or kind in _BINARIES or pa.types.is_fixed_size_binary(kind)


def is_ragged(kind: pa.DataType) -> bool:
    """A list of any length. A map is not one."""
    lists = pa.ListType | pa.LargeListType | pa.ListViewType | pa.LargeListViewType
    return isinstance(kind, lists) and not pa.types.is_map(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def values_of(kind: pa.DataType) -> pa.DataType:
    """Without the encodings and extensions that a tensor does not show."""
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return values_of(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType) and kind.extension_name not in _MEANINGFUL:
        return values_of(kind.storage_type)
    return kind


def fixed_bytes(kind: pa.DataType) -> float | None:
    """The bytes of one value, if all values of the type have the same."""
    if isinstance(kind, pa.BaseExtensionType):
        return fixed_bytes(kind.storage_type)
    if pa.types.is_fixed_size_list(kind):
        each = fixed_bytes(kind.value_type)
        return None if each is None else each * kind.list_size
    is_fixed = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    is_fixed |= pa.types.is_dictionary(kind) or pa.types.is_fixed_size_binary(kind)
    return kind.bit_width / 8 if is_fixed and not pa.types.is_null(kind) else None
