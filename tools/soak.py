"""Trains from S3 under faults and repeated captures; fails on a wrong byte or a leak."""

import argparse
import collections
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import keras
import numpy as np
import psutil
import tensorflow as tf

import tf_arrow_ops as arrow_ops
import tf_darshan
import tf_s3e_filesystem as s3e
from examples.train_photos import small_classifier
from tools.link import REFERENCE, Fault, Link
from tools.servers import Minio, isolate_environment

ROWS = 4096
SHARDS = "s3://soak/shards"
FAULTS = [
    Fault("status", times=None, probability=0.02, seed=1),
    Fault("status", times=None, probability=0.01, seed=2, status=500, code="InternalError"),
    Fault("reset", times=None, probability=0.01, seed=3),
    Fault("lose", method="PUT", times=None, probability=0.02, seed=4),
    Fault("cut", method="GET", times=None, probability=0.03, seed=5, after_bytes=100_000),
    Fault("stall", method="GET", times=None, probability=0.005, seed=6, seconds=20),
]


class Usage(NamedTuple):
    memory_mib: float
    descriptors: float
    threads: float


# How far the last third's median may stand above the middle third's. Pools of connections and the
# allocator's arenas move by this much from one epoch to the next.
ALLOWED_GROWTH = Usage(memory_mib=48, descriptors=16, threads=2)


def _usage() -> Usage:
    process = psutil.Process()
    return Usage(process.memory_info().rss >> 20, process.num_fds(), process.num_threads())


def _epochs(logdir: str) -> Iterator[None]:
    """Each epoch checks every byte, makes a capture, and saves and restores the model on S3."""
    images = np.random.default_rng(0).integers(256, size=(ROWS, 128, 128, 3), dtype=np.uint8)
    arrow_ops.write_dataset({"image": images, "row": np.arange(ROWS)}, SHARDS, shard_bytes="32MiB")
    expected = tf.constant(images)
    seen = tf.Variable(tf.zeros(ROWS, tf.int32))

    def checked(batch: dict[str, Any]) -> tuple[Any, Any]:
        wrong = tf.reduce_any(batch["image"] != tf.gather(expected, batch["row"]))
        tf.Assert(~wrong, ["wrong bytes in rows", batch["row"]])
        seen.scatter_nd_add(batch["row"][:, None], tf.ones_like(batch["row"], tf.int32))
        return batch["image"], batch["row"] % 8

    data = arrow_ops.dataset(SHARDS, batch_size=64, shuffle=True, seed=0).map(checked)
    model = small_classifier(8)
    while True:
        seen.assign(tf.zeros_like(seen))
        model.fit(
            data,
            shuffle=False,
            verbose=0,
            callbacks=[tf_darshan.Callback(logdir, profile_batch=(5, 40))],
        )
        if not np.all(seen.numpy() == 1):
            sys.exit("An epoch lost or repeated rows")
        if [profile.summary.arrow["decodes"] > 0 for profile in tf_darshan.load(logdir)] != [True]:
            sys.exit("An epoch's capture is missing or empty")
        shutil.rmtree(logdir)

        weights = model.get_weights()
        model.save_weights("s3://soak/model.weights.h5")
        model.load_weights("s3://soak/model.weights.h5")
        if not all(map(np.array_equal, weights, model.get_weights())):
            sys.exit("The weights came back changed")
        yield


def _judge(samples: list[Usage]) -> None:
    third = len(samples) // 3
    if not third:
        sys.exit("Too few epochs to judge; give it more --minutes")
    leaks = []
    for index, name in enumerate(Usage._fields):
        middle, last = (
            statistics.median(sample[index] for sample in part)
            for part in (samples[third:-third], samples[-third:])
        )
        print(f"{name}: {middle:.0f} in the middle third, {last:.0f} in the last")
        if last - middle > ALLOWED_GROWTH[index]:
            leaks.append(name)
    if leaks:
        sys.exit(f"Leaked: {', '.join(leaks)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=15)
    deadline = time.monotonic() + 60 * parser.parse_args().minutes
    isolate_environment()
    keras.utils.set_random_seed(0)
    samples = []
    with (
        Minio() as minio,
        Link(minio.endpoint, REFERENCE) as link,
        tempfile.TemporaryDirectory() as scratch,
    ):
        minio.client().create_bucket(Bucket="soak")
        os.environ.update(minio.environ(link.endpoint))
        link.inject(*FAULTS)
        for epoch, _ in enumerate(_epochs(f"{scratch}/logs"), 1):
            samples.append(now := _usage())
            print(f"epoch {epoch}: {now}", flush=True)
            if time.monotonic() > deadline:
                break
        faults = collections.Counter(each.fault for each in link.requests() if each.fault)
    print(
        f"{s3e.stats().bytes_read / 1e9:.1f} GB read and checked, through {faults.total()} faults"
    )
    if unmet := {fault.action for fault in FAULTS}.difference(faults):
        sys.exit(f"No request met the fault {unmet.pop()}; give it more --minutes")
    _judge(samples)


if __name__ == "__main__":
    main()
