"""Says of each part how the native reader gets its rows: alone, or from Python."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

import tf_ingest_storage as storage
from tf_arrow_ops._format.casting import conformed, expanded_schema
from tf_arrow_ops._format.picking import picked_field
from tf_arrow_ops._format.widening import are_alike
from tf_arrow_ops._library.binding import FileVersion, Format
from tf_arrow_ops._sources import hosted
from tf_arrow_ops._sources.ipc import IpcSource
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.source import blaming
from tf_ingest._status import Code, Status

_SAMPLES = 3
_NO_DICTIONARIES = np.empty((0, 5), np.int64)


class FilePlan(NamedTuple):
    version: FileVersion
    format: Format  # How to read `header`.
    header: bytes  # Holds the schema of the arrays that the converter will get.
    layout: bytes  # Files for which this is equal share one header.
    rows: NDArray[np.int64]  # Of each stored batch, after the filter. May be 0.
    sizes: NDArray[np.int64]  # An estimate of the memory that reading each takes.
    sizes_0_1: NDArray[np.int64]  # As `Source.sizes_0_1`.
    blocks: NDArray[np.int64]  # Offset, metadata bytes and body bytes of each IPC message.
    constants: bytes | None  # A stream of one row, with the chosen partition columns.
    dictionaries: NDArray[np.int64] = _NO_DICTIONARIES
    checksums: bool = False
    compressed: bool = False
    request: dict[str, Any] | None = None  # None if the native reader needs no help.
    batch_requests: Sequence[dict[str, Any]] = ()  # What the host gets beside `request`.


class _Planner:
    """Works out once what many parts share."""

    def __init__(self, schema: pa.Schema) -> None:
        self._schema = schema
        self._own: dict[tuple[int, int], tuple[tuple[str, ...], set[str]]] = {}
        self._rows: dict[Any, bytes | None] = {}

    def columns(self, part: Part) -> tuple[tuple[str, ...], set[str]]:
        """The chosen columns that its source has, and those of them that need a cast."""
        own = part.source.schema
        key = id(own), id(part.types)
        if key not in self._own:
            names = tuple(part.own_names(self._schema.names))
            self._own[key] = names, {name for name in names if self._needs_cast(part, name)}
        return self._own[key]

    def _needs_cast(self, part: Part, name: str) -> bool:
        stored, wanted = part.source.schema.field(name).type, self._schema.field(name).type
        return stored != wanted if name in part.types else not are_alike(stored, wanted)

    def _constants(self, part: Part) -> bytes | None:
        key = tuple(part.partition.items())
        if key not in self._rows:
            fields = [field for field in self._schema if field.name in part.partition]
            row = pa.table({name: pa.repeat(value, 1) for name, value in part.partition.items()})
            row = conformed(row, expanded_schema(pa.schema(fields)), part.source.path)
            messages = [row.schema, *row.to_batches()] if fields else []
            self._rows[key] = b"".join(each.serialize() for each in messages) or None
        return self._rows[key]

    def plan(self, part: Part) -> FilePlan:
        source = part.source
        names, cast = self.columns(part)
        rows, masks = source.rows, {}
        if part.row_filter is not None or part.batches is not None:
            rows = np.zeros_like(rows)
            if part.row_filter is None:
                rows[part.counted_batches()] = source.rows[part.counted_batches()]
            else:  # Knowing the rows now keeps cardinality, shares and checkpoints exact.
                for batch, mask in part.masks().items():
                    rows[batch] = mask.sum()
                    if not mask.all():
                        masks[batch] = hosted.batch_request(batch, mask)
        constants = self._constants(part) if part.partition else None
        if isinstance(source, IpcSource) and not cast and not masks:
            index, sizes = source.index, source.sizes(names)
            return FilePlan(
                index.version,
                index.format,
                index.header,
                index.layout,
                rows,
                sizes,
                sizes_0_1=sizes,
                blocks=index.batches[:, :3],
                constants=constants,
                dictionaries=index.dictionaries,
                checksums=index.checksums,
                compressed=index.compressed,
            )
        with blaming(source.path):
            sizes, fields = source.sizes(names), source.decoded_fields(names)
        fields = [self._schema.field(f.name) if f.name in cast else f for f in fields]
        header = bytes(pa.schema(map(picked_field, fields) if masks else fields).serialize())
        return FilePlan(
            source.version,
            Format.ARROW_STREAM,
            header,
            header,
            rows,
            sizes,
            sizes_0_1=source.sizes_0_1(names),
            blocks=np.zeros((len(rows), 3), np.int64),
            constants=constants,
            request=hosted.file_request(source, header),
            batch_requests=[
                masks.get(i) or hosted.batch_request(i, None) for i in range(len(rows))
            ],
        )


def _measured(parts: Sequence[Part], plans: list[FilePlan], planner: _Planner) -> list[FilePlan]:
    """Scales the sizes that compression hides, by what a few batches take when they are read."""
    hiding = [
        i
        for i, part in enumerate(parts)
        if part.source.hides_sizes(planner.columns(part)[0]) and plans[i].rows.any()
    ]

    def sample(i: int) -> tuple[int, int, int]:
        source, batch = parts[i].source, int(plans[i].sizes.argmax())
        try:
            taken = source.read(batch, planner.columns(parts[i])[0]).get_total_buffer_size()
        except OSError as error:  # Damage is for the reader to report, or to skip.
            if Status.of(error).code not in (Code.DATA_LOSS, Code.RESOURCE_EXHAUSTED):
                raise
            return 0, 0, 0
        return taken, int(plans[i].sizes[batch]), int(source.rows[batch])

    if not hiding:
        return plans
    chosen = sorted({hiding[(2 * n + 1) * len(hiding) // (2 * _SAMPLES)] for n in range(_SAMPLES)})
    taken, estimated, rows = map(sum, zip(*storage.side_by_side(sample, chosen), strict=True))
    for i in hiding if taken else ():
        # Other batches may compress like these, or have rows like these.
        scaled = plans[i].sizes * (taken / max(estimated, 1)), parts[i].source.rows * (taken / rows)
        plans[i] = plans[i]._replace(sizes=np.maximum(*scaled).astype(np.int64))
    return plans


def plan_parts(
    parts: Sequence[Part], schema: pa.Schema, *, shuffled: bool = True
) -> list[FilePlan]:
    """One for each part. Only a shuffle needs the sizes of compressed batches to be right."""
    planner = _Planner(schema)
    if any(part.row_filter for part in parts):
        plans = storage.side_by_side(planner.plan, parts)
    else:
        plans = [planner.plan(part) for part in parts]
    return _measured(parts, plans, planner) if shuffled else plans
