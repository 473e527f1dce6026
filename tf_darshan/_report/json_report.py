"""The report for programs. A later release may add keys; changing one raises the schema."""

from __future__ import annotations

from typing import Any

from tf_darshan._counters import COUNTS, TIMES
from tf_darshan._findings import Diagnoser
from tf_darshan._model.discovery import LogFolder
from tf_darshan._model.jobs import Job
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
_OF_JOB = "run start_time seconds finished delay_seconds bytes_read bytes_written"
_OF_COUNTERS = "path host rank pid job_id command start_time seconds finished workers warnings"
_OF_WAITING = "steps step_seconds input_wait_seconds input_wait_share delay_seconds"


def json_report(folder: LogFolder) -> dict[str, Any]:
    diagnoser = Diagnoser(folder.profiles)
    return {
        "schema": SCHEMA,
        "profiles": [_described(profile, diagnoser) for profile in folder.profiles],
        "jobs": [_described_job(job, diagnoser) for job in folder.jobs],
        "problems": folder.problems,
    }


def _described(profile: StoredProfile, diagnoser: Diagnoser) -> dict[str, Any]:
    sources = (profile, _OF_PROFILE), (profile.summary, _OF_SUMMARY), (profile.waiting, _OF_WAITING)
    return {
        **{name: getattr(source, name) for source, names in sources for name in names.split()},
        "calls": profile.summary.calls.to_pylist(),
        "mounts": profile.summary.mounts.to_pylist(),
        "ops": profile.ops.to_pylist(),
        **diagnoser.diagnose([profile]).as_json(),
    }


def _described_job(job: Job, diagnoser: Diagnoser) -> dict[str, Any]:
    return {
        **{name: getattr(job, name) for name in _OF_JOB.split()},
        "scope": job.counters[0].scope if job.counters else "window",
        "ranks": [
            {name: getattr(counters, name) for name in _OF_COUNTERS.split()}
            | {name: round(counters.total(name)) for name in COUNTS}
            | {name: counters.total(name) for name in TIMES}
            for counters in job.counters
        ],
        "profiles": [profile.path for profile in job.profiles],
        **diagnoser.diagnose_job(job).as_json(),
    }
