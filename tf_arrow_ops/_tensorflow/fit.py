"""Tells a dataset which epoch Keras's `fit` starts at.

Keras tells only its callbacks, and shows them neither the dataset nor its count of steps. Both are
in the EpochIterator of the `fit` that calls them, and all that we know of that class is here.
"""

import functools
import itertools
import sys
from collections.abc import Iterator
from typing import Any

from tf_arrow_ops._tensorflow.passes import Passes, passes_under
from tf_ingest._after_import import after_import


class Fit:
    """The input side of a `fit` that is running."""

    def __init__(self, epochs: Any) -> None:
        self._epochs = epochs
        self.steps_per_epoch: int | None = epochs.steps_per_epoch
        self.is_finite = epochs.data_adapter.num_batches is not None

    @classmethod
    def running(cls) -> "Fit | None":
        """The one that the caller was called by."""
        frame: Any = sys._getframe()
        while frame is not None:
            if frame.f_code.co_name == "fit" and "epoch_iterator" in frame.f_code.co_varnames:
                epochs = frame.f_locals["epoch_iterator"]
                return cls(epochs) if hasattr(epochs, "_enumerate_iterator") else None
            frame = frame.f_back
        return None

    def inputs(self) -> list[tuple[Passes, list[Any]]]:
        return list(passes_under(getattr(self._epochs.data_adapter, "_dataset", None)))

    def steps_done_after(self, batch: int) -> int:
        """Some releases give callbacks the first step of an execution, and others the last."""
        each: int = self._epochs.steps_per_execution
        return (batch // each + 1) * each

    def claim(self) -> bool:
        """True the first time for each `fit`."""
        is_first = not hasattr(self._epochs, "_arrow_claimed")
        self._epochs._arrow_claimed = True
        return is_first

    def shorten_next_epoch(self, steps_done: int, steps_into_pass: int) -> None:
        """Has it count from `steps_done`, with no batch taken for the steps before."""
        epochs = self._epochs
        if steps_done % epochs.steps_per_execution:
            raise ValueError(
                f"the backup was made after step {steps_done} of an epoch, which "
                f"steps_per_execution={epochs.steps_per_execution} does not stop at"
            )

        def rest() -> Iterator[Any]:
            del epochs._enumerate_iterator
            calls = steps_done // epochs.steps_per_execution
            steps = itertools.islice(epochs._enumerate_iterator(), calls, None)
            for first in itertools.islice(steps, 1):
                epochs._steps_seen += steps_into_pass - steps_done
                yield first
            yield from steps

        epochs._enumerate_iterator = rest


def _start(passes: Passes, epoch: int, steps_per_epoch: int | None) -> None:
    """Epoch e reads pass e, whatever was read before, as Keras does to build a model."""
    if passes.sampling.start_step:
        if not passes.was_fitted:
            passes.seek(step=passes.sampling.start_step)
    elif epoch > 0 or not passes.was_fitted:
        if passes.steps is None:
            passes.seek(step=epoch * (steps_per_epoch or 0))
        else:  # Only a dataset with `resume` can start within a pass.
            passes.seek(passes=epoch * -(-(steps_per_epoch or 1) // max(passes.steps, 1)))
    passes.was_fitted = True


def _wrap_callbacks() -> None:
    callback_list = sys.modules["keras"].callbacks.CallbackList
    inner = callback_list.on_epoch_begin

    @functools.wraps(inner)
    def on_epoch_begin(self: Any, epoch: int, logs: Any = None) -> None:
        if (fit := Fit.running()) and fit.claim():
            for passes, _ in fit.inputs():
                if passes.backup is None:
                    _start(passes, epoch, fit.steps_per_epoch)
                elif passes.backup not in self.callbacks:
                    raise ValueError("the dataset has resume=backup; give fit callbacks=[backup]")
        inner(self, epoch, logs)

    callback_list.on_epoch_begin = on_epoch_begin


@functools.cache
def follow_keras() -> None:
    after_import("keras", _wrap_callbacks)
