"""The jobs and captures below TensorBoard's log folders. Each version of a file is read once."""

from __future__ import annotations

import dataclasses
import posixpath
import threading
import time
from collections.abc import Mapping

from tf_darshan._counters import Counters
from tf_darshan._model.discovery import ProfileFile, find_profile_files, read_counters, read_profile
from tf_darshan._model.jobs import Job, jobs_of
from tf_darshan._model.stored import ProfileError, StoredProfile
from tf_darshan.views._captures import Capture, Json, captures_of
from tf_darshan.views._job_views import narrowed
from tf_darshan.views._listing import job_id, listing
from tf_darshan.views._selection import Residents, Selection, free_scratch_memory

_Content = StoredProfile | Counters | None  # None: a profile recorded without the tracer.


class Catalog:
    def __init__(self, folders: Mapping[str, str]) -> None:
        """`folders` maps each log folder to the prefix of its runs' names."""
        self._folders = folders
        self._residents = Residents()
        self._lock = threading.Lock()
        self._read: dict[ProfileFile, _Content] = {}
        self._jobs: dict[str, Job] = {}
        self._captures: dict[str, Capture] = {}

    @property
    def captures(self) -> list[Capture]:
        """As of the last scan, oldest first."""
        return list(self._captures.values())

    def has_profiles(self) -> bool:
        """Opens no file."""
        return bool(self._read or self._find()[0])

    def scan(self, *, trace_viewer: bool) -> Json:
        """Looks for new and changed files, and lists all."""
        with self._lock:
            files, problems = self._find()
            read = {}
            for file in files:
                try:
                    read[file] = self._read[file] if file in self._read else self._open(file)
                except ProfileError as error:  # Not remembered: the cause may pass.
                    problems.append(str(error))
            if read != self._read:
                self._group(read)
            return listing(
                list(self._jobs.values()),
                self.captures,
                problems,
                now=time.time(),
                without_io=sum(content is None for content in read.values()),
                trace_viewer=trace_viewer,
            )

    def select(self, capture: str, rank: str) -> Selection:
        """Raises LookupError for anything that the log folders do not hold."""
        if capture not in self._captures:  # A page may outlive the server that listed it.
            self.scan(trace_viewer=False)
        found = self._captures.get(capture)
        if not found:
            raise LookupError("That capture is no longer in the log folder.")
        return Selection(found, rank, self._residents)

    def select_job(self, job: str, rank: str) -> Job:
        """As `select`."""
        if job not in self._jobs:
            self.scan(trace_viewer=False)
        found = self._jobs.get(job)
        if not found:
            raise LookupError("That job is no longer in the log folder.")
        return narrowed(found, rank)

    def _group(self, read: dict[ProfileFile, _Content]) -> None:
        profiles = [each for each in read.values() if isinstance(each, StoredProfile)]
        counters = [each for each in read.values() if isinstance(each, Counters)]
        known = {capture: capture for capture in self._captures.values()}
        self._captures = {each.id: known.get(each, each) for each in captures_of(profiles)}
        self._jobs = {job_id(job): job for job in jobs_of(counters, profiles) if job.counters}
        self._read = read

    def _find(self) -> tuple[list[ProfileFile], list[str]]:
        files, problems = [], []
        for folder, prefix in self._folders.items():
            try:
                for file in find_profile_files(folder, confine=True, counters=True):
                    run = posixpath.normpath(posixpath.join(prefix, file.run))
                    files.append(dataclasses.replace(file, run=run))
            except FileNotFoundError:
                pass  # TensorBoard is often started before the job.
            except OSError as error:
                problems.append(f"Cannot list {folder}: {error.strerror or error}")
        return files, problems

    def _open(self, file: ProfileFile) -> _Content:
        if file.is_counters:
            return read_counters(file)
        profile = read_profile(file)
        if profile:
            _ = profile.summary  # Made while the tables are at hand; it outlasts them.
            self._residents.admit(profile)
            free_scratch_memory()
        return profile
