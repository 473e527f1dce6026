"""The one schema of a dataset's parts."""

import re
from collections.abc import Sequence

import pyarrow as pa

from tf_arrow_ops._format import classes
from tf_arrow_ops._format.tensors import require_names, select
from tf_arrow_ops._format.widening import widen_field
from tf_arrow_ops._sources.part import Part
from tf_ingest._status import Code, Status

_PANDAS_INDEX = re.compile(r"__index_level_\d+__")


def _by_schema(parts: Sequence[Part]) -> list[list[Part]]:
    """Equal schemas are one object, as a rule."""
    groups: dict[int, list[Part]] = {}
    for part in parts:
        groups.setdefault(id(part.schema), []).append(part)
    return list(groups.values())


def all_names(parts: Sequence[Part]) -> list[str]:
    return list(
        dict.fromkeys(name for group in _by_schema(parts) for name in group[0].schema.names)
    )


def _holds_values(part: Part, name: str) -> bool:
    if not part.own_names([name]):
        return name in part.partition and part.partition[name].is_valid
    columns = (part.source.read(batch, [name])[0] for batch in part.counted_batches())
    return any(column.null_count < len(column) for column in columns)


def _widest(fields: Sequence[tuple[pa.Field, list[Part]]]) -> pa.Field:
    wide = fields[0][0]
    for field, parts in fields[1:]:
        try:
            wide = widen_field(wide, field)
        except ValueError as error:
            message = (
                f"{parts[0].source.path}: {error}, such as {fields[0][1][0].source.path}. "
                f"Choose one type with types={{{field.name!r}: TYPE}}"
            )
            raise Status(Code.INVALID_ARGUMENT, message).exception() from None
    return wide


def _common_field(name: str, groups: Sequence[list[Part]]) -> pa.Field:
    fields = [
        (select(group[0].schema, [name], group[0].source.path)[0], group)
        for group in groups
        if group[0].schema.get_all_field_indices(name)
    ]
    if len(fields) > 1:  # The types of a file with no rows are often guesses.
        fields = [each for each in fields if any(p.source.rows.any() for p in each[1])] or fields
    try:
        wide = _widest(fields)
    except ValueError:  # pandas and Spark give some type to a column that holds only nulls.
        filled = [each for each in fields if any(_holds_values(part, name) for part in each[1])]
        wide = _widest(filled or fields[:1])
    return wide.with_nullable(True) if len(groups) > 1 else wide


def _classes(groups: Sequence[list[Part]]) -> list[str] | None:
    names = None
    for part, *_ in groups:
        try:
            names = classes.joined(names, classes.classes_of(part.schema))
        except ValueError as error:
            raise Status(
                Code.INVALID_ARGUMENT, f"{part.source.path}: {error}"
            ).exception() from None
    return names


def common_schema(
    parts: Sequence[Part], columns: Sequence[str] | None = None, also: Sequence[str] = ()
) -> pa.Schema:
    """These columns, or all, each in a type that holds its values in every part."""
    groups, known = _by_schema(parts), all_names(parts)
    if columns is None:
        columns = [name for name in known if not _PANDAS_INDEX.fullmatch(name)]
    names = list(dict.fromkeys([*columns, *also]))
    require_names(known, names, parts[0].source.path)
    schema = pa.schema([_common_field(name, groups) for name in names], parts[0].schema.metadata)
    labels = _classes(groups) if classes.COLUMN in names else None
    return classes.with_classes(schema, labels) if labels else schema


def lacking(parts: Sequence[Part], names: Sequence[str]) -> dict[str, str]:
    """For each of these columns that some rows have no values of, a file of such rows."""
    found: dict[str, str] = {}
    for group in _by_schema(parts):
        typed = {field.name for field in group[0].schema if not pa.types.is_null(field.type)}
        if missing := [name for name in names if name not in typed]:
            # A filter may leave none of its rows.
            for part in (p for p in group if p.row_filter is None and p.counted_batches()):
                found = {**dict.fromkeys(missing, part.source.path), **found}
                break
    return found
