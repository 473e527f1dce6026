"""Writes the attribute that native/schedule/schedule.h reads, and what a checkpoint must fit."""

import hashlib
import itertools
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tf_arrow_ops._format.kinds import fixed_bytes
from tf_arrow_ops._plan import splitting
from tf_arrow_ops._plan.sampling import Sampling
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.planning import FilePlan
from tf_ingest._values import encode

_LARGEST_BATCH_BYTES = 2**40
_WIDE_ROW_BYTES = 4096
_datasets_made = itertools.count()

# A number is shown to the user when it differs. Text stands for more than can be shown.
Facts = dict[str, int | str]


class Weighted(NamedTuple):
    parts: Sequence[Part]
    plans: Sequence[FilePlan]
    weight: float


@dataclass(frozen=True)
class Schedule:
    attribute: bytes
    facts: Facts
    counter: int  # See native/schedule/passes.h.


def as_integer(fact: int | str) -> int:
    if isinstance(fact, int):
        return fact
    return int.from_bytes(hashlib.sha256(fact.encode()).digest()[:8], "little", signed=True)


def _digest(value: Any) -> str:
    return hashlib.sha256(encode(value)).hexdigest()[:16]


def _can_slice(kind: pa.DataType) -> bool:
    """As CanSlice in native/ipc/row_slice.cc."""
    if isinstance(kind, pa.BaseExtensionType):
        return _can_slice(kind.storage_type)
    if isinstance(kind, pa.ListViewType | pa.LargeListViewType | pa.RunEndEncodedType):
        return False
    children = (kind.field(i).type for i in range(kind.num_fields))
    return kind not in (pa.string_view(), pa.binary_view()) and all(map(_can_slice, children))


def _divisible(source: Weighted, names: Sequence[str]) -> list[bool]:
    """Of each file: whether some rows of a stored batch can be read without the rest."""
    parts = {id(part.source.schema): part for part in source.parts}
    can_slice = {
        key: all(_can_slice(part.source.schema.field(name).type) for name in part.own_names(names))
        for key, part in parts.items()
    }
    return [
        plan.request is None and not plan.compressed and can_slice[id(part.source.schema)]
        for part, plan in zip(source.parts, source.plans, strict=True)
    ]


def _index(source: Weighted, names: Sequence[str], *, is_split: bool) -> NDArray[np.int64]:
    """Of each batch with rows: rows, bytes, 0.1.0's bytes, divisible, and start on the line."""
    plans = source.plans
    rows = np.concatenate([plan.rows for plan in plans])
    index = np.zeros((len(rows), 5), "<i8")  # There can be millions, so copies are few.
    index[:, 0] = rows
    np.concatenate([plan.sizes for plan in plans], out=index[:, 1])
    np.concatenate([plan.sizes_0_1 for plan in plans], out=index[:, 2])
    index[:, 1:3].clip(0, _LARGEST_BATCH_BYTES, out=index[:, 1:3])
    index[:, 3] = np.repeat(_divisible(source, names), [len(plan.rows) for plan in plans])
    if is_split:
        np.concatenate([*map(splitting.line_starts, source.parts)], out=index[:, 4])
    return index if rows.all() else index[rows > 0]


def _spread(schema: pa.Schema, index: NDArray[np.int64]) -> float:
    """A row's bytes over those of its widest column."""
    row_bytes = int(index[:, 1].sum()) / max(int(index[:, 0].sum()), 1)
    widths = [fixed_bytes(field.type) for field in schema]
    known = [width for width in widths if width]
    rest = max(row_bytes - sum(known), 0)
    if rest < _WIDE_ROW_BYTES:  # Else it is most likely one image or text, beside short strings.
        rest /= max(len(widths) - len(known), 1)
    return float(min(max(row_bytes / max(*known, rest, 1), 1), len(widths)))


def _facts(
    sampling: Sampling, sources: Sequence[Weighted], indexes: Sequence[NDArray[np.int64]]
) -> Facts:
    files = [
        [(splitting.lasting_path(p.source.path), p.source.version.size) for p in source.parts]
        for source in sources
    ]
    worker, count = sampling.worker
    sizes = [sampling.buffer_counts_rows, *(index[:, 1:4:2].tobytes() for index in indexes)]
    return {
        "the worker's index": worker,  # These two come first: see passes.cc.
        "the number of workers": count,
        "batch_size": sampling.batch_size or 0,
        "seed": -1 if sampling.seed is None or not sampling.shuffle else sampling.seed,
        "shuffle": int(sampling.shuffle),
        "shuffle_buffer": sampling.buffer if sampling.needs_sizes else 0,
        "drop_remainder": int(sampling.drop_remainder),
        "equal_steps": int(sampling.equal_steps),
        "split": str(sampling.split),
        "weights": str(sampling.weights),
        "files": _digest(files),
        "rows that the files and the filter give": _digest([i[:, 0].tobytes() for i in indexes]),
        "size of the chosen columns": _digest(sizes) if sampling.needs_sizes else "",
    }


def _counter(sampling: Sampling, facts: Facts) -> int:
    if sampling.starts_midway:  # A tf.data service worker may outlive many runs of one program.
        return secrets.randbits(62) + 1
    if sampling.shuffle or sampling.weights:  # The same in each run, as `snapshot` needs a graph.
        return as_integer(f"{next(_datasets_made)} {facts}") | 1
    return 0


def write_schedule(sampling: Sampling, sources: Sequence[Weighted], schema: pa.Schema) -> Schedule:
    indexes = [
        _index(source, schema.names, is_split=sampling.split != (0, 1)) for source in sources
    ]
    facts = _facts(sampling, sources, indexes)
    counter = _counter(sampling, facts)
    split_from, split_to = splitting.ranks(sampling.split)
    attribute = {
        "version": 2,
        "batch_size": sampling.batch_size or 0,
        "drop_remainder": sampling.drop_remainder,
        "equal_steps": sampling.equal_steps,
        "shuffle": sampling.shuffle,
        "seeded": sampling.is_seeded,
        "endless": sampling.weights is not None,
        "skip_damage": sampling.skip_damage,
        "keeps_every_step": sampling.keeps_every_step,
        "buffer_counts_rows": sampling.buffer_counts_rows,
        "buffer": sampling.buffer,
        "counter": counter,
        "split_from": split_from,
        "split_to": split_to,
        "sources": [
            {"weight": source.weight, "spread": _spread(schema, index), "batches": index.tobytes()}
            for source, index in zip(sources, indexes, strict=True)
        ],
        "facts": [
            {"name": name, "value": as_integer(value), "is_hash": isinstance(value, str)}
            for name, value in facts.items()
        ],
    }
    return Schedule(encode(attribute), facts, counter)
