"""Ways to read whole objects. Each returns the bytes that it saw."""

import os
from collections.abc import Callable

import tensorflow as tf
from s3torchconnectorclient._mountpoint_s3_client import MountpointS3Client

import tf_s3e_filesystem  # noqa: F401 (registers s3://)
from benchmarks.s3.bench import BUCKET, MIB
from examples.studies.timing import untuned


def gfile(path: str) -> int:
    total = 0
    with tf.io.gfile.GFile(path, "rb") as file:
        while piece := file.read(MIB):
            total += len(piece)
    return total


def drain(records: tf.data.Dataset) -> int:
    lengths = records.batch(16).map(lambda batch: tf.reduce_sum(tf.strings.length(batch)))
    return sum(int(length) for length in untuned(lengths).as_numpy_iterator())


def tfrecords(path: str) -> int:
    return drain(tf.data.TFRecordDataset(path))


class S3TorchConnector:
    """AWS's own loader, with its defaults, on the endpoint that the environment names."""

    def __init__(self) -> None:
        self._client = MountpointS3Client(
            "us-east-1", endpoint=os.environ["AWS_ENDPOINT_URL"], force_path_style=True
        )

    def read(self, key: str) -> int:
        return sum(map(len, self._client.get_object(BUCKET, key)))


def whole(read: Callable[[str], int], path: str, size: int) -> None:
    """A short read would look fast. TFRecords have a few bytes of framing, which are not seen."""
    if not 0.999 * size <= (seen := read(path)) <= size:
        raise RuntimeError(f"{path}: read {seen:,} bytes of {size:,}")
