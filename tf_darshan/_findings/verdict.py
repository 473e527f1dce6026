"""The one line that says whether I/O holds the job up."""

from __future__ import annotations

from collections.abc import Sequence

from tf_darshan._findings.examination import examine
from tf_darshan._findings.finding import Finding
from tf_darshan._model.grouping import by_process, waiting
from tf_darshan._model.stored import StoredProfile
from tf_darshan._units import duration, percent, size

_BOUND, _PARTLY_BOUND = 0.5, 0.05
_STARVED = 0.2


class Verdict:
    """Judges several workers by the one that I/O delays most, since it delays the rest."""

    def __init__(self, profiles: Sequence[StoredProfile]) -> None:
        def seconds(group: Sequence[StoredProfile]) -> float:
            return max(sum(profile.seconds for profile in group), 1e-9)

        processes = list(by_process(profiles).values())
        worst = max(processes, key=lambda group: waiting(group).delay_seconds / seconds(group))
        self._who = f"rank {worst[0].rank}" if len(processes) > 1 else "the job"
        self._delay = waiting(worst).delay_seconds
        self._delay_share = min(1.0, self._delay / seconds(worst))
        self._wait_share = min(1.0, waiting(profiles).input_wait_seconds / seconds(profiles))
        self._unseen = sum(examine(profile).unseen_bytes for profile in profiles)
        unplaced = (
            sum(examine(profile).unplaced_seconds for profile in group) / seconds(group)
            for group in processes
        )
        self._unplaced_share = min(1.0, max(unplaced))
        self._any_io = any(p.summary.thread_seconds or p.summary.files for p in profiles)

    def line(self, findings: Sequence[Finding]) -> str:
        waited = f"{self._who} waited for I/O for {percent(self._delay_share)} of the capture"
        if self._delay_share >= _PARTLY_BOUND:
            degree = "I/O-bound" if self._delay_share >= _BOUND else "Partly I/O-bound"
            cause = f" First: {_lowered(findings[0].title)}." if findings else ""
            return f"{degree}: {waited}.{cause}"
        if self._unseen:
            return (
                f"Cannot tell: {size(self._unseen)} is mapped into memory, "
                "and reads through those mappings are not seen."
            )
        if self._unplaced_share >= _PARTLY_BOUND:
            return (
                f"Cannot tell: {waited} within tf.data. For lack of events, I/O for "
                f"{percent(self._unplaced_share)} of one process's time may be prefetching, "
                "or on the training thread."
            )
        if not self._any_io:
            return "No I/O was recorded in this capture."
        if self._wait_share >= _STARVED:
            return (
                f"Input-bound, but not by I/O: {waited}, "
                f"and for tf.data for {percent(self._wait_share)}."
            )
        return f"Not I/O-bound: {waited}."

    def not_io_bound(self) -> Finding | None:
        if max(self._delay_share, self._unplaced_share) >= _PARTLY_BOUND or self._unseen:
            return None
        evidence = (
            f"I/O held {self._who} up for {duration(self._delay)}, "
            f"{percent(self._delay_share)} of the capture."
        )
        if self._wait_share < _STARVED:
            advice = "Faster storage would gain nothing. Look at the model in the Profile tab."
            return Finding("not-io-bound", evidence, advice, "", 0.0)
        return Finding(
            "not-io-bound",
            f"{evidence} Yet it waited for tf.data for {percent(self._wait_share)}.",
            "The time goes into preparing the data, not reading it. Prepare it in parallel and "
            "ahead of the step, or once beforehand.",
            "ds = ds.map(prepare, num_parallel_calls=tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)",
            0.0,
        )


def _lowered(title: str) -> str:
    return title[0].lower() + title[1:]
