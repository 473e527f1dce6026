"""Fits a filter to each part of a dataset, whose columns may have drifted."""

import dataclasses
from typing import Any

import pyarrow as pa

from tf_arrow_ops._format.casting import expanded_schema
from tf_arrow_ops._sources import filters, schemas
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.partitions import Partition


def filtered(parts: list[Part], expression: Any) -> list[Part]:
    text, needs_all = str(expression), filters.is_by_position(expression)
    names = [name for name in schemas.all_names(parts) if needs_all or name in text]
    # A name can be in the text by chance, and its column have no common type.
    fields = [_field_for_filter(parts, name) for name in names]
    needed = filters.needed_columns(expression, expanded_schema(pa.schema(fields)))
    schema = expanded_schema(schemas.common_schema(parts, needed or names[:1] or None))

    def constants(part: Part) -> Partition:
        return {
            field.name: part.partition.get(field.name, pa.scalar(None)).cast(field.type)
            for field in schema
            if not part.source.schema.get_all_field_indices(field.name)
        }

    return [
        dataclasses.replace(part, row_filter=filters.RowFilter(expression, schema, constants(part)))
        for part in parts
    ]


def _field_for_filter(parts: list[Part], name: str) -> pa.Field:
    try:
        return schemas.common_schema(parts, [name])[0]
    except ValueError:
        return next(field for part in parts for field in part.schema if field.name == name)
