"""Each page by keyboard alone, in a narrow window, in the dark theme and with very long names."""

import re

import pytest
from playwright.sync_api import expect

from tests.analysis.synthetic import Call, write_counters, write_profile

LONG = "a_name_with_no_break_" * 9
PAGES = {
    "job": lambda view: None,
    "capture": lambda view: (view.choose("Capture", index=1), view.button(LONG).last.click()),
    "comparison": lambda view: view.choose("Compare with", index=1),
}

# What sticks out of the window, unless it is in a box that scrolls or clips.
_OVERFLOW = """() => {
  const clips = (e) => e && e !== document.body &&
    (getComputedStyle(e).overflowX !== "visible" || clips(e.parentElement));
  return [...document.body.querySelectorAll("*")]
    .filter((e) => e.getBoundingClientRect().right > innerWidth && !clips(e.parentElement))
    .map((e) => e.outerHTML.slice(0, 80));
}"""
_IS_FOCUS_IN_SIGHT = """() => {
  const focused = document.activeElement;
  const [box] = focused.getClientRects();
  const seen = document.elementFromPoint(box.left + 3, Math.max(0, box.top) + 3);
  return focused !== document.body && focused.contains(seen);
}"""
_TEXT_COLORS = "texts => texts.map((text) => getComputedStyle(text).fill)"


@pytest.fixture
def pages(open_report, tmp_path):
    """Goes through the pages of a job of two ranks."""
    logs = tmp_path / "logs" / LONG
    for rank in range(2):
        process = {"rank": rank, "host": f"{LONG}{rank}", "warnings": (f"{LONG}.",)}
        write_counters(logs, series={"delay_seconds": [0.4 * (1 + rank)] * 60}, **process)
        calls = [Call("pread", f"/{LONG}/{LONG}{i}", i, 0.9, 1000) for i in range(3)]
        calls.append(Call("write", f"/{LONG}/out", 5, 1, 500))
        for start in (5, 30):
            write_profile(logs, calls, name=f"{LONG}{start}/{rank}", start=start, **process)

    def go_through(**options):
        view = open_report(tmp_path / "logs", **options)
        for go_to in PAGES.values():
            go_to(view)
            view.settle()
            expect(view.root.locator("io-chart:not(:has(svg))")).to_have_count(0)
            yield view

    return go_through


@pytest.mark.parametrize("width", [400, 800])
def test_nothing_overflows(pages, width):
    for view in pages(viewport={"width": width, "height": 700}):
        assert view.page.evaluate(_OVERFLOW) == []
        assert view.page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_focus_is_never_lost_or_under_the_toolbar(pages):
    for view in pages(viewport={"width": 1000, "height": 450}):
        controls = view.root.locator("main :is(button, input, [tabindex='0'])")
        controls.last.focus()
        for _ in range(controls.count()):
            view.page.keyboard.press("Shift+Tab")
            assert view.page.evaluate(_IS_FOCUS_IN_SIGHT), view.root.locator(":focus").inner_html()


def test_a_menu_keeps_the_focus_and_a_link_to_another_page_passes_it_on(pages):
    view = next(pages())
    view.menu("Capture").press("ArrowDown")
    expect(view.card("Files")).to_be_visible()
    expect(view.menu("Capture")).to_be_focused()
    view.card("Ranks").get_by_role("button").first.press("Enter")
    expect(view.card("Ranks")).to_have_count(0)
    expect(view.root.locator("main")).to_be_focused()


def luminance(color):
    parts = [int(part) / 255 for part in re.findall(r"\d+", color)[:3]]
    linear = [p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_every_legend_and_label_has_the_contrast_that_wcag_asks_for(pages, theme):
    for view in pages(color_scheme=theme):
        card = view.root.locator(".card").first
        ground = luminance(card.evaluate("card => getComputedStyle(card).backgroundColor"))
        colors = set(view.root.locator("io-chart text").evaluate_all(_TEXT_COLORS))
        assert colors
        for color in colors:
            darker, lighter = sorted([luminance(color), ground])
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, color
