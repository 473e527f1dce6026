"""Each way that Keras saves or loads works on S3, or is refused before anything is written."""

import contextlib
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf

import tf_s3e_filesystem as s3e
from tf_s3e_filesystem._tensorflow import keras_files
from tools.link import Fault

INPUT = np.ones((4, 3), np.float32)


@pytest.fixture(autouse=True)
def nothing_is_left_on_the_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    yield
    assert [path for path in tmp_path.iterdir() if "autograph" not in path.name] in (
        [],
        [tmp_path / "__pycache__"],
    )


def new_model():
    return keras.Sequential([keras.Input((3,)), *(keras.layers.Dense(64) for _ in range(3))])


def same(one, other):
    pairs = zip(one.get_weights(), other.get_weights(), strict=True)
    return all(np.array_equal(*pair) for pair in pairs)


@pytest.mark.parametrize(
    ("name", "options"), [("m.keras", {}), ("m.h5", {}), ("m.hdf5", {}), ("m/", {"zipped": False})]
)
def test_models(stored, name, options):
    url = stored.url(f"run/{name}")
    new_model().save(url, **options)
    model = new_model()
    keras.saving.save_model(model, filepath=url, **options)
    assert same(keras.models.load_model(url), model)
    if not options:
        assert stored.listing() == [f"run/{name}"]
        other = new_model()
        other.load_weights(url)
        assert same(other, model)


def test_a_folder_keeps_its_assets(stored):
    lookup = keras.layers.IntegerLookup()
    lookup.adapt([7, 7, 9])
    model = keras.Sequential([keras.Input((1,), dtype="int64"), lookup, keras.layers.Dense(1)])
    model.save(stored.url("m"), zipped=False)
    assert keras.saving.load_model(stored.url("m")).layers[0].get_vocabulary() == [-1, 7, 9]


@pytest.mark.parametrize(
    ("name", "shard_gigabytes"), [("weights.h5", None), ("weights.json", 2e-5)]
)
def test_weights(stored, name, shard_gigabytes):
    model, other = new_model(), new_model()
    model.save_weights(stored.url(f"m.{name}"), max_shard_size=shard_gigabytes)
    other.load_weights(stored.url(f"m.{name}"))
    assert same(other, model)
    assert len(stored.listing()) == (3 if shard_gigabytes else 1)


def test_a_save_that_fails_leaves_the_old_weights(stored, monkeypatch):
    model, url = new_model(), stored.url("m.weights.h5")
    model.save_weights(url)
    before = stored.get("m.weights.h5")
    monkeypatch.setattr(model.layers[-1], "save_own_variables", lambda store: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        model.save_weights(url)
    assert stored.get("m.weights.h5") == before


def test_a_failed_upload_leaves_the_earlier_shards_whole(stored, link):
    model, other, url = new_model(), new_model(), stored.url("m.weights.json")
    model.save_weights(url, max_shard_size=2e-5)
    before = stored.listing()
    link.inject(Fault("status", "PUT", r"-1$", status=403, code="AccessDenied"))
    with pytest.raises(tf.errors.PermissionDeniedError):
        new_model().save_weights(url, max_shard_size=2e-5)
    other.load_weights(url)
    assert same(other, model) and stored.listing() == before


def test_shards_of_two_saves_are_never_loaded_together(stored, link):
    url = stored.url("m.weights.json")
    new_model().save_weights(url, max_shard_size=2e-5)
    link.inject(Fault("status", "PUT", "00001", status=403, code="AccessDenied", times=None))
    with pytest.raises(tf.errors.PermissionDeniedError):
        new_model().save_weights(url, max_shard_size=2e-5)
    assert "m.weights.json" not in stored.listing()


def test_ctrl_c_leaves_no_hidden_shard(stored, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    gfile = SimpleNamespace(copy=tf.io.gfile.copy, exists=tf.io.gfile.exists, rename=interrupt)
    monkeypatch.setattr(keras_files, "_gfile", lambda: gfile)
    with pytest.raises(KeyboardInterrupt):
        new_model().save_weights(stored.url("m.weights.json"), max_shard_size=2e-5)
    assert stored.listing() == []


def test_a_later_save_deletes_the_shards_that_an_outage_left(stored, link, monkeypatch):
    def hidden_after_save():
        with contextlib.suppress(tf.errors.UnavailableError):
            new_model().save_weights(stored.url("m.weights.json"), max_shard_size=2e-5)
        return [key for key in stored.listing() if key.startswith(".")]

    stored.put(".mine-0")
    s3e.configure(max_attempts=1)
    link.inject(Fault("status", "PUT", r"-1$"))
    left = hidden_after_save()
    assert len(left) == 2
    assert hidden_after_save() == left, "they may be a running save's"
    monkeypatch.setattr(keras_files, "time", SimpleNamespace(time=lambda: time.time() + 25 * 3600))
    assert hidden_after_save() == [".mine-0"]


def test_a_role_that_cannot_delete_leaves_only_its_weights(stored, link):
    refusal = {"status": 403, "code": "AccessDenied", "times": None}
    link.inject(Fault("status", "DELETE", "^(?!.*uploadId)", **refusal))
    new_model().save_weights(stored.url("m.weights.h5"))
    assert (stored.listing(), stored.open_uploads()) == (["m.weights.h5"], [])


def test_overwrite_false_still_asks(stored, monkeypatch):
    url = stored.put("m.h5", b"old")
    monkeypatch.setattr("builtins.input", lambda question: "n")
    new_model().save(url, overwrite=False)
    assert stored.get("m.h5") == b"old"


def test_export_and_the_editor(stored):
    model = new_model()
    model.export(stored.url("served"), verbose=False)
    served = keras.layers.TFSMLayer(stored.url("served"))
    np.testing.assert_allclose(served(INPUT), model(INPUT), atol=1e-5)

    model.save(stored.url("m.keras"))
    keras.saving.KerasFileEditor(stored.url("m.keras")).save(stored.url("edited.weights.h5"))
    other = new_model()
    other.load_weights(stored.url("edited.weights.h5"))
    assert same(other, model)


def test_callbacks(stored):
    def fit(*more):
        model = new_model()
        model.compile("sgd", "mse", run_eagerly=True)
        callbacks = [
            keras.callbacks.BackupAndRestore(stored.url("backup"), double_checkpoint=True),
            keras.callbacks.ModelCheckpoint(stored.url("models/{epoch}.h5")),
            keras.callbacks.CSVLogger(stored.url("log.csv"), append=True),
            *more,
        ]
        return model.fit(INPUT, np.ones((4, 64)), epochs=3, callbacks=callbacks, verbose=0)

    with pytest.raises(ZeroDivisionError):
        fit(keras.callbacks.LambdaCallback(on_epoch_begin=lambda epoch, logs: 1 / (2 - epoch)))
    assert fit().epoch == [2]
    assert [key for key in stored.listing() if not key.endswith("/")] == [
        "log.csv",
        *(f"models/{epoch}.h5" for epoch in (1, 2, 3)),
    ]
    assert [line[:1] for line in stored.get("log.csv").split()] == [b"e", b"0", b"1", b"2"]


def test_what_cannot_work_is_refused(stored):
    with pytest.raises(ValueError, match="Use ModelCheckpoint"):
        keras.callbacks.OrbaxCheckpoint(stored.url("run"))
    with pytest.raises(ValueError, match="two slashes"):
        new_model().save(Path(stored.url("m.h5")))
    assert stored.listing() == []


def test_what_is_to_be_encrypted_is_staged_in_memory():
    s3e.configure(kms_key_id="key")
    with keras_files._staging_folder(lambda: False) as folder:
        assert folder.startswith("/dev/shm/")
