"""TensorFlow's and Keras's own ways of saving and loading work unchanged."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
from tensorflow.io import gfile

from tests.s3.stored import MIB, noise, read
from tools.link import Fault


@pytest.mark.parametrize(("scheme", "compression"), [("s3", ""), ("s3e", ""), ("s3e", "GZIP")])
def test_tfrecords(bucket, scheme, compression):
    records = [noise(1000, seed) for seed in range(60)]
    for shard in range(3):
        with tf.io.TFRecordWriter(f"{scheme}://{bucket}/t-{shard}", compression) as writer:
            for record in records[shard * 20 :][:20]:
                writer.write(record)
    files = tf.data.Dataset.list_files(f"{scheme}://{bucket}/t-*", shuffle=False)
    assert list(tf.data.TFRecordDataset(files, compression).as_numpy_iterator()) == records


def test_a_truncated_shard_is_data_loss(stored):
    with tf.io.TFRecordWriter(stored.url("whole")) as writer:
        writer.write(noise(1000))
    with pytest.raises(tf.errors.DataLossError, match="truncated record"):
        list(tf.data.TFRecordDataset(stored.put("cut", stored.get("whole")[:500])))


def test_text_lines(stored):
    lines = tf.data.TextLineDataset(stored.put("lines", b"one\r\ntwo\nthree"))
    assert list(lines.as_numpy_iterator()) == [b"one", b"two", b"three"]


def test_checkpoint_manager(stored):
    step = tf.Variable(0)
    checkpoint = tf.train.Checkpoint(step=step)
    manager = tf.train.CheckpointManager(checkpoint, stored.url("run"), max_to_keep=2)
    for _ in range(3):
        step.assign_add(1)
        manager.save()
    step.assign(0)
    checkpoint.restore(tf.train.latest_checkpoint(stored.url("run"))).assert_consumed()
    assert step == 3
    kept = [f"run/ckpt-{n}.{end}" for n in (2, 3) for end in ("data-00000-of-00001", "index")]
    assert stored.listing() == ["run/", "run/checkpoint", *kept]


def test_a_checkpoint_larger_than_one_put_or_copy(stored, link):
    refusal = {"status": 400, "code": "EntityTooLarge", "times": None, "method": "PUT"}
    link.inject(
        Fault("status", larger_than=8 * MIB, **refusal),
        Fault("status", target=r"data-\d+-of-\d+$", header="x-amz-copy-source", **refusal),
    )
    values = np.frombuffer(noise(20 * MIB), np.int32)
    saved = tf.train.Checkpoint(v=tf.Variable(values)).save(stored.url("c"))
    restored = tf.Variable(np.zeros_like(values))
    tf.train.Checkpoint(v=restored).restore(saved).assert_consumed()
    np.testing.assert_array_equal(restored, values)
    assert any("x-amz-copy-source-range" in each.headers for each in link.requests("PUT"))
    assert stored.open_uploads() == []


def test_saved_model(stored):
    module = tf.Module()
    module.factor = tf.Variable(3.0)
    module.scale = tf.function(lambda x: x * module.factor, [tf.TensorSpec([])])
    tf.saved_model.save(module, stored.url("model"))
    loaded = tf.saved_model.load(stored.url("model"))
    assert loaded.scale(2.0) == 6


def test_keras_model_and_weights(stored):
    def build():
        return keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])

    model, other = build(), build()
    model.save(stored.url("m.keras"))
    model.save_weights(stored.url("m.weights.h5"))
    other.load_weights(stored.url("m.weights.h5"))
    for loaded in (keras.saving.load_model(stored.url("m.keras")), other):
        np.testing.assert_array_equal(loaded.get_weights()[0], model.get_weights()[0])


def test_tensorboard_follows_summaries_as_they_are_flushed(stored):
    writer = tf.summary.create_file_writer(stored.url("logs"))
    (path,) = gfile.glob(stored.url("logs/events*"))
    loader = EventFileLoader(path)
    for step in range(3):
        with writer.as_default():
            tf.summary.scalar("loss", 0.5, step)
        writer.flush()
        assert [each.step for each in loader.Load() if each.summary.value] == [step]
    writer.close()


def test_copying_between_disk_and_both_schemes(stored, tmp_path):
    data = noise(MIB)
    (tmp_path / "in").write_bytes(data)
    gfile.copy(tmp_path / "in", stored.url("a"))
    gfile.copy(stored.url("a"), f"s3e://{stored.bucket}/b")
    gfile.copy(stored.url("b"), tmp_path / "out")
    assert read(tmp_path / "out") == data
