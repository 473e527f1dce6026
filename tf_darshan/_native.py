"""libtf_darshan.so. Its entry points are in native/plugin/entries.cc."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tf_ingest._boundary import entry
from tf_ingest._loading import load_library

PATH = Path(__file__).with_name("libtf_darshan.so")


def call(function: str, /, **request: Any) -> Any:
    return _entry(function)(**request)


@functools.cache
def _library() -> ctypes.CDLL:
    return load_library(PATH)


@functools.cache
def _entry(function: str) -> Callable[..., Any]:
    return entry(_library(), f"tf_darshan_{function}")
