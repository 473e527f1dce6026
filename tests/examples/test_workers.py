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
    table = {"image": images, "label": np.arange(ROWS, dtype=np.int32) % 4}
    tf_arrow_ops.write_dataset(
        table, f"s3://{bucket}/photos/shards", rows_per_batch=64, shard_bytes="8MiB"
    )
    minio.client().put_object(Bucket=bucket, Key="photos/classes.json", Body=b'["a","b","c","d"]')
    return f"s3://{bucket}/photos"


def launch(*arguments):
    command = [sys.executable, "-m", "examples.workers.launch", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def test_workers_split_the_data_share_a_cache_and_resume(photos, link, minio, bucket):
    link.reshape(REFERENCE)
    run = f"s3://{bucket}/run"
    printed = ""
    with launch(photos, run, "--epochs=3", "--slow=1") as job:
        for line in job.stdout:
            printed += line
            if "finished epoch 1" in line and printed.count("finished epoch 1") == 2:
                os.kill(int(re.search(r"worker 1 is process (\d+)", printed)[1]), signal.SIGKILL)
    assert job.returncode == 0, printed

    _, after = printed.split("a worker died")
    assert "finished epoch 1" not in after
    losses = re.findall(r"worker [01] finished epoch 3, loss (\S+)", after)
    assert len(losses) == 2 and losses[0] == losses[1]
    saved = minio.client().list_objects_v2(Bucket=bucket, Prefix="run/checkpoints/ckpt-3")
    assert saved["KeyCount"] == 2

    profiles = tf_darshan.load(f"{run}/logs")
    ranks = [[profile for profile in profiles if profile.rank == rank] for rank in (0, 1)]
    for epochs in ranks:
        first, last = epochs[0].summary.s3, epochs[-1].summary.s3
        assert 0 < first["bytes_read"] < 0.55 * ROWS * ROW_BYTES
        assert 0 < last["bytes_read"] < 0.55 * ROWS * ROW_BYTES
        assert last["cache_bytes"] > 0.5 * last["bytes_read"]

    report = subprocess.check_output(
        [sys.executable, "-m", "tf_darshan", "report", f"{run}/logs", "--json"]
    )
    last_epoch = json.loads(report)["profiles"][-2:]
    stragglers = {
        p["rank"]: "straggler-host" in [f["id"] for f in p["findings"]] for p in last_epoch
    }
    assert stragglers == {0: False, 1: True}


def test_service_workers_read_every_row_once(photos, link):
    command = [sys.executable, "-m", "examples.workers.data_service", f"{photos}/shards"]
    printed = subprocess.check_output(command, text=True)
    assert f"{ROWS} rows, by label: {[ROWS // 4] * 4}" in printed
    fetched = link.bytes_down("GET")
    assert ROWS * ROW_BYTES < fetched < 1.3 * ROWS * ROW_BYTES
