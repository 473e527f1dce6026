"""The finding that compares reading with few threads against reading with many."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from tf_darshan._findings.access import parallel_map
from tf_darshan._findings.finding import Finding
from tf_darshan._model.columns import is_in
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.intervals import spread
from tf_darshan._model.timeline import Timeline
from tf_darshan._units import percent, rate

_WINDOWS = 40
_LEAST_SECONDS = 0.2  # Shorter phases say more about chance than about the storage.
_SLOWER = 0.8


@dataclass(frozen=True)
class Phase:
    """A stretch of a capture in which one mount was kept busy by about this many readers."""

    mount: str
    readers: float
    rate: float  # Bytes a second, of all readers together.
    read_size: float
    seconds: float
    delay_seconds: float


def phases(inputs: Inputs) -> list[Phase]:
    """Cuts the capture into windows, and joins the busy ones that had a like number of readers."""
    profile = inputs.profile
    timeline = Timeline(profile.record)
    if not timeline.complete or not inputs.is_data.any():
        return []
    mount = profile.files["mount"][int(np.where(inputs.is_data, inputs.seconds, -1).argmax())]
    files = inputs.is_data & is_in(profile.files, "mount", [mount.as_py()])
    rows = timeline.select() & timeline.of_files(files)
    edges = np.linspace(0, profile.seconds, _WINDOWS + 1)
    busy = timeline.busy(rows).overlap(edges[:-1], edges[1:])
    starts, ends = timeline.spans(rows)
    lengths = np.where(timeline.select(categories=["read"])[rows], timeline.lengths[rows], 0)
    threads, moved = (
        spread(starts, ends, amounts, 0, profile.seconds, _WINDOWS)
        for amounts in (ends - starts, lengths)
    )
    saturated = busy > 0.5 * edges[1]
    readers = threads / np.maximum(busy, 1e-9)
    crowded = readers > readers[saturated].max(initial=0) / 2
    return [
        Phase(
            mount=mount.as_py(),
            readers=threads[chosen].sum() / busy[chosen].sum(),
            rate=moved[chosen].sum() / busy[chosen].sum(),
            read_size=lengths.sum() / max(np.count_nonzero(lengths), 1),
            seconds=busy[chosen].sum(),
            delay_seconds=inputs.delay(threads[chosen].sum()),
        )
        for chosen in (saturated & crowded, saturated & ~crowded)
        # The last few readers of a crowd finish with the storage to themselves: that is no phase.
        if busy[chosen].sum() >= max(_LEAST_SECONDS, 0.2 * busy.sum())
    ]


def representatives(known: Sequence[Phase]) -> list[Phase]:
    """The extremes of each set of like phases, of which a long job has thousands."""
    alike = defaultdict(list)
    for phase in known:
        sizes = (round(4 * math.log2(max(each, 1))) for each in (phase.readers, phase.read_size))
        alike[(phase.mount, *sizes)].append(phase)
    return [
        extreme(some, key=attrgetter(measure))
        for some in alike.values()
        for measure in ("rate", "readers")
        for extreme in (min, max)
    ]


def is_contended(many: Phase, few: Phase) -> bool:
    return (
        many.mount == few.mount
        and 0.5 * few.read_size <= many.read_size <= 2 * few.read_size
        and many.readers >= 2 * few.readers
        and many.rate < _SLOWER * few.rate
    )


def best_with_fewer(own: Sequence[Phase], known: Sequence[Phase]) -> tuple[Phase, Phase] | None:
    """One of `own`, and the fastest known phase that beat it with fewer readers."""
    pairs = [(many, few) for many in own for few in known if is_contended(many, few)]
    return max(pairs, key=lambda pair: pair[1].rate / max(pair[0].rate, 1), default=None)


def read_contention(many: Phase, few: Phase) -> Finding:
    loss, threads = 1 - many.rate / few.rate, round(few.readers)
    return Finding(
        "read-contention",
        f"{many.mount} gave {rate(many.rate)} to {many.readers:.1f} readers at a time, "
        f"{percent(loss)} less than the {rate(few.rate)} it gave to {few.readers:.1f}.",
        f"The readers get in each other's way, as on a disk that must seek. Go back to {threads}, "
        "and let a later map do the decoding in parallel.",
        parallel_map(threads),
        float(many.delay_seconds * loss),
    )
