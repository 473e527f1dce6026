"""Reads the I/O view as a user does: by its labels."""

from contextlib import contextmanager

from playwright.sync_api import expect

from tools.dashboard import open_page

PATIENCE_MS = 120_000
TAB_FRAME = 'iframe[src$="name=io"]'
XPROF_FRAME = 'iframe[src$="name=profile"]'


def is_trace(response):
    return "/profile/data?" in response.url and "trace_viewer" in response.url


class View:
    def __init__(self, page, root):
        self.page = page
        self.root = root

    @property
    def frame(self):
        (frame,) = (frame for frame in self.page.frames if frame.url.endswith("name=io"))
        return frame

    def press_reload(self):
        self.page.locator("app-header-reload button").click()

    def card(self, title):
        return self.root.get_by_role("region", name=title, exact=True)

    def figure(self, label):
        return self.root.locator(f'[data-figure="{label}"] .value')

    def detail(self, label):
        return self.root.locator(f'[data-figure="{label}"] .detail')

    def button(self, name):
        return self.root.get_by_role("button", name=name)

    def chosen(self, menu):
        return self.menu(menu).locator("option:checked")

    def menu(self, label):
        return self.root.get_by_role("combobox", name=label, exact=True)

    def choose(self, menu, **option):
        self.menu(menu).select_option(**option)
        self.settle()

    def settle(self):
        expect(self.root.locator("h1").first).to_be_visible()
        expect(self.root.locator('[aria-busy="true"]')).to_have_count(0)

    def rows(self, title):
        """The cells of a card's first table, by the text of each row's first cell."""
        self.settle()
        table = self.card(title).locator("tbody").first
        rows = table.evaluate("b => [...b.rows].map(r => [...r.cells].map(c => c.textContent))")
        return {first: rest for first, *rest in rows}

    def numbers(self, title):
        """What a chart draws."""
        self.card(title).get_by_role("button", name="Numbers").click()
        return self.rows(title)

    def shares(self, title):
        self.settle()
        parts = self.card(title).locator("dl > div").all()
        return {p.locator("dt").inner_text(): p.locator("dd").first.inner_text() for p in parts}


@contextmanager
def visit(browser, url, *, framed=True, **options):
    """Opens the view, and fails if a script of ours fails or asks anything of another server."""
    with open_page(browser, url, **options) as page:
        page.set_default_timeout(PATIENCE_MS)
        faults = []

        def on_error(error):
            if not framed or "/plugin/io/" in (error.stack or ""):
                faults.append(error.message)

        def on_request(request):
            ours = not framed or "name=io" in request.frame.url
            if ours and not request.url.startswith("/".join(url.split("/")[:3])):
                faults.append(request.url)

        page.on("pageerror", on_error)
        page.on("request", on_request)
        page.goto(url)
        yield View(page, page.frame_locator(TAB_FRAME) if framed else page)
        assert not faults, faults
