"""Listings take few requests, and other writers' changes still show at once."""

import keras
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_multiplexer import EventMultiplexer
from tensorboard.summary import Writer
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tests.s3.stores import Refusal
from tf_s3e_filesystem._tensorflow import listings


def test_a_walk_takes_one_request_for_each_folder(mock):
    for number in range(400):
        mock.put(f"top/{number % 4}/{number}")
    assert [len(files) for _, _, files in gfile.walk(mock.url("top"))] == [0, 100, 100, 100, 100]
    assert len(mock.requests) == 5


def test_a_walk_is_lazy_and_can_be_pruned(stored):
    stored.put_all(["a/1", "b/1", "b/c/1"])
    walk = gfile.walk(stored.url())
    next(walk)[1].remove("a")
    stored.put("b/2")
    assert list(walk) == [(stored.url("b"), ["c"], ["1", "2"]), (stored.url("b/c"), [], ["1"])]
    upwards = tf.compat.v1.gfile.Walk(stored.url("b").encode(), in_order=False)
    assert [top for top, _, _ in upwards] == [stored.url("b/c"), stored.url("b")]
    errors = []
    for missing in ("none", "a/1"):
        assert list(gfile.walk(stored.url(missing), onerror=errors.append)) == []
    assert [type(each) for each in errors] == [tf.errors.NotFoundError] * 2


@pytest.mark.parametrize(("most", "requests"), [(5000, 3), (500, 1 + 1 + 50)])
def test_listing_images(mock, monkeypatch, most, requests):
    def found(**options):
        data = keras.utils.image_dataset_from_directory(url, shuffle=False, **options)
        return data.class_names, data.file_paths

    monkeypatch.setattr(listings, "_MOST_IN_ONE_LISTING", most)
    classes, url = [f"class{number:02}" for number in range(50)], mock.url("images")
    paths = sorted(mock.put(f"images/{classes[n % 50]}/{n % 2}/{n}.png") for n in range(2000))
    mock.put("images/labels.csv")
    assert found() == (classes, paths)
    assert len(mock.requests) == requests
    paths.append(mock.put("images/new/1.png"))
    assert found(labels=None) == (None, paths)


@pytest.mark.parametrize("options", [{}, {"event_file_active_filter": lambda time: True}])
def test_an_idle_tensorboard_takes_one_request_a_round(mock, tmp_path, options):
    def log(run, steps, name="events.out.tfevents.1"):
        writer = Writer(str(tmp_path))
        for step in steps:
            writer.add_scalar("loss", 0.5, step=step, wall_time=1)
        writer.close()
        (file,) = tmp_path.iterdir()
        key = f"logs/{run}/train/{name}"
        mock.put(key, mock.contents().get(key, b"") + file.read_bytes())
        file.unlink()

    def poll():
        mock.requests.clear()
        board.AddRunsFromDirectory(mock.url("logs")).Reload()
        return {run: [each.step for each in board.Tensors(run, "loss")] for run in board.Runs()}

    def refuse_reads(request):
        if "tfevents" in request.key:
            raise Refusal(403, "AccessDenied")

    s3e.configure(max_attempts=1)
    board = EventMultiplexer(purge_orphaned_data=False, **options)
    assert poll() == {}
    for run in range(10):
        log(run, [0])
    expected = {f"{run}/train": [0] for run in range(10)}
    assert [poll(), poll(), poll()] == [expected] * 3
    assert len(mock.requests) == 1

    log(0, [1])
    log(1, [1], "events.out.tfevents.2")
    log(10, [0])
    del mock.objects["logs/2/train/events.out.tfevents.1"], expected["2/train"]
    expected |= {"0/train": [0, 1], "1/train": [0, 1], "10/train": [0]}
    assert poll() == expected

    log(3, [1])
    mock.before = refuse_reads
    assert poll() == expected
    mock.before = lambda request: None
    assert poll() == expected | {"3/train": [0, 1]}
