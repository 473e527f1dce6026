"""The servers, the data and the measurements that the rows share."""

import contextlib
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.reference import reference_s3
from benchmarks.results import Timing
from tools.link import REFERENCE, Link
from tools.servers import Minio

MIB = 1 << 20
GIB = 1 << 30
BUCKET = "bench"
LINK_MB_S = REFERENCE.total_rate / 1e6
RECORD_BYTES = 110_000  # An ImageNet photograph.


@dataclass(frozen=True)
class Bench:
    """An empty BUCKET on MinIO behind the reference link, which the environment points at."""

    minio: Minio
    link: Link
    folder: Path
    size: int
    runs: int

    def upload(self, file: Path) -> str:
        """Goes round the link, and returns the object's URL."""
        self.minio.client().upload_file(str(file), BUCKET, file.name)
        return f"s3://{BUCKET}/{file.name}"

    def noise_file(self, name: str, size: int) -> Path:
        piece = np.random.default_rng(0).bytes(16 * MIB)
        with open(self.folder / name, "wb") as file:
            for offset in range(0, size, len(piece)):
                file.write(piece[: size - offset])
        return self.folder / name

    def record_file(self, name: str, size: int, record_bytes: int = RECORD_BYTES) -> Path:
        import tensorflow as tf

        record = np.random.default_rng(0).bytes(record_bytes)
        with tf.io.TFRecordWriter(str(self.folder / name)) as writer:
            for _ in range(max(1, size // record_bytes)):
                writer.write(record)
        return self.folder / name


@contextlib.contextmanager
def open_bench(size: int, runs: int, *, tls: bool = False) -> Iterator[Bench]:
    with (
        tempfile.TemporaryDirectory(prefix="bench-") as folder,
        reference_s3(BUCKET, tls=tls) as (minio, link),
    ):
        yield Bench(minio, link, Path(folder), size, runs)


def speed(size: int, timing: Timing) -> float:
    """In MB/s."""
    return size / 1e6 / timing.seconds


def cpu_cost(size: int, timing: Timing) -> float:
    """In CPU seconds a GiB."""
    return timing.cpu_seconds / (size / GIB)
