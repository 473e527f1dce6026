"""`tf-darshan report --html`: the same view, from one file."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.analysis.synthetic import Call, write_counters, write_profile
from tests.panels import job
from tests.panels.view import visit
from tf_darshan._model.discovery import read_log_folder
from tf_darshan._report import html_report


@pytest.fixture
def report(recorded, run_python, tmp_path):
    run_python(
        """
        import sys
        from tf_darshan._cli import main
        assert not main()
        assert not {"tensorboard", "tensorflow"} & set(sys.modules)
        """,
        *("report", recorded / "logs", "--html", "report.html"),
    )
    return (tmp_path / "report.html").as_uri()


def test_the_file_works_alone(browser, report, recorded):
    with visit(browser, report, framed=False, offline=True, color_scheme="dark") as view:
        expect(view.figure("Bytes read")).to_have_text("512 KiB")
        expect(view.root.locator("html")).to_have_attribute("data-theme", "dark")
        bandwidth = view.card("Bandwidth over time")
        bandwidth.get_by_role("button", name="Zoom in").click()
        expect(bandwidth.get_by_role("status")).to_contain_text(" to ")

        view.choose("Capture", index=0)
        assert view.rows("Operation counts")["POSIX"][:2] == ["40", "80"]
        paths = sorted(map(str, job.small_paths(recorded / "data")))
        files = view.card("Files")
        files.get_by_role("button", name="Path").click()
        assert list(view.rows("Files")) == paths[:12]
        files.get_by_role("searchbox").fill("</SCRIPT>")
        expect(files.get_by_role("status")).to_have_text("1–1 of 1 path")
        files.get_by_role("button", name=job.ODD_NAME).click()
        expect(files.locator("h3")).to_contain_text(paths[-1])
        expect(files.locator("svg")).to_contain_text("Offset in the file")
        expect(view.root.locator("img")).to_have_count(0)

        view.choose("Run", index=2)
        view.choose("Rank", index=1)
        expect(view.figure("Files")).to_have_text("10")


def test_a_filtered_report_says_so(open_report, tmp_path):
    calls = [Call("pread", "/d/<b>/a", 0, 1, 1024), Call("pread", "/e/b", 1, 1, 2048)]
    write_profile(tmp_path / "logs", calls)
    write_counters(tmp_path / "logs", series={"bytes_read": [3072] + [0] * 9})
    view = open_report(tmp_path / "logs", "--under", "/d/<b>/")
    expect(view.root.get_by_role("alert")).to_have_text(re.compile("Filtered: .* below /d/<b>/?$"))
    expect(view.figure("Bytes read")).to_have_text("1 KiB")

    whole = open_report(tmp_path / "logs")
    expect(whole.figure("Bytes read")).to_have_text("3 KiB")
    expect(whole.root.get_by_role("alert")).to_have_count(0)


def test_many_captures_share_the_room_for_calls(tmp_path, monkeypatch):
    monkeypatch.setattr(html_report, "_ACCESSES", 100)
    calls = [Call("pread", "/d/a", i / 100, 0.001, 10, 10 * i) for i in range(200)]
    for piece in range(10):
        write_profile(tmp_path, calls, name=f"{piece}/node", start=20 * piece)
    page = html_report.html_report(read_log_folder(tmp_path, lambda profile: profile))
    views = json.loads(re.search('id="io-report">(.*?)</script>', page)[1])["views"]
    assert sum(len(each["reads"]) for view in views for _, each in view["accesses"]) == 100
