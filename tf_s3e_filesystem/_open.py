"""Python's `open` for S3."""

import io
import os
import weakref
from typing import IO, Any, cast

from tf_s3e_filesystem._exit import after_exit_handlers
from tf_s3e_filesystem._lost_writes import close_dropped
from tf_s3e_filesystem._reader import ObjectReader
from tf_s3e_filesystem._writer import ObjectWriter

_MODES = {kind + form for kind in "rwa" for form in ("", "t", "b")}
# Enough to spare small reads a native call each. The prefetcher does the real buffering.
_BUFFER_BYTES = 64 * 1024


def open(
    url: str | os.PathLike[str],
    mode: str = "rb",
    *,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> IO[Any]:
    """Opens an object as a file. It needs no TensorFlow, and waits without holding the GIL.

    Example:
        with s3e.open("s3://my-bucket/images.tar") as file:
            archive = tarfile.open(fileobj=file)

    Args:
        url: `s3://bucket/key` or `s3e://bucket/key`.
        mode: `rb` gives a seekable file of the object's present version. `wb` and `ab` write,
            and others see the bytes after `flush` or `close`. Without the `b` the file is text.
        encoding: Of text; UTF-8 by default.
        errors: Of text, as for the built-in `open`.
        newline: Of text, as for the built-in `open`.

    Raises:
        OSError: The fitting subclass, such as FileNotFoundError, naming the object and the cause.
    """
    path = os.fsdecode(url)
    if mode not in _MODES:
        raise ValueError(f"mode must be r, w or a, then b or t if you like; found {mode!r}")
    text = "b" not in mode
    if text:
        # Refuses bad arguments before an object is overwritten.
        io.TextIOWrapper(io.BytesIO(), encoding or "utf-8", errors, newline)
    elif (encoding, errors, newline) != (None, None, None):
        raise ValueError(f"encoding, errors and newline are for text, but the mode is {mode!r}")

    if mode[0] == "r":
        file = cast(IO[bytes], io.BufferedReader(ObjectReader(path), _BUFFER_BYTES))
        return io.TextIOWrapper(file, encoding or "utf-8", errors, newline) if text else file
    file = cast(IO[bytes], (_TextBuffer if text else ObjectWriter)(path, append=mode[0] == "a"))
    return _TextWriter(file, encoding or "utf-8", errors, newline) if text else file


class _TextBuffer(ObjectWriter):
    def seekable(self) -> bool:
        """Only then does `io` ask `tell` whether a byte-order mark is due."""
        return True


class _TextWriter(io.TextIOWrapper):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        _text_writers.add(self)

    def seekable(self) -> bool:
        return False

    def seek(self, *position: int) -> int:
        """The inherited `seek` and `tell` flush first, which would replace the object."""
        raise io.UnsupportedOperation("an object that is being written is not seekable")

    def tell(self) -> int:
        return self.seek()

    def __exit__(self, *exception: Any) -> None:
        # As for a binary file, a `with` block that raises leaves the object as it was.
        if exception[0] is not None:
            cast(ObjectWriter, self.buffer).abort()
        self.close()

    def hand_over(self, close_dropped: Any = close_dropped) -> None:
        """Gives pending and later text to the native writer, which stores it when it is freed."""
        buffer: Any = self.buffer  # None once it is detached.
        if buffer is not None and not buffer.closed and self._CHUNK_SIZE > 1:
            self._CHUNK_SIZE: int = 1
            close_dropped(buffer.name, buffer.opened_by, lambda: self.write(""))

    __del__ = hand_over


_text_writers: weakref.WeakSet[_TextWriter] = weakref.WeakSet()


def _hand_over_text() -> None:
    """Our modules may be gone by the time the interpreter frees the last files."""
    for file in list(_text_writers):
        file.hand_over()


after_exit_handlers(_hand_over_text)
