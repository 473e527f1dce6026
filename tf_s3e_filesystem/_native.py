"""The native library, and its failures as Python's own exceptions."""

import ctypes
import errno
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tf_ingest._loading import load_library

LIBRARY_PATH = Path(__file__).with_name("libtf_s3e.so")
library = load_library(LIBRARY_PATH)

_INVALID_ARGUMENT = 3
# By the numbers of native/base/status.h. OSError picks the subclass that suits an errno.
_ERRNO_OF_CODE = {
    1: errno.ECANCELED,
    4: errno.ETIMEDOUT,
    5: errno.ENOENT,
    6: errno.EEXIST,
    7: errno.EACCES,
    12: errno.ENOTSUP,
    14: errno.ECONNABORTED,
    16: errno.EACCES,
}
_ERRNO_OF_ENDING = {
    ": Is a directory": errno.EISDIR,
    ": Not a directory": errno.ENOTDIR,
    ": Directory not empty": errno.ENOTEMPTY,
}


def function(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    """A function of the library with these C types. It releases the GIL."""
    return ctypes.CFUNCTYPE(result, *arguments)((name, library))


_last_error = function("s3e_last_error", ctypes.c_char_p)


def check(code: int) -> None:
    """Raises the failure, if any, of the native call that this thread made last."""
    if code == 0:
        return
    message = _last_error().decode(errors="replace")
    if code == _INVALID_ARGUMENT:
        raise ValueError(message)
    by_ending = (number for text, number in _ERRNO_OF_ENDING.items() if message.endswith(text))
    raise OSError(_ERRNO_OF_CODE.get(code) or next(by_ending, errno.EIO), message)


def encode_url(url: str) -> bytes:
    """A URL as a C string. Keys are UTF-8, whatever the locale."""
    if "\0" in url:
        raise ValueError(f"{url!r} has a NUL character")
    return url.encode(errors="surrogateescape")
