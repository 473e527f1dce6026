"""Folders in which other tools leave dead files, or other splits, beside the live ones."""

import json

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of, rows_of


def put(root, files):
    """{path: a Parquet file's ids, or another file's text}."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_text(content)
        else:
            pq.write_table(pa.table({"id": content}), root / name)
    return root


def ways_into(root, file):
    folder = (root / file).parent
    return [root, folder, f"{root}/**/*.parquet", f"{folder}/*", root / file, [root / file] * 2]


@pytest.fixture(scope="module")
def delta(tmp_path_factory):
    """Id 1 is deleted, 2 has become 20, and the last row has a new column."""
    from deltalake import DeltaTable, write_deltalake

    root = tmp_path_factory.mktemp("delta")
    write_deltalake(root, pa.table({"id": range(4), "day": list("aabb")}), partition_by="day")
    DeltaTable(root).delete("id = 1")
    DeltaTable(root).update({"id": "20"}, predicate="id = 2")
    late = pa.table({"id": [4], "day": ["007"], "os": ["linux"]})
    write_deltalake(root, late, mode="append", schema_mode="merge")
    return root


def test_a_delta_table_is_refused_however_it_is_named(delta, tmp_path):
    (tmp_path / "link").symlink_to(delta / "day=a")
    for source in [*ways_into(delta, next(delta.glob("day=a/*.parquet"))), tmp_path / "link"]:
        with pytest.raises(ValueError, match=r"Delta table.*to_pyarrow_dataset\(\)"):
            arrow_ops.dataset(source)
    with pytest.raises(ValueError, match="Delta table"):
        arrow_ops.pack(delta / "day=a", tmp_path / "out")


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_pyarrow_dataset_of_a_delta_table_must_hold_only_live_files(tmp_path, checkpoint):
    from deltalake import DeltaTable, write_deltalake

    def ids(source):
        return sorted(ids_of(arrow_ops.dataset(source, columns="id")))

    write_deltalake(tmp_path, pa.table({"id": [0, 1], "at": ["a b%", "c"]}), partition_by="at")
    assert ids(ds.dataset(tmp_path)) == [0, 1]
    DeltaTable(tmp_path).delete("id = 1")
    if checkpoint:
        DeltaTable(tmp_path).create_checkpoint()
    write_deltalake(tmp_path, pa.table({"id": [2], "at": ["d"]}), mode="append")
    live = [*tmp_path.glob("at=[ad]*/*.parquet")]
    assert ids(ds.dataset(live)) == [0, 2]
    assert ids(DeltaTable(tmp_path, version=0).to_pyarrow_dataset()) == [0, 1]
    uncommitted = put(tmp_path, {"at=e/0.parquet": [3]}) / "at=e/0.parquet"
    for files in (tmp_path, tmp_path / "at=c", [*live, uncommitted]):
        with pytest.raises(ValueError, match=r"Delta table.*at=[ce]/.*to_pyarrow_dataset"):
            arrow_ops.dataset(ds.dataset(files))


def test_deltalake_gives_the_live_rows(delta, tmp_path):
    from deltalake import DeltaTable

    live = DeltaTable(delta).to_pyarrow_dataset()
    rows = rows_of(arrow_ops.dataset(live, fill_nulls={"os": "?"}, batch_size=3, shuffle=True))
    assert sorted(zip(rows["id"], rows["day"], rows["os"], strict=True)) == [
        (0, b"a", b"?"),
        (3, b"b", b"?"),
        (4, b"007", b"linux"),
        (20, b"b", b"?"),
    ]
    wanted = (pc.field("day") == "b") & (pc.field("id") > 3)
    assert ids_of(arrow_ops.dataset(live, columns="id", filter=wanted)) == [20]
    (shard,) = arrow_ops.pack(live, tmp_path)
    assert sorted(pa.ipc.open_file(shard).read_all()["id"].to_pylist()) == [0, 3, 4, 20]


@pytest.mark.parametrize(
    ("what", "log", "file"),
    [
        ("Iceberg", "metadata/v2.metadata.json", "data/day=1/00000-0-a.parquet"),
        ("Spark stream", "_spark_metadata/0", "day=1/part-00000-a.parquet"),
        ("Hudi", ".hoodie/hoodie.properties", "2024/01/a-0_1-2-3_20240101.parquet"),
        ("Paimon", "snapshot/snapshot-1", "day=1/bucket-0/data-a-0.parquet"),
        ("Hive", "_SUCCESS", "delta_0000001_0000001_0000/000000_0.parquet"),
        ("DuckLake", "_SUCCESS", f"main/t/ducklake-{'0' * 36}.parquet"),
        ("Databricks", "day=1/_started_7", "day=1/part-00000-tid-7-a-c000.parquet"),
    ],
)
def test_other_logged_tables_are_refused(tmp_path, what, log, file):
    put(tmp_path, {log: "", file: [1]})
    for source in ways_into(tmp_path, file):
        with pytest.raises(ValueError, match=f"{what}.*pass "):
            arrow_ops.dataset(source)


def test_a_partition_of_a_table_on_s3_is_refused(minio, bucket):
    for key in ("t/_delta_log/0.json", "t/a=1/b=2/part-0.parquet"):
        minio.client().put_object(Bucket=bucket, Key=key, Body=b"x")
    for name in ("t/a=1/b=2", "t/*/*/*.parquet", "t/a=1/b=2/part-0.parquet"):
        with pytest.raises(ValueError, match=f"s3://{bucket}/t is a Delta table"):
            arrow_ops.dataset(f"s3://{bucket}/{name}")


def test_folders_that_only_look_like_tables_are_read(tmp_path):
    new, old = "data/part-0-tid-8-a.parquet", "data/part-0-tid-7-a.parquet"
    commit = json.dumps({"added": [new[5:]], "removed": [old[5:]]})
    put(tmp_path, {"metadata/about.json": "{}", new: [1], "data/_committed_8": commit})
    assert ids_of(arrow_ops.dataset(tmp_path)) == [1]
    with pytest.raises(ValueError, match="tid-7-a.parquet was replaced"):
        arrow_ops.dataset(put(tmp_path, {old: [0]}))


def test_the_output_of_an_unfinished_job_is_refused(tmp_path):
    put(tmp_path, {"part-0.parquet": [1], "_temporary/0/part-1.parquet": [2]})
    with pytest.raises(ValueError, match="has not finished"):
        arrow_ops.dataset(tmp_path)


def test_a_pyarrow_dataset_keeps_its_partitions_and_row_groups(tmp_path):
    for year in (2023, 2024):
        (tmp_path / str(year)).mkdir()
        pq.write_table(pa.table({"id": [1, 2]}), tmp_path / f"{year}/0.parquet", row_group_size=1)
    whole = ds.dataset(tmp_path, partitioning=ds.partitioning(pa.schema({"year": pa.int16()})))
    seconds = [each.subset(row_group_ids=[1]) for each in whole.get_fragments()]
    some = ds.FileSystemDataset(seconds, whole.schema, whole.format, whole.filesystem)
    assert rows_of(arrow_ops.dataset(some)) == {"id": [2, 2], "year": [2023, 2024]}
    with pytest.raises(ValueError, match="expression as filter="):
        arrow_ops.dataset(whole.filter(pc.field("id") == 1))


def test_a_pyarrow_dataset_is_streamed(tmp_path):
    source = ds.dataset(put(tmp_path, {"0.parquet": [1], "1.parquet": [2]}))
    batches = arrow_ops.dataset(source)
    (tmp_path / "1.parquet").unlink()
    with pytest.raises(tf.errors.OpError, match="1.parquet"):
        ids_of(batches)


@pytest.mark.parametrize(
    ("train", "other"),
    [
        ("data/train-00000-of-00001.parquet", "data/test-00000-of-00001.parquet"),
        ("data/train-00000-of-00001-a1.parquet", "data/unsupervised-00000-of-00001-b2.parquet"),
        ("en/train/0000.parquet", "en/validation/0000.parquet"),
        ("squad_train.parquet", "squad_dev.parquet"),
        ("trainset.parquet", "testset.parquet"),
        ("trainingdata/0.parquet", "valdata/0.parquet"),
        ("mnistTrainImages.parquet", "mnistTestImages.parquet"),
    ],
)
def test_splits_are_never_merged(tmp_path, train, other):
    put(tmp_path, {"README.md": "A card", train: [1], other: [2]})
    for source in (tmp_path, f"{tmp_path}/**/*.parquet", [tmp_path / train, tmp_path / other]):
        with pytest.raises(ValueError, match="several splits"):
            arrow_ops.dataset(source)


def test_a_word_inside_another_names_no_split(tmp_path):
    put(tmp_path, {name: [1] for name in ("train", "latest", "devices", "VALUES", "testsetup")})
    assert arrow_ops.info(tmp_path).rows == 5


def test_splits_that_are_asked_for(tmp_path):
    names = ["data/train-0.parquet", "data/test-0.parquet", "by/split=train/0", "by/split=test/0"]
    put(tmp_path, {name: [i] for i, name in enumerate(names)})
    assert ids_of(arrow_ops.dataset(f"{tmp_path}/data/train-*")) == [0]
    assert ids_of(arrow_ops.dataset([f"{tmp_path}/data/{s}-*" for s in ("train", "test")])) == [
        0,
        1,
    ]
    assert ids_of(arrow_ops.dataset(tmp_path / "by", filter=pc.field("split") == "train")) == [2]


def test_a_repositorys_splits_are_refused_whatever_they_are_called(tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("seen", "holdout"):
        pq.write_table(pa.table({"id": [1]}), tmp_path / f"data/{name}-00000-of-00001.parquet")
    assert arrow_ops.info(tmp_path).rows == 2
    (tmp_path / "README.md").touch()
    with pytest.raises(ValueError, match="several splits"):
        arrow_ops.info(tmp_path)


def test_only_the_files_that_state_json_lists_are_read(tmp_path):
    import datasets

    datasets.Dataset.from_dict({"id": [0, 1, 2]}).save_to_disk(tmp_path, num_shards=3)
    datasets.Dataset.from_dict({"id": [7, 8]}).save_to_disk(tmp_path, num_shards=2)
    datasets.load_from_disk(tmp_path).map(lambda row: {"id": -1})
    files = sorted(tmp_path.glob("*.arrow"))
    assert len(files) == 6
    assert ids_of(arrow_ops.dataset(tmp_path)) == [7, 8]
    assert ids_of(arrow_ops.dataset(f"{tmp_path}/*.arrow")) == [7, 8]
    with pytest.raises(ValueError, match="not part of the Hugging Face dataset"):
        arrow_ops.dataset(files)
    (tmp_path / "data-00001-of-00002.arrow").unlink()
    with pytest.raises(tf.errors.NotFoundError, match="00001-of-00002.arrow: state.json lists"):
        arrow_ops.dataset(tmp_path)


def test_a_dataset_dict_is_refused_whatever_its_splits_are_called(tmp_path):
    import datasets

    one = datasets.Dataset.from_dict({"id": [0]})
    both = datasets.DatasetDict({"seen": one, "held_out": one})
    both.save_to_disk(tmp_path)
    for source in (both, tmp_path, f"{tmp_path}/*/*.arrow"):
        with pytest.raises(ValueError, match="splits"):
            arrow_ops.dataset(source)


def test_a_hugging_face_format_is_honoured_and_a_transform_refused(tmp_path):
    import datasets

    data = datasets.Dataset.from_dict({"id": [1], "answer": [2]})
    assert rows_of(arrow_ops.dataset(data.with_format("numpy", columns=["id"]))) == {"id": [1]}
    doubled = data.with_transform(lambda rows: {"id": [2 * each for each in rows["id"]]})
    for use in (arrow_ops.dataset, lambda source: arrow_ops.write_dataset(source, tmp_path)):
        with pytest.raises(ValueError, match="has a transform"):
            use(doubled)
