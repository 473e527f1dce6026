"""Iterator checkpoints."""

import numpy as np
import pytest
import tensorflow as tf

import tf_arrow_ops as arrow_ops
from tests.arrow.reading import batches_of

SAVED = {"batch_size": 64, "shuffle": True, "seed": 5, "shard": (0, 2), "split": (0, 0.9)}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    return arrow_ops.write_dataset(
        {"id": np.arange(1000)}, folder, rows_per_batch=30, shard_bytes=2000
    )


def iterator(source, *, symbolic=False, **arguments):
    options = tf.data.Options()
    options.experimental_symbolic_checkpoint = symbolic
    return iter(arrow_ops.dataset(source, **arguments).repeat(4).with_options(options))


def saved_after(steps, running, folder):
    for _ in range(steps):
        next(running)
    return tf.train.Checkpoint(iterator=running).write(str(folder / "state"))


def restored(fresh, path):
    tf.train.Checkpoint(iterator=fresh).read(path).assert_consumed()
    return fresh


@pytest.mark.parametrize(
    "arguments",
    [
        {"seed": 5},
        {"seed": 5, "symbolic": True},
        {"symbolic": True},
        {"seed": 5, "start_step": 3},
    ],
)
def test_a_checkpoint_resumes_mid_epoch_and_goes_on_to_the_same_epochs(files, tmp_path, arguments):
    first, second = (iterator(files, batch_size=64, shuffle=True, **arguments) for _ in range(2))
    path = saved_after(21, first, tmp_path)
    rest = batches_of(first)
    assert len(rest) == 4 * 16 - 21 - arguments.get("start_step", 0)
    this_epoch = len(rest) - 2 * 16
    compared = slice(None if "seed" in arguments else this_epoch)
    assert batches_of(restored(second, path))[compared] == rest[compared]


@pytest.mark.parametrize("symbolic", [False, True])
def test_a_mixture_resumes(files, tmp_path, symbolic):
    arguments = {"batch_size": 8, "weights": [3, 1], "shuffle": True, "symbolic": symbolic}
    first, second = (iterator(files[:2], seed=1, **arguments) for _ in range(2))
    restored(second, saved_after(50, first, tmp_path))
    assert batches_of(next(second) for _ in range(9)) == batches_of(next(first) for _ in range(9))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"batch_size": 32}, "batch_size was 64 and is 32"),
        ({"seed": 6}, "seed was 5 and is 6"),
        ({"shard": (0, 4)}, "the number of workers was 2 and is 4"),
        ({"shard": (1, 2)}, "index was 0 and is 1"),
        ({"shard": None}, "only one of the two has shard"),
        ({"split": (0, 0.8)}, "the split changed"),
        ({"source": slice(1, None)}, "the files changed"),
        ({"seed": 6, "symbolic": True}, "files, seed, batch size"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(files, tmp_path, change, message):
    path = saved_after(3, iterator(files, symbolic="symbolic" in change, **SAVED), tmp_path)
    arguments = {**SAVED, **change}
    other = iterator(files[arguments.pop("source", slice(None))], **arguments)
    with pytest.raises(tf.errors.FailedPreconditionError, match=message):
        next(restored(other, path))
