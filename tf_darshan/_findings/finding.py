"""What a rule reports."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import Any

# A fault that delays the job by less than this share of the capture is not worth a change.
MATERIAL_SHARE = 0.02
PARTLY_BOUND = 0.05
STARVED = 0.2  # The share of waiting for tf.data from which a job is bound by its input.
PARALLEL_MAP = (
    "ds = ds.map(prepare, num_parallel_calls=tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE)"
)

TITLES = {
    "many-small-files": "Many small files",
    "small-reads": "Small reads",
    "serial-reads": "Too few files are read at once",
    "read-contention": "More threads made reading slower",
    "random-reads": "Random reads",
    "repeated-reads": "The same data is read again",
    "metadata-heavy": "Metadata calls outweigh reading",
    "checkpoint-stall": "Writing stops the job",
    "s3-stall": "Reads wait for S3",
    "s3-overfetch": "Prefetched data is thrown away",
    "straggler-host": "One worker is slower than the rest",
    "slow-listing": "Listing the files is slow",
    "input-stall": "Reads hold the job up",
    "slow-stage": "A stage of tf.data is slow",
    "not-io-bound": "I/O is not the bottleneck",
}


@dataclass(frozen=True)
class Finding:
    """A fault that the profile shows, and its remedy.

    for finding in tf_darshan.load("logs")[-1].findings:
        print(finding.title, finding.evidence, finding.advice)
    """

    id: str
    evidence: str
    advice: str
    change: str  # Python or shell to paste; empty if there is nothing to change.
    seconds: float  # Wall-clock time at stake. Findings can claim the same seconds.

    @property
    def title(self) -> str:
        return TITLES[self.id]


@dataclass(frozen=True)
class Diagnosis:
    verdict: str
    findings: list[Finding]  # The most time at stake comes first.

    def as_json(self) -> dict[str, Any]:
        findings = [asdict(finding) | {"title": finding.title} for finding in self.findings]
        return {"verdict": self.verdict, "findings": findings}
