"""The whole job over time, from counters whose every bucket is known."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.analysis.synthetic import START_NS, Call, write_counters, write_profile

MEGA = 10**6


def click_at(view, title, share):
    """Clicks a chart that far along its time axis."""
    chart = view.card(title).locator("io-chart")
    chart.scroll_into_view_if_needed()
    axis = chart.locator("path[stroke-linecap=round]").last.bounding_box()
    view.page.mouse.click(axis["x"] + share * axis["width"], axis["y"] - 40)


def test_waiting_and_bandwidth_over_time_with_windows_that_open(open_report, tmp_path):
    logs = tmp_path / "logs"
    series = {
        "bytes_read": [50 * MEGA, 0, 0, 20 * MEGA],
        "bytes_written": [0, 0, 10 * MEGA, 0],
        "input_wait_seconds": [9, 0, 0, 6],
        "delay_seconds": [8, 0, 0, 5],
    }
    write_counters(logs, bucket_seconds=10, series=series)
    for start, length in ((10, 1024), (30, 2048)):
        calls = [Call("pread", "/d/a", 0, 1, length)]
        write_profile(logs, calls, name=f"{start}/node", start=start, seconds=4)
    view = open_report(logs)
    expect(view.menu("Capture").locator("option")).to_have_text(["Whole job", "#1 10", "#2 30"])
    for title in ("Waiting over time", "Bandwidth over time"):
        expect(view.card(title).locator("svg")).to_contain_text(re.compile("#1.*#2"))

    click_at(view, "Waiting over time", 20 / 40)
    expect(view.chosen("Capture")).to_have_text("Whole job")
    click_at(view, "Waiting over time", 32 / 40)
    expect(view.figure("Bytes read")).to_have_text("2 KiB")
    view.page.go_back()
    view.button("#1 at 10 s").press("Enter")
    expect(view.figure("Bytes read")).to_have_text("1 KiB")
    view.page.go_back()

    assert view.numbers("Waiting over time") == {
        "0 s to 10 s": ["90%", "80%"],
        "10 s to 20 s": ["0%", "0%"],
        "20 s to 30 s": ["0%", "0%"],
        "30 s to 40 s": ["60%", "50%"],
    }
    assert list(view.numbers("Bandwidth over time").values()) == [
        ["5.00 MB/s", "0 B/s"],
        ["0 B/s", "0 B/s"],
        ["0 B/s", "1.00 MB/s"],
        ["2.00 MB/s", "0 B/s"],
    ]


def test_a_brief_capture_of_a_week_long_job_can_be_clicked(open_report, tmp_path):
    day = 86_400
    write_counters(tmp_path / "logs", bucket_seconds=day / 64, series={"reads": [1] * 7 * 64})
    write_profile(tmp_path / "logs", [Call("pread", "/d/a", 0, 1, 1024)], start=2 * day)
    view = open_report(tmp_path / "logs")
    expect(view.card("Bandwidth over time").locator("svg")).to_contain_text("24:00:0048:00:00")
    click_at(view, "Bandwidth over time", 2 / 7)
    expect(view.figure("Bytes read")).to_have_text("1 KiB")


def test_a_running_job_is_followed_without_a_reload(new_run, tab):
    start = time.time() - START_NS / 1e9

    def save(buckets, finished):
        series = {"bytes_read": [1024] * buckets}
        write_counters(new_run, start=start, series=series, finished=finished)

    save(2, finished=False)
    tab.frame.goto(tab.frame.url)
    expect(tab.card("Verdict")).to_contain_text("still running")
    expect(tab.card("Bandwidth over time")).to_contain_text("No steps were captured")
    assert len(tab.numbers("Bandwidth over time")) == 2

    save(5, finished=True)
    expect(tab.figure("Bytes read")).to_have_text("5 KiB")
    expect(tab.card("Verdict")).to_contain_text("finished")
    assert len(tab.rows("Bandwidth over time")) == 5
    expect(tab.card("Bandwidth over time").get_by_role("button", name="Numbers")).to_be_focused()


def test_a_killed_job_is_not_said_to_be_running(tab, new_run):
    write_counters(new_run, series={"bytes_read": [1024]}, finished=False)
    tab.press_reload()
    tab.choose("Run", label="new")
    expect(tab.card("Verdict")).to_contain_text("unfinished, as last saved")


@pytest.mark.parametrize("whole_job", [True, False])
def test_a_slow_rank_is_set_against_the_others(open_report, tmp_path, whole_job):
    for rank, seconds in enumerate((0.5, 9)):
        process = {"rank": rank, "host": f"node{rank}"}
        if whole_job:
            series = {"delay_seconds": [seconds]}
            write_counters(tmp_path / "logs", bucket_seconds=10, series=series, **process)
        else:
            calls = [Call("pread", "/d/a", 0, seconds, 10)]
            write_profile(tmp_path / "logs", calls, name=f"capture/node{rank}", **process)
    view = open_report(tmp_path / "logs")
    against = [(name, cells[-1]) for name, cells in view.rows("Ranks").items()]
    assert against == [("rank 1 on node1", "18×"), ("rank 0 on node0", "0.0556×")]
    expect(view.card("Ranks").locator("th").last).to_have_text("Against the others")
