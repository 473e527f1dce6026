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


def passes_under(dataset: Any, above: tuple[Any, ...] = ()) -> Iterator[tuple[Passes, list[Any]]]:
    """Those of each of our datasets that a pipeline reads, with the stages that come after it."""
    if _ATTRIBUTE in vars(dataset):
        yield getattr(dataset, _ATTRIBUTE), list(above)
    elif hasattr(dataset, "_inputs"):
        for source in dataset._inputs():
            yield from passes_under(source, (dataset, *above))
    elif (original := getattr(dataset, "_original_dataset", None)) is not None:  # tf.distribute's.
        yield from passes_under(original, above)
