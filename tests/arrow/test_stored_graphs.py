"""Graphs and iterator checkpoints that 0.1.0 stored, and those of each later version."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow import stored_graphs
from tests.arrow.reading import batches_of, ids_of, plain, rows_of
from tests.arrow.stored_graphs import ROWS, TAKEN

VERSION_2 = Path(__file__).parent / "fixtures/graphs-v2"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parent / "fixtures/graphs-0.1.0", tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    stored_graphs.fix_times()


def test_a_saved_model_runs_each_op():
    model = tf.saved_model.load("model")
    assert plain(model.decode(model.encode([[1, 2], [3, 4]]))) == [[1, 2], [3, 4]]
    batch = stored_graphs.record_batch()
    stream = batch.schema.serialize().to_pybytes() + batch.serialize().to_pybytes()
    assert plain(model.rows(stream)) == {"id": [1, -1], "tokens": [[7], [8, 9]]}
    data = arrow_ops.serialize({"x": np.arange(3)}).to_pybytes()
    assert plain(model.object(data)) == {"x": [0, 1, 2]}
    assert model.total() == sum(range(ROWS))


def loaded(name, **specs):
    variant = tf.raw_ops.DatasetFromGraph(graph_def=Path(f"{name}.graph").read_bytes())
    common = {"id": tf.TensorSpec([None], tf.int64), "name": tf.TensorSpec([None], tf.string)}
    return tf.data.experimental.from_variant(variant, {**common, **specs})


def test_a_graph_of_shuffled_shards_runs():
    rows = rows_of(loaded("shards", x=tf.TensorSpec([None, 2], tf.float32)))
    assert sorted(rows["id"]) == list(range(ROWS)) != rows["id"]
    assert rows["name"] == [b"row %d" % i for i in rows["id"]]
    assert rows["x"] == [[i, -i] for i in rows["id"]]


def test_a_graph_of_filtered_and_partitioned_parquet_runs():
    assert rows_of(loaded("sales", year=tf.TensorSpec([None], tf.int32))) == {
        "id": list(range(30, ROWS)),
        "name": [b"row %d" % i for i in range(30, ROWS)],
        "year": [0] * 30 + [1] * 60,
    }


@pytest.mark.parametrize("name", stored_graphs.CHECKPOINTED)
def test_a_checkpoint_finishes_its_epoch_with_the_rows_it_had_left(name):
    left = json.loads(Path("checkpoints/rows_left.txt").read_text())[name]
    iterator = iter(stored_graphs.checkpointed(name))
    tf.train.Checkpoint(iterator=iterator).read(f"checkpoints/{name}").assert_consumed()
    assert left
    assert sorted(ids_of(iterator)) == left


def test_a_checkpoint_of_another_worker_is_refused():
    iterator = iter(arrow_ops.dataset("shards", batch_size=7, shard=(1, 4)))
    with pytest.raises(tf.errors.FailedPreconditionError, match="workers was 2 and is 4"):
        tf.train.Checkpoint(iterator=iterator).read("checkpoints/share")


@pytest.mark.parametrize("name", stored_graphs.VERSION_2)
def test_a_graph_and_a_checkpoint_of_version_2_give_the_same_steps(name):
    steps = json.loads((VERSION_2 / "steps.txt").read_text())[name]
    variant = tf.raw_ops.DatasetFromGraph(graph_def=(VERSION_2 / f"{name}.graph").read_bytes())
    graph = tf.data.experimental.from_variant(variant, {"id": tf.TensorSpec([None], tf.int64)})
    assert batches_of(graph.take(len(steps))) == steps
    iterator = iter(stored_graphs.of_version_2(name))
    tf.train.Checkpoint(iterator=iterator).read(str(VERSION_2 / name)).assert_consumed()
    assert batches_of(next(iterator) for _ in steps[TAKEN:]) == steps[TAKEN:]
