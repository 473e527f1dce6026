"""Puts a profile into a log folder under a name that no other has.

TensorFlow names it after the second and the host, so ranks on one host, and two captures within
one second, overwrite each other. We let it write to a private folder, and then move the file.
"""

from __future__ import annotations

import collections
import contextlib
import itertools
import os
import shutil
import tempfile
import uuid

import tf_ingest_storage as storage
from tf_darshan._model.discovery import CAPTURES_FOLDER, INCOMING_PREFIX, SUFFIX
from tf_ingest import _paths

_saved: collections.Counter[str] = collections.Counter()  # By this process, in each folder.


def incoming_folder(log_dir: str) -> str:
    """A name for TensorFlow to write below; it creates the folder only if it saves."""
    parent = tempfile.gettempdir() if _paths.scheme_of(log_dir) else log_dir
    return os.path.join(parent, INCOMING_PREFIX + uuid.uuid4().hex)


def publish(incoming: str, log_dir: str) -> str | None:
    """Moves what TensorFlow wrote, and returns the profile's path. Raises OSError."""
    profile = None
    for entry in [each for each in storage.walk(incoming) if not each.is_directory]:
        relative = os.path.relpath(entry.path, incoming)
        if relative.startswith(CAPTURES_FOLDER) and relative.endswith(SUFFIX):
            target = profile = _claim(os.path.join(log_dir, relative))
        else:
            target = os.path.join(log_dir, relative)
        try:
            _move(entry.path, target)
        except OSError as error:
            raise OSError(f"Cannot write {target}: {error}. It is kept as {entry.path}") from error
    shutil.rmtree(incoming)
    return profile


def _claim(path: str) -> str:
    """TensorFlow's own name where that is surely free."""
    folder, host = os.path.split(path.removesuffix(SUFFIX))
    earlier = _saved[folder]
    _saved[folder] += 1
    if earlier:  # The Profile tab takes the files of one folder for the hosts of one capture.
        folder = f"{folder}_{earlier:03}"
    if _paths.scheme_of(path):
        return os.path.join(folder, f"{host}_{os.getpid()}_{uuid.uuid4().hex[:4]}{SUFFIX}")
    os.makedirs(folder, exist_ok=True)
    candidates = (f"{host}_{n}" if n else host for n in itertools.count())
    while True:
        path = os.path.join(folder, next(candidates) + SUFFIX)
        with contextlib.suppress(FileExistsError), open(path, "x"):
            return path


def _move(source: str, target: str) -> None:
    storage.make_directories(os.path.dirname(target))
    if _paths.scheme_of(target):
        with open(source, "rb") as reader, storage.replacing(target) as writer:
            shutil.copyfileobj(reader, writer, 8 << 20)
    else:
        shutil.move(source, target)
