"""The order of the rows, and starting anywhere in it. native/schedule tests the laws at length."""

import shutil

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of, ids_of

ROWS = 3000
ROW_BYTES = 20_000
SHUFFLED = {"batch_size": 256, "shuffle": True, "seed": 1, "shuffle_buffer": "16MiB"}


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """Nearly four times the buffer."""
    folder = tmp_path_factory.mktemp("wide")
    data = {"id": np.arange(ROWS), "image": np.zeros((ROWS, ROW_BYTES), np.uint8)}
    arrow_ops.write_dataset(data, folder, shard_bytes="16MiB")
    return folder


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("narrow")
    arrow_ops.write_dataset({"id": np.arange(100)}, folder, rows_per_batch=7)
    return folder


def test_rows_sorted_into_classes_mix_as_in_a_permutation(wide):
    batches = batches_of(arrow_ops.dataset(wide, **SHUFFLED))
    assert sorted(row for batch in batches for row in batch) == list(range(ROWS))
    assert np.mean([len({row // 3 for row in batch}) for batch in batches[:-1]]) >= 225


def test_a_copy_on_s3_has_the_same_order_and_a_late_start_fetches_only_the_rest(
    wide, minio, bucket, link
):
    for path in wide.glob("*.arrow"):
        minio.client().upload_file(str(path), bucket, f"copy/{path.name}")
    late = arrow_ops.dataset(f"s3://{bucket}/copy", start_step=10, **SHUFFLED)
    link.clear_requests()
    assert batches_of(late) == batches_of(arrow_ops.dataset(wide, **SHUFFLED))[10:]
    assert link.bytes_down("GET") < 0.4 * ROWS * ROW_BYTES  # 15% of the rows, in checked blocks.


@settings(max_examples=8)
@given(st.integers(0, 40), st.sampled_from([None, 8, 25]), st.booleans())
def test_start_step_counts_across_epochs(narrow, start, batch_size, shuffle):
    options = {"batch_size": batch_size, "shuffle": shuffle, "seed": 3}
    whole = arrow_ops.dataset(narrow, **options)
    late = arrow_ops.dataset(narrow, start_step=start, **options)
    assert len(late.map(lambda batch: batch)) == len(whole)
    expected = batches_of(whole.repeat().skip(start).take(3 * len(whole)))
    first, second = batches_of(late), batches_of(late)
    assert (len(first), len(second)) == (len(whole) - start % len(whole), len(whole))
    assert first + second == expected[: len(first + second)]


def test_a_start_after_a_trillion_steps_is_at_once(narrow):
    late = arrow_ops.dataset(narrow, batch_size=10, shuffle=True, seed=0, start_step=10**12 + 7)
    assert len(set(ids_of(late))) == 30


def test_start_step_takes_a_variable(narrow):
    late = arrow_ops.dataset(narrow, batch_size=10, start_step=tf.Variable(9))
    assert ids_of(late) == list(range(90, 100))


def test_a_pass_that_is_left_early_is_not_repeated(narrow):
    head = arrow_ops.dataset(narrow, batch_size=10, shuffle=True, seed=0).take(1)
    assert ids_of(head) != ids_of(head)


def test_a_folder_that_moves_keeps_its_order(narrow, tmp_path):
    shutil.copytree(narrow, tmp_path / "moved")
    options = {"shuffle": True, "seed": 0, "split": (0, 0.5)}
    here, there = (arrow_ops.dataset(each, **options) for each in (narrow, tmp_path / "moved"))
    assert ids_of(here) == ids_of(there)
