"""Writes the attribute that native/dataset/plan.h reads."""

from collections.abc import Sequence

import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._format.tensors import select
from tf_arrow_ops._library import wire
from tf_arrow_ops._sources.parts import Part
from tf_arrow_ops._sources.source import FilePlan, StoredBatch, blaming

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
    schemas: list[bytes] = []
    files, packed_batches, batches = [], [], []
    for number, (part, plan) in enumerate(zip(parts, plans, strict=True)):
        schema = schema_numbers.setdefault(plan.layout, len(schema_numbers))
        if schema == len(schemas):
            schemas.append(wire.pack(plan.version.path, plan.format, plan.header))
        row = _constants(part, names)
        partition = partition_numbers.setdefault(row, len(partition_numbers)) if row else -1
        files.append(
            wire.pack(*plan.version, schema, partition)
            + wire.pack_list([wire.pack(*each) for each in plan.dictionaries])
            + wire.pack(plan.request)
        )
        for batch in plan.batches:
            if batch.rows > 0:
                batches.append(batch)
                packed_batches.append(wire.pack(number, *batch.block, batch.request))
    sections = [
        wire.pack(READ_MODES.index(read_mode)),
        wire.pack_list(schemas),
        wire.pack_list([wire.pack(row) for row in partition_numbers]),
        wire.pack_list(files),
        *packed_batches,
    ]
    return b"".join(sections), batches
