"""`python -m tf_arrow_ops pack`."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import ids_of, rows_of, write_ipc
from tf_arrow_ops._cli.main import main


@pytest.fixture
def pack(tmp_path):
    (tmp_path / "in").mkdir()
    return lambda *flags: main(["pack", str(tmp_path / "in"), str(tmp_path / "out"), *flags])


def write_records(path, records, compression=""):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)


def example(**features):
    message = tf.train.Example()
    for name, (kind, values) in features.items():
        getattr(message.features.feature[name], f"{kind}_list").value.extend(values)
    return message.SerializeToString()


def test_small_files_are_kept_labelled_and_shuffled(pack, tmp_path, capsys):
    names = [f"{kind}/{i:02}.jpg" for kind in ("cat", "dog/young") for i in range(40)]
    for name in [*names, "LICENSE.txt", "cat/.DS_Store", "cat/Thumbs.db"]:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(f"bytes of {name}")
    assert pack() == 0
    output = capsys.readouterr()
    assert "80 rows into 1 shard" in output.out
    assert "80/80" in output.err
    assert "Leaving out 2" in output.err

    table = pa.ipc.open_file(*(tmp_path / "out").glob("*.arrow")).read_all()
    assert json.loads(table.schema.metadata[b"classes"]) == ["cat", "dog"]
    assert table["path"].to_pylist() != names
    assert table.sort_by("path").to_pylist() == [
        {"data": f"bytes of {name}".encode(), "path": name, "label": int(name[0] == "d")}
        for name in names
    ]
    assert pack() == 1
    assert "--overwrite replaces them" in capsys.readouterr().err


def test_examples_become_columns(pack, tmp_path):
    first = [
        example(id=("int64", [i]), pair=("float", [i, 0.5]), words=("bytes", [b"a"]))
        for i in range(200)
    ]
    write_records(tmp_path / "in" / "a", first, "GZIP")
    last = example(id=("int64", [200]), words=("bytes", [b"b", b"c"]), late=("int64", [7]))
    write_records(tmp_path / "in" / "b", [last])
    assert pack("--compression", "zstd") == 0
    assert rows_of(arrow_ops.dataset(tmp_path / "out", fill_nulls=-1)) == {
        "id": list(range(201)),
        "pair": [[i, 0.5] for i in range(200)] + [[-1, -1]],
        "words": [[b"a"]] * 200 + [[b"b", b"c"]],
        "late": [-1] * 200 + [7],
    }


def test_other_records_are_kept_whole(pack, tmp_path):
    sequence = tf.train.SequenceExample.FromString(example(id=("int64", [1])))
    sequence.feature_lists.feature_list["steps"].feature.add().int64_list.value.append(2)
    write_records(tmp_path / "in" / "a", [sequence.SerializeToString()])
    assert pack() == 0
    assert rows_of(arrow_ops.dataset(tmp_path / "out")) == {"data": [sequence.SerializeToString()]}


def test_a_truncated_record_file_is_named(pack, tmp_path, capsys):
    path = tmp_path / "in" / "a"
    write_records(path, [example(id=("int64", [i])) for i in range(5)])
    path.write_bytes(path.read_bytes()[:-3])
    assert pack() == 1
    assert f"error: {path}: truncated" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_arrow_and_parquet_are_rewritten(pack, tmp_path):
    growing = [pa.DictionaryArray.from_arrays([len(v) - 1], v) for v in (["a"], ["a", "b"])]
    table = pa.table({"id": pa.chunked_array(growing)})
    write_ipc(tmp_path / "in" / "1", table, emit_dictionary_deltas=True)
    pq.write_table(pa.table({"id": ["c"]}), tmp_path / "in" / "2")
    with pytest.raises(tf.errors.UnimplementedError, match="`pack` can rewrite them"):
        ids_of(arrow_ops.dataset(tmp_path / "in"))
    assert pack() == 0
    assert ids_of(arrow_ops.dataset(tmp_path / "out")) == [b"a", b"b", b"c"]


def test_shards_below_the_source_are_not_packed_again(tmp_path):
    pq.write_table(pa.table({"id": [1]}), tmp_path / "data.parquet")
    for _ in range(2):
        assert main(["pack", str(tmp_path), str(tmp_path / "shards"), "--overwrite"]) == 0
    assert ids_of(arrow_ops.dataset(tmp_path / "shards")) == [1]


@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_shards_with_no_records_are_passed_over(pack, tmp_path, compression):
    for name, ids in {"a": [], "b": [1, 2], "c": []}.items():
        write_records(
            tmp_path / "in" / name, [example(id=("int64", [i])) for i in ids], compression
        )
    assert pack() == 0
    assert ids_of(arrow_ops.dataset(tmp_path / "out")) == [1, 2]


@pytest.mark.parametrize("option", [{"include": "a*"}, {"classes": "cat,dog"}, {"format": "files"}])
def test_an_option_that_a_list_of_files_would_ignore_is_refused(tmp_path, option):
    pq.write_table(pa.table({"label": [1]}), tmp_path / "b.parquet")
    with pytest.raises(ValueError, match="need one file, folder or glob"):
        arrow_ops.pack([tmp_path / "b.parquet"], tmp_path / "out", **option)
