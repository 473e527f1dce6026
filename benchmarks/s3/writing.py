"""Writing one large object, against boto3's `upload_file`."""

import shutil

import tensorflow as tf
from boto3.s3.transfer import TransferConfig

import tf_s3e_filesystem as s3e
from benchmarks.processes import memory_growth
from benchmarks.results import in_turn, report, target
from benchmarks.s3.bench import BUCKET, MIB, Bench, cpu_cost, speed
from tf_s3e_filesystem._settings import SETTINGS

_OURS = "GFile"
_PEER = "boto3 upload_file"


def run(bench: Bench) -> None:
    source = bench.noise_file("written", bench.size)
    url = f"s3://{BUCKET}/{source.name}"
    client = bench.minio.client(bench.link.endpoint)
    concurrency = SETTINGS.get("upload_concurrency")

    def through_gfile() -> None:
        with open(source, "rb") as file, tf.io.gfile.GFile(url, "wb") as out:
            shutil.copyfileobj(file, out, MIB)

    def through_boto3(**config: int) -> None:
        client.upload_file(str(source), BUCKET, source.name, Config=TransferConfig(**config))

    growth = memory_growth(through_gfile)
    with s3e.open(url, "rb") as written, open(source, "rb") as file:
        while piece := file.read(16 * MIB):
            if written.read(len(piece)) != piece:
                raise RuntimeError(f"{url} differs from what was written")

    timings = in_turn(
        {
            _OURS: through_gfile,
            _PEER: through_boto3,
            f"{_PEER}, {concurrency} threads": lambda: through_boto3(max_concurrency=concurrency),
        },
        bench.runs,
    )
    report(
        "s3-writing",
        f"Writing {bench.size // MIB} MiB from a local file",
        ("Writer", "MB/s", "CPU s/GiB"),
        [
            (name, speed(bench.size, timing), cpu_cost(bench.size, timing))
            for name, timing in timings.items()
        ],
    )
    print(f"{_OURS} raised resident memory by {growth:.0f} MiB")
    best = min(timing.seconds for name, timing in timings.items() if name != _OURS)
    target(f"{_OURS} over the faster {_PEER}", best / timings[_OURS].seconds, at_least=1)
