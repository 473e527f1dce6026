"""Profiles of a real job, and a browser to look at them."""

import os
import subprocess
import sys
import uuid
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.panels import job
from tools import ROOT, dashboard

PATIENCE_MS = 120_000


@pytest.fixture(scope="session")
def recorded(tmp_path_factory, minio):
    """A folder with the job's `data` and `logs`."""
    folder = tmp_path_factory.mktemp("panels")
    job.write_data(folder / "data")
    client, bucket = minio.client(), f"data-{uuid.uuid4().hex[:12]}"
    client.create_bucket(Bucket=bucket)
    client.put_object(Bucket=bucket, Key="shard", Body=bytes(job.OBJECT_BYTES))
    environ = {**os.environ, **minio.environ(), "S3E_STALL_TIMEOUT": "600"}  # No hedges.
    with ExitStack() as stack:
        ranks = []
        for rank in ("0", "1"):
            process = subprocess.Popen(
                [sys.executable, "-m", job.__name__, folder, rank, f"s3://{bucket}/shard"],
                cwd=ROOT,
                env={**environ, "SLURM_PROCID": rank, "SLURM_NTASKS": "2"},
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            ranks.append(process)
        assert [process.wait(240) for process in ranks] == [0, 0]
    return folder


@pytest.fixture(scope="module")
def browser():
    # Playwright keeps an event loop running in this thread, which other modules must not inherit.
    if not dashboard.CHROMIUM:
        pytest.skip("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with dashboard.chromium() as running:
        yield running
