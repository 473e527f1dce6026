"""Chooses the profile to learn from, and the settings that apply to it."""

from __future__ import annotations

from collections.abc import Sequence

from tf_darshan._findings import Diagnoser
from tf_darshan._findings.examination import examine
from tf_darshan._findings.finding import MATERIAL_SHARE
from tf_darshan._model.columns import is_in, numbers
from tf_darshan._model.grouping import by_job, summarize, used_files
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.stored import StoredProfile
from tf_darshan._tuning.settings import (
    Setting,
    cache_settings,
    narrow_window,
    read_parallelism,
    wastes,
    window_settings,
)
from tf_darshan._units import duration, percent

_SEVERAL_FILES = 8


def propose(profiles: Sequence[StoredProfile]) -> list[Setting]:
    """Learns from the latest job, in the capture that input delayed most."""
    latest = max(by_job(profiles), key=lambda captures: captures[-1][0].start_time)
    job = [profile for capture in latest for profile in capture]
    profile = max(job, key=lambda p: (p.waiting.read_delay_seconds, p.summary.bytes_read))
    inputs = Inputs(profile)
    settings = []
    if (inputs.is_data & inputs.on_s3).any():
        # An abandoned iterator drops its windows too, so only heavy waste narrows all reading.
        settings += narrow_window() if wastes(inputs, times_read=2) else window_settings(inputs)
        settings += _cache(job)
    delayed = inputs.delay_of(inputs.is_data) >= MATERIAL_SHARE * profile.seconds
    if delayed and inputs.is_data.sum() >= _SEVERAL_FILES:
        settings.append(_parallelism(inputs, Diagnoser(profiles)))
    return settings


def _cache(job: Sequence[StoredProfile]) -> list[Setting]:
    """Workers on one host share a cache, so the objects of one host must fit."""
    host = job[0].host
    on_host = [profile for profile in job if profile.host == host]
    summary = summarize(on_host)
    buckets = summary.mounts.filter(is_in(summary.mounts, "filesystem", ["s3"]))["mount"]
    used = used_files(on_host).table()
    used = used.filter(is_in(used, "mount", buckets.to_pylist()))
    read = numbers(used, "bytes_read")
    distinct = int(numbers(used, "size").clip(0)[read > 0].sum())
    if not summary.s3["cache_hits"] and read.sum() >= 1.5 * distinct > 0:
        return cache_settings(distinct)
    return []


def _parallelism(inputs: Inputs, diagnoser: Diagnoser) -> Setting:
    profile = inputs.profile
    if pair := diagnoser.contention(profile):
        threads, reason = round(pair[1].readers), "more readers than this made reading slower"
    elif diagnoser.more_readers_hurt(profile):
        threads = round(max(phase.readers for phase in examine(profile).phases))
        reason = "more readers than this made reading slower"
    else:
        # The same map may also decode, so it keeps at least a call for each core.
        threads = max(read_parallelism(inputs), profile.record.cpu_count)
        reason = (
            f"a file takes {duration(inputs.seconds[inputs.is_data].mean())}, and the job waited "
            f"for input I/O {percent(profile.waiting.read_delay_seconds / profile.seconds)} of "
            "the time"
        )
    needs = "; needs `import tf_darshan` or `tf-darshan run`"
    return Setting("TF_DARSHAN_READ_PARALLELISM", str(threads), reason + needs)
