"""Finds the profiles and jobs' counters below a log folder and reads them."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterator
from typing import BinaryIO

import pyarrow as pa

import tf_ingest_storage as storage
from tf_darshan import _counters
from tf_darshan._model.columns import numbers
from tf_darshan._model.file_table import layer_tables
from tf_darshan._model.host_trace import HostTrace, read_host_trace
from tf_darshan._model.jobs import Job, jobs_of
from tf_darshan._model.stored import ProfileError, StoredProfile
from tf_darshan._model.summary import LATENCY_BINS
from tf_darshan._model.wire import Region, WireError
from tf_darshan._model.xspace import Plane, find_planes
from tf_darshan._record import PLANE, Record, RecordError, decode
from tf_ingest import _paths

SUFFIX = ".xplane.pb"
CAPTURES_FOLDER = "plugins/profile"
INCOMING_PREFIX = ".incoming-profile-"  # A folder that a capture is still being written to.


@dataclasses.dataclass(frozen=True)
class ProfileFile:
    """`<log folder>/<run>/plugins/profile/<capture>/<host>.xplane.pb`, or a job's counters."""

    run: str  # "." for the log folder itself, as in TensorBoard.
    capture: str
    path: str
    size: int
    mtime_ns: int

    @property
    def is_counters(self) -> bool:
        return self.path.endswith(_counters.SUFFIX)


@dataclasses.dataclass(frozen=True)
class LogFolder:
    profiles: list[StoredProfile]  # Oldest first.
    problems: list[str]  # A sentence for each file that could not be read.
    without_record: int  # Profiles that were captured without tf_darshan.
    counters: list[_counters.Counters]

    @property
    def jobs(self) -> list[Job]:
        return jobs_of(self.counters, self.profiles)


def find_profile_files(
    log_dir: str | os.PathLike[str], *, confine: bool = False, counters: bool = False
) -> list[ProfileFile]:
    """Lists a folder on any scheme, or takes one file, and opens none. Raises OSError.

    With `confine`, links that lead out of the folder are left out. With `counters`, the files of
    jobs' counters are listed too.
    """
    root = storage.normalize(log_dir)
    suffixes = (SUFFIX, _counters.SUFFIX) if counters else (SUFFIX,)
    if root.endswith(suffixes):
        entries, root = [storage.stat(root)], os.path.dirname(root)
    else:
        found = storage.walk(root, enter=lambda folder: INCOMING_PREFIX not in folder.name)
        entries = [e for e in found if e.path.endswith(suffixes) and not e.is_directory]
    if confine and not _paths.scheme_of(root):
        inside = os.path.join(os.path.realpath(root), "")
        entries = [entry for entry in entries if os.path.realpath(entry.path).startswith(inside)]
    files = []
    for entry in sorted(entries, key=lambda entry: entry.path):
        folder = os.path.dirname(entry.path)
        kind = CAPTURES_FOLDER if entry.path.endswith(SUFFIX) else _counters.FOLDER
        run = f"{folder[len(root) :]}/".rsplit(f"/{kind}/", 1)[0].strip("/")
        capture = os.path.basename(folder)
        files.append(ProfileFile(run or ".", capture, entry.path, entry.size, entry.mtime_ns))
    return files


def read_profile(file: ProfileFile) -> StoredProfile | None:
    """Reads the I/O record, or returns None if there is none. Raises ProfileError.

    TensorFlow's own trace is read when something first needs it, and may raise ProfileError then.
    """
    with _opened(file) as (_, planes):
        if PLANE not in planes:
            return None

    def read_record() -> Record:
        with _opened(file) as (stream, planes):
            stat = Plane(stream, planes[PLANE]).stats().get("io_record")
            if stat is None:
                raise RecordError("the I/O record is missing from its plane")
            return _checked(decode(stat.data.read(stream)))

    def read_trace() -> HostTrace:
        with _opened(file) as (stream, planes):
            return read_host_trace(stream, planes)

    return StoredProfile(
        read_record, read_trace, path=file.path, run=file.run, capture=file.capture
    )


def read_counters(file: ProfileFile) -> _counters.Counters:
    """A running job replaces the file, always whole. Raises ProfileError."""
    try:
        counters = _counters.decode(storage.read(file.path, _counters.MOST_BYTES + 1))
    except _counters.CountersError as error:
        raise ProfileError(f"{file.path}: {error}") from error
    except OSError as error:
        raise ProfileError(f"{file.path}: {error.strerror or error}") from error
    return dataclasses.replace(counters, path=file.path, run=file.run)


def read_log_folder(
    log_dir: str | os.PathLike[str], prepare: Callable[[StoredProfile], StoredProfile]
) -> LogFolder:
    """Reads every profile and passes it through `prepare` before the next is opened."""
    profiles, counters, problems, without_record = [], [], [], 0
    for file in find_profile_files(log_dir, counters=True):
        try:
            if file.is_counters:
                counters.append(read_counters(file))
            elif profile := read_profile(file):
                profiles.append(prepare(profile))
            else:
                without_record += 1
        except ProfileError as error:
            problems.append(str(error))
    profiles.sort(key=lambda profile: (profile.start_time, profile.rank))
    return LogFolder(profiles, problems, without_record, counters)


@contextlib.contextmanager
def _opened(file: ProfileFile) -> Iterator[tuple[BinaryIO, dict[str, Region]]]:
    try:
        if not file.size:
            raise WireError("the file is empty")
        if storage.stat(file.path).size != file.size:
            raise ProfileError(f"{file.path}: the file changed while it was being read")
        with storage.open_file(file.path) as stream:
            yield stream, find_planes(stream, file.size)
    except WireError as error:
        raise ProfileError(f"{file.path}: damaged, or still being written: {error}") from error
    except RecordError as error:
        raise ProfileError(f"{file.path}: {error}") from error
    except OSError as error:
        raise ProfileError(f"{file.path}: {error.strerror or error}") from error


def _checked(record: Record) -> Record:
    """Everything else may then use these columns as indexes."""
    files, calls = record.files.num_rows, record.calls.num_rows
    references: list[tuple[pa.Table, str, int, int]] = [
        *((table, "file", 0, files) for table in layer_tables(record).values()),
        (record.events, "file", -1, files),
        (record.events, "call", 0, calls),
        (record.events, "thread", 0, record.threads.num_rows),
        (record.latencies, "call", 0, calls),
        (record.latencies, "bin", 0, LATENCY_BINS),
    ]
    for table, name, lowest, count in references:
        values = numbers(table, name)
        if len(values) and not lowest <= int(values.min()) <= int(values.max()) < count:
            raise RecordError(f"the I/O record is damaged: a {name} number is out of range")
    return record
