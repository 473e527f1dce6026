"""What TensorFlow's own trace says: which op ran on each thread, the steps, and waits for input."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tf_darshan._model.intervals import Floats, Intervals
from tf_darshan._model.wire import Region
from tf_darshan._model.xspace import Plane
from tf_darshan._record import PLANE

STEP_NAME = "train"  # Our callback's marker. It gets its number only once the step has ended.
_HOST_PLANE = "/host:CPU"
_OUR_PREFIX = "io: "
_STAGE_PREFIX = "Iterator::"
_EAGER_PREFIX = "EagerLocalExecute: "
_WAITS = ("IteratorGetNextOp::DoCompute", "IteratorGetNextAsOptionalOp::DoCompute")
_NOTHING, _WAIT, _STEP = -1, -2, -3  # What a type of event is to us, if not an op's number.


def thread_key(line_id: int) -> int:
    """TensorFlow 2.16 keeps only the low 32 bits of a line's id."""
    return line_id & 0xFFFF_FFFF


def _no_intervals() -> Intervals:
    return Intervals(np.empty(0), np.empty(0))


class Spans(NamedTuple):
    starts: Floats
    ends: Floats
    labels: NDArray[np.int32]


class _Marker(NamedTuple):
    start: float
    end: float
    number: int
    is_root: bool


@dataclass(frozen=True)
class HostTrace:
    """Times are seconds from the start of the I/O record."""

    op_names: list[str] = field(default_factory=list)
    ops: dict[int, Spans] = field(default_factory=dict)  # By thread_key; labels index op_names.
    stage_names: list[str] = field(default_factory=list)  # As "Iterator::Root::Prefetch::Map".
    stages: dict[int, Spans] = field(default_factory=dict)  # Like `ops`, for tf.data's iterators.
    steps: Intervals = field(default_factory=_no_intervals)
    step_numbers: list[int] = field(default_factory=list)
    waits: Intervals = field(default_factory=_no_intervals)  # For tf.data's next element.
    consumers: frozenset[int] = frozenset()  # The threads that wait for input or mark steps.


def read_host_trace(stream: BinaryIO, planes: dict[str, Region]) -> HostTrace:
    if _HOST_PLANE not in planes:
        return HostTrace()
    plane = Plane(stream, planes[_HOST_PLANE])
    origin_ns = Plane(stream, planes[PLANE]).start_ns()
    types = plane.event_types()
    op_numbers: dict[str, int] = {}
    roles: dict[int, int] = {}
    ops: dict[int, list[Spans]] = defaultdict(list)
    stage_names = sorted({name for name, _ in types.values() if name.startswith(_STAGE_PREFIX)})
    stage_numbers = {name: number for number, name in enumerate(stage_names)}
    stage_of = {kind: stage_numbers.get(name, _NOTHING) for kind, (name, _) in types.items()}
    stages: dict[int, list[Spans]] = defaultdict(list)
    waits: list[Spans] = []
    markers: list[_Marker] = []
    consumers = set()

    for chunk in plane.events():
        kinds, first, inverse = np.unique(chunk.types, return_index=True, return_inverse=True)
        for kind, index in zip(kinds.tolist(), first.tolist(), strict=True):
            if kind not in roles:
                name, display_name = types.get(kind, ("", ""))
                if name in _WAITS:
                    roles[kind] = _WAIT
                elif name == STEP_NAME or "step_num" in plane.event_stats(chunk, index):
                    roles[kind] = _STEP
                elif op := _op_name(name, display_name):
                    roles[kind] = op_numbers.setdefault(op, len(op_numbers))
                else:
                    roles[kind] = _NOTHING
        labels = np.array([roles[kind] for kind in kinds.tolist()], np.int32)[inverse]
        starts = (chunk.line_start_ns - origin_ns) * 1e-9 + chunk.offsets_ps * 1e-12
        spans = Spans(starts, starts + chunk.durations_ps * 1e-12, labels)

        thread = thread_key(chunk.line_id)
        ops[thread].append(_select(spans, labels >= 0))
        places = np.array([stage_of.get(k, _NOTHING) for k in kinds.tolist()], np.int32)[inverse]
        stages[thread].append(_select(spans._replace(labels=places), places >= 0))
        waits.append(_select(spans, labels == _WAIT))
        for index in np.flatnonzero(labels == _STEP).tolist():
            stats = plane.event_stats(chunk, index)
            if "step_num" in stats:
                number = stats["step_num"].integer
                markers.append(_Marker(starts[index], spans.ends[index], number, "_r" in stats))
        if np.any(labels < _NOTHING):
            consumers.add(thread)

    waited = Intervals.union(*_join(waits)[:2]) if waits else _no_intervals()
    markers = _distinct(markers)
    return HostTrace(
        op_names=list(op_numbers),
        ops={thread: _join(parts) for thread, parts in ops.items()},
        stage_names=stage_names,
        stages={thread: _join(parts) for thread, parts in stages.items()},
        steps=_step_intervals(markers, waited),
        step_numbers=[marker.number for marker in markers],
        waits=waited,
        consumers=frozenset(consumers),
    )


def _op_name(name: str, display_name: str) -> str:
    """A graph op or tf.data iterator is displayed by its type; other events have no such name."""
    if name.startswith(_EAGER_PREFIX):
        return name.removeprefix(_EAGER_PREFIX)
    return "" if name.startswith(_OUR_PREFIX) else display_name


def _select(spans: Spans, mask: NDArray[np.bool_]) -> Spans:
    return Spans(spans.starts[mask], spans.ends[mask], spans.labels[mask])


def _join(parts: list[Spans]) -> Spans:
    return Spans(*(np.concatenate(column) for column in zip(*parts, strict=True)))


def _distinct(markers: list[_Marker]) -> list[_Marker]:
    """One marker a step, although Keras's callback and ours may both have marked it."""
    kept: list[_Marker] = []
    for marker in sorted([marker for marker in markers if marker.is_root] or markers):
        if not kept or marker.start >= kept[-1].end:
            kept.append(marker)
    return kept


def _step_intervals(markers: list[_Marker], waits: Intervals) -> Intervals:
    """A loop that fetches a batch and then marks the step gets that fetch counted in the step."""
    starts = np.array([marker.start for marker in markers], np.float64)
    ends = np.array([marker.end for marker in markers], np.float64)
    if markers and len(waits):
        before = np.searchsorted(waits.ends, starts, side="right") - 1
        fetched_before = (before >= 0) & (waits.overlap(starts, ends) == 0)
        fetched_before &= waits.starts[before] >= np.append(-np.inf, ends[:-1])
        starts = np.where(fetched_before, waits.starts[before], starts)
    return Intervals(starts, ends)
