"""Puts our own code in front of another library's function, for S3 paths only."""

import contextlib
import functools
import importlib
import inspect
import os
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NamedTuple

from tf_ingest import _paths
from tf_ingest._status import Status

FILE_IO = "tensorflow.python.lib.io.file_io"
_PREFIXES = tuple(f"{scheme}:/" for scheme in _paths.S3_SCHEMES)


class Call(NamedTuple):
    """A call with an S3 path."""

    url: str
    arguments: dict[str, Any]  # By name, defaults included.
    original: Callable[[str], Any]  # Makes the call as it came, with this path.


def s3_url(path: object) -> str | None:
    """None for anything but an S3 URL. One that pathlib has turned into a local path is refused."""
    if not isinstance(path, str | bytes | os.PathLike):
        return None
    text = os.fsdecode(path)
    if not text.startswith(_PREFIXES):
        return None
    _paths.refuse_collapsed_url(text)
    return text


@contextlib.contextmanager
def tensorflow_errors() -> Iterator[None]:
    """Raises the core's failures as TensorFlow would have, had they come through the plugin."""
    from tensorflow.python.framework import errors_impl

    try:
        yield
    except (OSError, ValueError) as error:
        code, message, _ = Status.of(error)
        raise errors_impl._make_specific_exception(None, None, message, int(code)) from None


def on_s3(target: str, argument: str, handler: Callable[[Call], Any]) -> None:
    """Hands `handler` the calls of "module:function" or "module:Class.method" that name S3.

    The path is the parameter called `argument`. Does nothing in a release that lacks the target.
    """
    module, _, attributes = target.partition(":")
    *classes, name = attributes.split(".")
    try:
        owner = functools.reduce(getattr, classes, importlib.import_module(module))
        original = getattr(owner, name)
    except (ModuleNotFoundError, AttributeError):
        return
    signature = inspect.signature(original)
    position = list(signature.parameters).index(argument)

    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        url = s3_url(args[position] if position < len(args) else kwargs.get(argument))
        if url is None:
            return original(*args, **kwargs)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()

        def call_with(path: str) -> Any:
            bound.arguments[argument] = path
            return original(*bound.args, **bound.kwargs)

        return handler(Call(url, bound.arguments, call_with))

    setattr(owner, name, wrapper)
    if not classes:
        _replace_aliases(original, wrapper)


def _replace_aliases(original: Any, wrapper: Any) -> None:
    """Public modules, and those that used `from ... import`, hold the function themselves."""
    exported = (*getattr(original, "_tf_api_names", ()), *getattr(original, "_tf_api_names_v1", ()))
    names = {original.__name__, *(name.rpartition(".")[2] for name in exported)}
    for module in list(sys.modules.values()):
        # Asking a lazy module for its __dict__ in the usual way could import it.
        held = (
            object.__getattribute__(module, "__dict__")
            if issubclass(type(module), ModuleType)
            else {}
        )
        for name in names:
            if held.get(name) is original:
                setattr(module, name, wrapper)
