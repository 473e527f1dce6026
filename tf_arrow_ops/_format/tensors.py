"""What tensors an Arrow column becomes.

The order of the flat tensors is the one that native/convert/converter.h describes.
"""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pyarrow as pa

from tf_arrow_ops._format import bfloat16
from tf_arrow_ops._format.kinds import VARIABLE_TENSOR, is_bytes, is_ragged

_MAX_DEPTH = 32
_TIMES = (pa.types.is_date, pa.types.is_time, pa.types.is_timestamp, pa.types.is_duration)


@dataclass(frozen=True)
class FlatTensor:
    path: tuple[str, ...]  # The column, then members of structs.
    dtype: str
    arrow_type: pa.DataType | None  # None for row splits.

    def names(self) -> list[str]:
        """The keys of `fill_nulls` that reach this tensor, the most specific first."""
        return [".".join(self.path[:length]) for length in range(len(self.path), 0, -1)]


@dataclass(frozen=True)
class Ragged:
    splits: list[FlatTensor]  # One for each ragged dimension.
    values: "Form"


@dataclass(frozen=True)
class Dense:
    """More dimensions, stored as one. Logical axis i is stored axis `permutation[i]`."""

    shape: list[int]
    permutation: list[int]
    values: "Form"


Form = FlatTensor | Ragged | Dense | dict[str, "Form"]


def _leaf_dtype(kind: pa.DataType) -> str | None:
    if pa.types.is_boolean(kind) or pa.types.is_integer(kind):
        return str(kind)
    if pa.types.is_floating(kind):
        return f"float{kind.bit_width}"
    if pa.types.is_decimal(kind):
        return "float64"
    if any(test(kind) for test in _TIMES):
        return f"int{kind.bit_width}"
    return "string" if is_bytes(kind) else None


def _form(field: pa.Field, path: tuple[str, ...], depth: int) -> Form:
    if depth > _MAX_DEPTH:
        raise ValueError(f"column {path[0]!r} is nested deeper than the limit of {_MAX_DEPTH}")

    def child(inner: pa.Field, *names: str) -> Form:
        return _form(inner, (*path, *names), depth + 1)

    kind, name = field.type, ".".join(path)
    splits = [FlatTensor(path, "int64", None)]
    extension = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    if isinstance(kind, pa.FixedShapeTensorType):
        values = child(kind.storage_type.value_field)
        if not isinstance(values, FlatTensor):
            raise ValueError(f"tensor column {name!r} holds {kind.value_type}, not scalars")
        return Dense(list(kind.shape), list(kind.permutation or range(len(kind.shape))), values)
    if isinstance(kind, pa.BaseExtensionType):
        extension, kind = kind.extension_name, kind.storage_type
    if dtype := "bfloat16" if extension == bfloat16.NAME else _leaf_dtype(kind):
        return FlatTensor(path, dtype, kind)
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return _form(pa.field("", kind.value_type), path, depth)
    if extension == VARIABLE_TENSOR:
        rank, values = kind.field(1).type.list_size, child(kind.field(0).type.value_field)
        return Ragged(splits * rank, values) if rank else values
    if pa.types.is_map(kind):
        members = {"keys": kind.key_field, "values": kind.item_field}
        return Ragged(splits, {key: child(member, key) for key, member in members.items()})
    if is_ragged(kind):
        return Ragged(splits, child(kind.value_field))
    if pa.types.is_fixed_size_list(kind):
        return Dense([kind.list_size], [0], child(kind.value_field))
    if pa.types.is_struct(kind) and 0 < len({each.name for each in kind}) == kind.num_fields:
        return {each.name: child(each, each.name) for each in kind}
    remedy = "give it a type with types=, or " if pa.types.is_null(kind) else ""
    raise ValueError(
        f"column {name!r} is of type {kind}, which has no tensor; "
        f"{remedy}leave it out with columns=[...]"
    )


def form_of(field: pa.Field) -> Form:
    """Raises ValueError for a column that has no tensor."""
    return _form(field, (field.name,), 1)


def flat_tensors(form: Form) -> Iterator[FlatTensor]:
    if isinstance(form, FlatTensor):
        yield form
    elif isinstance(form, dict):
        for member in form.values():
            yield from flat_tensors(member)
    else:
        yield from form.splits if isinstance(form, Ragged) else ()
        yield from flat_tensors(form.values)


def _described(form: Form, shape: list[int | None], prefix: str) -> str:
    if isinstance(form, FlatTensor):
        return f"{prefix}{form.dtype} {shape}"
    if isinstance(form, Ragged):
        return _described(form.values, [*shape, *[None] * len(form.splits)], "ragged ")
    if isinstance(form, Dense):
        return _described(form.values, [*shape, *(form.shape[i] for i in form.permutation)], prefix)
    members = (f"{name}: {_described(member, shape, prefix)}" for name, member in form.items())
    return "{" + ", ".join(members) + "}"


def describe(field: pa.Field) -> str:
    """Such as "uint8 [None, 32, 32, 3]". Raises ValueError for a column that has no tensor."""
    return _described(form_of(field), [None], "")


def as_names(names: str | Sequence[str], argument: str) -> list[str]:
    listed = [names] if isinstance(names, str) else list(names)
    if not listed or not all(isinstance(name, str) for name in listed):
        raise ValueError(f"{argument} takes one or more names of columns, found {names!r}")
    return list(dict.fromkeys(listed))


def require_names(known: Sequence[str], names: Sequence[str], origin: str) -> None:
    present = set(known)
    for name in names:
        if name not in present:
            nearest = difflib.get_close_matches(str(name), known, n=20, cutoff=0)
            raise ValueError(f"{origin}: there is no column {name!r}; the nearest are {nearest}")


def select(schema: pa.Schema, names: Sequence[str], origin: str) -> pa.Schema:
    for name in names:
        if len(found := schema.get_all_field_indices(name)) > 1:
            raise ValueError(f"{origin}: {len(found)} columns are named {name!r}")
        if not found:
            require_names(schema.names, [name], origin)
    return pa.schema([schema.field(name) for name in names])
