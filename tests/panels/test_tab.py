"""The I/O tab in a plain TensorBoard, against the job's known counts."""

import csv
import re
import zipfile

import darshan
import pytest
from playwright.sync_api import expect

from tests.panels import job
from tests.panels.view import XPROF_FRAME, View, is_trace, visit


@pytest.fixture
def small_files(tab):
    tab.choose("Capture", index=0)
    return tab


def test_lists_nested_runs_and_opens_on_the_newest_capture(tab):
    expect(tab.page.get_by_role("tab", name="I/O")).to_be_visible()
    runs = tab.menu("Run").locator("option")
    expect(runs).to_have_text([job.TRAIN, job.REMOTE, job.WORKERS_RUN])
    expect(tab.menu("Capture").locator("option:checked")).to_contain_text("#2")
    assert len(tab.numbers("Across captures")) == 2


def test_a_bare_loop_has_complete_panels_with_exact_figures(small_files):
    tab = small_files
    expect(tab.figure("Bytes read")).to_have_text("781 KiB")
    expect(tab.figure("Files")).to_have_text("40")
    expect(tab.figure("Waiting for input")).to_have_text("–")
    expect(tab.figure("Engine")).to_have_text("builtin")
    expect(tab.root.locator("h1")).to_contain_text("bound")
    opens, reads, writes, *_, read, written = tab.rows("Operation counts")["POSIX"]
    assert (opens, reads, writes, read, written) == ("40", "80", "0", "781 KiB", "0 B")
    sizes = tab.numbers("Read sizes")
    assert (sizes["0-100 B"], sizes["1-10 KiB"], sizes["10-100 KiB"]) == (["40"], ["0"], ["40"])
    assert tab.numbers("File sizes")["10-100 KiB"] == ["40"]
    assert sum(int(reads) for reads, *_ in tab.numbers("Latency").values()) == 80
    pattern = tab.shares("Read pattern")
    assert (pattern["First in a file"], pattern["Empty"], pattern["Random"]) == ("40", "40", "0")
    ((calls, moved, _),) = tab.rows("By mount or bucket").values()
    assert (calls, moved) == ("80", "781 KiB")
    assert tab.rows("By TensorFlow op")["ReadFile"][1] == "781 KiB"
    expect(tab.card("Write sizes")).to_contain_text("Nothing was written")


def test_steps_jumps_and_stdio_writes(tab):
    expect(tab.figure("Waiting for input")).to_have_text(re.compile(r"\d%"))
    chart = tab.card("Bandwidth over time").locator("svg")
    for label in ("step 0", "Time since the start of the capture", "Bandwidth", "B/s", "Write"):
        expect(chart).to_contain_text(label)
    assert tab.rows("Operation counts")["STDIO"][-1] == "293 KiB"
    assert tab.numbers("Write sizes")["100 KiB-1 MiB"] == ["1"]
    assert tab.shares("Read pattern") == {
        "First in a file": "1",
        "Consecutive": "3",
        "Sequential": "2",
        "Random": "2",
        "Empty": "0",
    }


def test_zoom_by_pointer_and_by_keyboard(tab):
    card = tab.card("Bandwidth over time")
    status = card.get_by_role("status")

    def window():
        return [float(number) for number in re.findall(r"[\d.]+", status.inner_text())]

    card.get_by_role("button", name="Zoom in").press("Enter")
    expect(status).to_contain_text(" to ")
    start, end = window()
    assert end == pytest.approx(3 * start, rel=0.05)

    before = status.inner_text()
    box = card.locator("io-chart").bounding_box()
    tab.page.mouse.move(box["x"] + box["width"] * 0.4, box["y"] + 100)
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] * 0.7, box["y"] + 100)
    tab.page.mouse.up()
    expect(status).not_to_have_text(before)
    assert start < window()[0] < window()[1] < end

    card.get_by_role("button", name="Reset").press("Enter")
    expect(status).to_be_empty()


def test_files_are_searched_sorted_and_paged_and_their_names_stay_text(small_files, recorded):
    tab, paths = small_files, sorted(map(str, job.small_paths(recorded / "data")))
    files = tab.card("Files")
    files.get_by_role("button", name="Path").press("Enter")
    assert list(tab.rows("Files")) == paths[:12]
    expect(files.get_by_role("button", name="Path")).to_be_focused()
    files.get_by_role("button", name="Next").click()
    expect(files.get_by_role("status")).to_have_text("13–24 of 40 paths")
    assert list(tab.rows("Files")) == paths[12:24]

    files.get_by_role("searchbox").fill("<IMG")
    expect(files.get_by_role("status")).to_have_text("1–1 of 1 path")
    assert tab.rows("Files")[paths[-1]][:4] == ["19.5 KiB", "1", "2", "19.5 KiB"]
    files.get_by_role("button", name=job.ODD_NAME).click()
    expect(files.locator("h3")).to_contain_text(paths[-1])
    expect(tab.root.locator("img")).to_have_count(0)


def test_a_file_shows_its_offsets_over_time(tab):
    files = tab.card("Files")
    files.get_by_role("button", name="blocks.bin").press("Enter")
    expect(files.locator("svg")).to_contain_text("Offset in the file")
    files.get_by_role("button", name="Numbers").click()
    offsets = [f"{block * job.BLOCK_BYTES:,}" for block in job.BLOCK_ORDER]
    expect(files.locator(".accesses td:nth-child(4)")).to_have_text(offsets)


def test_s3(tab):
    tab.choose("Run", label=job.REMOTE)
    for label, value in {"Fetched": "3 MiB", "Used": "3 MiB", "Wasted": "0 B"}.items():
        expect(tab.figure(label)).to_have_text(value)
    requests = int(tab.figure("Requests").inner_text())
    assert (
        sum(int(count) for (count,) in tab.numbers("S3 request latency").values()) == requests > 0
    )
    (bucket,) = tab.rows("By mount or bucket")
    assert bucket.startswith("s3://data-")


def test_two_captures_side_by_side(tab):
    options = tab.menu("Compare with").locator("option").all_inner_texts()
    tab.choose("Compare with", label=next(each for each in options if job.TRAIN in each))
    assert tab.rows("Figures")["Bytes read"] == ["781 KiB", "512 KiB", "▼ 34%"]
    assert tab.rows("Operations")["POSIX reads"] == ["80", "8", "▼ 90%"]
    assert tab.numbers("Read sizes")["10-100 KiB"] == ["40", "8"]


def test_ranks_together_and_alone(tab, recorded):
    tab.choose("Run", label=job.WORKERS_RUN)
    expect(tab.figure("Files")).to_have_text("30")
    assert tab.rows("Operation counts")["POSIX"][1] == "80"
    ranks = {name.split(" on ")[0]: cells[:2] for name, cells in tab.rows("Ranks").items()}
    assert ranks == {"rank 0": ["10", "195 KiB"], "rank 1": ["30", "586 KiB"]}
    tab.card("Files").get_by_role("button", name="Opens").click()
    assert [cells[1] for cells in tab.rows("Files").values()] == ["2"] * 10 + ["1"] * 2

    with tab.page.expect_download() as download:
        tab.root.get_by_role("link", name="Darshan log").click()
    assert len(zipfile.ZipFile(download.value.path()).namelist()) == 2

    tab.card("Ranks").get_by_role("button", name="rank 0").click()
    expect(tab.figure("Files")).to_have_text("10")


def test_downloads(small_files, recorded):
    def download(name):
        with small_files.page.expect_download() as started:
            small_files.root.get_by_role("link", name=name).click()
        return started.value.path()

    with open(download("CSV"), newline="", encoding="utf-8") as table:
        read = {row["path"]: int(row["bytes_read"]) for row in csv.DictReader(table)}
    assert read == {str(path): job.SMALL_BYTES for path in job.small_paths(recorded / "data")}

    with darshan.DarshanReport(str(download("Darshan log"))) as log:
        counters = log.records["POSIX"].to_df()["counters"]
    assert counters["POSIX_BYTES_READ"].sum() == job.SMALL_FILES * job.SMALL_BYTES


def test_every_figure_explains_itself_to_the_keyboard(tab):
    expect(tab.root.locator(".tiles dt .term").first).to_be_visible()
    for label in tab.root.locator(".tiles dt .term, h2 .term").all():
        label.focus()
        expect(tab.root.get_by_role("tooltip")).to_have_text(re.compile(r".{25,}\.$"))
    tab.page.keyboard.press("Escape")
    expect(tab.root.get_by_role("tooltip")).to_be_hidden()


def test_a_view_that_failed_comes_back_by_itself(tab):
    tab.page.route("**/io/summary?*", lambda route: route.abort(), times=1)
    with tab.page.expect_event("requestfailed", lambda request: "/summary?" in request.url):
        tab.menu("Capture").select_option(index=0)
    expect(tab.figure("Files")).to_have_text("40")


def test_follows_tensorboards_theme(tab):
    title = tab.card("Bandwidth over time").locator("svg text", has_text="Time since")
    for name, page, text in (("Dark", 48, "#c2c2c2"), ("Light", 245, "#616161")):
        tab.page.locator("app-header-dark-mode-toggle button").click()
        tab.page.get_by_role("menuitem", name=name).click()
        expect(tab.root.locator("body")).to_have_css("background-color", re.compile(rf"\({page},"))
        expect(title).to_have_attribute("fill", text)


def test_the_profile_plugin_gains_a_panel_and_links_lead_both_ways(browser, board, recorded):
    first = min((recorded / "logs" / job.TRAIN / "plugins/profile").iterdir()).name
    url = f"{board.url}?run={job.TRAIN}/{first}&tag=input_pipeline_analyzer#profile"
    with visit(browser, url) as tab:
        xprof = tab.page.frame_locator(XPROF_FRAME)
        panel = View(tab.page, xprof.frame_locator("input-pipeline iframe"))
        expect(panel.figure("POSIX read bandwidth")).to_have_text(re.compile(r"[1-9].*B/s"))
        assert panel.rows("Operation counts")["POSIX"][:2] == ["40", "80"]
        assert panel.numbers("Read sizes")["0-100 B"] == ["40"]
        assert panel.numbers("File sizes")["10-100 KiB"] == ["40"]

        panel.root.get_by_role("link", name="Open the I/O tab").click()
        expect(tab.figure("Files")).to_have_text("40")

        with tab.page.expect_response(is_trace) as trace:
            tab.root.get_by_role("link", name="Trace Viewer").click()
        assert first in trace.value.url
        assert b"io: pread" in trace.value.body()
