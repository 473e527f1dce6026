"""A capture: the profiles that the ranks of a job recorded together."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tf_darshan._model.discovery import SUFFIX
from tf_darshan._model.grouping import by_capture, captured
from tf_darshan._model.stored import StoredProfile
from tf_darshan.views._ranks import id_of, labels_of, run_of

Json = dict[str, Any]


@dataclass(frozen=True)
class Capture:
    profiles: tuple[StoredProfile, ...]  # In order of rank.

    @property
    def id(self) -> str:
        return id_of(self.profiles[0])

    @cached_property
    def labels(self) -> dict[StoredProfile, str]:
        return labels_of(self.profiles)

    @cached_property
    def entry(self) -> Json:
        summaries = [profile.summary for profile in self.profiles]
        seconds = captured(self.profiles).seconds or math.inf
        return {
            "id": self.id,
            "run": run_of(self.profiles),
            "name": self.profiles[0].capture,
            "started": min(profile.start_time for profile in self.profiles),
            "read_bandwidth": sum(each.bytes_read for each in summaries) / seconds,
            "write_bandwidth": sum(each.bytes_written for each in summaries) / seconds,
            "ranks": [
                {
                    "id": id_of(profile),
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
