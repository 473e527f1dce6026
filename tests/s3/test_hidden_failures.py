"""Where TensorFlow would turn a failure into an empty result, the store's error is raised."""

import csv
import os
from pathlib import Path

import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tools.link import Fault

DENIED = {"status": 403, "code": "AccessDenied", "times": None}
LINE_READERS = {
    "readline": lambda file: list(iter(file.readline, "")),
    "readlines": lambda file: file.readlines(),
    "iteration": list,
    "csv": lambda file: [f"{','.join(row)}\n" for row in csv.reader(file)],
}


@pytest.mark.parametrize("read", LINE_READERS.values(), ids=LINE_READERS)
def test_lines_come_whole_or_not_at_all(stored, link, read):
    with pytest.raises(tf.errors.NotFoundError):
        read(gfile.GFile(stored.url("missing.csv")))

    lines = [f"{number},{'é' * 200}\n" for number in range(10_000)]
    url = stored.put("lines.csv", "".join(lines).encode())
    s3e.configure(prefetch_blocks=0, block_size="1MiB")
    assert read(gfile.GFile(url)) == lines
    link.inject(Fault("status", method="GET", skip=1, **DENIED))
    with pytest.raises(tf.errors.PermissionDeniedError):
        read(gfile.GFile(url))


@pytest.mark.parametrize("size", [0, 5, 512 << 10, (512 << 10) + 1])
def test_a_last_line_needs_no_line_end(stored, size):
    file = gfile.GFile(stored.put("file", b"x" * size), "rb")
    assert [file.readline(), file.readline(), file.read()] == [b"x" * size, b"", b""]


def test_read_gives_the_rest_of_the_version_that_it_began(stored):
    file = gfile.GFile(stored.put("file", b"the first version"), "rb")
    assert file.read(4) == b"the "
    stored.put("file", b"short")
    assert file.read() == b"first version"


@pytest.mark.parametrize(
    "look",
    [
        gfile.isdir,
        gfile.listdir,
        lambda url: list(gfile.walk(url)),
        tf.compat.v1.gfile.IsDirectory,
        tf.train.get_checkpoint_state,
        tf.train.latest_checkpoint,
        tf.train.load_checkpoint,
        lambda url: tf.train.CheckpointManager(tf.train.Checkpoint(), url, 1),
    ],
)
def test_a_refused_look_is_not_an_empty_folder(stored, link, look):
    stored.put("run/checkpoint", b'model_checkpoint_path: "ckpt-1"')
    link.inject(Fault("status", **DENIED))
    with pytest.raises(tf.errors.PermissionDeniedError):
        look(stored.url("run"))


def test_checkpoints_are_found_as_on_a_disk(stored):
    folder, step = stored.url("run"), tf.Variable(0)

    def manager():
        return tf.train.CheckpointManager(tf.train.Checkpoint(step=step), folder, max_to_keep=2)

    assert manager().restore_or_initialize() is None
    assert not gfile.isdir(folder)
    first = manager()
    for _ in range(3):
        step.assign_add(1)
        first.save()
    step.assign(0)
    second = manager()
    assert second.restore_or_initialize() == tf.train.latest_checkpoint(folder)
    assert (second.checkpoints, int(step)) == ([f"{folder}/ckpt-2", f"{folder}/ckpt-3"], 3)


@pytest.mark.parametrize(
    ("text", "error"), [(b"model_checkpoint_pa", tf.errors.DataLossError), (b"", ValueError)]
)
def test_a_damaged_list_of_checkpoints_is_no_fresh_start(stored, text, error):
    url = stored.put("run/checkpoint", text)
    with pytest.raises(error, match=url):
        tf.train.latest_checkpoint(stored.url("run"))


def test_a_url_that_pathlib_has_broken_makes_no_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = Path("s3://bucket/run")
    for start in (
        lambda: tf.train.CheckpointManager(tf.train.Checkpoint(), folder, 1),
        lambda: gfile.makedirs(folder),
    ):
        with pytest.raises(ValueError, match="two slashes"):
            start()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("transfer", [gfile.copy, gfile.rename])
def test_a_refused_look_is_no_leave_to_overwrite(stored, link, transfer):
    link.inject(Fault("status", "HEAD|GET", "/target$", **DENIED))
    with pytest.raises(tf.errors.PermissionDeniedError):
        transfer(stored.put("source", b"new"), stored.put("target", b"old"))
    assert stored.get("target") == b"old"


def test_a_copy_of_a_missing_file_does_not_empty_its_target(stored, tmp_path):
    (local := tmp_path / "target").write_bytes(b"old")
    for target in (local, stored.put("target", b"old").replace("s3:", "s3e:")):
        with pytest.raises(tf.errors.NotFoundError):
            gfile.copy(stored.url("missing"), target, overwrite=True)
    assert local.read_bytes() == stored.get("target") == b"old"


@pytest.mark.parametrize("transfer", [gfile.copy, gfile.rename])
def test_a_local_source_that_fails_leaves_the_object(stored, tmp_path, transfer):
    with pytest.raises(tf.errors.OpError, match="Is a directory|not implemented"):
        transfer(tmp_path, stored.put("target", b"old"), overwrite=True)
    assert stored.get("target") == b"old"


@pytest.mark.parametrize("source", ["folder", "folder/file"])
def test_a_download_that_fails_leaves_the_file(stored, link, tmp_path, source):
    stored.put("folder/file", bytes(4 << 20))
    (tmp_path / "old").write_bytes(b"old")
    s3e.configure(prefetch_blocks=0, block_size="1MiB")
    link.inject(Fault("status", "GET", "/file$", skip=1, **DENIED))
    for name in ("old", "new"):
        with pytest.raises((tf.errors.NotFoundError, tf.errors.PermissionDeniedError)):
            gfile.copy(stored.url(source), tmp_path / name, overwrite=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old": b"old"}


def test_a_copy_between_filesystems_keeps_tensorflows_meaning(stored, tmp_path):
    url, private, alias = stored.put("folder/a", b"new"), tmp_path / "private", tmp_path / "alias"
    private.touch(0o600)
    alias.symlink_to(private)
    for source, target in ((url, alias), (alias, url)):
        with pytest.raises(tf.errors.AlreadyExistsError):
            gfile.copy(source, target)
    gfile.copy(url, alias, overwrite=True)
    assert (private.read_bytes(), private.stat().st_mode & 0o777) == (b"new", 0o600)
    gfile.copy(url, f"file://{tmp_path}", overwrite=True)
    gfile.copy(url, in_memory := f"ram://{stored.bucket}/b")
    for source in (tmp_path / "a", in_memory):
        gfile.copy(source, stored.url("folder"), overwrite=True)
    assert stored.listing() == ["folder/a", "folder/b"] and stored.get("folder/b") == b"new"


def test_a_copy_goes_through_a_pipe(stored):
    reading, writing = os.pipe()
    with open(reading, "rb") as pipe:
        with open(writing, "wb"):
            gfile.copy(stored.put("file", b"x"), f"/dev/fd/{writing}", overwrite=True)
        assert pipe.read() == b"x"
