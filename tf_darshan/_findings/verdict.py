"""The one line that says whether I/O holds the job up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tf_darshan._findings.examination import examine
from tf_darshan._findings.finding import PARALLEL_MAP, PARTLY_BOUND, STARVED, Diagnosis, Finding
from tf_darshan._model.grouping import by_process, waiting
from tf_darshan._model.stored import StoredProfile
from tf_darshan._units import duration, percent, size

_BOUND = 0.5


@dataclass(frozen=True)
class Verdict:
    """Several workers are judged by the one that I/O delays most, since it delays the rest."""

    who: str
    seconds: float
    delay_seconds: float
    wait_share: float  # For tf.data.
    doubt: str  # Why there may be delay that was not seen.
    span: str  # What the shares are of.
    is_window: bool
    is_upper_bound: bool = False
    any_io: bool = True

    def diagnosis(self, findings: Sequence[Finding]) -> Diagnosis:
        ranked = sorted(findings, key=lambda finding: -finding.seconds)
        line = self._line(ranked)
        if self.is_window:
            line += f" It is a window of {duration(self.seconds)}, and may not be like the rest."
        is_clear = self._share < PARTLY_BOUND and not self.doubt
        if is_clear and all(finding.id == "slow-stage" for finding in ranked):
            ranked.append(self._not_io_bound())
        return Diagnosis(line, ranked)

    @property
    def _share(self) -> float:
        return min(1.0, self.delay_seconds / self.seconds)

    def _line(self, findings: Sequence[Finding]) -> str:
        waited = f"{self.who} waited for I/O for {percent(self._share)} of {self.span}"
        cause = f" First: {_lowered(findings[0].title)}." if findings else ""
        if self._share >= PARTLY_BOUND and self.is_upper_bound:
            return (
                f"Cannot tell: at worst {waited}. This TensorFlow does not show when it waits for "
                "input, so some of that may be prefetching."
            )
        if self._share >= PARTLY_BOUND:
            return f"{'' if self._share >= _BOUND else 'Partly '}I/O-bound: {waited}.{cause}"
        if self.doubt:
            return f"Cannot tell: {self.doubt}"
        if not self.any_io:
            return "No I/O was recorded in this capture."
        if self.wait_share >= STARVED:
            return (
                f"Input-bound, but not by I/O: {waited}, "
                f"and for tf.data for {percent(self.wait_share)}.{cause}"
            )
        return f"Not I/O-bound: {waited}."

    def _not_io_bound(self) -> Finding:
        evidence = (
            f"I/O held {self.who} up for {duration(self.delay_seconds)}, "
            f"{percent(self._share)} of {self.span}."
        )
        if self.wait_share >= STARVED:
            return Finding(
                "not-io-bound",
                f"{evidence} Yet it waited for tf.data for {percent(self.wait_share)}.",
                "That time goes into preparing the data, not reading it. Prepare it in parallel "
                "and ahead of the step, or once beforehand.",
                PARALLEL_MAP,
                0.0,
            )
        advice = "Faster storage would gain little. Look at the model in the Profile tab."
        if self.is_window:
            advice = (
                "That holds for this window only, which may miss start-up, refills and "
                "checkpoints. tf_darshan.Callback and `tf-darshan run` count the whole job."
            )
        return Finding("not-io-bound", evidence, advice, "", 0.0)


def verdict_on_windows(profiles: Sequence[StoredProfile]) -> Verdict:
    def seconds(group: Sequence[StoredProfile]) -> float:
        return max(sum(profile.seconds for profile in group), 1e-9)

    processes = list(by_process(profiles).values())
    worst = max(processes, key=lambda group: waiting(group).delay_seconds / seconds(group))
    unplaced = max(
        sum(examine(profile).unplaced_seconds for profile in group) / seconds(group)
        for group in processes
    )
    doubt = mapped_doubt(sum(examine(profile).unseen_bytes for profile in profiles))
    if not doubt and unplaced >= PARTLY_BOUND:
        doubt = (
            f"for lack of events, I/O for {percent(min(1.0, unplaced))} of one process's time may "
            "be prefetching, or on the training thread."
        )
    return Verdict(
        who=f"rank {worst[0].rank}" if len(processes) > 1 else "the job",
        seconds=seconds(worst),
        delay_seconds=waiting(worst).delay_seconds,
        wait_share=min(1.0, waiting(profiles).input_wait_seconds / seconds(profiles)),
        doubt=doubt,
        span="the capture",
        is_window=True,
        any_io=any(p.summary.thread_seconds or p.summary.files for p in profiles),
    )


def mapped_doubt(unseen: int) -> str:
    text = f"{size(unseen)} is mapped into memory, and reads through those mappings are not seen."
    return text if unseen else ""


def _lowered(title: str) -> str:
    return title[0].lower() + title[1:]
