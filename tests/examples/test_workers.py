"""Several workers on TensorFlow's own engines."""

import json
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import tf_arrow_ops
import tf_darshan
from tools.link import REFERENCE

ROWS = 1024
ROW_BYTES = 96 * 96 * 3


@pytest.fixture
def photos(minio, bucket):
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(ROWS, 96, 96, 3), dtype=np.uint8)
    table = {"image": images, "label": np.arange(ROWS, dtype=np.int32) % 4, "id": np.arange(ROWS)}
    tf_arrow_ops.write_dataset(
        table, f"s3://{bucket}/photos/shards", rows_per_batch=64, shard_bytes="8MiB"
    )
    minio.client().put_object(Bucket=bucket, Key="photos/classes.json", Body=b'["a","b","c","d"]')
    return f"s3://{bucket}/photos"


def launch(*arguments):
    command = [sys.executable, "-m", "examples.workers.launch", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def steps_in(printed):
    steps = {}
    for step, rows in re.findall(r"worker \d step (\d+): (.*)", printed):
        steps.setdefault(int(step), []).extend(json.loads(rows))
    return steps


def test_two_workers_are_killed_mid_epoch_and_one_goes_on(photos, link, bucket):
    link.reshape(REFERENCE)
    run = f"s3://{bucket}/run"
    printed = ""
    with launch(photos, run, "--slow=1", "--restart-on=1", "--save-freq=3", "--show=id") as job:
        for line in job.stdout:
            printed += line
            if " step 18:" in line and printed.count(" step 18:") == 2:
                os.kill(int(re.search(r"worker 1 is process (\d+)", printed)[1]), signal.SIGKILL)
    assert job.returncode == 0, printed

    before, after = map(steps_in, printed.split("a worker died"))
    assert list(after) == list(range(18, 24))  # An epoch has 8 steps.
    assert sorted(before[18]) == sorted(after[18])
    steps = {**before, **after}
    epochs = [[row for i in range(8) for row in steps[8 * epoch + i]] for epoch in range(3)]
    assert [sorted(rows) for rows in epochs] == [list(range(ROWS))] * 3
    assert len({frozenset(steps[step]) for step in steps}) == 24

    profiles = tf_darshan.load(f"{run}/logs")
    for rank in (0, 1):
        first, second = [each.summary.s3 for each in profiles if each.rank == rank][:2]
        assert 0 < first["bytes_read"] < 0.55 * ROWS * ROW_BYTES
        assert 0 < second["bytes_read"] < 0.55 * ROWS * ROW_BYTES
        assert second["cache_bytes"] > 0.5 * second["bytes_read"]


def test_service_workers_read_every_row_once(photos, link):
    command = [sys.executable, "-m", "examples.workers.data_service", f"{photos}/shards"]
    printed = subprocess.check_output(command, text=True)
    assert f"{ROWS} rows, by label: {[ROWS // 4] * 4}" in printed
    fetched = link.bytes_down("GET")
    assert ROWS * ROW_BYTES < fetched < 1.3 * ROWS * ROW_BYTES
