"""Resuming inside Keras's `fit`."""

import contextlib
import shutil
from pathlib import Path

import keras
import pytest

import tf_arrow_ops as arrow_ops
from tests.arrow.fitting import DATA, SHUFFLED, DieAfter, Died, new_model, pipeline, seen, state

QUIET = {"verbose": 0, "shuffle": False}


def run(folder, *, dies_after=None, then=lambda data: data, compiling=(), fitting=(), **arguments):
    backup = arrow_ops.BackupAndRestore(folder, save_freq=2)
    data = arrow_ops.dataset(**{"source": DATA, **SHUFFLED, **arguments}, resume=backup)
    model = new_model(**dict(compiling))
    callbacks = [backup, *([DieAfter(dies_after)] if dies_after else [])]
    with pytest.raises(Died) if dies_after else contextlib.nullcontext():
        model.fit(then(pipeline(data)), epochs=3, callbacks=callbacks, **dict(fitting), **QUIET)
    return model


@pytest.fixture(scope="module")
def unbroken():
    model = new_model()
    model.fit(pipeline(arrow_ops.dataset(DATA, **SHUFFLED)), epochs=3, **QUIET)
    assert len(set(seen(model))) == 21
    return model


def test_a_fit_that_dies_again_and_again_ends_as_an_unbroken_one(unbroken, bucket, minio):
    for steps in (3, 7, 17):  # The second is an epoch's last.
        run(f"s3://{bucket}/backup", dies_after=steps)
    model = run(f"s3://{bucket}/backup")
    assert state(model) == state(unbroken)
    assert model.history.epoch == [2]
    assert model.history.history["loss"] == unbroken.history.history["loss"][2:]
    assert minio.client().list_objects_v2(Bucket=bucket)["KeyCount"] == 0


@pytest.mark.parametrize(
    "arguments",
    [
        {"then": lambda data: data.repeat(), "fitting": {"steps_per_epoch": 5}},
        {"source": [DATA, DATA], "weights": [1, 3], "fitting": {"steps_per_epoch": 5}},
        {"compiling": {"steps_per_execution": 2}, "seed": None},
    ],
)
def test_other_ways_to_count_steps(tmp_path, arguments):
    expected = state(run(tmp_path, **arguments))
    run(tmp_path, dies_after=9, **arguments)
    assert state(run(tmp_path, **arguments)) == expected


class TwoOptimizers(keras.Model):
    def __init__(self):
        super().__init__()
        self.pair = [self.add_weight(shape=[], initializer="ones") for _ in range(2)]
        self.built = True
        self.compile(metrics=["mae"], jit_compile=False)
        self.first, self.others = keras.optimizers.Adam(0.1), [keras.optimizers.SGD(0.1, 0.9)]
        self.tracker = keras.metrics.Mean("tracked")

    def train_step(self, batch):
        x, y = batch
        for optimizer, weight in zip([self.first, *self.others], self.pair, strict=True):
            optimizer.apply([keras.ops.mean(x) * weight / 50], [weight])
        self.tracker.update_state(x)
        return self.compute_metrics(x, y, x * self.pair[0])


def test_every_optimizer_and_metric_comes_back(tmp_path):
    def fit(*callbacks):
        model, backup = TwoOptimizers(), arrow_ops.BackupAndRestore(tmp_path, save_freq=2)
        data = pipeline(arrow_ops.dataset(DATA, **SHUFFLED, resume=backup))
        history = model.fit(data, callbacks=[backup, *callbacks], **QUIET).history
        return [*model.get_weights(), *history["mae"], *history["tracked"]]

    def die(batch, logs):
        if batch == 4:
            raise Died

    expected = fit()
    with pytest.raises(Died):
        fit(keras.callbacks.LambdaCallback(on_train_batch_end=die))
    assert fit() == pytest.approx(expected)


def test_a_backup_goes_on_with_another_number_of_workers(tmp_path):
    run(tmp_path / "a", dies_after=4, equal_steps=True, shard=(1, 2), batch_size=5)
    model = run(tmp_path / "a", equal_steps=True, batch_size=10)
    alone = arrow_ops.dataset(DATA, **{**SHUFFLED, "batch_size": 10}, equal_steps=True)
    sums = [float((features["x"].numpy() ** 2).sum()) for features, _ in alone.repeat(3)]
    assert seen(model)[4:] == sums[4:]


def test_a_backup_of_version_1_goes_on(unbroken, tmp_path):
    shutil.copy(Path(__file__).parent / "fixtures/backup-v1.arrow", tmp_path / "backup.arrow")
    assert seen(run(tmp_path)) == seen(unbroken)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2, "batch_size": 4}, "batch_size was 8 and is 4; seed was 1 and is 2"),
        ({"split": (0, 0.5)}, "the split changed"),
        ({"shard": (0, 2)}, "the number of workers was 1 and is 2"),
        ({"source": {name: rows[1:] for name, rows in DATA.items()}}, "rows .* changed"),
        ({"then": lambda data: data.take(3)}, "cannot count steps through Take"),
        ({"then": lambda data: data.unbatch().batch(4)}, "cannot count steps through Unbatch"),
    ],
)
def test_what_does_not_fit_is_refused_and_the_backup_stays(tmp_path, change, message):
    shutil.copy(Path(__file__).parent / "fixtures/backup-v1.arrow", tmp_path / "backup.arrow")
    with pytest.raises(ValueError, match=message):
        run(tmp_path, **change)
    assert (tmp_path / "backup.arrow").exists()


def test_the_callback_and_the_dataset_need_each_other(tmp_path):
    backup, model = arrow_ops.BackupAndRestore(tmp_path), new_model()
    with pytest.raises(ValueError, match="resume=backup"):
        model.fit(pipeline(arrow_ops.dataset(DATA, **SHUFFLED)), callbacks=[backup], **QUIET)
    with pytest.raises(ValueError, match=r"callbacks=\[backup\]"):
        model.fit(pipeline(arrow_ops.dataset(DATA, **SHUFFLED, resume=backup)), **QUIET)


def test_the_backup_of_keras_itself_goes_on_at_the_right_epoch(unbroken, tmp_path):
    def fit(*callbacks):
        model, backup = new_model(), keras.callbacks.BackupAndRestore(str(tmp_path))
        data = pipeline(arrow_ops.dataset(DATA, **SHUFFLED))
        model.fit(data, epochs=3, callbacks=[backup, *callbacks], **QUIET)
        return model

    with pytest.raises(Died):
        fit(DieAfter(16))
    with pytest.raises(ValueError, match=r"holds a backup of keras\.callbacks"):
        run(tmp_path)
    assert seen(fit()) == seen(unbroken)


def test_initial_epoch_and_start_step_in_fit(unbroken):
    model = new_model()
    model.fit(pipeline(arrow_ops.dataset(DATA, **SHUFFLED)), initial_epoch=2, epochs=3, **QUIET)
    late = arrow_ops.dataset(DATA, **SHUFFLED, start_step=12)
    model.fit(pipeline(late), initial_epoch=1, epochs=3, **QUIET)
    assert seen(model) == seen(unbroken)[14:] + seen(unbroken)[12:]


ON_JAX = """
    import os, signal, sys
    import tf_arrow_ops as arrow_ops
    from tests.arrow import fitting

    if sys.argv[1] == "killed":  # With the sixth backup written, and not yet in place.
        replace, saved = os.replace, []
        def replace_or_die(*paths):
            saved.append(paths)
            os.kill(os.getpid(), signal.SIGKILL) if len(saved) == 6 else replace(*paths)
        os.replace = replace_or_die
    backup = arrow_ops.BackupAndRestore("backup", save_freq=2)
    data = arrow_ops.dataset(fitting.DATA, **fitting.SHUFFLED, resume=backup)
    model = fitting.new_model()
    model.fit(fitting.pipeline(data), epochs=3, callbacks=[backup], verbose=0)
    print(model.history.epoch, fitting.seen(model))
"""


def test_on_jax_a_kill_during_a_backup_loses_nothing(unbroken, run_python, tmp_path):
    env = {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu", "PYTHONPATH": str(Path.cwd())}
    assert run_python(ON_JAX, "killed", env=env, check=False).returncode == -9
    assert len(list((tmp_path / "backup").iterdir())) == 2
    assert run_python(ON_JAX, "again", env=env).stdout.strip() == f"[1, 2] {seen(unbroken)}"
    assert not (tmp_path / "backup").exists()
