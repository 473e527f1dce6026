"""What tensors an Arrow schema becomes, and how the ops' flat outputs are put together.

The order of the flat tensors is the one that native/convert/converter.h describes.
"""

import difflib
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pyarrow as pa

from tf_arrow_ops._format import bfloat16
from tf_arrow_ops._format.nulls import FlatTensor, null_rules
from tf_arrow_ops._library import binding
from tf_ingest._values import encode

_MAX_DEPTH = 32

# Takes flat tensors from the iterator, and returns a structure whose leading dimensions are these.
_Builder = Callable[[Iterator[Any], list[int | None]], Any]

_STRINGS = (
    pa.types.is_string,
    pa.types.is_large_string,
    pa.types.is_string_view,
    pa.types.is_binary,
    pa.types.is_large_binary,
    pa.types.is_binary_view,
    pa.types.is_fixed_size_binary,
)
_TIMES = (pa.types.is_date, pa.types.is_time, pa.types.is_timestamp, pa.types.is_duration)
_LISTS = (
    pa.types.is_list,
    pa.types.is_large_list,
    pa.types.is_list_view,
    pa.types.is_large_list_view,
)


def _leaf_dtype(kind: pa.DataType) -> str | None:
    if pa.types.is_boolean(kind) or pa.types.is_integer(kind):
        return str(kind)
    if pa.types.is_floating(kind):
        return f"float{kind.bit_width}"
    if pa.types.is_decimal(kind):
        return "float64"
    if any(test(kind) for test in _TIMES):
        return f"int{kind.bit_width}"
    return "string" if any(test(kind) for test in _STRINGS) else None


def as_names(names: str | Sequence[str], argument: str) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    if not listed or not all(isinstance(name, str) for name in listed):
        raise ValueError(f"{argument} takes one or more names of columns, found {names!r}")
    return list(dict.fromkeys(listed))


def select(schema: pa.Schema, names: Sequence[str], origin: str) -> pa.Schema:
    fields = []
    for name in names:
        found = schema.get_all_field_indices(name)
        if len(found) > 1:
            raise ValueError(f"{origin}: {len(found)} columns are named {name!r}")
        if not found:
            known = difflib.get_close_matches(name, schema.names, n=20, cutoff=0)
            raise ValueError(f"{origin}: there is no column {name!r}; the nearest are {known}")
        fields.append(schema.field(found[0]))
    return pa.schema(fields)


class Columns:
    """The tensors of a schema. `other_names` are columns that `fill_nulls` may name in vain."""

    def __init__(self, schema: pa.Schema, fill_nulls: Any, other_names: Sequence[str]) -> None:
        if not schema.names:
            raise ValueError("there are no columns to read")
        self._tf = binding.tensorflow()
        self._flat: list[FlatTensor] = []
        message = schema.serialize()
        # Reading it back turns the metadata of known extensions into types.
        self._builders = {
            field.name: self._plan(field, (field.name,), 1) for field in pa.ipc.read_schema(message)
        }
        self.dtypes = [self._tf.as_dtype(flat.dtype) for flat in self._flat]
        rules = null_rules(self._flat, fill_nulls, other_names)
        self.attribute = encode({"version": 2, "schema": message.to_pybytes(), "nulls": rules})

    def assemble(self, tensors: Sequence[Any], rows: int | None) -> dict[str, Any]:
        flat = iter(tensors)
        return {name: build(flat, [rows]) for name, build in self._builders.items()}

    def _plan(self, field: pa.Field, path: tuple[str, ...], depth: int) -> _Builder:
        if depth > _MAX_DEPTH:
            raise ValueError(f"column {path[0]!r} is nested deeper than the limit of {_MAX_DEPTH}")
        kind = field.type
        extension = (
            (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
        )
        if isinstance(kind, pa.FixedShapeTensorType):
            return self._fixed_tensor(kind, path, depth)
        if isinstance(kind, pa.BaseExtensionType):
            extension, kind = kind.extension_name, kind.storage_type

        def child(inner: pa.Field, *names: str) -> _Builder:
            return self._plan(inner, (*path, *names), depth + 1)

        if extension == bfloat16.NAME:
            return self._leaf(FlatTensor(path, "bfloat16", kind))
        if dtype := _leaf_dtype(kind):
            return self._leaf(FlatTensor(path, dtype, kind))
        if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
            return self._plan(pa.field("", kind.value_type), path, depth)
        if extension == "arrow.variable_shape_tensor":
            rank = kind.field(1).type.list_size
            return self._lists(path, rank, lambda: child(kind.field(0).type.value_field))
        if pa.types.is_map(kind):
            members = {"keys": kind.key_field, "values": kind.item_field}
            return self._lists(path, 1, lambda: self._struct(members, child))
        if any(test(kind) for test in _LISTS):
            return self._lists(path, 1, lambda: child(kind.value_field))
        if pa.types.is_fixed_size_list(kind):
            build = child(kind.value_field)
            return lambda flat, dims: build(flat, [*dims, kind.list_size])
        if pa.types.is_struct(kind) and 0 < len({each.name for each in kind}) == kind.num_fields:
            return self._struct({each.name: each for each in kind}, child)
        raise ValueError(
            f"column {'.'.join(path)!r} is of type {kind}, which has no tensor; "
            "leave it out with columns=[...]"
        )

    def _leaf(self, leaf: FlatTensor) -> _Builder:
        self._flat.append(leaf)

        def build(flat: Iterator[Any], dims: list[int | None]) -> Any:
            tensor = next(flat)
            tensor.set_shape(dims)
            return tensor

        return build

    @staticmethod
    def _struct(members: dict[str, pa.Field], child: Callable[..., _Builder]) -> _Builder:
        builders = {name: child(field, name) for name, field in members.items()}
        return lambda flat, dims: {name: build(flat, dims) for name, build in builders.items()}

    def _lists(self, path: tuple[str, ...], rank: int, values: Callable[[], _Builder]) -> _Builder:
        """`rank` ragged dimensions around what `values` plans."""
        self._flat += [FlatTensor(path, "int64", None)] * rank
        build_values = values()
        if rank == 0:
            return build_values
        ragged = self._tf.RaggedTensor

        def build(flat: Iterator[Any], dims: list[int | None]) -> Any:
            splits = [next(flat) for _ in range(rank)]
            for each in splits:
                each.set_shape([None])
            if None not in dims:
                splits[0].set_shape([math.prod(size or 0 for size in dims) + 1])

            def wrap(inner: Any) -> Any:
                inner = ragged.from_nested_row_splits(inner, splits, validate=False)
                for size in reversed(dims[1:]):
                    inner = ragged.from_uniform_row_length(inner, size, validate=False)
                return inner

            return self._tf.nest.map_structure(wrap, build_values(flat, [None]))

        return build

    def _fixed_tensor(self, kind: Any, path: tuple[str, ...], depth: int) -> _Builder:
        first = len(self._flat)
        build_values = self._plan(kind.storage_type.value_field, path, depth + 1)
        if len(self._flat) != first + 1 or self._flat[first].path != path:
            raise ValueError(
                f"tensor column {'.'.join(path)!r} holds {kind.value_type}, not scalars"
            )
        tf, shape = self._tf, list(kind.shape)
        order = list(kind.permutation or range(len(shape)))

        def build(flat: Iterator[Any], dims: list[int | None]) -> Any:
            tensor = build_values(flat, [*dims, math.prod(shape)])
            if len(shape) != 1:
                sizes = [*dims[1:], *shape]
                rows = tf.shape(tensor)[0] if 0 in sizes else dims[0] or -1
                tensor = tf.reshape(tensor, [rows, *sizes])
            if order != sorted(order):
                # Arrow's specification: logical axis i is stored axis permutation[i].
                tensor = tf.transpose(tensor, [*range(len(dims)), *(len(dims) + i for i in order)])
            return tensor

        return build
