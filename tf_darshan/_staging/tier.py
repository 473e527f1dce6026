"""A folder of staged copies, and the list that says which version of its source each one is.

A copy is renamed into place when it is whole, and only then listed, so a run that is killed
leaves nothing that would be used, and the next one goes on from there.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import tf_ingest_storage as storage
from tf_ingest import _paths
from tf_ingest_storage import Entry

_LIST = "staged.jsonl"
_VERSION = 1
_COPIES = "from-"
_COPIERS = 16
_COPY_BYTES = 4 << 20


class Tier:
    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = storage.normalize(directory)
        if _paths.scheme_of(self.directory):
            raise ValueError(f"the fast tier must be a local folder, not {self.directory}")
        self._list = os.path.join(self.directory, _LIST)
        self._partial = os.path.join(self.directory, ".partial-copies")

    def copy_of(self, source: str) -> str | None:
        """It ends in the source's whole path, since jobs take labels from folder names.

        None for an object whose key could not be a path in here.
        """
        scheme = _paths.scheme_of(source)
        parts = (source.partition("://")[2] if scheme else source.lstrip("/")).split("/")
        if {"", ".", ".."} & set(parts):
            return None
        top = "s3" if scheme in _paths.S3_SCHEMES else scheme or "local"
        return os.path.join(self.directory, _COPIES + top, *parts)

    def is_copy(self, path: str) -> bool:
        """The folder may hold other files too."""
        folders = self.directory, os.path.realpath(self.directory)
        return path.startswith(tuple(os.path.join(folder, _COPIES) for folder in folders))

    def listed(self) -> dict[str, Entry]:
        """The sources as they were when they were copied."""
        entries = {}
        with contextlib.suppress(FileNotFoundError), open(self._list, "rb") as lines:
            for line in lines:
                with contextlib.suppress(ValueError, KeyError, TypeError):  # Cut short by a kill.
                    fields = json.loads(line)
                    if fields["version"] == _VERSION:
                        entry = Entry(fields["path"], False, fields["size"], fields["mtime_ns"])
                        entries[entry.path] = entry
        return entries

    def current(self, sources: dict[str, Entry]) -> dict[str, str]:
        """The whole copies of these very versions, by source."""
        copies = {}
        for path, entry in self.listed().items():
            with contextlib.suppress(OSError):
                copy = self.copy_of(path)
                is_same = path in sources and _line(sources[path]) == _line(entry)
                if copy and is_same and os.path.getsize(copy) == entry.size:
                    copies[path] = copy
        return copies

    @contextlib.contextmanager
    def locked(self, on_wait: Callable[[], object]) -> Iterator[None]:
        """Of several ranks on a node, the first copies, and the rest then find it done."""
        os.makedirs(self.directory, exist_ok=True)
        with open(os.path.join(self.directory, ".staging-lock"), "a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(lock, fcntl.LOCK_EX)
            shutil.rmtree(self._partial, ignore_errors=True)
            yield

    def keep_only(self, sources: Sequence[Entry]) -> list[str]:
        """Deletes our other copies, and returns their sources."""
        kept = {source.path for source in sources}
        others = [path for path in self.listed() if path not in kept]
        with tempfile.NamedTemporaryFile("w", dir=self.directory, delete=False) as file:
            file.writelines(map(_line, sources))
        os.chmod(file.name, os.stat(self.directory).st_mode & 0o666)
        for copy in filter(None, map(self.copy_of, others)):
            with contextlib.suppress(FileNotFoundError):
                os.remove(copy)
        os.replace(file.name, self._list)
        return others

    def copy(self, sources: Sequence[Entry], progress: Callable[[int], object]) -> list[str]:
        """Copies in parallel, and returns a message for each file that failed."""
        failures = []
        os.makedirs(self._partial, exist_ok=True)
        pool = ThreadPoolExecutor(_COPIERS)
        try:
            jobs = {
                pool.submit(self._copy, source, str(number), progress): source
                for number, source in enumerate(sources)
            }
            with open(self._list, "a", buffering=1) as listing:
                for job in as_completed(jobs):
                    try:
                        job.result()
                        listing.write(_line(jobs[job]))
                    except OSError as error:
                        failures.append(f"{jobs[job].path}: {error.strerror or error}")
        finally:
            pool.shutdown(cancel_futures=True)
            shutil.rmtree(self._partial, ignore_errors=True)
        return failures

    def _copy(self, source: Entry, name: str, progress: Callable[[int], object]) -> None:
        partial, target = os.path.join(self._partial, name), self.copy_of(source.path)
        if target is None:
            raise OSError("its name has a part that is empty, . or ..")
        # As with cp, a copy is open to no more users than its source.
        mode = 0o666 if _paths.scheme_of(source.path) else os.stat(source.path).st_mode & 0o666
        create = functools.partial(os.open, mode=mode)
        with storage.open_file(source.path) as reader, open(partial, "wb", opener=create) as writer:
            while data := reader.read(_COPY_BYTES):
                writer.write(data)
                progress(len(data))
            writer.flush()
            os.fsync(writer.fileno())
        # A source that changed in any other way has a later time than the one we list.
        if os.path.getsize(partial) != source.size:
            raise OSError("it changed while it was being copied")
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(partial, target)


def _line(entry: Entry) -> str:
    fields = {"path": entry.path, "size": entry.size, "mtime_ns": entry.mtime_ns}
    return json.dumps({"version": _VERSION, **fields}) + "\n"
