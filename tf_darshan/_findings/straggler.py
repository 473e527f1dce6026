"""The finding that compares a worker with those that ran beside it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from statistics import median

from tf_darshan._findings.finding import Finding
from tf_darshan._model.stored import StoredProfile
from tf_darshan._units import duration

_TIMES_SLOWER = 2.0
_LEAST_SHARE = 0.1


def stragglers(capture: Sequence[StoredProfile]) -> dict[StoredProfile, Finding]:
    """Synchronous workers all take the same time a step, so this compares their waits for input."""
    measures: list[tuple[Callable[[StoredProfile], tuple[float, float]], str, str]] = [
        (
            lambda p: (p.waiting.read_delay_seconds, p.summary.bytes_read / 2**20),
            "for I/O for each MiB it read",
            "Check this host's network, disk and cache, and what else runs on it. If it stays "
            "slow, leave it out of the next run.",
        ),
        (
            lambda p: (p.waiting.step_wait_seconds, p.waiting.steps),
            "for input in each step",
            "Its storage is no slower, so check that its share of the data is no costlier to "
            "prepare, and what else uses its CPUs. If the host stays slow, leave it out.",
        ),
    ]
    found: dict[StoredProfile, Finding] = {}
    for measure, what, advice in measures:
        measured = {profile: measure(profile) for profile in capture}
        costs = {p: seconds / work for p, (seconds, work) in measured.items() if work}
        if len(costs) < 2:
            continue
        usual = median(sorted(costs.values())[:-1])
        for profile, cost in costs.items():
            excess = (cost - usual) * measured[profile][1]
            if cost >= _TIMES_SLOWER * usual and excess >= _LEAST_SHARE * profile.seconds:
                evidence = (
                    f"Rank {profile.rank} on {profile.host} waited {duration(cost)} {what}; "
                    f"the other workers' median is {duration(usual)}."
                )
                change = f"#SBATCH --exclude={profile.host}"
                finding = Finding("straggler-host", evidence, advice, change, excess)
                found.setdefault(profile, finding)
    return found
