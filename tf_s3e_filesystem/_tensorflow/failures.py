"""Raises the S3 errors that TensorFlow's Python would turn into an empty result."""

import contextlib
import functools
import os
import shutil
import uuid
from pathlib import Path
from typing import Any

from tf_s3e_filesystem._lost_writes import close_dropped
from tf_s3e_filesystem._tensorflow import plugin
from tf_s3e_filesystem._tensorflow.wrapping import FILE_IO, Call, on_s3, s3_url, tensorflow_errors
from tf_s3e_filesystem._writer import ObjectWriter

_TAIL_BYTES = 1 << 16
_COPY_BYTES = 1 << 20


def wrap() -> None:
    from tensorflow.python.lib.io import file_io, tf_record

    _wrap_reading(file_io.FileIO)
    _wrap_record_writer(tf_record.TFRecordWriter)
    on_s3(f"{FILE_IO}:copy_v2", "src", _copy_from)
    on_s3(f"{FILE_IO}:copy_v2", "dst", _copy_to)
    on_s3(f"{FILE_IO}:rename_v2", "dst", _transfer_to)
    # For what `on_s3` refuses: these would make a local folder called "s3:".
    on_s3(f"{FILE_IO}:recursive_create_dir_v2", "path", lambda call: call.original(call.url))
    on_s3(
        "tensorflow.python.checkpoint.checkpoint_management:get_checkpoint_state",
        "checkpoint_dir",
        _checkpoint_state,
    )


def _wrap_reading(file_class: Any) -> None:
    """`on_s3` would cost too much for each line."""
    plain_readline, plain_read = file_class.readline, file_class.read

    @functools.wraps(plain_readline)
    def readline(self: Any) -> Any:
        if not s3_url(self.name):
            return plain_readline(self)
        self._preread_check()
        line = self._read_buf.readline()
        if not line.endswith(b"\n"):
            # The stream drops a failure here, but keeps it, and `read` raises all but an ending.
            self._read_buf.read(1)
        return self._prepare_value(line)

    @functools.wraps(plain_read)
    def read(self: Any, n: int = -1) -> Any:
        if n != -1 or not s3_url(self.name):
            return plain_read(self, n)
        self._preread_check()
        # The size may be that of another version than the one that is being read.
        pieces = [self._read_buf.read(max(0, self.size() - self.tell()))]
        pieces += iter(lambda: self._read_buf.read(_TAIL_BYTES), b"")
        return self._prepare_value(b"".join(pieces))

    file_class.readline, file_class.read = readline, read


def _wrap_record_writer(writer_class: Any) -> None:
    """Its destructor closes the file, and ignores a failure."""
    close = writer_class.__base__.close

    def mark(call: Call) -> None:
        call.original(call.url)
        writer = call.arguments["self"]
        writer._s3e_close_dropped = functools.partial(close_dropped, call.url, os.getpid())

    def finalize(self: Any) -> None:
        if close_dropped := vars(self).get("_s3e_close_dropped"):
            close_dropped(lambda: close(self))

    on_s3(f"{writer_class.__module__}:{writer_class.__name__}.__init__", "path", mark)
    writer_class.__del__ = finalize


def _copy_from(call: Call) -> None:
    """TensorFlow empties a target on another filesystem first, and keeps what a failure leaves."""
    from tensorflow.python.framework import errors
    from tensorflow.python.lib.io import file_io

    target = os.fsdecode(call.arguments["dst"]).removeprefix("file://")
    if plugin.serves(target) or not plugin.serves(call.url):
        call.original(call.url)
        return
    _refuse_to_overwrite(call, target)
    target = _file_at(target, call.url)
    replaces_local_file = os.path.isfile(target) and os.access(target, os.W_OK)
    if os.path.exists(target) and not replaces_local_file:  # A pipe, or a file that is protected.
        call.original(call.url)
        return
    if "://" not in target:
        target = os.path.realpath(target)
    partial = f"{target.rpartition('/')[0]}/.{uuid.uuid4().hex}.partial"
    call.arguments["dst"] = os.fsencode(partial)
    try:
        if replaces_local_file:
            with tensorflow_errors():
                Path(partial).touch(0o600)
                shutil.copymode(target, partial)
        call.original(call.url)
        file_io.rename_v2(os.fsencode(partial), os.fsencode(target), overwrite=True)
    except BaseException:
        with contextlib.suppress(errors.OpError):
            file_io.delete_file_v2(os.fsencode(partial))
        raise


def _copy_to(call: Call) -> None:
    """TensorFlow would store what it has when a source on another filesystem fails."""
    from tensorflow.python.lib.io import _pywrap_file_io

    source = os.fsdecode(call.arguments["src"])
    if plugin.serves(source) or not plugin.serves(call.url):
        _transfer_to(call)
        return
    _refuse_to_overwrite(call, call.url)
    stream = _pywrap_file_io.BufferedInputStream(os.fsencode(source), _COPY_BYTES)
    with tensorflow_errors(), ObjectWriter(_file_at(call.url, source)) as writer:
        while piece := stream.read(_COPY_BYTES):
            writer.write(piece)


def _transfer_to(call: Call) -> None:
    """Our two schemes are one filesystem, but not to TensorFlow."""
    target, source = call.url, s3_url(call.arguments["src"])
    _refuse_to_overwrite(call, target)
    if source and plugin.serves(source) and plugin.serves(target):
        target = f"{source.partition('://')[0]}://{target.partition('://')[2]}"
    call.original(target)


def _refuse_to_overwrite(call: Call, target: str) -> None:
    """TensorFlow takes a failure to look at the target for leave to overwrite it."""
    from tensorflow.python.framework import errors
    from tensorflow.python.lib.io import file_io

    if not call.arguments["overwrite"] and file_io.file_exists_v2(os.fsencode(target)):
        raise errors.AlreadyExistsError(None, None, f"{target}: file already exists")
    call.arguments["overwrite"] = True


def _file_at(target: str, source: str) -> str:
    """Between filesystems, TensorFlow copies into a target that is a folder."""
    from tensorflow.python.framework import errors
    from tensorflow.python.lib.io import file_io

    with contextlib.suppress(errors.PermissionDeniedError):  # Writing may still be allowed.
        if file_io.is_directory_v2(os.fsencode(target)):
            return os.path.join(target, os.path.basename(source))
    return target


def _checkpoint_state(call: Call) -> Any:
    """None starts training afresh, over the old checkpoints, so only a missing file gives it."""
    from google.protobuf import text_format
    from tensorflow.python.framework import errors
    from tensorflow.python.lib.io import file_io
    from tensorflow.python.training.checkpoint_state_pb2 import CheckpointState

    path = os.path.join(call.url, call.arguments["latest_filename"] or "checkpoint")
    try:
        state = text_format.Merge(file_io.read_file_to_string(path), CheckpointState())
    except errors.NotFoundError:
        return None
    except text_format.ParseError as error:
        message = f"{path} is not a list of checkpoints: {error}"
        raise errors.DataLossError(None, None, message) from error
    if not state.model_checkpoint_path:
        raise ValueError(f"{path} names no checkpoint")

    def located(name: str) -> str:
        return name if "://" in name else os.path.join(call.url, name)

    state.model_checkpoint_path = located(state.model_checkpoint_path)
    state.all_model_checkpoint_paths[:] = [located(n) for n in state.all_model_checkpoint_paths]
    return state
