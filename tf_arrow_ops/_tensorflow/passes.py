"""A dataset's run of epochs, as Python can move it, and how to find it under a pipeline."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tf_arrow_ops._library import binding
from tf_arrow_ops._plan.sampling import Sampling
from tf_arrow_ops._plan.schedule import Schedule

_ATTRIBUTE = "_arrow_passes"


@dataclass(eq=False)
class Passes:
    sampling: Sampling
    schedule: Schedule
    steps: int | None  # In each. A mixture has no end.
    seed: int
    backup: Any  # What `resume` was given.
    was_fitted: bool = False

    def seek(self, *, step: int = 0, passes: int = 0) -> None:
        """The next pass starts at `step`, or if `passes` is not 0, that many passes after it."""
        binding.set_next_start(self.schedule.counter, step, passes, self.seed)

    def attach(self, dataset: Any) -> None:
        setattr(dataset, _ATTRIBUTE, self)


def passes_under(pipeline: Any) -> Iterator[tuple[Passes, list[Any]]]:
    """Those of each of our datasets that it reads, with the stages that come after that."""
    reader_of: dict[int, Any] = {id(pipeline): None}
    pending = [pipeline]
    while pending:
        dataset = pending.pop()
        if passes := getattr(dataset, _ATTRIBUTE, None):
            stages = []
            while (dataset := reader_of[id(dataset)]) is not None:
                stages.append(dataset)
            yield passes, stages
            continue
        for source in getattr(dataset, "_inputs", list)():
            if id(source) not in reader_of:
                reader_of[id(source)] = dataset
                pending.append(source)
