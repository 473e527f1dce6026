"""The report for people: a section for each job, with the verdict and the findings first."""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Sequence

from tf_darshan._counters import Counters
from tf_darshan._findings import Diagnoser, Diagnosis, Finding
from tf_darshan._model.columns import numbers
from tf_darshan._model.discovery import LogFolder
from tf_darshan._model.grouping import by_process, ops, process_of, summarize, used_files, waiting
from tf_darshan._model.jobs import Job
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.summary import SIZE_LABELS, Summary
from tf_darshan._report.job_sections import ranks, whole_job
from tf_darshan._report.terminal import WIDTH, paragraph, table
from tf_darshan._units import counted, duration, percent, rate, size
from tf_ingest._printable import printable

_TOP = 5
_MOST_ROWS = 16
_BAR = 30
_PATTERN = {
    "first": "first in a file",
    "consecutive": "consecutive",
    "forward": "jumped forward",
    "backward": "jumped back",
    "empty": "empty, at the end",
}


def text_report(folder: LogFolder) -> str:
    diagnoser = Diagnoser(folder.profiles)
    jobs = ["\n".join(_job(job, diagnoser.diagnose_job(job))) for job in folder.jobs]
    return f"\n\n{'=' * WIDTH}\n\n".join(jobs)


def _job(job: Job, diagnosis: Diagnosis) -> list[str]:
    lines = [*_heading(job), "", *paragraph(diagnosis.verdict)]
    sections = {
        "The whole job": whole_job(job) if job.counters else [],
        "Ranks": ranks(job) if len(job.counters) > 1 else [],
        "Findings": _findings(diagnosis.findings),
        **(_captured(job.captures) if job.captures else {}),
        "Notes": _notes(job),
    }
    for title, body in sections.items():
        lines += ["", title, *body] if body else []
    return lines


def _captured(captures: list[list[StoredProfile]]) -> dict[str, list[str]]:
    profiles = [profile for capture in captures for profile in capture]
    summary, workers = summarize(profiles), list(by_process(profiles).values())
    return {
        "While it was captured": _headline(profiles, summary, len(workers)),
        "Workers": _workers(workers) if len(workers) > 1 else [],
        "Captures": _captures(captures) if len(captures) > 1 else [],
        "Layers": _layers(summary),
        "Reads": _reads(summary),
        "S3": _s3(summary),
        "Mounts": _mounts(summary),
        "TensorFlow ops": _ops(profiles),
        "Costliest files": _files(profiles),
    }


def _heading(job: Job) -> list[str]:
    first, processes = job.parts[0], set(map(process_of, job.parts))
    hosts = {host for _, host, _ in processes}
    who = f"{first.host}, rank {first.rank}, pid {first.pid}"
    if len(processes) > 1:
        who = f"{len(processes)} workers on {counted(len(hosts), 'host')}"
    run = "I/O report" if first.run == "." else f"I/O report for run {first.run}"
    name = f", job {first.job_id}" if first.job_id else ""
    started = _clock(job.start_time).strftime("%Y-%m-%d %H:%M:%S %Z")
    return paragraph(f"{run}: {counted(len(job.captures), 'capture')} from {started}; {who}{name}")


def _headline(profiles: Sequence[StoredProfile], summary: Summary, workers: int) -> list[str]:
    waited = waiting(profiles)
    each = " a worker" if workers > 1 else ""

    def wall(seconds: float, meaning: str) -> str:
        share = percent(min(1.0, seconds / max(summary.process_seconds, 1e-9)))
        return f"{duration(seconds / workers)}{each} ({share}) {meaning}"

    steps = f", {counted(round(waited.steps / workers), 'step')}" if waited.steps else ""
    rows = [
        ("Captured", f"{duration(summary.seconds)}{steps}, {counted(summary.files, 'file')}"),
        ("Read", f"{size(summary.bytes_read)} at {rate(summary.read_bandwidth)}"),
        ("Written", f"{size(summary.bytes_written)} at {rate(summary.write_bandwidth)}"),
        ("Delay", wall(waited.delay_seconds, "in which I/O held the job up")),
        ("Busy time", wall(summary.busy_seconds, "with at least one I/O call in progress")),
        (
            "Thread time",
            f"{duration(summary.thread_seconds)} summed over threads: "
            f"{duration(summary.read_seconds)} read, {duration(summary.write_seconds)} write, "
            f"{duration(summary.meta_seconds)} metadata",
        ),
    ]
    if waited.input_wait_share is not None:
        rows.append(("Input wait", f"{percent(waited.input_wait_share)} of step time"))
    elif waited.input_wait_seconds:
        rows.append(("Input wait", wall(waited.input_wait_seconds, "waiting for tf.data")))
    return table(rows, "<<")


def _findings(findings: Sequence[Finding]) -> list[str]:
    lines = []
    for number, finding in enumerate(findings, 1):
        stake = f", up to {duration(finding.seconds)} at stake" if finding.seconds else ""
        lines += paragraph(f"{finding.title} [{finding.id}]{stake}", f"  {number}. ")
        lines += paragraph(finding.evidence, " " * 5) + paragraph(finding.advice, " " * 5)
        lines += [f"         {line}" for line in map(printable, finding.change.splitlines())]
        lines.append("")
    return lines[:-1]


def _comparison(label: str, groups: Iterable[tuple[str, Sequence[StoredProfile]]]) -> list[str]:
    rows = [(label, "seconds", "read", "bandwidth", "written", "files", "delay", "input wait")]
    for name, group in groups:
        summary, waited = summarize(group), waiting(group)
        share = waited.input_wait_share
        rows.append(
            (
                name,
                f"{summary.seconds:.2f}",
                size(summary.bytes_read),
                rate(summary.read_bandwidth),
                size(summary.bytes_written),
                f"{summary.files:,}",
                percent(min(1.0, waited.delay_seconds / max(summary.process_seconds, 1e-9))),
                "-" if share is None else percent(share),
            )
        )
    return table(rows, "<>>>>>>>")


def _workers(workers: list[list[StoredProfile]]) -> list[str]:
    shown = workers
    if len(workers) > _MOST_ROWS:
        shown = sorted(workers, key=lambda group: -waiting(group).delay_seconds)[:_MOST_ROWS]
    named = ((f"rank {g[0].rank}, {g[0].host}, pid {g[0].pid}", g) for g in shown)
    return _comparison("worker", named) + _left_out(len(workers) - len(shown), "less delayed")


def _captures(captures: list[list[StoredProfile]]) -> list[str]:
    shown = captures[-_MOST_ROWS:]
    named = ((_clock(group[0].start_time).strftime("%H:%M:%S.%f")[:-3], group) for group in shown)
    return _comparison("started", named) + _left_out(len(captures) - len(shown), "earlier")


def _left_out(count: int, which: str) -> list[str]:
    return [f"  and {count:,} {which}, which --json lists"] if count else []


def _layers(summary: Summary) -> list[str]:
    layers = {
        "POSIX": summary.posix,
        "STDIO": summary.stdio,
        "S3": summary.s3,
        "Arrow, mapped": summary.arrow,
    }
    rows = [
        (
            name,
            totals.get("opens", "-"),
            totals["reads"],
            size(totals["bytes_read"]),
            totals.get("writes", "-"),
            size(totals["bytes_written"]) if "bytes_written" in totals else "-",
            totals.get("stats", "-"),
            totals.get("seeks", "-"),
        )
        for name, totals in layers.items()
        if any(totals.get(key) for key in ("opens", "reads", "writes", "stats"))
    ]
    header = ("", "opens", "reads", "read", "writes", "written", "stats", "seeks")
    lines = table([header, *rows], "<>>>>>>>") if rows else []
    if mapped := summary.posix["bytes_mapped"]:
        lines.append(f"  {size(mapped)} mapped into memory")
    if decodes := summary.arrow["decodes"]:
        lines.append(
            f"  {counted(decodes, 'Arrow decode')} of {size(summary.arrow['bytes_decoded'])} "
            f"took {duration(summary.arrow['decode_seconds'])}"
        )
    return lines


def _reads(summary: Summary) -> list[str]:
    reads = sum(summary.read_sizes)
    if not reads:
        return []
    rows = [
        (label, count, percent(count / reads), "#" * round(_BAR * count / reads))
        for label, count in zip(SIZE_LABELS, summary.read_sizes, strict=True)
        if count
    ]
    pattern = "; ".join(
        f"{percent(count / reads)} {_PATTERN[kind]}"
        for kind, count in summary.read_pattern.items()
        if count
    )
    return table(rows, ">>><") + paragraph(pattern, "  Order: ")


def _s3(summary: Summary) -> list[str]:
    s3 = summary.s3
    if not (s3["requests"] or s3["reads"]):
        return []
    rows = [
        ("Requests", f"{s3['requests']:,}, with {counted(s3['retries'], 'retry', 'retries')}"),
        ("Fetched", f"{size(s3['bytes_fetched'])}, with {size(s3['bytes_wasted'])} thrown away"),
        ("Stalls", f"{s3['stalls']:,}, for {duration(s3['stall_seconds'])} of thread time"),
    ]
    if s3["bytes_uploaded"]:
        rows.append(("Uploaded", size(s3["bytes_uploaded"])))
    if s3["cache_hits"]:
        rows.append(
            ("Disk cache", f"{counted(s3['cache_hits'], 'hit')}, {size(s3['cache_bytes'])}")
        )
    return table(rows, "<<")


def _costs(count: str, name: str, rows: Iterable[tuple[float, int, int, int, str]]) -> list[str]:
    body = [(duration(t), size(read), size(written), n, what) for t, read, written, n, what in rows]
    return table([("thread time", "read", "written", count, name), *body], ">>>><") if body else []


def _mounts(summary: Summary) -> list[str]:
    rows = (
        (
            row["seconds"],
            row["bytes_read"],
            row["bytes_written"],
            row["files"],
            f"{row['mount'] or 'unknown'} ({row['filesystem'] or '?'})",
        )
        for row in summary.mounts.slice(0, _TOP).to_pylist()
    )
    return _costs("files", "mount", rows)


def _ops(profiles: Sequence[StoredProfile]) -> list[str]:
    rows = (
        (row["io_seconds"], row["bytes_read"], row["bytes_written"], row["calls"], row["op"])
        for row in ops(profiles).slice(0, _TOP).to_pylist()
    )
    return _costs("calls", "op", rows)


def _files(profiles: Sequence[StoredProfile]) -> list[str]:
    used = used_files(profiles).table()
    costliest = used.take((-numbers(used, "seconds")).argsort()[:_TOP])
    rows = (
        (row["seconds"], row["bytes_read"], row["bytes_written"], row["reads"], row["path"])
        for row in costliest.to_pylist()
    )
    return _costs("reads", "file", rows)


def _notes(job: Job) -> list[str]:
    engines = (f"Engine: {profile.engine}. {profile.engine_reason}" for profile in job.profiles)
    parts: list[Counters | StoredProfile] = [*job.counters, *job.profiles]
    notes = list(dict.fromkeys([*engines, *(note for part in parts for note in part.warnings)]))
    lines = [line for note in notes[:_MOST_ROWS] for line in paragraph(note, "  - ")]
    return lines + _left_out(max(0, len(notes) - _MOST_ROWS), "more")


def _clock(time: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(time).astimezone()
