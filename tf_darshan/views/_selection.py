"""The profiles that one view shows, and a bound on how many are in memory at once."""

from __future__ import annotations

import threading
from collections.abc import Iterator

import pyarrow as pa

from tf_darshan import _heap
from tf_darshan._findings.examination import examine, is_examined
from tf_darshan._model.stored import StoredProfile
from tf_darshan.views._captures import Capture
from tf_darshan.views._ranks import chosen

# About one profile of 128,000 files and a million events; the latest stays, whatever its size.
_RESIDENT_RECORD_BYTES = 128 << 20
_MOST_RESIDENTS = 8  # A small record may come with a large trace of TensorFlow's.


def free_scratch_memory() -> None:
    """A request's thread cannot reuse what Arrow or NumPy freed on another's."""
    pa.default_memory_pool().release_unused()
    _heap.trim()


class Residents:
    """Frees the tables of the profiles used least recently. A profile reads them again itself."""

    def __init__(self, limit_bytes: int = _RESIDENT_RECORD_BYTES) -> None:
        self._limit_bytes = limit_bytes
        self._sizes: dict[StoredProfile, int] = {}
        self._lock = threading.Lock()

    def admit(self, profile: StoredProfile) -> None:
        record = profile.record
        size = record.events.nbytes + record.files.nbytes + record.posix.nbytes + record.s3.nbytes
        with self._lock:
            self._sizes.pop(profile, None)
            while self._sizes and (
                sum(self._sizes.values()) + size > self._limit_bytes
                or len(self._sizes) >= _MOST_RESIDENTS
            ):
                oldest = next(iter(self._sizes))
                del self._sizes[oldest]
                oldest.release()
            self._sizes[profile] = size

    def examine(self, profile: StoredProfile) -> None:
        """Makes what findings need, which outlasts the tables; so those are read only once."""
        if not is_examined(profile):
            self.admit(profile)
            examine(profile)


class Selection:
    """One rank of a capture or, if `rank` is empty, all of them."""

    def __init__(self, capture: Capture, rank: str, residents: Residents) -> None:
        self.capture = capture
        self.profiles = chosen(capture.profiles, rank)
        self.residents = residents
        self._origin = min(profile.start_time for profile in self.profiles)
        self.seconds = max(self.delay(profile) + profile.seconds for profile in self.profiles)

    def delay(self, profile: StoredProfile) -> float:
        """How long after the first rank, which starts the view's clock, this one started."""
        return profile.start_time - self._origin

    def one_at_a_time(self) -> Iterator[StoredProfile]:
        """For work on a profile's tables, so that any number of ranks fits in memory."""
        for profile in self.profiles:
            self.residents.admit(profile)
            yield profile
