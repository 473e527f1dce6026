"""Lets one listing of the log folder answer a whole round of TensorBoard's polling.

Each round starts by finding the runs. That listing also shows each run's files, and which of them
have changed. An answer is used once, so whatever is asked again goes to the store.
"""

import functools
import posixpath
import sys
from collections.abc import Iterable, Iterator
from typing import Any

from tf_s3e_filesystem._tensorflow import plugin
from tf_s3e_filesystem._tensorflow.listings import list_tree
from tf_s3e_filesystem._tensorflow.wrapping import Call, on_s3

IO_WRAPPER = "tensorboard.backend.event_processing.io_wrapper"
EVENT_FILE_LOADER = "tensorboard.backend.event_processing.event_file_loader"

_files_of_run: dict[str, list[str]] = {}
_etag_of_file: dict[str, str] = {}


def wrap_listing() -> None:
    on_s3(f"{IO_WRAPPER}:GetLogdirSubdirectories", "path", _find_runs)
    on_s3(f"{IO_WRAPPER}:ListDirectoryAbsolute", "directory", _list_run)


def wrap_loading() -> None:
    loader = sys.modules[EVENT_FILE_LOADER].RawEventFileLoader
    plain_load = loader.Load

    @functools.wraps(plain_load)
    def load(self: Any) -> Iterator[bytes]:
        etag = _etag_of_file.pop(self._file_path, None)
        if etag is None or etag != vars(self).get("_s3e_loaded_etag"):
            yield from plain_load(self)
            self._s3e_loaded_etag = etag

    loader.Load = load


def _find_runs(call: Call) -> Iterable[str]:
    if not plugin.serves(call.url):
        return call.original(call.url)
    from tensorflow.python.framework import errors

    for answers in (_files_of_run, _etag_of_file):
        for url in [*answers]:
            if f"{url}/".startswith(posixpath.join(call.url, "")):
                answers.pop(url, None)
    try:
        tree = list_tree(call.url)
    except errors.NotFoundError:
        return call.original(call.url)  # It tells a folder that is yet to be made from a file.
    is_event_file = sys.modules[IO_WRAPPER].IsTensorFlowEventsFile
    runs = []
    for folder, children in tree.items():
        etags = {f"{folder}/{name}": entry.etag for name, entry in children}
        if events := {url: etag for url, etag in etags.items() if etag and is_event_file(url)}:
            runs.append(folder)
            _files_of_run[folder] = [*etags]
            _etag_of_file.update(events)
    return runs


def _list_run(call: Call) -> Iterable[str]:
    return _files_of_run.pop(call.url, None) or call.original(call.url)
