"""Runs each faulty job, checks that the report names the fault, and times it with the advice."""

from functools import partial

import tf_s3e_filesystem
from benchmarks.advice.faults import CASES, Case
from benchmarks.advice.testbed import (
    KIB,
    Testbed,
    Work,
    capture,
    exports,
    open_testbed,
    read_files,
    with_variables,
)
from benchmarks.processes import environment
from benchmarks.results import in_turn, report
from tf_darshan import Finding
from tools.link import Fault

_SCALE = 2


def run(runs: int, only: str) -> None:
    rows = []
    with open_testbed() as bed:
        for name, build in CASES.items():
            if only in name:
                with build(bed, _SCALE) as case:
                    rows.append(_row(bed, name, case, runs))
        if only in "straggler-host":
            rows.append(_straggler(bed, runs))
    header = ["Finding", "Job", "Advice", "Before, s", "After, s", "Gain", "Fetched, after/before"]
    report("advice-findings", "The gain from each piece of advice", header, rows)
    if any("NOT FOUND" in str(row[0]) for row in rows):
        raise SystemExit("A job's report did not name its fault")


def before_and_after(bed: Testbed, name: str, case: Case) -> tuple[Finding | None, Work, Work]:
    """The finding, if the job shows it; the job; and the job as the finding would have it."""
    log_dir = bed.new_folder()
    before = with_variables(case.variables, case.before)
    if name == "read-contention" and case.after:  # It is seen by comparing two captures.
        capture(case.after, log_dir)
    found = next((f for f in capture(before, log_dir)[-1].findings if f.id == name), None)
    after = case.after or with_variables(exports(found.change) if found else {}, case.before)
    return found, before, after


def _row(bed: Testbed, name: str, case: Case, runs: int) -> list[object]:
    found, before, after = before_and_after(bed, name, case)
    fetched = {"before": 0, "after": 0}

    def counting(key: str, work: Work) -> None:
        start = tf_s3e_filesystem.stats().bytes_fetched
        work()
        fetched[key] += tf_s3e_filesystem.stats().bytes_fetched - start

    jobs = {"before": before, "after": after}
    times = in_turn({key: partial(counting, key, work) for key, work in jobs.items()}, runs)
    slow, fast = times["before"].seconds, times["after"].seconds
    traffic = fetched["after"] / fetched["before"] if fetched["before"] else "-"
    label = f"`{name}`" if found else f"`{name}` (NOT FOUND)"
    return [label, case.job, case.remedy, slow, fast, f"{slow / fast:.2f}x", traffic]


def _straggler(bed: Testbed, runs: int) -> list[object]:
    """Two ranks take turns in this process; a synchronous job would go at the slower one's pace."""
    shares = [bed.objects([100 * KIB] * 16) for _ in range(3)]
    prefix = shares[1][0].split("/")[3]
    bed.link.inject(Fault("delay", target=prefix, seconds=0.06, times=None))
    log_dir, workers = bed.new_folder(), [read_files(share, 4) for share in shares]
    for rank in range(2):
        with environment({"SLURM_PROCID": str(rank)}):
            profiles = capture(workers[rank], log_dir)
    found = [any(f.id == "straggler-host" for f in p.findings) for p in profiles] == [False, True]
    times = in_turn({str(rank): work for rank, work in enumerate(workers)}, runs)
    bed.link.clear_faults()
    healthy, slowed, replacement = (timing.seconds for timing in times.values())
    slow, fast = max(healthy, slowed), max(healthy, replacement)
    label = "`straggler-host`" + ("" if found else " (NOT FOUND)")
    job = "two ranks, one with 60 ms more latency"
    return [label, job, "replace its host", slow, fast, f"{slow / fast:.2f}x", "-"]
