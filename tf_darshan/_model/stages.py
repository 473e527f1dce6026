"""Which stage of a tf.data pipeline the job was waiting for, from TensorFlow's own trace."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from tf_darshan._model.host_trace import HostTrace, Spans
from tf_darshan._model.intervals import Floats, Intervals, Nesting

# These only hand on what another thread has made, or hold the ops that do the work.
_CONDUITS = re.compile(r"(Root|Model|Prefetch|Options|PrivateThreadPool|MaxIntraOpParallelism)")
_WRAPPERS = re.compile(r"Iterator.*|.*PartitionedCall|While|StatelessWhile|If|__inference.*")
_AS_SLOW = 0.6


class SlowStage(NamedTuple):
    name: str  # As TensorFlow has it, such as ParallelMapV2.
    place: str  # The stages from the job's end of the pipeline down to it.
    seconds: float  # While the job waited.


def slowest_stage(trace: HostTrace) -> SlowStage | None:
    """A stage with threads of its own holds up those after it too, so the earliest is taken."""
    seconds = _own_seconds(list(trace.stages.values()), len(trace.stage_names), trace.waits)
    found = [
        SlowStage(parts[-1], " < ".join(parts), float(spent))
        for name, spent in zip(trace.stage_names, seconds, strict=True)
        if (parts := [p for p in re.sub(r"\[\d+\]", "", name).split("::")[1:] if p != "Root"])
        and spent > 0
        and not _CONDUITS.match(parts[-1])
    ]
    most = max((stage.seconds for stage in found), default=0.0)
    slow = (stage for stage in found if stage.seconds >= _AS_SLOW * most)
    return max(slow, key=lambda stage: stage.place.count("<"), default=None)


def ops_while_waiting(trace: HostTrace) -> dict[str, float]:
    """Each type of op's thread time while the job waited, when no op of the model was running."""
    seconds = _own_seconds(list(trace.ops.values()), len(trace.op_names), trace.waits)
    named = zip(trace.op_names, seconds.tolist(), strict=True)
    return {name: spent for name, spent in named if spent > 0 and not _WRAPPERS.fullmatch(name)}


def _own_seconds(threads: list[Spans], labels: int, during: Intervals) -> Floats:
    """For each label, the time in which one of its spans was the innermost on its thread."""
    totals = np.zeros(labels)
    for spans in threads:
        if len(spans.labels):
            edges = np.sort(np.concatenate([spans.starts, spans.ends]))
            inner = Nesting(spans.starts, spans.ends).innermost((edges[:-1] + edges[1:]) / 2)
            shared = during.overlap(edges[:-1], edges[1:])
            totals += np.bincount(spans.labels[inner[inner >= 0]], shared[inner >= 0], labels)
    return totals
