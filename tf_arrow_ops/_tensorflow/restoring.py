"""Explains a checkpoint that tf.data refuses before any op of ours can say what differs."""

import functools
import importlib
from typing import Any

from tf_arrow_ops._tensorflow import host
from tf_arrow_ops._tensorflow.passes import passes_under


@functools.cache
def explain_misfits() -> None:
    """Some arguments change the chain of datasets, and tf.data then only names a missing key."""
    errors = host.tensorflow().errors
    iterator = importlib.import_module("tensorflow.python.data.ops.iterator_ops").OwnedIterator
    inner = iterator._restore_from_tensors

    @functools.wraps(inner)
    def restore(self: Any, restored_tensors: Any) -> Any:
        try:
            return inner(self, restored_tensors)
        except errors.NotFoundError as error:
            if not any(passes_under(getattr(self, "_dataset", None))):
                raise
            raise errors.FailedPreconditionError(
                None,
                None,
                "the checkpoint does not fit this dataset: only one of the two has shard (for a "
                "number of workers), shuffle, weights, start_step, resume or on_error, or the "
                "stages after them differ. Restore it into the same pipeline",
            ) from error

    iterator._restore_from_tensors = restore
