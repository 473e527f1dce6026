"""Imports TensorFlow, or raises an ImportError that names the cause."""

import importlib
import importlib.util
from typing import Any

OLDEST_TENSORFLOW = (2, 16)


def has_tensorflow() -> bool:
    """Whether TensorFlow is installed. Does not import it."""
    return importlib.util.find_spec("tensorflow") is not None


def import_tensorflow(needed_by: str) -> Any:
    """The tensorflow module, if it is a release whose C interface we know."""
    if not has_tensorflow():
        raise ImportError(f"{needed_by} needs TensorFlow: install tensorflow or tensorflow-cpu")
    tensorflow = importlib.import_module("tensorflow")
    release = tuple(int(part) for part in tensorflow.__version__.split(".")[:2])
    if not OLDEST_TENSORFLOW <= release < (3, 0):
        oldest = ".".join(map(str, OLDEST_TENSORFLOW))
        raise ImportError(
            f"{needed_by} needs TensorFlow {oldest} or a later 2.x, found {tensorflow.__version__}"
        )
    return tensorflow
