"""The profiles below TensorBoard's log folders, each read once for each version of its file."""

from __future__ import annotations

import dataclasses
import posixpath
import threading
from collections.abc import Mapping

from tf_darshan._model.discovery import ProfileFile, find_profile_files, read_profile
from tf_darshan._model.stored import ProfileError, StoredProfile
from tf_darshan.views._captures import Capture, Json, captures_of, listing
from tf_darshan.views._selection import Residents, Selection, free_scratch_memory


class Catalog:
    def __init__(self, folders: Mapping[str, str]) -> None:
        """`folders` maps each log folder to the prefix of its runs' names."""
        self._folders = folders
        self._residents = Residents()
        self._lock = threading.Lock()
        self._read: dict[
            ProfileFile, StoredProfile | None
        ] = {}  # None: recorded without the tracer.
        self._captures: dict[str, Capture] = {}

    @property
    def captures(self) -> list[Capture]:
        """As of the last scan, oldest first."""
        return list(self._captures.values())

    def has_profiles(self) -> bool:
        """Opens no file."""
        return bool(self._read or self._find()[0])

    def scan(self, *, trace_viewer: bool) -> Json:
        """Looks for new and changed profiles, and lists all."""
        with self._lock:
            files, problems = self._find()
            read = {}
            for file in files:
                try:
                    read[file] = self._read[file] if file in self._read else self._open(file)
                except ProfileError as error:  # Not remembered: the cause may pass.
                    problems.append(str(error))
            if read != self._read:
                known = {capture: capture for capture in self._captures.values()}
                found = captures_of([profile for profile in read.values() if profile])
                self._captures = {capture.id: known.get(capture, capture) for capture in found}
                self._read = read
            without_io = sum(profile is None for profile in read.values())
            return listing(
                self.captures, problems, without_io=without_io, trace_viewer=trace_viewer
            )

    def select(self, capture: str, rank: str) -> Selection:
        """Raises LookupError for anything that the log folders do not hold."""
        if capture not in self._captures:  # A page may outlive the server that listed it.
            self.scan(trace_viewer=False)
        found = self._captures.get(capture)
        if not found:
            raise LookupError("That capture is no longer in the log folder.")
        return Selection(found, rank, self._residents)

    def _find(self) -> tuple[list[ProfileFile], list[str]]:
        files, problems = [], []
        for folder, prefix in self._folders.items():
            try:
                for file in find_profile_files(folder, confine=True):
                    run = posixpath.normpath(posixpath.join(prefix, file.run))
                    files.append(dataclasses.replace(file, run=run))
            except FileNotFoundError:
                pass  # TensorBoard is often started before the job.
            except OSError as error:
                problems.append(f"Cannot list {folder}: {error.strerror or error}")
        return files, problems

    def _open(self, file: ProfileFile) -> StoredProfile | None:
        profile = read_profile(file)
        if profile:
            _ = profile.summary  # Made while the tables are at hand; it outlasts them.
            self._residents.admit(profile)
            free_scratch_memory()
        return profile
