"""The tab and the text report give the same figures, to the digit."""

import re

import pytest

from tests.analysis.synthetic import WAIT, Call, Span, step, write_counters, write_profile
from tf_darshan._cli import main


def write_job(logs, ranks):
    for rank in range(ranks):
        process, load = {"rank": rank, "host": f"node{rank}"}, 1 + 1.37 * rank
        amounts = {
            "bytes_read": 12_345_678,
            "bytes_written": 4321,
            "steps": 3,
            "delay_seconds": 0.171,
            "input_wait_seconds": 0.234,
            "busy_seconds": 0.312,
        }
        series = {name: [amount * load] * 31 for name, amount in amounts.items()}
        write_counters(logs, start=0.3 * rank, series=series, **process)
        calls = [
            Call("open", f"/d/{rank}", 0.1, 0.0123),
            Call("pread", f"/d/{rank}", 1, 1.71 * load, 1_234_567),
            Call("pread", "/d/shared", 1.5, 0.77, 999_500, thread=1),
            Call("write", f"/d/out{rank}", 7, 0.0004567, 1023),
            Call("s3 read", "s3://bucket/key", 8, 0.3, 70_000),
            Call("s3 GET", "s3://bucket/key", 8, 0.25, 90_000, thread=2),
        ]
        spans = [step(0, 0, 6), step(1, 6, 3), Span(WAIT, 1, 1.9 * load)]
        write_profile(logs, calls, spans, name=f"capture/node{rank}", start=5, **process)


def plain(text):
    return " ".join(text.replace("µs", "us").split())


class Report:
    def __init__(self, text):
        self.text = plain(text)
        self._sections = dict(part.split("\n", 1) for part in text.split("\n\n") if "\n" in part)

    def row(self, section, label):
        return plain(re.search(rf"^ *{label}  +(.*)$", self._sections[section], re.MULTILINE)[1])


@pytest.mark.parametrize("ranks", [1, 2])
def test_every_figure(open_report, tmp_path, capsys, ranks):
    write_job(tmp_path / "logs", ranks)
    assert not main(["report", str(tmp_path / "logs")])
    report, view = Report(capsys.readouterr().out), open_report(tmp_path / "logs")

    def figure(label):
        return plain(view.figure(label).inner_text())

    def detail(label):
        return plain(view.detail(label).inner_text())

    def check_traffic_and_times(section, times):
        read = f"{figure('Bytes read')} at {figure('Read bandwidth')}"
        written = f"{detail('Bytes read')} at {detail('Read bandwidth')}".replace(" written", "")
        assert [report.row(section, way) for way in ("Read", "Written")] == [read, written]
        for label, name in times.items():
            row = report.row(section, name).replace(" a worker", "")
            assert row.startswith(f"{figure(label)} ({detail(label).split()[0]})")

    times = {"Delay": "Delay", "Busy time": "Busy time"}
    check_traffic_and_times("The whole job", times | {"Waiting for input": "Input wait"})
    assert (
        report.row("The whole job", "Ran") == f"{figure('Duration')} of fit, {detail('Duration')}"
    )
    findings = view.card("Findings").locator("li p").all_inner_texts()
    assert findings
    for text in (view.root.locator("h1").inner_text(), *findings):
        assert plain(text) in report.text

    view.choose("Capture", index=1)
    section = "While it was captured"
    check_traffic_and_times(section, times)
    assert report.row(section, "Captured").endswith(f" {figure('Files')} files")
    assert report.row(section, "Input wait") == f"{figure('Waiting for input')} of step time"
    read, write, metadata = map(plain, view.shares("Data against metadata").values())
    assert report.row(section, "Thread time") == (
        f"{figure('Thread time')} summed over threads: "
        f"{read} read, {write} write, {metadata} metadata"
    )
    opens, reads, writes, seeks, stats, read, written = view.rows("Operation counts")["POSIX"]
    in_order = opens, reads, read, writes, written, stats, seeks
    assert report.row("Layers", "POSIX") == " ".join(in_order)
    assert (
        report.row("S3", "Fetched") == f"{figure('Fetched')}, with {figure('Wasted')} thrown away"
    )
    for path, (_, _, reads, read, _, written, seconds) in list(view.rows("Files").items())[:3]:
        assert plain(f"{seconds} {read} {written} {reads} {path}") in report.text
