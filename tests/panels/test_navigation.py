"""The address, the history, links, and captures that come and go, in TensorBoard."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.analysis.synthetic import Call, write_profile
from tests.panels import job
from tests.panels.view import XPROF_FRAME, is_trace, visit


def write_capture(folder, start, kibibytes):
    calls = [Call("pread", "/d/a", 0, 1, kibibytes << 10)]
    return write_profile(folder, calls, name=f"at-{start}/node", start=start)


def test_the_choice_comes_back_after_a_reload_another_tab_and_the_trace_viewer(browser, board):
    def expect_rank_one():
        expect(tab.figure("Bytes read")).to_have_text("586 KiB")
        expect(tab.chosen("Run")).to_have_text(job.WORKERS_RUN)
        expect(tab.chosen("Rank")).to_contain_text("rank 1")
        expect(tab.page).to_have_url(re.compile(r"#io&capture=\w+&rank=\w+"))

    with visit(browser, f"{board.url}#io") as tab:
        tab.choose("Run", label=job.WORKERS_RUN)
        tab.choose("Rank", index=2)
        expect_rank_one()
        tab.page.reload()
        expect_rank_one()

        tab.page.get_by_role("tab", name="Profile").click()
        expect(tab.page.frame_locator(XPROF_FRAME).locator("sidenav")).to_be_visible()
        tab.page.go_back()
        expect_rank_one()

        with tab.page.expect_response(is_trace) as trace:
            tab.root.get_by_role("link", name="Trace Viewer").click()
        assert re.search(r"[?&]hosts=[^&,]+(&|$)", trace.value.url)
        assert re.search(rb"[12]\d\.bin", trace.value.body())  # Rank 0 reads only 00 to 09.
        tab.page.go_back()
        expect_rank_one()


def test_back_and_forward_undo_and_redo_a_choice(tab):
    tab.choose("Capture", index=0)
    expect(tab.figure("Bytes read")).to_have_text("781 KiB")
    tab.page.go_back()
    expect(tab.figure("Bytes read")).to_have_text("512 KiB")
    tab.page.go_forward()
    expect(tab.figure("Bytes read")).to_have_text("781 KiB")


@pytest.mark.parametrize(
    ("key", "what"),
    [("capture", "capture"), ("job", "job"), ("rank", "rank"), ("compare", "capture to compare")],
)
def test_what_never_existed_gets_a_message(tab, key, what):
    tab.choose("Capture", index=0)
    kept = re.search("#(.*)", tab.page.url)[1] if key in ("rank", "compare") else "io"
    tab.page.evaluate(f"location.hash = '{kept}&{key}=nonesuch'")
    expect(tab.root.locator("h1")).to_have_text(re.compile(f"That {what}.* not in the log folder"))
    tab.button("Show the newest").click()
    expect(tab.figure("Bytes read")).to_have_text("512 KiB")


def test_a_capture_that_is_removed_gets_a_message(tab, new_run):
    write_capture(new_run, 0, 1)
    second = write_capture(new_run, 100, 2)
    tab.press_reload()
    tab.choose("Run", label="new")
    expect(tab.figure("Bytes read")).to_have_text("2 KiB")
    shutil.rmtree(second.parent)
    tab.press_reload()
    expect(tab.root.locator("h1")).to_have_text("That capture is not in the log folder")


@pytest.mark.parametrize("shown", [0, 1])
def test_the_older_capture_is_before_and_one_click_swaps_them(tab, shown):
    tab.choose("Capture", index=shown)
    options = tab.menu("Compare with").locator("option").all_inner_texts()
    tab.choose("Compare with", label=next(each for each in options if job.TRAIN in each))
    assert tab.rows("Figures")["Bytes read"][:2] == ["781 KiB", "512 KiB"]
    tab.button("Swap").press("Enter")
    assert tab.rows("Figures")["Bytes read"][:2] == ["512 KiB", "781 KiB"]
    expect(tab.button("Swap")).to_be_focused()


def test_a_new_capture_is_announced_and_can_be_compared(new_run, tab):
    write_capture(new_run, 0, 1)
    tab.press_reload()
    tab.choose("Run", label="new")
    news = tab.root.locator(".news")
    expect(news).to_be_empty()

    write_capture(new_run, 100, 2)
    tab.press_reload()
    expect(news).to_contain_text("New capture: new/at-100")
    expect(tab.figure("Bytes read")).to_have_text("1 KiB")
    tab.button("Compare").click()
    assert tab.rows("Figures")["Bytes read"][:2] == ["1 KiB", "2 KiB"]
    expect(news).to_be_empty()
