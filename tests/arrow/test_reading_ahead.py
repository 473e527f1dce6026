"""Short runs of rows, packed rows, and waiting for S3."""

import signal
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
import tf_s3e_filesystem as s3e
from tests.arrow.reading import ids_of, rows_of, write_ipc
from tests.arrow.test_types import TABLE as EVERY_TYPE
from tools.link import Fault


def by_id(dataset):
    columns = rows_of(dataset)
    order = np.argsort(columns["id"])

    def ordered(values):
        if isinstance(values, dict):
            return {name: ordered(each) for name, each in values.items()}
        return repr([values[i] for i in order])  # NaN equals itself as text.

    return ordered(columns)


def mixed_table(rows):
    random = np.random.default_rng(0)
    holes = random.random(rows) < 0.2
    words = ["x" * size for size in random.integers(0, 30, rows)]
    return pa.table(
        {
            "id": np.arange(rows),
            "byte": pa.array(random.integers(0, 99, rows, np.int8), mask=holes),
            "short": random.integers(0, 9999, rows, np.int16),
            "float": pa.array(random.random(rows, np.float32), mask=~holes),
            "flag": pa.array(random.random(rows) < 0.5, mask=holes),
            "word": pa.array(words, mask=holes),
            "code": pa.array(words).dictionary_encode(),
            "tokens": pa.array([[[i], []] * (i % 3) for i in range(rows)], mask=holes),
            "point": pa.array([{"x": i, "on": i % 5 == 0} for i in range(rows)]),
        }
    )


FILLS = {"byte": -1, "float": 0.5, "flag": True, "word": "no word at all here", "tokens": []}


@pytest.mark.parametrize(
    "columns", [None, ["id", "byte", "short", "float", "flag"], ["word", "id", "code", "float"]]
)
def test_a_shuffle_keeps_each_row_together(tmp_path, columns):
    arrow_ops.write_dataset(mixed_table(5000), tmp_path, rows_per_batch=2100)
    options = {"columns": columns, "fill_nulls": FILLS, "batch_size": 333}
    shuffled = arrow_ops.dataset(tmp_path, shuffle=True, seed=0, **options)
    assert ids_of(shuffled) != list(range(5000))
    assert by_id(shuffled) == by_id(arrow_ops.dataset(tmp_path, **options))


def test_a_null_in_a_shuffle_names_its_file_and_column(tmp_path):
    (path,) = arrow_ops.write_dataset(mixed_table(50), tmp_path)
    dataset = arrow_ops.dataset(tmp_path, columns=["id", "short", "code", "byte"], shuffle=True)
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"{path}: column 'byte' has nulls"):
        ids_of(dataset)


@pytest.mark.parametrize("where", ["disk", "s3"])
def test_part_of_a_batch_is_the_same_rows(where, tmp_path, bucket):
    table = mixed_table(1001)
    (path,) = arrow_ops.write_dataset(table, tmp_path if where == "disk" else f"s3://{bucket}")
    options = {"fill_nulls": FILLS, "batch_size": 1001}
    parts = [arrow_ops.dataset(path, shard=(i, 3), **options) for i in range(3)]
    assert by_id(parts[0].concatenate(parts[1]).concatenate(parts[2])) == by_id(
        arrow_ops.dataset(table, **options)
    )


def test_part_of_a_batch_of_every_type(tmp_path):
    names = [name for name in EVERY_TYPE.column_names if "view" not in name and "run" not in name]
    table = EVERY_TYPE.select(names)
    path = write_ipc(tmp_path / "file", table)
    first, second = (arrow_ops.dataset(path, shard=(i, 2), batch_size=9) for i in range(2))
    assert by_id(first.concatenate(second)) == by_id(arrow_ops.dataset(table))


def test_short_runs_from_s3_fetch_each_byte_about_once(bucket, link):
    rows = np.random.default_rng(0).integers(0, 256, (256, 100_000), np.uint8)
    arrow_ops.write_dataset({"id": np.arange(256), "x": rows}, f"s3://{bucket}")
    dataset = arrow_ops.dataset(
        f"s3://{bucket}", batch_size=16, shuffle=True, shuffle_buffer="8MiB", seed=0
    )
    link.clear_requests()
    seen, before = [], s3e.stats()
    for batch in dataset:
        seen += batch["id"].numpy().tolist()
        np.testing.assert_array_equal(batch["x"], rows[batch["id"]])
    assert sorted(seen) == list(range(256))
    assert (s3e.stats() - before).bytes_read >= rows.nbytes
    assert link.bytes_down("GET") < 1.06 * rows.nbytes
    assert len(link.requests("GET")) <= 256 + 4  # The labels come with each batch's metadata.


def test_reading_ahead_keeps_to_the_memory_limit(bucket, link, monkeypatch):
    rows = np.zeros((48, 1 << 20), np.uint8)
    arrow_ops.write_dataset({"x": rows}, f"s3://{bucket}", rows_per_batch=1)
    monkeypatch.setenv("S3E_MEMORY_LIMIT", "16MiB")
    dataset = arrow_ops.dataset(f"s3://{bucket}").take(1)
    link.clear_requests()
    iterator = iter(dataset)
    next(iterator)
    time.sleep(1)
    assert 2 << 20 < link.bytes_down("GET") < 22 << 20


WAITING_JOB = """
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
import tf_arrow_ops as arrow_ops

arrow_ops.write_dataset({"id": [1]}, sys.argv[1] + "/shards")
assert arrow_ops.info(sys.argv[1] + "/shards").rows == 1
assert "tensorflow" not in sys.modules  # So the ops are registered after the library has loaded.
shards, parquet = (arrow_ops.dataset(f"{sys.argv[1]}/{name}") for name in ("shards", "parquet"))
print("ready")
sys.stdin.readline()
for dataset in (shards, shards.prefetch(2), parquet):
    try:
        print("reading")
        list(dataset)
    except KeyboardInterrupt:
        print("interrupted")
"""


def test_ctrl_c_ends_a_wait_for_a_silent_store(minio, bucket, link, tmp_path):
    pq.write_table(pa.table({"id": [1]}), tmp_path / "file")
    minio.client().upload_file(tmp_path / "file", bucket, "parquet")
    command = [sys.executable, "-u", "-c", WAITING_JOB, f"s3://{bucket}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as job:
        try:
            assert job.stdout.readline() == "ready\n"
            link.inject(Fault("delay", times=None))
            link.clear_requests()
            print(file=job.stdin, flush=True)
            for number in range(3):
                assert job.stdout.readline() == "reading\n"
                while len(link.requests()) <= number:
                    time.sleep(0.02)
                time.sleep(0.2)
                job.send_signal(signal.SIGINT)
                assert job.stdout.readline() == "interrupted\n"
            assert job.wait(60) == 0
        finally:
            job.kill()


@pytest.mark.parametrize("width", [1023, 1024, 1153, 32 << 10])
def test_shuffled_wide_rows_keep_every_byte(tmp_path, width):
    rows = np.random.default_rng(0).integers(1, 256, (23, width), np.uint8)
    missing = np.arange(23) % 9 == 4
    wide = pa.FixedSizeListArray.from_arrays(rows.ravel(), width, mask=pa.array(missing))
    arrow_ops.write_dataset(pa.table({"id": np.arange(23), "wide": wide}), tmp_path)
    (batch,) = arrow_ops.dataset(tmp_path, batch_size=23, shuffle=True, seed=0, fill_nulls=0)
    rows[missing] = 0
    np.testing.assert_array_equal(batch["wide"], rows[batch["id"]])


@pytest.mark.parametrize("longest", [12, 30])
@pytest.mark.parametrize("shuffle", [False, True])
def test_strings_of_each_length_come_whole_from_parquet(tmp_path, longest, shuffle):
    words = [bytes(range(size, 2 * size)) for size in range(longest + 1)]
    table = pa.table({"id": range(len(words)), "a": words, "b": words, "c": words})
    pq.write_table(table, tmp_path / "words.parquet")
    for batch in arrow_ops.dataset(tmp_path, batch_size=7, shuffle=shuffle).as_numpy_iterator():
        assert batch["c"].tolist() == [words[row] for row in batch["id"]]
