"""The Keras callback, in real training."""

import json
import mmap
from pathlib import Path

import keras
import pytest
import tensorflow as tf
from xprof.convert import raw_to_tool_data

import tf_darshan
from tf_darshan._capture.scalars import ScalarWriter
from tf_darshan._capture.sessions import Session
from tf_darshan._capture.windows import Windows

FILES, BATCH, SIZE = 24, 2, 512
STEPS = FILES // BATCH


@pytest.fixture(scope="module")
def model():
    model = keras.Sequential([keras.Input((SIZE,)), keras.layers.Dense(1)])
    model.compile("sgd", "mse", jit_compile=False)
    return model


@pytest.fixture
def dataset(tmp_path):
    """With no prefetching, so that each step reads exactly its own files."""
    (tmp_path / "data").mkdir()
    paths = [tmp_path / "data" / str(index) for index in range(FILES)]
    for path in paths:
        path.write_bytes(bytes(SIZE))

    def example(path):
        pixels = tf.io.decode_raw(tf.io.read_file(path), tf.uint8)
        return tf.ensure_shape(tf.cast(pixels, tf.float32), [SIZE]), 0.0

    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    paths = tf.data.Dataset.from_tensor_slices(list(map(str, paths)))
    return paths.map(example).batch(BATCH).with_options(options)


def fit(model, dataset, *callbacks, epochs=1):
    model.fit(dataset, epochs=epochs, verbose=0, shuffle=False, callbacks=list(callbacks))


def captured_steps(log_dir):
    return [profile.steps["step"].to_pylist() for profile in tf_darshan.load(log_dir)]


def scalars(log_dir, tag):
    files = map(str, log_dir.rglob("*tfevents*"))
    events = (event for file in files for event in tf.compat.v1.train.summary_iterator(file))
    return {e.step: v.simple_value for e in events for v in e.summary.value if v.tag == tag}


def test_a_window_has_its_steps_ops_log_and_scalars(model, dataset, tmp_path):
    logs = tmp_path / "logs"
    fit(model, dataset, tf_darshan.Callback(logs, profile_batch=(3, 6)))
    (whole,) = tf_darshan.load(logs)
    profile = whole.under(tmp_path / "data")
    assert profile.steps["step"].to_pylist() == [3, 4, 5, 6]
    assert profile.steps["bytes_read"].to_pylist() == [BATCH * SIZE] * 4
    assert profile.ops["op"].to_pylist() == ["ReadFile"]
    assert 0 < profile.waiting.input_wait_share < 1
    assert scalars(logs, "io/bytes_read") == {6: whole.summary.bytes_read}
    assert [str(log) for log in logs.rglob("*.darshan")] == [
        whole.path.replace(".xplane.pb", ".darshan")
    ]
    assert sorted(path.name for path in logs.iterdir()) == ["io", "plugins"]

    page, _ = raw_to_tool_data.xspace_to_tool_data([whole.path], "overview_page", {})
    assert "No step time measured" not in str(page)
    assert len(json.loads(page)[1]["rows"]) >= 3


@pytest.mark.filterwarnings("ignore:Your input ran out of data")
def test_windows_repeat_across_epochs_and_the_last_may_be_short(model, dataset, tmp_path):
    of_unknown_length = dataset.filter(lambda *_: True)
    callback = tf_darshan.Callback(tmp_path, profile_batch=(1, 4), every_n_steps=11)
    fit(model, of_unknown_length, callback, epochs=2)
    assert captured_steps(tmp_path) == [[1, 2, 3, 4], [12, 13, 14, 15], [23, 24]]
    assert sorted(scalars(tmp_path, "io/files")) == [4, 15, 24]


def test_captures_within_one_second_are_all_kept(model, dataset, tmp_path):
    fit(model, dataset.take(5), tf_darshan.Callback(tmp_path, profile_batch=1, every_n_steps=1))
    assert captured_steps(tmp_path) == [[1], [2], [3], [4], [5]]
    assert len({profile.capture for profile in tf_darshan.load(tmp_path)}) == 5


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("theirs", "expected"),
    [((3, 5), [[3, 4, 5]]), ((2, 4), [[2, 3, 4], [5]]), (8, [[3, 4, 5], [8]])],
)
def test_it_shares_a_list_with_keras_callback(model, dataset, tmp_path, order, theirs, expected):
    callbacks = [
        tf_darshan.Callback(tmp_path, profile_batch=(3, 5)),
        keras.callbacks.TensorBoard(tmp_path, profile_batch=theirs, write_graph=False),
    ]
    fit(model, dataset, *callbacks[::order])
    assert captured_steps(tmp_path) == expected
    assert len(list(tmp_path.rglob("*.darshan"))) == len(expected)


def test_a_fit_that_raised_leaves_its_capture_to_the_next(model, dataset, tmp_path):
    failing = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: 1 / (2 - batch))
    with pytest.raises(ZeroDivisionError):
        fit(model, dataset, tf_darshan.Callback(tmp_path, profile_batch=(2, 9)), failing)
    fit(model, dataset, tf_darshan.Callback(tmp_path, profile_batch="7,8"))
    assert captured_steps(tmp_path) == [[2, 3], [7, 8]]


def test_training_goes_on_when_nothing_can_be_captured(model, dataset, tmp_path, caplog):
    (tmp_path / "file").touch()
    fit(model, dataset, tf_darshan.Callback(tmp_path / "file", profile_batch=2))
    fit(model, dataset, tf_darshan.Callback(tmp_path, profile_batch=(50, 60)))
    assert "could not be saved" in caplog.text
    assert f"training ended after {STEPS} steps" in caplog.text


def test_the_log_folder_may_be_on_s3(model, dataset, tmp_path, bucket, report):
    logs = f"s3://{bucket}/logs/"
    fit(model, dataset, tf_darshan.Callback(logs, profile_batch=(2, 3)))
    (profile,) = report(logs, "--under", tmp_path / "data")
    assert profile["posix"]["bytes_read"] == 2 * BATCH * SIZE
    assert tf.io.gfile.exists(profile["path"].replace(".xplane.pb", ".darshan"))


def test_other_schemes_go_through_tensorflow(tmp_path):
    (tmp_path / "file").write_bytes(bytes(SIZE))
    logs = f"ram://{tmp_path.name}"
    with tf.profiler.experimental.Profile(logs):
        assert tf_darshan.snapshot().under(tmp_path).summary.bytes_read == 0
        (tmp_path / "file").read_bytes()
        assert tf_darshan.snapshot().under(tmp_path).summary.bytes_read == SIZE
    assert tf_darshan.snapshot() is None
    assert tf_darshan.load(logs)[0].under(tmp_path).summary.bytes_read == SIZE


@pytest.mark.parametrize(
    ("profile_batch", "every_n_steps"),
    [
        ((5, 2), None),
        (-1, None),
        ("a", None),
        (1.5, None),
        ((1, 2, 3), None),
        ((1, 5), 4),
        (1, "2"),
    ],
)
def test_bad_windows_are_refused_by_name(profile_batch, every_n_steps):
    with pytest.raises(ValueError, match="every_n_steps" if every_n_steps else "profile_batch"):
        tf_darshan.Callback("logs", profile_batch=profile_batch, every_n_steps=every_n_steps)


def test_zero_captures_nothing():
    assert not any(map(Windows.parse(0, 5).holds, range(1, 20)))


def test_a_start_that_a_remote_capture_refused_does_not_block_later_ones(tmp_path):
    remote = Session(tmp_path / "remote", {})  # Like the profiler server's, unknown to Python.
    with pytest.raises(tf.errors.AlreadyExistsError):
        tf.profiler.experimental.start(str(tmp_path))
    remote.save()
    with tf.profiler.experimental.Profile(str(tmp_path)):
        pass
    assert len(tf_darshan.load(tmp_path)) == 2


def test_a_fit_that_died_in_a_step_does_not_mark_the_next_one_s(model, dataset, tmp_path):
    old = tf_darshan.Callback(tmp_path / "logs", profile_batch=(50, 60))
    dying = keras.callbacks.LambdaCallback(on_train_batch_begin=lambda batch, logs: 1 / (2 - batch))
    with pytest.raises(ZeroDivisionError):
        fit(model, dataset, old, dying)
    fit(model, dataset, tf_darshan.Callback(tmp_path / "logs", profile_batch=(5, 8)))
    assert captured_steps(tmp_path / "logs") == [[5, 6, 7, 8]]


def test_scalars_that_cannot_be_saved_do_not_fail_the_fit(
    model, dataset, tmp_path, monkeypatch, caplog
):
    def close(writer):
        raise tf.errors.UnavailableError(None, None, "the store is down")

    monkeypatch.setattr(ScalarWriter, "close", close)
    fit(model, dataset, tf_darshan.Callback(tmp_path / "logs", profile_batch=2))
    assert "the store is down" in caplog.text


def test_a_spoiled_url_does_not_fail_tensorflow_s_own_call(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    with tf.profiler.experimental.Profile("s3:/bucket/logs"):
        pass
    assert "pathlib drops one" in caplog.text
    assert len(tf_darshan.load(tmp_path / "s3:")) == 1


def test_tensorflow_s_own_call_returns_the_holes_in_the_heap(tmp_path):
    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    with tf.profiler.experimental.Profile(str(tmp_path)):
        blocks = [b"x" * 100_000 for _ in range(4000)]  # Too small for a mapping each.
        del blocks[::2]
        before = resident()
    assert before - resident() > 100e6
