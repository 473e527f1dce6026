"""A manifest makes opening quick, and is never believed over the files."""

import gzip
import os
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
import tf_ingest_storage as storage
from tests.arrow.reading import ids_of, rows_of, write_ipc
from tests.arrow.test_commits import FIXTURES, Paused, read, write
from tf_arrow_ops._cli.main import main
from tf_arrow_ops._library import binding
from tf_arrow_ops._write import leftovers
from tools.link import Fault

STORED = FIXTURES / "dataset-v2"


def test_a_dataset_with_a_manifest_of_version_1_still_opens():
    assert rows_of(arrow_ops.dataset(STORED)) == {
        "name": [b"a", b"bc", b"a", b"d"],
        "label": [0, 1, 0, 1],
    }
    assert arrow_ops.info(STORED).classes == ["cat", "dog"]


def test_opening_300_shards_takes_at_most_10_requests(bucket, link):
    folder = f"s3://{bucket}/data"
    write(folder, range(290))
    for i in range(290, 300):
        write(folder, [i], append=True)
    link.clear_requests()
    assert len(arrow_ops.dataset(folder, batch_size=100)) == 3
    assert len(link.requests()) <= 10


def test_the_manifest_stays_small_under_many_appends(tmp_path):
    for i in range(40):
        write(tmp_path, [i], append=True)
    assert read(tmp_path) == list(range(40))
    assert len(list((tmp_path / "_manifest").iterdir())) <= 10


@pytest.mark.parametrize("pattern", ["", "*.arrow"])
def test_a_missing_shard_is_named(tmp_path, pattern):
    paths = write(tmp_path, range(8))
    os.remove(paths[3])
    with pytest.raises(tf.errors.NotFoundError, match=Path(paths[3]).name):
        arrow_ops.dataset(tmp_path / pattern)
    assert main(["index", str(tmp_path)]) == 0
    assert read(tmp_path / pattern) == [0, 1, 2, 4, 5, 6, 7]


def test_a_glob_or_a_list_may_choose_some_shards(tmp_path):
    paths = write(tmp_path, range(4))
    assert read(tmp_path / "part-0000[02]*") == [0, 2]
    assert read([paths[3], paths[1]]) == [3, 1]


def test_a_truncated_shard_is_named(tmp_path):
    paths = write(tmp_path, range(2))
    os.truncate(paths[1], os.path.getsize(paths[1]) - 1)
    with pytest.raises(tf.errors.DataLossError, match=Path(paths[1]).name):
        arrow_ops.dataset(tmp_path)


def test_a_shard_replaced_by_another_of_its_size_gives_no_wrong_rows(tmp_path):
    (path,) = arrow_ops.write_dataset({"id": np.array([1, 2])}, tmp_path / "a")
    (other,) = arrow_ops.write_dataset({"id": np.array([1.5, 2.5])}, tmp_path / "b")
    assert os.path.getsize(other) == os.path.getsize(path)
    shutil.copy(other, path)
    with pytest.raises(tf.errors.DataLossError, match=Path(path).name):
        read(tmp_path / "a")


def test_a_file_that_the_manifest_does_not_know_is_read_or_refused(tmp_path):
    write(tmp_path / "data", [1])
    pq.write_table(pa.table({"id": [2]}), tmp_path / "data" / "extra.parquet")
    assert read(tmp_path / "data") == [1, 2]
    (foreign,) = write(tmp_path / "other", [3])
    shutil.copy(foreign, tmp_path / "data")
    with pytest.raises(ValueError, match="does not list this shard"):
        arrow_ops.dataset(tmp_path / "data")
    assert main(["index", str(tmp_path / "data")]) == 0
    assert sorted(read(tmp_path / "data")) == [1, 2, 3]


def test_a_copy_opens_with_its_manifest_or_without(tmp_path):
    write(tmp_path / "data", [1, 2])
    shutil.copytree(tmp_path / "data", tmp_path / "copy", copy_function=shutil.copy)
    assert read(tmp_path / "copy") == [1, 2]
    shutil.rmtree(tmp_path / "copy" / "_manifest")
    assert read(tmp_path / "copy") == [1, 2]


def test_an_index_saves_opening_each_file(minio, bucket, link, tmp_path):
    for i in range(20):
        table, path = pa.table({"id": [i]}), tmp_path / "file"
        pq.write_table(table, path) if i % 2 else write_ipc(path, table)
        minio.client().upload_file(str(path), bucket, f"data/day={i:02}/file")
    assert main(["index", f"s3://{bucket}/data"]) == 0
    link.clear_requests()
    dataset = arrow_ops.dataset(f"s3://{bucket}/data")
    assert len(link.requests()) <= 4
    assert ids_of(dataset) == list(range(20))


def test_an_index_keeps_each_files_own_rows(tmp_path):
    pq.write_table(pa.table({"id": [0]}), tmp_path / "a")
    pq.write_table(pa.table({"id": range(1, 8)}), tmp_path / "b", row_group_size=3)
    write_ipc(tmp_path / "c", pa.table({"id": [8]}))
    write_ipc(tmp_path / "d", pa.table({"id": [9]}), new=pa.ipc.new_stream)
    assert main(["index", str(tmp_path)]) == 0
    assert read(tmp_path) == list(range(10))


def copy_indexed(folder):
    """Its first commit is of version 1, and gives b and d the footers of a and c."""
    shutil.copytree(FIXTURES / "indexed", folder, dirs_exist_ok=True)
    for name in "abcd":
        os.utime(folder / name, ns=(10**18, 10**18))  # As the manifest has it.


def test_a_manifest_of_version_2_still_saves_opening_files(tmp_path, monkeypatch):
    copy_indexed(tmp_path)
    monkeypatch.delattr(binding, "index_file")
    assert read(tmp_path) == list(range(10))


@pytest.mark.parametrize("then", ["nothing", "append", "index"])
def test_footers_that_version_1_gave_to_other_files_are_not_believed(tmp_path, then):
    copy_indexed(tmp_path)
    (tmp_path / "_manifest" / "0000000002.gz").unlink()
    if then == "append":
        write(tmp_path, [10], append=True)
    if then == "index":
        assert main(["index", str(tmp_path)]) == 0
    assert read(tmp_path) == list(range(11 if then == "append" else 10))


def test_clashing_columns_get_advice_that_can_be_followed(tmp_path, capsys):
    pq.write_table(pa.table({"id": [1]}), tmp_path / "a")
    pq.write_table(pa.table({"id": ["2"]}), tmp_path / "b")
    advice = "pack SOURCE NEW_DIRECTORY --type 'id'=TYPE"
    with pytest.raises(ValueError, match=advice):
        write(tmp_path, [3], append=True)
    assert main(["index", str(tmp_path)]) == 1
    assert advice in capsys.readouterr().err
    assert main(["pack", str(tmp_path), str(tmp_path / "new"), "--type", "id=int64"]) == 0
    assert read(tmp_path / "new") == [1, 2]


def test_a_stale_index_gives_the_rows_that_are_there(tmp_path):
    for name in "ab":
        pq.write_table(pa.table({"id": [1, 2]}), tmp_path / f"{name}.parquet")
    assert main(["index", str(tmp_path)]) == 0
    size = (tmp_path / "b.parquet").stat().st_size
    pq.write_table(pa.table({"id": [3, 4]}), tmp_path / "b.parquet")
    assert (tmp_path / "b.parquet").stat().st_size == size
    pq.write_table(pa.table({"id": [5]}), tmp_path / "c.parquet")
    assert read(tmp_path) == [1, 2, 3, 4, 5]
    assert ids_of(arrow_ops.dataset(tmp_path, filter=pa.compute.field("id") > 2)) == [3, 4, 5]


def test_a_damaged_manifest_is_an_error_that_overwriting_mends(tmp_path):
    write(tmp_path, [1])
    (commit,) = (tmp_path / "_manifest").iterdir()
    commit.write_bytes(commit.read_bytes()[:-9])
    with pytest.raises(tf.errors.DataLossError, match="the manifest is damaged"):
        arrow_ops.dataset(tmp_path)
    write(tmp_path, [2], overwrite=True)
    assert read(tmp_path) == [2]


def test_a_later_version_asks_for_an_upgrade(tmp_path):
    write(tmp_path, [1])
    (tmp_path / "_manifest" / "0000000002.gz").write_bytes(gzip.compress(b'{"version": 3}\n'))
    with pytest.raises(tf.errors.UnimplementedError, match="upgrade tf-ingest"):
        arrow_ops.dataset(tmp_path)


def test_an_outer_index_does_not_bring_back_replaced_shards(tmp_path, monkeypatch):
    write(tmp_path / "inner", [1, 2])
    assert main(["index", str(tmp_path)]) == 0
    monkeypatch.setattr(leftovers, "remove", lambda *_: None)  # Killed after its commit.
    write(tmp_path / "inner", [3], overwrite=True)
    assert read(tmp_path) == [3]


def test_a_reader_beside_the_first_commit_sees_no_half_of_the_old_shards(tmp_path, monkeypatch):
    for number in range(2):
        write_ipc(tmp_path / f"part-{number:05}.arrow", pa.table({"id": [number]}))
    writer, walk = Paused(tmp_path, [7, 8, 9], overwrite=True), storage.walk

    def walk_while_it_tidies(*arguments, **options):
        monkeypatch.setattr(storage, "walk", walk)
        monkeypatch.setattr(leftovers, "remove", lambda *_: None)
        writer.finish()
        (tmp_path / "part-00000.arrow").unlink()
        return walk(*arguments, **options)

    monkeypatch.setattr(storage, "walk", walk_while_it_tidies)
    assert read(tmp_path) == [7, 8, 9]


def test_an_append_of_no_rows_changes_no_type(tmp_path):
    write(tmp_path, [2**60 + 1])
    write(tmp_path, np.array([]), append=True)
    assert read(tmp_path) == [2**60 + 1]


def test_state_json_beats_a_stale_index_and_hides_no_appended_shard(tmp_path):
    import datasets

    datasets.Dataset.from_dict({"id": [0, 1, 2]}).save_to_disk(tmp_path, num_shards=3)
    assert main(["index", str(tmp_path)]) == 0
    datasets.Dataset.from_dict({"id": [7, 8]}).save_to_disk(tmp_path, num_shards=2)
    assert read(tmp_path) == [7, 8]
    write(tmp_path, [9], append=True)
    for source in (tmp_path, f"{tmp_path}/*.arrow", arrow_ops.info(tmp_path).files):
        assert sorted(read(source)) == [7, 8, 9]


def test_an_indexed_partition_that_has_become_part_of_a_table_is_refused(tmp_path):
    for folder in ("day=1", "_delta_log"):
        (tmp_path / folder).mkdir()
    pq.write_table(pa.table({"id": [1]}), tmp_path / "day=1" / "a.parquet")
    assert main(["index", str(tmp_path / "day=1")]) == 0
    (tmp_path / "_delta_log" / "0.json").touch()
    for source in (tmp_path / "day=1", f"{tmp_path}/day=*"):
        with pytest.raises(ValueError, match="Delta table"):
            arrow_ops.info(source)


def test_named_shards_need_no_right_to_list(bucket, link):
    paths = write(f"s3://{bucket}/data", [1, 2])
    link.inject(Fault("status", "GET", "list-type", status=403, code="AccessDenied", times=None))
    assert (read(paths[0]), read(paths)) == ([1], [1, 2])
    with pytest.raises(PermissionError):
        arrow_ops.info(f"s3://{bucket}/data")
