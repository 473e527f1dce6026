"""A writer changes a dataset in one step, wherever it is stopped and whoever writes beside it."""

import itertools
import os
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
import tf_ingest_storage as storage
from tests.arrow.reading import ids_of, rows_of
from tf_arrow_ops._write import leftovers
from tools.link import Fault

FIXTURES = Path(__file__).parent / "fixtures"
ROW_A_SHARD = {"rows_per_batch": 1, "shard_bytes": 1}
OUTCOMES = {"overwrite": ([1, 2], [3, 4]), "append": ([1, 2], [1, 2, 3, 4])}


@pytest.fixture(params=["local", "s3"])
def folder(request, tmp_path):
    if request.param == "local":
        return str(tmp_path / "data")
    return f"s3://{request.getfixturevalue('bucket')}/data"


def write(folder, ids, **options):
    return arrow_ops.write_dataset({"id": ids}, folder, **ROW_A_SHARD, **options)


def read(source):
    return ids_of(arrow_ops.dataset(source))


def shards_in(folder):
    return [entry.path for entry in storage.list_folder(str(folder)) if not entry.is_directory]


class Paused:
    """A writer in a thread, which stops once two of its shards are whole."""

    def __init__(self, folder, ids, **options):
        self._waiting, self._going, self._error = threading.Event(), threading.Event(), None
        self._thread = threading.Thread(target=self._run, args=(folder, ids, options), daemon=True)
        self._thread.start()
        assert self._waiting.wait(60)

    def _run(self, folder, ids, options):
        def batches():
            yield {"id": ids}
            self._waiting.set()
            self._going.wait()

        try:
            arrow_ops.write_dataset(batches(), folder, **ROW_A_SHARD, **options)
        except OSError as error:
            self._error = error

    def finish(self):
        self._going.set()
        self._thread.join()
        if self._error:
            raise self._error


@pytest.mark.filterwarnings("ignore:.*old files are left for later")
@pytest.mark.parametrize("mode", OUTCOMES)
def test_a_writer_cut_off_at_any_request_leaves_the_old_rows_or_the_new(bucket, link, mode):
    """The store acts on the last request, but neither its answer nor any later request arrives."""
    old, new = OUTCOMES[mode]
    seen = []
    for allowed in itertools.count():
        folder = f"s3://{bucket}/{allowed}"
        write(folder, old)
        link.clear_requests()
        link.inject(Fault("lose", skip=allowed))
        link.inject(Fault("status", status=403, code="AccessDenied", skip=allowed, times=None))
        try:
            write(folder, [3, 4], **{mode: True})
            reported = True
        except OSError:
            reported = False
        requests = link.requests()
        link.clear_faults()
        seen.append(read(folder))
        assert seen[-1] in ([new] if reported else [old, new])
        if len(requests) <= allowed:
            break
    assert seen == sorted(seen, key=[old, new].index)
    assert (seen[0], seen[-1]) == (old, new)
    assert not any("x-amz-copy-source" in request.headers for request in requests)


def test_a_writer_waits_out_an_outage_only_once(bucket, link):
    folder = f"s3://{bucket}/data"

    def batches():
        yield {"id": [1, 2, 3]}
        link.clear_requests()
        link.inject(Fault("status", times=None))

    with pytest.raises(ConnectionAbortedError):
        arrow_ops.write_dataset(batches(), folder, **ROW_A_SHARD)
    assert len({(each.method, each.target) for each in link.requests()}) == 1
    link.clear_faults()
    assert write(folder, [4]) == shards_in(folder)


KILLED_AT_EACH_CALL = """
    import itertools, os, sys
    import pyarrow as pa
    import tf_arrow_ops as arrow_ops

    def write(ids, **options):
        arrow_ops.write_dataset({"id": ids}, folder, rows_per_batch=1, shard_bytes=1, **options)

    def die_in_time(event, arguments):
        if arguments and str(arguments[0]).startswith(folder) and next(calls) == allowed:
            os._exit(9)

    def read():
        tables = [pa.ipc.open_file(path).read_all() for path in arrow_ops.info(folder).files]
        return pa.concat_tables(tables)["id"].to_pylist()

    for allowed in itertools.count():
        folder, calls = os.path.abspath(str(allowed)), itertools.count()
        write([1, 2])
        if not os.fork():
            sys.addaudithook(die_in_time)
            write([3, 4], **{sys.argv[1]: True})
            os._exit(0)
        killed = os.wait()[1]
        before = read()
        write([5], append=True)
        assert read() == [*before, 5]
        print(before)
        if not killed:
            break
    assert "tensorflow" not in sys.modules
"""


@pytest.mark.parametrize("mode", OUTCOMES)
def test_a_writer_killed_at_any_call_leaves_the_old_rows_or_the_new(run_python, mode):
    seen = run_python(KILLED_AT_EACH_CALL, mode).stdout.splitlines()
    assert len(seen) > 10
    assert [rows for rows, _ in itertools.groupby(seen)] == list(map(str, OUTCOMES[mode]))


def test_appends_from_many_processes_lose_no_row(folder):
    source = """if True:
        import sys, tf_arrow_ops
        print(flush=True)
        input()
        for i in range(8):
            tf_arrow_ops.write_dataset({"id": [int(sys.argv[2]) + i]}, sys.argv[1], append=True)
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [
        subprocess.Popen([sys.executable, "-c", source, folder, str(8 * i)], **pipes)
        for i in range(4)
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 4
    assert sorted(read(folder)) == list(range(32))
    assert len(shards_in(folder)) == 32


@pytest.mark.parametrize("overwrite", [False, True])
def test_of_two_plain_writers_one_gets_an_error(folder, overwrite):
    slow = Paused(folder, [1, 2, 3], overwrite=overwrite)
    paths = write(folder, [4, 5], overwrite=overwrite)
    with pytest.raises(FileExistsError, match="another writer"):
        slow.finish()
    assert read(folder) == [4, 5]
    assert shards_in(folder) == paths


def test_a_live_writers_shards_are_neither_read_nor_removed(folder):
    write(folder, [1])
    slow = Paused(folder, [2, 3, 4], append=True)
    write(folder, [5], overwrite=True)
    assert read(folder) == read(f"{folder}/*.arrow") == [5]
    slow.finish()
    assert read(folder) == [5, 2, 3, 4]


def test_a_dead_writers_shards_are_removed_and_it_can_never_commit(tmp_path):
    write(tmp_path, [1])
    dead = Paused(tmp_path, [2, 3, 4], append=True)
    (claim,) = (tmp_path / "_manifest").glob("writer-*")
    long_ago = time.time() - leftovers.DEAD_AFTER_SECONDS - 60
    os.utime(claim, (long_ago, long_ago))
    write(tmp_path, [5], append=True)
    assert len(shards_in(tmp_path)) == 2
    with pytest.raises(OSError, match="Write the rows again"):
        dead.finish()
    assert read(tmp_path) == [1, 5]


def test_a_store_with_no_conditional_create_takes_no_appends(tmp_path):
    folder = f"ram://{tmp_path.name}"
    write(folder, [1])
    write(folder, [2], overwrite=True)
    with pytest.raises(OSError, match="appends there could lose"):
        write(folder, [3], append=True)
    assert read(folder) == [2]


def test_a_folder_of_version_1_shards_can_be_appended_to(tmp_path):
    shutil.copy(FIXTURES / "shard-v1.arrow", tmp_path / "part-00000.arrow")
    arrow_ops.write_dataset(
        pa.ipc.open_file(tmp_path / "part-00000.arrow").read_all()[1:], tmp_path, append=True
    )
    assert rows_of(arrow_ops.dataset(tmp_path))["tokens"] == [[1], [], [2, 3], [], [2, 3]]
    (tmp_path / "part-00000.arrow").unlink()
    with pytest.raises(tf.errors.NotFoundError, match=r"part-00000\.arrow"):
        arrow_ops.dataset(tmp_path)


def test_the_first_append_lists_the_folder_once(tmp_path, monkeypatch):
    pq.write_table(pa.table({"id": [1]}), tmp_path / "old.parquet")
    walked, walk = [], storage.walk
    monkeypatch.setattr(storage, "walk", lambda at, **how: walked.append(at) or walk(at, **how))
    write(tmp_path, [2], append=True)
    assert walked == [str(tmp_path)]
    assert read(tmp_path) == [1, 2]


def test_overwriting_clears_what_a_stopped_writer_of_version_1_left(tmp_path):
    shutil.copy(FIXTURES / "shard-v1.arrow", tmp_path / "part-00000.arrow")
    (tmp_path / "_PUBLISHING").touch()
    (tmp_path / f".part-00001.{'0' * 32}.unfinished").touch()
    for source in (tmp_path, tmp_path / "*.arrow"):
        with pytest.raises(ValueError, match="its writer was stopped"):
            arrow_ops.dataset(source)
    assert write(tmp_path, [1], overwrite=True) == shards_in(tmp_path)
    assert read(tmp_path) == [1]


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize("other", ["parquet", "subfolder"])
def test_new_rows_are_never_put_beside_other_data(tmp_path, other, overwrite):
    if other == "parquet":
        pq.write_table(pa.table({"id": [1]}), tmp_path / "old.parquet")
    else:
        write(tmp_path / "old", [1])
    with pytest.raises(FileExistsError, match="old.*would be read"):
        write(tmp_path, [2], overwrite=overwrite)
    assert read(tmp_path) == [1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"ID": [2]}, r"has the columns \['id'\]"),
        ({"id": ["2"]}, "column 'id'"),
        (pa.table({"id": [0]}, metadata={"classes": '["dog", "cat"]'}), "classes"),
    ],
)
def test_an_append_must_fit_the_rows_that_are_there(tmp_path, data, message):
    first = pa.table({"id": pa.array([1], pa.int32())}, metadata={"classes": '["cat", "dog"]'})
    arrow_ops.write_dataset(first, tmp_path)
    with pytest.raises(ValueError, match=message):
        arrow_ops.write_dataset(data, tmp_path, append=True)
    write(tmp_path, [2**40], append=True)
    assert read(tmp_path) == [1, 2**40]
    assert arrow_ops.info(tmp_path).classes == ["cat", "dog"]
