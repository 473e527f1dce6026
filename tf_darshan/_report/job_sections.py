"""The sections of the text report that come from a job's counters."""

from __future__ import annotations

import numpy as np

from tf_darshan._model.jobs import Job
from tf_darshan._report.terminal import table
from tf_darshan._units import counted, duration, percent, rate, size

_MOST_RANKS = 16
_STRIP = 60
_SHADES = " .:+#"  # From no delay to nothing else.


def whole_job(job: Job) -> list[str]:
    worst = job.most_delayed
    whose = f" on rank {worst.rank}" if len(job.counters) > 1 else ""

    def wall(column: str, meaning: str) -> str:
        seconds = worst.total(column)
        return f"{duration(seconds)} ({percent(min(1.0, seconds / job.seconds))}){whose} {meaning}"

    ran = [f"{duration(job.seconds)} of {'fit' if worst.scope == 'fit' else worst.command}"]
    if steps := round(worst.total("steps")):
        ran.append(counted(steps, "step"))
    if workers := sum(counters.workers for counters in job.counters):
        ran.append(f"with {counted(workers, 'child process', 'child processes')}")
    if not job.finished:
        ran.append("and still running, or killed")
    edges = np.linspace(0, job.seconds, _STRIP + 1)
    shares = job.series(edges, [worst])["delay_seconds"] / edges[1]
    strip = "".join(_SHADES[round(share * (len(_SHADES) - 1))] for share in shares.clip(0, 1))
    rows = [
        ("Ran", ", ".join(ran)),
        ("Read", f"{size(job.bytes_read)} at {rate(job.bytes_read / job.seconds)}"),
        ("Written", f"{size(job.bytes_written)} at {rate(job.bytes_written / job.seconds)}"),
        ("Delay", wall("delay_seconds", "that fast storage would have saved")),
        ("Delay, start to end", f"[{strip}]"),
        ("Busy time", wall("busy_seconds", "with at least one I/O call in progress")),
        ("Input wait", wall("input_wait_seconds", "waiting for tf.data")),
    ]
    return table(rows, "<<")


def ranks(job: Job) -> list[str]:
    shown = sorted(job.counters, key=lambda each: -each.total("delay_seconds"))[:_MOST_RANKS]
    rows = [
        (
            f"rank {each.rank}, {each.host}, pid {each.pid}",
            f"{each.seconds:.2f}",
            size(each.total("bytes_read")),
            size(each.total("bytes_written")),
            percent(min(1.0, each.total("delay_seconds") / each.seconds)),
            percent(min(1.0, each.total("input_wait_seconds") / each.seconds)),
        )
        for each in job.counters
        if each in shown
    ]
    lines = table([("", "seconds", "read", "written", "delay", "input wait"), *rows], "<>>>>>")
    left_out = len(job.counters) - len(shown)
    return lines + [f"  and {left_out:,} less delayed, which --json lists"] * bool(left_out)
