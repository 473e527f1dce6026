"""What a user chooses from: captures, each with the ranks that recorded it together."""

from __future__ import annotations

import hashlib
import math
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tf_darshan._model.discovery import SUFFIX
from tf_darshan._model.grouping import by_capture, captured
from tf_darshan._model.stored import StoredProfile

Json = dict[str, Any]


def profile_id(profile: StoredProfile) -> str:
    """Stands for a profile in addresses. It is only ever looked up, so no request names a path."""
    return hashlib.sha256(os.fsencode(profile.path)).hexdigest()[:16]


@dataclass(frozen=True)
class Capture:
    profiles: tuple[StoredProfile, ...]  # In order of rank.

    @property
    def id(self) -> str:
        return profile_id(self.profiles[0])

    @property
    def run(self) -> str:
        """Ranks may each have a run of their own."""
        first, *others = dict.fromkeys(profile.run for profile in self.profiles)
        return f"{first} and {len(others)} more" if others else first

    @cached_property
    def labels(self) -> dict[StoredProfile, str]:
        names = {profile: f"rank {profile.rank} on {profile.host}" for profile in self.profiles}
        uses = Counter(names.values())
        return {p: f"{name}, pid {p.pid}" if uses[name] > 1 else name for p, name in names.items()}

    @cached_property
    def entry(self) -> Json:
        summaries = [profile.summary for profile in self.profiles]
        seconds = captured(self.profiles).seconds or math.inf
        return {
            "id": self.id,
            "run": self.run,
            "name": self.profiles[0].capture,
            "started": min(profile.start_time for profile in self.profiles),
            "read_bandwidth": sum(each.bytes_read for each in summaries) / seconds,
            "write_bandwidth": sum(each.bytes_written for each in summaries) / seconds,
            "ranks": [
                {
                    "id": profile_id(profile),
                    "label": label,
                    "xprof_run": f"{profile.run}/{profile.capture}".removeprefix("./"),
                    "xprof_host": os.path.basename(profile.path).removesuffix(SUFFIX),
                }
                for profile, label in self.labels.items()
            ],
        }


def captures_of(profiles: Sequence[StoredProfile]) -> list[Capture]:
    """Oldest first."""
    return [Capture(tuple(together)) for together in by_capture(profiles)]


def listing(
    captures: Sequence[Capture],
    problems: Sequence[str],
    *,
    without_io: int = 0,
    trace_viewer: bool = False,
) -> Json:
    return {
        "captures": [capture.entry for capture in captures],
        "problems": list(problems),
        "without_io": without_io,
        "trace_viewer": trace_viewer,
    }
