"""Profiles of a real job, a TensorBoard that serves them, and a browser to look at them."""

import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.panels import job
from tests.panels.view import PATIENCE_MS, visit
from tf_darshan._cli import main
from tools import ROOT, dashboard


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps this folder on one xdist worker, so that the job runs and TensorBoard starts once."""
    for item in items:
        if item.path.is_relative_to(ROOT / "tests/panels"):
            item.add_marker(pytest.mark.xdist_group("panels"))


@pytest.fixture(scope="session")
def on_host():
    """What to put before a command to give it a host name of its own, if the kernel allows it."""
    unshare = ["unshare", "--map-root-user", "--uts", "sh", "-c", 'hostname "$0" && exec "$@"']
    if shutil.which("unshare") and not subprocess.call([*unshare, job.HOSTS[0], "true"]):
        return lambda name: [*unshare, name]
    return None


@pytest.fixture(scope="session")
def job_bucket(minio):
    name = f"data-{uuid.uuid4().hex[:12]}"
    minio.client().create_bucket(Bucket=name)
    minio.client().put_object(Bucket=name, Key="shard", Body=bytes(job.OBJECT_BYTES))
    return name


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, minio, job_bucket, on_host):
    """A folder with the job's `data` and `logs`. Its `fit` logs to `logs` in `job_bucket`."""
    folder = tmp_path_factory.mktemp("panels")
    job.write_data(folder / "data")
    environ = {**os.environ, **minio.environ(), "S3E_STALL_TIMEOUT": "600"}  # No hedges.
    with ExitStack() as stack:
        ranks = []
        for rank, host in enumerate(job.HOSTS):
            command = [sys.executable, "-m", job.__name__, folder, str(rank), f"s3://{job_bucket}"]
            process = subprocess.Popen(
                [*on_host(host), *command] if on_host else command,
                cwd=ROOT,
                env={**environ, "SLURM_PROCID": str(rank), "SLURM_NTASKS": "2"},
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            ranks.append(process)
        assert [process.wait(240) for process in ranks] == [0, 0]
    return folder


@pytest.fixture(scope="package")
def browser():
    # Playwright keeps an event loop running in this thread, which other tests must not inherit.
    if not dashboard.CHROMIUM:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with dashboard.chromium() as running:
        yield running


@pytest.fixture(scope="package")
def board(recorded, browser):
    flags = f"--logdir={recorded / 'logs'}", "--path_prefix=/some/prefix"
    with dashboard.TensorBoard(*flags) as running:
        yield running


@pytest.fixture(scope="package")
def shell(browser, board):
    with visit(browser, f"{board.url}#io") as view:
        view.settle()
        yield view


@pytest.fixture
def tab(shell):
    """The tab as it opens. Only its frame is reloaded, since TensorBoard's own page is slow."""
    shell.page.evaluate("history.replaceState(history.state, '', location.pathname + '#io')")
    shell.frame.goto(shell.frame.url)
    shell.settle()
    return shell


@pytest.fixture
def new_run(recorded):
    """A folder among the runs that `board` shows, for one test to fill."""
    folder = recorded / "logs" / "new"
    folder.mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens `tf-darshan report --html` of a log folder."""
    with ExitStack() as stack:

        def open_report(log_dir, *flags, **options):
            page = tmp_path / f"{uuid.uuid4().hex}.html"
            assert not main(["report", str(log_dir), "--html", str(page), *map(str, flags)])
            view = stack.enter_context(visit(browser, page.as_uri(), framed=False, **options))
            view.settle()
            return view

        yield open_report
