"""Writes the attribute that native/dataset/plan.h reads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._format.tensors import select
from tf_arrow_ops._sources.parts import Part
from tf_arrow_ops._sources.source import FilePlan, StoredBatch, blaming
from tf_ingest._values import encode

READ_MODES = ("auto", "mmap", "pread")


def _plan_file(part: Part, names: Sequence[str]) -> FilePlan:
    source = part.source
    own = set(source.schema.names)
    columns = select(source.schema, [name for name in names if name in own], source.path)
    with blaming(source.path):
        return source.plan(columns, part.row_filter)


def _constants(part: Part, names: Sequence[str]) -> bytes | None:
    """A stream of one row, with the chosen partition columns."""
    values = {
        name: pa.repeat(value, 1)
        for name, value in part.partition.items()
        if name in names and name not in part.source.schema.names
    }
    if not values:
        return None
    row = pa.record_batch(values)
    return row.schema.serialize().to_pybytes() + row.serialize().to_pybytes()


def write_plan(
    parts: Sequence[Part], names: Sequence[str], read_mode: str
) -> tuple[bytes, list[StoredBatch]]:
    """The plan, and its batches in order. Empty batches are left out."""
    parts = [part for part in parts if not part.is_pruned]
    if any(part.row_filter for part in parts):
        plans = _storage.side_by_side(lambda part: _plan_file(part, names), parts)
    else:
        plans = [_plan_file(part, names) for part in parts]

    schema_numbers: dict[bytes, int] = {}
    partition_numbers: dict[bytes, int] = {}
    schemas: list[dict[str, Any]] = []
    files, blocks, batches = [], [], []
    for number, (part, plan) in enumerate(zip(parts, plans, strict=True)):
        schema = schema_numbers.setdefault(plan.layout, len(schema_numbers))
        if schema == len(schemas):
            schemas.append(
                {"path": plan.version.path, "format": plan.format, "header": plan.header}
            )
        row = _constants(part, names)
        files.append(
            {
                "version": plan.version,
                "schema": schema,
                "partition": partition_numbers.setdefault(row, len(partition_numbers))
                if row
                else -1,
                "dictionaries": np.array(plan.dictionaries, "<i8").tobytes(),
                "checksums": plan.checksums,
                "request": plan.request,
            }
        )
        kept = [batch for batch in plan.batches if batch.rows > 0]
        batches += kept
        blocks += [(number, *batch.block) for batch in kept]
    attribute = {
        "version": 2,
        "read_mode": READ_MODES.index(read_mode),
        "schemas": schemas,
        "partitions": list(partition_numbers),
        "files": files,
        "batches": np.array(blocks, "<i8").tobytes(),
        "requests": [batch.request for batch in batches if batch.request is not None],
    }
    return encode(attribute), batches
