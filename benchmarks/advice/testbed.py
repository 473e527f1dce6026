"""Where the jobs run: a bucket behind a link, a local folder, and a log folder."""

import contextlib
import io
import shlex
import tempfile
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_darshan
import tf_s3e_filesystem  # noqa: F401
from benchmarks.processes import environment
from benchmarks.reference import reference_s3
from examples.studies.timing import untuned
from tf_darshan._cli import main as tf_darshan_command
from tools.link import Link
from tools.servers import Minio

Work = Callable[[], object]
KIB, MIB = 1 << 10, 1 << 20


class Testbed:
    def __init__(self, minio: Minio, bucket: str, link: Link, folder: Path) -> None:
        self.minio, self.link, self.folder = minio, link, folder
        self._client = minio.client()
        self._bucket = bucket

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def new_prefix(self) -> str:
        return f"s3e://{self._bucket}/{uuid.uuid4().hex[:8]}"

    def objects(self, sizes: Sequence[int]) -> list[str]:
        """Uploads objects of these sizes under a new prefix, not through the link."""
        prefix, data = self.new_prefix(), np.random.default_rng(0).bytes(max(sizes))
        paths = [f"{prefix}/{index:05}" for index in range(len(sizes))]

        def upload(path: str, size: int) -> None:
            self._client.put_object(
                Bucket=self._bucket, Key=path.split("/", 3)[3], Body=data[:size]
            )

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(upload, paths, sizes))
        return paths

    def files(self, sizes: Sequence[int]) -> list[str]:
        folder = self.new_folder()
        paths = [folder / f"{index:05}" for index in range(len(sizes))]
        for path, size in zip(paths, sizes, strict=True):
            path.write_bytes(bytes(size))
        return list(map(str, paths))


@contextlib.contextmanager
def open_testbed() -> Iterator[Testbed]:
    with reference_s3("advice") as (minio, link), tempfile.TemporaryDirectory() as folder:
        yield Testbed(minio, "advice", link, Path(folder))


def with_variables(variables: Mapping[str, str], work: Work) -> Work:
    def run() -> None:
        with environment(variables):
            work()

    return run


def exports(shell: str) -> dict[str, str]:
    """The variables that these lines would set."""
    return dict(word.split("=", 1) for word in shlex.split(shell, comments=True) if "=" in word)


def capture(work: Work, log_dir: Path) -> list[tf_darshan.Profile]:
    with tf.profiler.experimental.Profile(str(log_dir)):
        work()
    return tf_darshan.load(log_dir)


def command(*arguments: object) -> str:
    """Runs `tf-darshan`, and returns its output."""
    with (
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.redirect_stderr(io.StringIO()) as errors,
    ):
        if tf_darshan_command([str(argument) for argument in arguments]):
            raise RuntimeError(errors.getvalue())
    return output.getvalue()


def read_files(paths: Any, threads: int) -> Work:
    """The paper's STREAM: read each file whole, and do nothing with it."""
    if not isinstance(paths, tf.data.Dataset):
        paths = tf.data.Dataset.from_tensor_slices(paths)
    options = tf.data.Options()
    options.threading.private_threadpool_size = threads
    calls = threads if threads > 1 else None
    lengths = paths.map(lambda path: tf.strings.length(tf.io.read_file(path)), calls)
    return drain(lengths.batch(16).with_options(options))


def drain(dataset: Any) -> Work:
    dataset = untuned(dataset)
    return lambda: sum(1 for _ in dataset)


def stream(path: str, *, limit: int | None = None) -> None:
    with tf.io.gfile.GFile(path, "rb") as file:
        done = 0
        while (limit is None or done < limit) and (data := file.read(MIB)):
            done += len(data)
