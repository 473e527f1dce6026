"""Keeps AutoGraph out of our functions, without importing TensorFlow to say so."""

from collections.abc import Callable
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


def unconverted(function: _Function) -> _Function:
    """Sets the mark of tf.autograph.experimental.do_not_convert.

    Nothing of ours branches on a tensor, and converting all that it calls takes seconds.
    """
    vars(function)["autograph_info__"] = None
    return function
