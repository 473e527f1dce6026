"""write_dataset, and the stored format."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of, plain, rows_of
from tests.arrow.test_types import TABLE as EVERY_TYPE

FIXTURE = Path(__file__).parent / "fixtures" / "shard-v1.arrow"


def read_back(paths):
    return pa.concat_tables(pa.ipc.open_file(path).read_all() for path in paths)


def batch_sizes(path):
    reader = pa.ipc.open_file(path)
    return [reader.get_batch(i).num_rows for i in range(reader.num_record_batches)]


def test_a_shard_of_version_1_still_opens():
    assert pa.ipc.open_file(FIXTURE).metadata == {
        b"tf_ingest.shard_version": b"1",
        b"tf_ingest.batch_rows": b"2,1",
    }
    assert rows_of(arrow_ops.dataset(FIXTURE)) == {
        "image": np.arange(12).reshape(3, 2, 2).tolist(),
        "weight": [0.5, 1, -2],
        "name": [b"a", b"bc", b"a"],
        "tokens": [[1], [], [2, 3]],
    }


@pytest.mark.parametrize("compression", [None, "lz4", "ZSTD"])
def test_pyarrow_reads_every_type_back(tmp_path, compression):
    table = EVERY_TYPE.drop_columns(["string_view", "binary_view"])
    paths = arrow_ops.write_dataset(table, tmp_path, rows_per_batch=3, compression=compression)
    read_back(paths).validate(full=True)
    assert read_back(paths).equals(table)
    assert pa.ipc.open_stream(Path(paths[0]).read_bytes()[8:]).read_all().equals(table)


def test_every_buffer_is_aligned(tmp_path):
    (path,) = arrow_ops.write_dataset(EVERY_TYPE, tmp_path, rows_per_batch=3)
    table = pa.ipc.open_file(pa.memory_map(path)).read_all()
    buffers = [b for column in table.columns for chunk in column.chunks for b in chunk.buffers()]
    assert {each.address % 64 for each in buffers if each is not None and each.size} == {0}


def test_arrays_of_all_kinds(tmp_path):
    grid = np.arange(12).reshape(2, 2, 3)
    data = {
        "transposed": grid.transpose(0, 2, 1),
        "big_endian": grid.astype(">i4"),
        "stacked": list(grid),
        "half": tf.cast(grid, tf.bfloat16),
        "words": tf.constant([["a", "b"], ["c", "d"]]),
        "ragged": tf.ragged.constant([[[1], []], [[2, 3]]]),
        "nested": {"a": np.array([True, False]), "b": tf.constant([1.5, 2])},
    }
    batch = arrow_ops.dataset(arrow_ops.write_dataset(data, tmp_path)).get_single_element()
    assert batch["half"].dtype == tf.bfloat16
    assert plain(batch) == {
        "transposed": grid.transpose(0, 2, 1).tolist(),
        **dict.fromkeys(["big_endian", "stacked", "half"], grid.tolist()),
        "words": [[b"a", b"b"], [b"c", b"d"]],
        "ragged": [[[1], []], [[2, 3]]],
        "nested": {"a": [True, False], "b": [1.5, 2]},
    }


def test_a_stream_is_rebatched_and_split(tmp_path):
    source = tf.data.Dataset.range(1000).batch(7).map(lambda ids: {"id": ids})
    paths = arrow_ops.write_dataset(source, tmp_path, rows_per_batch=128, shard_bytes="4 KiB")
    assert [batch_sizes(path) for path in paths] == [[128] * 3, [128] * 3, [128, 104]]
    assert read_back(paths)["id"].to_pylist() == list(range(1000))


def test_a_stream_is_not_held_in_memory(tmp_path):
    held = []

    def batches():
        for _ in range(40):
            held.append(pa.total_allocated_bytes())
            yield pa.table({"x": pa.repeat(1, 1 << 17)})

    arrow_ops.write_dataset(batches(), tmp_path)
    assert max(held) - held[0] < 8 << 20


def test_dictionaries_may_change_in_a_stream(tmp_path):
    batches = [{"id": pa.array([each]).dictionary_encode()} for each in "ab"]
    assert read_back(arrow_ops.write_dataset(batches, tmp_path))["id"].to_pylist() == ["a", "b"]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda coded: pa.ListViewArray.from_arrays([0], [1], coded),
        lambda coded: pa.RunEndEncodedArray.from_arrays([1], coded),
        lambda coded: pa.ExtensionArray.from_storage(pa.opaque(coded.type, "a", "b"), coded),
    ],
    ids=["list view", "runs", "extension"],
)
def test_dictionaries_may_change_inside_any_type(tmp_path, wrap):
    columns = [wrap(pa.array([each]).dictionary_encode()) for each in "ab"]
    paths = arrow_ops.write_dataset([{"x": each} for each in columns], tmp_path, rows_per_batch=1)
    assert read_back(paths)["x"].to_pylist() == [each.to_pylist()[0] for each in columns]


def test_dictionaries_that_cannot_be_made_one(tmp_path):
    words = [[f"{chunk}-{i}" for i in range(100)] for chunk in range(2)]
    chunks = [pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), w) for w in words]
    paths = arrow_ops.write_dataset(pa.table({"x": pa.chunked_array(chunks)}), tmp_path)
    assert read_back(paths)["x"].to_pylist() == words[0] + words[1]


def test_no_rows_still_keep_the_schema(tmp_path):
    dataset = arrow_ops.dataset(arrow_ops.write_dataset({"id": np.zeros((0, 3))}, tmp_path))
    assert dataset.element_spec["id"].shape.as_list() == [None, 3]
    assert ids_of(dataset) == []


def test_overwrite_replaces_only_shards(tmp_path):
    arrow_ops.write_dataset({"id": [1, 2, 3]}, tmp_path, rows_per_batch=1, shard_bytes=1)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        arrow_ops.write_dataset({"id": [4]}, tmp_path)
    itself = arrow_ops.dataset(tmp_path).map(lambda batch: {"id": batch["id"] * 2})
    (path,) = arrow_ops.write_dataset(itself, tmp_path, overwrite=True)
    assert sorted(tmp_path.glob("*.*")) == [tmp_path / "notes.txt", Path(path)]
    assert ids_of(arrow_ops.dataset(tmp_path)) == [2, 4, 6]


def test_an_interrupted_write_shows_nothing_and_loses_nothing(tmp_path):
    old = arrow_ops.write_dataset({"id": [9]}, tmp_path)

    def batches():
        yield from ({"id": [i]} for i in range(5))
        assert len(list(tmp_path.iterdir())) > 3
        assert ids_of(arrow_ops.dataset(tmp_path)) == [9]  # As a kill would leave it.
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        arrow_ops.write_dataset(
            batches(), tmp_path, rows_per_batch=1, shard_bytes=1, overwrite=True
        )
    assert [str(path) for path in tmp_path.glob("*.*")] == old


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"a": [1], "b": [1, 2]}, "differ in their number of rows"),
        ({"a": 5}, "column 'a': expected one value for each row"),
        ({"a": np.zeros(2, complex)}, "column 'a'"),
        ([{"a": [1]}, {"a": [1.5]}], "column 'a' is double in batch 2, but int64"),
        ([{"a": [1]}, {"b": [1]}], r"batch 2 has the columns \['b'\]"),
        ([], "no batches"),
        ({}, "no columns"),
    ],
)
def test_bad_data_is_named(tmp_path, data, message):
    with pytest.raises(ValueError, match=message):
        arrow_ops.write_dataset(data, tmp_path)
    assert not list(tmp_path.rglob("*.*"))


def test_a_producer_may_refill_one_buffer(tmp_path):
    def batches():
        buffer = np.empty((3, 1), np.int64)
        for start in range(0, 30, 3):
            buffer[:, 0] = range(start, start + 3)
            yield {"id": buffer[:, 0], "tensor": buffer}

    arrow_ops.write_dataset(batches(), tmp_path, rows_per_batch=8)
    assert rows_of(arrow_ops.dataset(tmp_path)) == {
        "id": list(range(30)),
        "tensor": [[i] for i in range(30)],
    }


def test_numpy_bytes_keep_their_zeros(tmp_path):
    paths = arrow_ops.write_dataset({"id": np.array([b"a\0b", b"c"])}, tmp_path)
    assert read_back(paths)["id"].to_pylist() == [b"a\0b", b"c"]


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_every_shard_has_the_dictionaries_that_were_encoded_once(tmp_path, compression):
    words = [pa.array([f"{c}{i}" for i in range(100)]).dictionary_encode() for c in "ab"]
    table = pa.table(words, ["a", "b"])
    options = {"rows_per_batch": 10, "shard_bytes": 1, "compression": compression}
    paths = arrow_ops.write_dataset(table, tmp_path, **options)
    assert len(paths) == 10
    assert read_back(paths).to_pylist() == table.to_pylist()
