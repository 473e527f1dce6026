"""Turns `source`, `filter` and `types` into a dataset's parts."""

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._format.casting import expanded_schema
from tf_arrow_ops._format.tensors import require_names
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources import filters, fragments, listing, schemas
from tf_arrow_ops._sources.damage import OnDamage, is_damage, loss_of
from tf_arrow_ops._sources.files import open_index
from tf_arrow_ops._sources.filtering import filtered
from tf_arrow_ops._sources.listing import Found
from tf_arrow_ops._sources.memory import TableSource
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.partitions import Partition, in_own_types, partition_values
from tf_arrow_ops._sources.source import Source
from tf_arrow_ops._sources.tables import as_table

_Types = dict[str, pa.DataType]


class _Candidate(NamedTuple):
    open: Callable[[], tuple[Source, list[int] | None]]  # Also gives `Part.batches`.
    partition: Partition
    waits: bool  # Opening it asks the storage.
    path: str = ""


class _Opener:
    """Gives parts whose schemas are equal the same object."""

    def __init__(
        self, types: _Types, declared: pa.Schema | None = None, on_damage: OnDamage | None = None
    ) -> None:
        self._on_damage = on_damage
        self._types = types
        self._declared = declared
        self._by_identity: dict[Any, tuple[pa.Schema, pa.Schema]] = {}
        self._by_bytes: dict[bytes, pa.Schema] = {}

    def _schema(self, own: pa.Schema, partition: Partition) -> pa.Schema:
        key = id(own), *((name, value.type) for name, value in partition.items())
        if key not in self._by_identity:
            added = [pa.field(name, value.type) for name, value in partition.items()]
            given = self._declared or pa.schema([*own, *added], own.metadata)
            fields = [
                pa.field(field.name, self._types[field.name])
                if field.name in self._types
                else field
                for field in given
            ]
            schema = pa.schema(fields, given.metadata)
            # Holding `own` keeps its id from being used again.
            self._by_identity[key] = (
                own,
                self._by_bytes.setdefault(bytes(schema.serialize()), schema),
            )
        return self._by_identity[key][1]

    def _open(self, candidate: _Candidate) -> Part | Exception:
        try:
            source, batches = candidate.open()
        except OSError as error:
            if self._on_damage is None or not is_damage(error):
                raise
            return error
        partition = {
            name: value
            for name, value in candidate.partition.items()
            if not source.schema.get_all_field_indices(name)
        }
        schema = self._schema(source.schema, partition)
        return Part(source, schema, partition, self._types, batches, on_damage=self._on_damage)

    def open_first(self, candidates: Sequence[_Candidate]) -> Part:
        """For its schema. Damage is not reported."""
        errors = []
        for each in map(self._open, candidates):
            if isinstance(each, Part):
                return each
            errors.append(each)
        raise errors[0]

    def open_all(self, candidates: Sequence[_Candidate]) -> list[Part]:
        waits = any(each.waits for each in candidates)
        opened = (
            storage.side_by_side(self._open, candidates)
            if waits
            else [*map(self._open, candidates)]
        )
        parts = [each for each in opened if isinstance(each, Part)]
        for candidate, each in zip(candidates, opened, strict=True):
            if isinstance(each, Exception):
                if self._on_damage is None or not parts:
                    raise each
                # What is left of a file says little of what it held.
                usual = sum(part.source.version.size for part in parts) // len(parts)
                self._on_damage(candidate.path, max(usual, 0), each)
        return parts


def as_types(types: Any) -> _Types:
    if isinstance(types, pa.Schema):
        types = {field.name: field.type for field in types}
    if not isinstance(types, Mapping | None):
        raise TypeError(f"types takes a dict of Arrow types by column, found {types!r}")
    result = {}
    for name, kind in (types or {}).items():
        try:
            result[name] = kind if isinstance(kind, pa.DataType) else pa.type_for_alias(kind)
        except (AttributeError, TypeError, ValueError):
            raise ValueError(
                f"types: {kind!r}, for {name!r}, is not an Arrow type such as pyarrow.float32()"
            ) from None
    return result


def _open_found(file: Found) -> tuple[Source, None]:
    return open_index(file.index or binding.index_file(FileVersion(file.entry.path))), None


def _file_candidates(files: Sequence[Found], types: _Types) -> list[_Candidate]:
    partitions = partition_values([file.folders for file in files], types)
    return [
        _Candidate(
            functools.partial(_open_found, file), partition, file.index is None, file.entry.path
        )
        for file, partition in zip(files, partitions, strict=True)
    ]


def _found(source: Any, on_damage: OnDamage | None) -> list[Found]:
    if on_damage is None:
        return listing.find(source)
    problems: list[Exception] = []
    files = listing.find(source, problems)
    losses = {}
    for problem in problems:
        if (loss := loss_of(problem)) is None:
            raise problem
        losses[loss] = problem
    lost = {loss.path for loss in losses}
    if not (files := [file for file in files if file.entry.path not in lost]):
        raise problems[0]
    for loss, problem in sorted(losses.items()):
        on_damage(*loss, problem)
    return files


def _candidates(
    source: Any, types: _Types, on_damage: OnDamage | None
) -> tuple[list[_Candidate], pa.Schema | None]:
    """At least one, and the schema that the source declares for all."""
    if listing.as_paths(source) is not None:
        return _file_candidates(_found(source, on_damage), types), None
    if not fragments.is_pyarrow_dataset(source):
        table = as_table(source)
    elif found := fragments.fragments_of(source):
        return [
            _Candidate(
                functools.partial(fragments.open_fragment, fragment),
                fragments.partition_of(fragment, source.schema),
                True,
                fragment.path,
            )
            for fragment in found
        ], source.schema
    else:
        table = source.to_table()
    return [_Candidate(lambda: (TableSource(table), None), {}, False)], None


def _pruned(
    candidates: list[_Candidate], expression: Any, opener: _Opener, types: _Types
) -> tuple[list[_Candidate], Any]:
    """Those whose partitions allow a row that passes, and what is left of the filter to apply."""
    partitions = [each.partition for each in candidates]
    schema = pa.schema({name: v.type for each in partitions for name, v in each.items()})
    is_cast = any(types.get(f.name, f.type) != f.type for f in schema)
    if not schema.names or is_cast or filters.is_by_position(expression):
        return candidates, expression
    is_uniform = all(len(each) == len(schema) for each in partitions)
    if is_uniform and not filters.misfit(expression, schema):  # It reads no other column.
        values = pa.Table.from_pylist(partitions, schema)
        kept = filters.RowFilter(expression, schema, {}).mask(values).nonzero()[0].tolist()
        return [candidates[i] for i in kept], None
    first = opener.open_first(candidates)
    partitions = [in_own_types(each, first.source.schema) for each in partitions]
    known = {name: v.type for each in partitions for name, v in each.items()}
    schema = pa.schema({**known, **{f.name: f.type for f in expanded_schema(first.schema)}})
    if filters.misfit(expression, schema):  # Later files may have the column.
        return candidates, expression
    kept = filters.possible_partitions(expression, schema, partitions)
    return [candidates[i] for i in kept], expression


def _checked(parts: list[Part], types: _Types) -> list[Part]:
    if types:
        require_names(schemas.all_names(parts), [*types], "types")
    return parts


def parts_of(files: Sequence[Found], types: Any = None) -> list[Part]:
    wanted = as_types(types)
    return _checked(_Opener(wanted).open_all(_file_candidates(files, wanted)), wanted)


def open_parts(
    source: Any, expression: Any = None, types: Any = None, *, on_damage: OnDamage | None = None
) -> list[Part]:
    """At least one. Files in partitions that the filter rules out are not opened.

    With `on_damage`, files and batches that are damaged or missing go to it, and are left out.
    """
    wanted = as_types(types)
    candidates, declared = _candidates(source, wanted, on_damage)
    opener, kept = _Opener(wanted, declared, on_damage), candidates
    if expression is not None:
        filters.check_expression(expression)
        kept, expression = _pruned(candidates, expression, opener, wanted)
    if not kept:  # One is opened for its schema alone.
        return [dataclasses.replace(opener.open_first(candidates), batches=())]
    parts = _checked(opener.open_all(kept), wanted)
    return parts if expression is None else filtered(parts, expression)


def kept_alive(parts: Sequence[Part]) -> list[Source]:
    """What must stay alive while the plan is in use."""
    return [part.source for part in parts if part.source.is_private]
