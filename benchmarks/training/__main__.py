"""Samples a second from S3 into a Keras step, on the reference link, for an uncached epoch."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import tensorflow as tf

import tf_arrow_ops
import tf_s3e_filesystem  # noqa: F401
from benchmarks.reference import reference_s3
from benchmarks.results import report, target
from benchmarks.training import job
from tools.environments import python_for
from tools.link import REFERENCE
from tools.servers import Minio, isolate_environment

ROWS_A_SHARD = 512
OURS = "tf-ingest, Arrow shards"
PEER = "tensorflow-io, TFRecordDataset"
TUNED_PEER = "tensorflow-io, 16 shards at once"
LIMIT = "No input: the model's limit"


def _upload(minio: Minio, shards: int) -> None:
    rng = np.random.default_rng(0)
    images = rng.integers(256, size=(ROWS_A_SHARD, job.SIDE, job.SIDE, 3), dtype=np.uint8)
    labels = rng.integers(job.CLASSES, size=ROWS_A_SHARD)
    client = minio.client()
    os.environ.update(minio.environ())
    tf_arrow_ops.write_dataset(
        ({"image": images, "label": labels} for _ in range(shards)),
        f"s3://{job.BUCKET}/arrow",
        rows_per_batch=job.BATCH,
        shard_bytes=images.nbytes,
    )
    with tempfile.NamedTemporaryFile() as shard:
        with tf.io.TFRecordWriter(shard.name) as writer:
            for image, label in zip(images, labels, strict=True):
                example = tf.train.Example()
                example.features.feature["image"].bytes_list.value.append(image.tobytes())
                example.features.feature["label"].int64_list.value.append(label)
                writer.write(example.SerializeToString())
        for index in range(shards):
            client.upload_file(shard.name, job.BUCKET, f"records/{index:03}")


def _epoch(process: "subprocess.Popen[str]") -> list[float]:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    if not (answer := process.stdout.readline()):
        sys.exit(f"{process.args!r} failed")
    samples, seconds, cpu_seconds = json.loads(answer)
    return [samples / seconds, 1000 * cpu_seconds / samples]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench training", description=__doc__)
    parser.add_argument("--shards", type=int, default=32, help="of 77 MB each")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    isolate_environment()
    ours, theirs = Path(sys.executable), python_for("tfio")
    contenders = {
        OURS: (ours, "arrow", 0),
        "tf-ingest, TFRecordDataset": (ours, "records", 0),
        "boto3 download, then TFRecordDataset": (ours, "download", 0),
        PEER: (theirs, "tfio", 0),
        TUNED_PEER: (theirs, "tfio", 16),
        LIMIT: (ours, "memory", 0),
    }
    with reference_s3(job.BUCKET) as (minio, link), ExitStack() as stack:
        _upload(minio, options.shards)
        settings = {
            "S3_ENDPOINT": link.endpoint,
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "PYTHONWARNINGS": "ignore",
        }
        processes = {
            name: stack.enter_context(
                subprocess.Popen(
                    [str(python), job.__file__, source, str(parallel)],
                    env={**os.environ, **minio.environ(link.endpoint), **settings},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for name, (python, source, parallel) in contenders.items()
        }
        _epoch(processes[LIMIT])  # The others finish starting meanwhile.
        rounds = [{n: _epoch(p) for n, p in processes.items()} for _ in range(options.runs)]

    rate, cpu = (
        {n: statistics.median(r[n][i] for r in rounds) for n in contenders} for i in (0, 1)
    )
    report(
        "training",
        f"One epoch of {options.shards * ROWS_A_SHARD:,} images of 224×224×3",
        ["Input", "Samples/s", "Times tensorflow-io", "CPU ms a sample"],
        [[name, rate[name], rate[name] / rate[PEER], cpu[name]] for name in contenders],
    )
    target("times tensorflow-io", rate[OURS] / rate[PEER], at_least=5)
    cap = REFERENCE.total_rate / (job.SIDE * job.SIDE * 3)
    target("share of the link's cap", rate[OURS] / cap, at_least=0.9)


if __name__ == "__main__":
    main()
