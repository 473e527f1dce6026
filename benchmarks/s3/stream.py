"""One object in order, through GFile and TFRecordDataset, against one plain stream."""

import functools
from collections.abc import Callable
from typing import Any

import tf_s3e_filesystem as s3e
from benchmarks.processes import in_child, memory_growth
from benchmarks.results import in_turn, report, target, timed
from benchmarks.s3 import readers
from benchmarks.s3.bench import BUCKET, MIB, Bench, cpu_cost, speed

_PLAIN_BYTES = 64 * MIB  # A plain stream is slow and steady, so it gets only the object's start.
_BUDGET_MIB = 256


def memory_of(reader: str, path: str) -> float:
    s3e.configure(memory_limit=_BUDGET_MIB * MIB)
    return memory_growth(lambda: getattr(readers, reader)(path))


def _read_body(get: Callable[..., Any], **request: str) -> None:
    get(**request)["Body"].read()


def run(bench: Bench) -> None:
    file = bench.record_file("stream.tfrecord", bench.size)
    url, size = bench.upload(file), file.stat().st_size
    other_url = url.replace("s3:", "s3e:")

    get = bench.minio.client(bench.link.endpoint).get_object
    start = f"bytes=0-{_PLAIN_BYTES - 1}"
    plain = timed(functools.partial(_read_body, get, Bucket=BUCKET, Key=file.name, Range=start))
    plain_size = min(size, _PLAIN_BYTES)
    ours = {
        "GFile": ("gfile", url),
        "TFRecordDataset, s3://": ("tfrecords", url),
        "TFRecordDataset, s3e://": ("tfrecords", other_url),
    }
    timings = in_turn(
        {
            "s3torchconnectorclient": functools.partial(
                readers.whole, readers.S3TorchConnector().read, file.name, size
            ),
            **{
                name: functools.partial(readers.whole, getattr(readers, f), at, size)
                for name, (f, at) in ours.items()
            },
        },
        bench.runs,
    )
    memory = {name: in_child(memory_of, *call) for name, call in ours.items()}

    gain = {name: speed(size, each) / speed(plain_size, plain) for name, each in timings.items()}
    rows = [
        [name, speed(size, timing), gain[name], cpu_cost(size, timing), memory.get(name, "")]
        for name, timing in timings.items()
    ]
    report(
        "s3_stream",
        f"One object of {size / MIB:,.0f} MiB in order",
        ["Reader", "MB/s", "× plain", "CPU s/GiB", f"Peak MiB, budget {_BUDGET_MIB}"],
        [
            ["boto3, one stream", speed(plain_size, plain), 1, cpu_cost(plain_size, plain), ""],
            *rows,
        ],
    )
    for name in ours:
        target(f"{name} over one plain stream", gain[name], at_least=12.8)
    peer = gain["s3torchconnectorclient"]
    target("GFile over s3torchconnectorclient", gain["GFile"] / peer, at_least=1)
    for name in ("GFile", "TFRecordDataset, s3://"):
        target(f"{name}: peak memory, MiB", memory[name], at_most=_BUDGET_MIB)
