"""Times the I/O tab in Chromium on a large profile, beside PyDarshan's summary of the same I/O."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import Browser

import tf_darshan
from benchmarks.processes import peak_bytes
from benchmarks.results import report, target, timed
from tf_darshan._darshan_log import darshan_log
from tf_darshan._model.discovery import read_log_folder
from tools.dashboard import TensorBoard, chromium, open_page
from tools.servers import isolate_environment

FIRST_VIEW = "First view (figures and charts), s"
WHOLE_VIEW = "Whole view (verdict, findings, steps, ops and files too), s"
PEAK_MEMORY = "TensorBoard's peak memory, MB"

# Waits, within the page, until the tab has painted something that matches a selector.
_SETTLED = """async selector => {
  const view = () => document.querySelector('iframe[src$="name=io"]')?.contentDocument;
  const frame = () => new Promise(requestAnimationFrame);
  while (!view()?.querySelector(selector)) await frame();
  await frame();
}"""
_IDLE = "body:has(button.path):not(:has([aria-busy]))"


def _visit(browser: Browser, log_dir: Path) -> dict[str, float]:
    """A new TensorBoard, which has read nothing yet, and a user who switches to the tab."""
    with TensorBoard(f"--logdir={log_dir}") as board, open_page(browser, board.url) as page:
        page.goto(f"{board.url}#scalars")
        page.get_by_role("tab", name="I/O").wait_for()
        page.wait_for_load_state("networkidle")
        idle_memory = peak_bytes(board.process.pid) / 1e6
        tab = page.frame_locator('iframe[src$="name=io"]')

        def seconds(action: Callable[[], object], selector: str) -> float:
            return timed(lambda: (action(), page.evaluate(_SETTLED, selector))).seconds

        def click(selector: str) -> Callable[[], object]:
            return lambda: tab.locator(selector).first.dispatch_event("click")

        first = seconds(lambda: page.evaluate("location.hash = 'io'"), "io-chart svg")
        return {
            FIRST_VIEW: first,
            WHOLE_VIEW: first + seconds(lambda: None, _IDLE),
            "Sort the files by path, s": seconds(
                click("th.name button"), '[aria-sort="ascending"]'
            ),
            "One file's offsets, s": seconds(click("button.path"), ".accesses svg"),
            "Zoom, s": seconds(click('[aria-label="Zoom in"]'), "header [role=status]:not(:empty)"),
            "TensorBoard's memory before the tab opens, MB": idle_memory,
            PEAK_MEMORY: peak_bytes(board.process.pid) / 1e6,
        }


def _pydarshan_seconds(log: bytes, folder: Path, patience: float) -> float | None:
    (folder / "job.darshan").write_bytes(log)
    command = [sys.executable, "-m", "darshan", "summary", "job.darshan"]
    start = time.perf_counter()
    try:
        subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=patience)
    except subprocess.TimeoutExpired:
        return None
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench panels", description=__doc__)
    parser.add_argument("--files", type=int, default=128_000)
    parser.add_argument("--events", type=int, default=1_000_000, help="the least to record")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument(
        "--logdir", type=Path, help="keeps the profile here, or reuses the one here"
    )
    parser.add_argument("--peer-seconds", type=float, default=30, help="how long to wait for it")
    options = parser.parse_args()
    isolate_environment()

    with tempfile.TemporaryDirectory(prefix="panels-") as folder, chromium() as browser:
        log_dir = options.logdir or Path(folder, "logs")
        if not any(log_dir.rglob("*.xplane.pb")):
            job = ["-m", "benchmarks.panels.large_job", log_dir, options.files, options.events]
            subprocess.run([sys.executable, *map(str, job)], check=True)
        visits = [_visit(browser, log_dir) for _ in range(options.runs)]
        profile = tf_darshan.load(log_dir)[-1]
        title = (
            f"The I/O tab on {profile.summary.files:,} files and {profile.events.num_rows:,} "
            f"events ({Path(profile.path).stat().st_size / 1e6:.0f} MB), median of {options.runs}"
        )
        (stored,) = read_log_folder(profile.path, lambda each: each).profiles
        log = darshan_log(stored)
        peer = _pydarshan_seconds(log, Path(folder), options.peer_seconds)

    medians = {name: statistics.median(visit[name] for visit in visits) for name in visits[0]}
    against = (peer or options.peer_seconds) / medians[WHOLE_VIEW]
    rows = [
        *medians.items(),
        ("PyDarshan's summary page, s", peer or f"over {options.peer_seconds:g}"),
        ("That, over our whole view", against if peer else f"over {against:.3g}"),
    ]
    report("panels", title, ["Measure", "Result"], rows)
    target(FIRST_VIEW, medians[FIRST_VIEW], at_most=2)
    target(PEAK_MEMORY, medians[PEAK_MEMORY], at_most=1000)


if __name__ == "__main__":
    main()
