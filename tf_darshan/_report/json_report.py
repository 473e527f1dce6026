"""The report for programs. A later release may add keys; changing one raises the schema."""

from __future__ import annotations

import dataclasses
from typing import Any

from tf_darshan._findings import Diagnoser
from tf_darshan._model.discovery import LogFolder
from tf_darshan._model.stored import StoredProfile

SCHEMA = 1
_OF_PROFILE = (
    "run capture path host rank pid job_id engine engine_reason start_time seconds "
    "dropped_events warnings"
)
_OF_SUMMARY = (
    "files bytes_read bytes_written read_bandwidth write_bandwidth busy_seconds thread_seconds "
    "read_seconds write_seconds meta_seconds posix stdio s3 arrow file_sizes read_pattern"
)
_OF_WAITING = "steps step_seconds input_wait_seconds input_wait_share delay_seconds"


def json_report(folder: LogFolder) -> dict[str, Any]:
    diagnoser = Diagnoser(folder.profiles)
    return {
        "schema": SCHEMA,
        "profiles": [_described(profile, diagnoser) for profile in folder.profiles],
        "problems": folder.problems,
    }


def _described(profile: StoredProfile, diagnoser: Diagnoser) -> dict[str, Any]:
    diagnosis = diagnoser.diagnose([profile])
    sources = (profile, _OF_PROFILE), (profile.summary, _OF_SUMMARY), (profile.waiting, _OF_WAITING)
    return {
        **{name: getattr(source, name) for source, names in sources for name in names.split()},
        "calls": profile.summary.calls.to_pylist(),
        "mounts": profile.summary.mounts.to_pylist(),
        "ops": profile.ops.to_pylist(),
        "verdict": diagnosis.verdict,
        "findings": [{**dataclasses.asdict(f), "title": f.title} for f in diagnosis.findings],
    }
