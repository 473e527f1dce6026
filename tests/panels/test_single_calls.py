"""Captures whose single calls were not kept, and a file's offsets from one capture to the next."""

import dataclasses

import pytest
from playwright.sync_api import expect

from tests.analysis.synthetic import Call, make_record, make_space, save, write_profile


@pytest.mark.parametrize(
    ("header", "cause", "not_the_cause"),
    [
        ({"timeline": False}, "timeline=False", "max_events"),
        ({"dropped_events": 1}, "max_events", "timeline=False"),
    ],
)
def test_estimates_are_labelled_with_their_cause(
    open_report, tmp_path, header, cause, not_the_cause
):
    record = make_record([Call("pread", "/d/a", 0, 2, 1024)], **header)
    save(make_space(dataclasses.replace(record, events=record.events[:0])), tmp_path / "logs")
    view = open_report(tmp_path / "logs")
    for label in ("Delay", "Busy time"):
        expect(view.figure(label)).to_contain_text("≈")
        expect(view.detail(label)).to_contain_text("estimate")
    expect(view.figure("Bytes read")).to_have_text("1 KiB")
    view.button("/d/a").click()
    for title in ("Verdict", "By TensorFlow op", "Files"):
        expect(view.card(title)).to_contain_text(cause)
    expect(view.root.locator("main")).not_to_contain_text(not_the_cause)


def test_the_offsets_of_the_chosen_file_follow_the_capture(tab, new_run):
    for start, path, offset in ((0, "/d/a", 111), (100, "/d/a", 222), (200, "/d/b", 333)):
        calls = [Call("pread", path, 0, 1, 10, offset)]
        write_profile(new_run, calls, name=f"{start}/node", start=start)
    tab.press_reload()
    tab.choose("Run", label="new")
    tab.choose("Capture", index=0)
    tab.button("/d/a").click()
    offsets = tab.card("Files").locator(".accesses")
    for capture, offset in enumerate(("111", "222")):
        tab.choose("Capture", index=capture)
        offsets.get_by_role("button", name="Numbers").click()
        expect(offsets.locator("td:nth-child(4)")).to_have_text([offset])
    tab.choose("Capture", index=2)
    expect(offsets).to_contain_text("This capture did not read or write this file")
