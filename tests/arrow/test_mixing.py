"""`weights`."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of, ids_of

MIXED = {"weights": [7, 2, 1], "shuffle": True, "seed": 0}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Ids from 0, from 1000 and from 2000."""
    folder = tmp_path_factory.mktemp("sources")
    arrow_ops.write_dataset({"id": np.arange(700)}, folder / "web", rows_per_batch=50)
    pq.write_table(pa.table({"id": np.arange(1000, 1090)}), folder / "code", row_group_size=40)
    return [folder / "web", folder / "code", {"id": np.arange(2000, 2003)}]


@pytest.mark.parametrize("shuffle", [False, True])
def test_each_batch_holds_each_share_and_each_source_has_its_own_epochs(sources, shuffle):
    mixture = arrow_ops.dataset(sources, batch_size=32, **{**MIXED, "shuffle": shuffle})
    assert mixture.cardinality() == tf.data.INFINITE_CARDINALITY
    batches = np.array(batches_of(mixture.take(100)))
    for number, (share, rows) in enumerate([(0.7, 700), (0.2, 90), (0.1, 3)]):
        is_its = batches // 1000 == number
        assert np.all(abs(is_its.sum(1) - 32 * share) < 1)
        assert abs(is_its.sum() - 3200 * share) <= 2
        times = np.bincount(batches[is_its] % 1000, minlength=rows)
        assert times.max() - times.min() <= 1


def test_it_shards_and_resumes(sources):
    def steps(workers, start):
        options = {"batch_size": 24 // workers, "equal_steps": True, "start_step": start, **MIXED}
        shares = [arrow_ops.dataset(sources, shard=(i, workers), **options) for i in range(workers)]
        return np.hstack([batches_of(share.take(60 - start)) for share in shares]).tolist()

    assert steps(3, 37) == steps(1, 0)[37:]


def test_each_of_five_workers_gets_a_mixture(sources):
    share = arrow_ops.dataset(sources, batch_size=13, shard=(1, 5), equal_steps=True, **MIXED)
    assert {sum(row < 1000 for row in batch) for batch in batches_of(share.take(50))} == {9, 10}


def test_it_splits(sources):
    mixture = arrow_ops.dataset(sources[:2], batch_size=50, weights=[1, 1], split=(0.5, 1))
    alone = [ids_of(arrow_ops.dataset(each, split=(0.5, 1))) for each in sources[:2]]
    assert set(ids_of(mixture.take(20))) == {*alone[0], *alone[1]}


def test_a_source_with_no_weight_is_not_opened(sources):
    mixture = arrow_ops.dataset([sources[2], "missing"], batch_size=4, weights=[1, 0])
    assert ids_of(mixture.take(1)) == [2000, 2001, 2002, 2000]


def test_a_source_with_no_rows_is_refused(sources):
    with pytest.raises(tf.errors.InvalidArgumentError, match="a source of the mixture has no rows"):
        arrow_ops.dataset([sources[0], {"id": np.arange(0)}], batch_size=4, weights=[1, 1])
