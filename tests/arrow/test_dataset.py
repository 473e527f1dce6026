"""Batching, shuffling, checkpoints and memory."""

import gc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of, ids_of

ROWS = 1000


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    ids = np.arange(ROWS)
    data = {"id": ids, "x": np.float32(ids[:, None] * [1, -1]), "label": ids // 100}
    assert len(arrow_ops.write_dataset(data, folder, rows_per_batch=30, shard_bytes=4000)) > 5
    return folder


@pytest.mark.parametrize(
    ("options", "sizes"),
    [
        ({}, [30] * 33 + [10]),
        ({"batch_size": 256}, [256, 256, 256, 232]),
        ({"batch_size": 256, "drop_remainder": True, "read_mode": "pread"}, [256] * 3),
        ({"batch_size": 2000, "drop_remainder": True}, []),
    ],
)
def test_rows_are_rebatched_across_shards(shards, options, sizes):
    dataset = arrow_ops.dataset(shards, **options)
    batches = batches_of(dataset)
    assert [len(batch) for batch in batches] == sizes
    assert [row for batch in batches for row in batch] == list(range(sum(sizes)))
    assert len(dataset.map(lambda batch: batch)) == len(sizes)


def test_it_is_ready_for_fit(shards):
    dataset = arrow_ops.dataset(shards, columns="x", label="id", batch_size=500, shuffle=True)
    inputs = {"x": tf.keras.Input([2], name="x")}
    layer = tf.keras.layers.Dense(1, kernel_initializer=tf.keras.initializers.Constant([[1], [0]]))
    model = tf.keras.Model(inputs, layer(inputs["x"]))
    model.compile("sgd", "mse")
    assert model.fit(dataset, epochs=2, verbose=0).history["loss"] == [0, 0]


def test_several_labels_are_a_dict(shards):
    features, labels = arrow_ops.dataset(shards, label=["id", "label"]).element_spec
    assert (set(features), set(labels)) == ({"x"}, {"id", "label"})


def test_shuffles_repeat_with_the_seed_and_differ_by_epoch(shards):
    def epochs(seed):
        dataset = arrow_ops.dataset(shards, shuffle=True, seed=seed, shuffle_buffer=300)
        twice = ids_of(dataset.repeat(2))
        return [twice[:ROWS], twice[ROWS:], ids_of(dataset)]

    first = epochs(0)
    assert first == epochs(0)
    orders = first + epochs(None)
    assert all(sorted(order) == list(range(ROWS)) for order in orders)
    assert len({tuple(order) for order in orders}) == 6


def test_data_sorted_by_class_is_mixed_by_a_buffer_of_a_tenth(tmp_path):
    arrow_ops.write_dataset({"id": np.arange(20_000) // 2000}, tmp_path, rows_per_batch=200)
    dataset = arrow_ops.dataset(tmp_path, batch_size=200, shuffle=True, shuffle_buffer=2000, seed=3)
    assert {len(set(batch)) for batch in batches_of(dataset)} == {10}


def test_two_iterators_can_share_a_kernel(shards):
    dataset = arrow_ops.dataset(shards, columns="id", batch_size=100)
    pairs = tf.data.Dataset.zip(dataset, dataset.skip(3))
    assert [(a["id"][0].numpy(), b["id"][0].numpy()) for a, b in pairs] == [
        (start, start + 300) for start in range(0, 700, 100)
    ]


def address_of(tensor):
    return np.asarray(memoryview(tensor)).ctypes.data


def file_behind(tensor):
    for line in Path("/proc/self/maps").read_text().splitlines():
        start, end = (int(each, 16) for each in line.split()[0].split("-"))
        if start <= address_of(tensor) < end:
            return line.split()[-1]
    raise AssertionError("the tensor is nowhere")


@pytest.mark.parametrize(("read_mode", "is_mapped"), [("auto", True), ("pread", False)])
def test_images_alias_the_mapping_and_keep_it_alive(tmp_path, read_mode, is_mapped):
    images = np.random.default_rng(0).integers(0, 255, (48, 31, 33, 3), np.uint8)
    data = {"odd": ["abc"] * 48, "image": images}
    (path,) = arrow_ops.write_dataset(data, tmp_path, rows_per_batch=16)
    batches = [batch["image"] for batch in arrow_ops.dataset(path, read_mode=read_mode)]
    gc.collect()
    assert [file_behind(batch) == path for batch in batches] == [is_mapped] * 3
    np.testing.assert_array_equal(np.concatenate(batches), images)


def test_an_op_never_writes_into_a_mapping(tmp_path):
    arrow_ops.write_dataset({"id": np.arange(4096)}, tmp_path)
    dataset = arrow_ops.dataset(tmp_path).map(lambda batch: {"id": batch["id"] + 1})
    assert ids_of(dataset) == list(range(1, 4097))


def test_a_table_in_memory_is_aliased_and_lives_as_long_as_its_dataset():
    column = pa.array(range(4096))
    address = column.buffers()[1].address
    iterator = iter(arrow_ops.dataset(pa.table({"id": column})).prefetch(1))
    del column
    gc.collect()
    assert address_of(next(iterator)["id"]) == address


def test_a_dataset_can_be_made_while_a_function_is_traced(shards):
    def both(_):
        table = arrow_ops.dataset({"id": [7]})
        return arrow_ops.dataset(shards, columns="id").take(1).concatenate(table)

    dataset = tf.data.Dataset.range(2).flat_map(both)
    gc.collect()
    assert ids_of(dataset) == [*range(30), 7] * 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"batch_size": 0}, "batch_size must be a whole number of at least 1"),
        ({"batch_size": 2.5}, "batch_size must be"),
        ({"drop_remainder": True}, "need a batch_size"),
        ({"shuffle": 1000}, "see shuffle_buffer"),
        ({"shuffle_buffer": "lots"}, "expected a size"),
        ({"shard": (2, 2)}, "index below count"),
        ({"split": (0.8, 0.2)}, "split is"),
        ({"split": 0.8}, "split is"),
        ({"split": (0, 80)}, "split is"),
        ({"split": (0, 1e-7)}, "a split holds at least"),
        ({"weights": [1, -1], "batch_size": 2}, "none negative"),
        ({"weights": [1, 1], "batch_size": 2}, "2 weights need a list of as many sources"),
        ({"start_step": -1}, "start_step must be"),
        ({"start_step": 1, "shuffle": True}, "start_step needs the seed"),
        ({"resume": "backup"}, "resume is an arrow_ops.BackupAndRestore"),
        ({"on_error": "ignore"}, "on_error is"),
        ({"read_mode": "fast"}, "read_mode is one of"),
        ({"columns": []}, "one or more names"),
        ({"label": "lable"}, r"no column 'lable'; the nearest are \['label'"),
    ],
)
def test_a_bad_argument_is_named(shards, options, message):
    with pytest.raises(ValueError, match=message):
        arrow_ops.dataset(shards, **options)


def test_the_process_exits_cleanly_while_python_reads_ahead(run_python):
    run_python("""
        import numpy as np, pyarrow as pa, pyarrow.parquet as pq
        import tf_arrow_ops as arrow_ops
        import tensorflow as tf
        untuned = tf.data.Options()
        untuned.autotune.enabled = False  # Or the exit waits out the tuner's sleep.
        data = {"id": np.arange(200_000)}
        pq.write_table(pa.table(data), "data.parquet", row_group_size=2000)
        datasets = [arrow_ops.dataset(each, batch_size=512) for each in ("data.parquet", data)]
        readers = [iter(each.repeat().prefetch(10_000).with_options(untuned)) for each in datasets]
        kept = [next(reader) for reader in readers]
    """)
