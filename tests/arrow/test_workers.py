"""No row is lost or repeated, however the work is split."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorflow.python.distribute.input_ops import auto_shard_dataset

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of, ids_of

ROWS = 403


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    arrow_ops.write_dataset({"id": np.arange(ROWS)}, folder, rows_per_batch=25, shard_bytes=2000)
    return folder


def assert_exact(shares):
    assert sorted(row for share in shares for row in share) == list(range(ROWS))
    assert min(map(len, shares)) > ROWS / len(shares) - 25


def test_shards_are_exact_even_with_different_seeds(shards):
    datasets = [arrow_ops.dataset(shards, shard=(i, 3), shuffle=True) for i in range(3)]
    assert_exact([ids_of(dataset) for dataset in datasets])


def test_one_stored_batch_is_split_by_rows():
    table = {"id": np.arange(ROWS)}
    assert_exact([ids_of(arrow_ops.dataset(table, shard=(i, 2))) for i in range(2)])


# What tf.distribute does to a dataset on each worker. Pins the trick in _tensorflow/graph.py.
@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"shuffle": True, "seed": 1}])
def test_auto_sharding_splits_the_stored_batches(shards, options):
    dataset = arrow_ops.dataset(shards, batch_size=10, **options).map(lambda x: x).prefetch(1)
    shares = [ids_of(auto_shard_dataset(dataset, 3, index, 3)) for index in range(3)]
    assert_exact(shares)
    for share in shares:  # So none is fetched by two workers.
        assert set(share) == {row for row in range(ROWS) if row - row % 25 in set(share)}


def test_auto_sharding_leaves_an_explicit_share_alone(shards):
    datasets = [arrow_ops.dataset(shards, shard=(i, 2)) for i in range(2)]
    assert_exact([ids_of(auto_shard_dataset(each, 2, i, 2)) for i, each in enumerate(datasets)])


def test_an_unseeded_shuffle_is_never_split_by_batch(shards):
    out_of_reach = arrow_ops.dataset(shards, shuffle=True).take_while(lambda _: True)
    with pytest.raises(tf.errors.NotFoundError, match="shard"):
        ids_of(auto_shard_dataset(out_of_reach, 2, 0, 2))


def test_equal_steps_spreads_the_last_rows_over_the_workers(shards):
    dataset = arrow_ops.dataset(shards, batch_size=32, equal_steps=True, shuffle=True)
    shares = [batches_of(auto_shard_dataset(dataset, 4, index, 4)) for index in range(4)]
    assert [[len(batch) for batch in share] for share in shares] == [
        [32, 32, 32, last] for last in (4, 5, 5, 5)
    ]
    assert_exact([[row for batch in share for row in batch] for share in shares])


def steps_of(shares):
    """The global batches of two epochs."""
    batches = [batches_of(share) + batches_of(share) for share in shares]
    return [[row for batch in step for row in batch] for step in zip(*batches, strict=True)]


@settings(max_examples=6)
@given(st.sampled_from([2, 3, 4, 8]), st.sampled_from([24, 48]), st.booleans(), st.integers(0, 40))
def test_a_job_goes_on_with_any_number_of_workers(shards, workers, global_batch, shuffle, start):
    options = {"equal_steps": True, "shuffle": shuffle, "seed": 9}
    alone = arrow_ops.dataset(shards, batch_size=global_batch, **options)
    expected = batches_of(alone.repeat().skip(start).take(2 * len(alone) - start % len(alone)))
    options.update(batch_size=global_batch // workers, start_step=start)
    shares = [arrow_ops.dataset(shards, shard=(i, workers), **options) for i in range(workers)]
    assert steps_of(shares) == expected


@pytest.mark.parametrize("start", [0, 5])
def test_tf_distribute_gives_the_steps_of_one_worker(shards, start):
    options = {"equal_steps": True, "drop_remainder": True, "shuffle": True, "seed": 9}
    expected = batches_of(arrow_ops.dataset(shards, batch_size=16, **options))[start:]
    dataset = arrow_ops.dataset(shards, batch_size=16, start_step=start, **options)
    # With a static batch size, each replica takes its part of a global batch at a time.
    shares = [batches_of(auto_shard_dataset(dataset.rebatch(4), 4, i, 4)) for i in range(4)]
    steps = [[row for batch in step for row in batch] for step in zip(*shares, strict=True)]
    assert steps == expected[: len(expected) // 4 * 4]


def test_start_step_counts_the_steps_that_auto_sharding_gave(shards):
    def share(start):
        options = {"drop_remainder": True, "shuffle": True, "seed": 9, "start_step": start}
        dataset = arrow_ops.dataset(shards, batch_size=16, equal_steps=True, **options)
        return batches_of(auto_shard_dataset(dataset.rebatch(4).repeat(), 4, 1, 4).take(60 - start))

    assert share(52) == share(0)[52:]  # Of 25 steps in an epoch, 24 are taken.


def test_start_step_needs_a_batch_that_auto_sharding_divides(shards):
    dataset = arrow_ops.dataset(shards, batch_size=16, start_step=5)
    with pytest.raises(tf.errors.InvalidArgumentError, match="that the 3 workers divide"):
        ids_of(auto_shard_dataset(dataset, 3, 0, 3))


def test_workers_together_fetch_the_data_once(bucket, link):
    rows, row_bytes = 3200, 25_000  # More than the least buffer, so it is read in runs.
    data = {"id": np.arange(rows), "image": np.zeros((rows, row_bytes), np.uint8)}
    arrow_ops.write_dataset(data, f"s3://{bucket}/d")
    link.clear_requests()
    options = {"batch_size": 16, "equal_steps": True, "shuffle": True, "seed": 0}
    shares = [arrow_ops.dataset(f"s3://{bucket}/d", shard=(i, 4), **options) for i in range(4)]
    assert sorted(row for share in shares for row in ids_of(share)) == list(range(rows))
    assert link.bytes_down("GET") < 1.1 * rows * row_bytes


@pytest.mark.parametrize("policy", ["OFF", "DYNAMIC"])
def test_the_graph_travels_to_a_data_service(shards, tmp_path, policy):
    pq.write_table(pa.table({"id": [ROWS]}), tmp_path / "more.parquet")
    service = tf.data.experimental.service
    dispatcher = service.DispatchServer()
    address = dispatcher.target.partition("://")[2]
    worker = service.WorkerServer(service.WorkerConfig(address))
    dataset = arrow_ops.dataset([shards, tmp_path], batch_size=100, shuffle=True)
    served = dataset.apply(service.distribute(service.ShardingPolicy[policy], dispatcher.target))
    assert sorted(ids_of(served)) == list(range(ROWS + 1))
    del worker
