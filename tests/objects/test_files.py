"""dump and load, on local disks, S3 and TensorFlow's other schemes."""

import errno
import os
import stat
import threading

import numpy as np
import pytest

from tests.objects.comparison import assert_same
from tf_arrow_ops import SerializationError, dump, load, serialize
from tf_arrow_ops._objects.api import Encoded

# Larger than the pieces that are written and fetched, and not a multiple of them.
STATE = {"step": 7, **{name: np.arange(300_001) + ord(name) for name in "abcdefgh"}}


@pytest.fixture
def full_disk(monkeypatch):
    """Call it, and every later dump fails after its first piece."""
    copy = Encoded.copy

    def failing(self, offset, target):
        if offset:
            raise OSError(errno.ENOSPC, "No space left on device")
        copy(self, offset, target)

    return lambda: monkeypatch.setattr(Encoded, "copy", failing)


def test_a_local_file_holds_the_same_bytes_and_is_mapped(tmp_path):
    path = tmp_path / "state é.arrow"
    dump(STATE, path)
    assert path.read_bytes() == serialize(STATE).to_pybytes()
    loaded = load(f"file://{path}")
    assert_same(loaded, STATE)
    with open(path, "r+b") as file:
        file.seek(-8, os.SEEK_END)
        file.write(bytes(8))
    assert loaded["h"][-1] == 0


def test_loaded_files_hold_no_descriptors(tmp_path):
    dump(np.ones(3), tmp_path / "a")
    loaded = load(tmp_path / "a")
    targets = [os.path.realpath(entry) for entry in os.scandir("/proc/self/fd")]
    assert str(tmp_path / "a") not in targets
    assert loaded.sum() == 3


def test_a_file_can_be_replaced_from_its_own_views(tmp_path):
    dump(STATE, tmp_path / "a")
    old = load(tmp_path / "a")
    dump(old["b"], tmp_path / "a")
    assert_same([old, load(tmp_path / "a")], [STATE, STATE["b"]])


def test_a_failed_dump_leaves_the_old_file_and_nothing_else(tmp_path, full_disk):
    dump("old", tmp_path / "a")
    full_disk()
    with pytest.raises(OSError, match="No space"):
        dump(STATE, tmp_path / "a")
    assert (os.listdir(tmp_path), load(tmp_path / "a")) == (["a"], "old")


def test_dump_keeps_links_and_permissions(tmp_path):
    dump(1, tmp_path / "real")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    dump(2, tmp_path / "link")
    assert load(tmp_path / "real") == 2
    assert stat.S_IMODE((tmp_path / "real").stat().st_mode) == 0o600


def test_a_pipe_works_at_both_ends(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=dump, args=(STATE, tmp_path / "pipe"), daemon=True)
    writer.start()
    assert_same(load(tmp_path / "pipe"), STATE)
    writer.join()


def test_errors_name_the_file(tmp_path):
    (tmp_path / "empty").touch()
    with pytest.raises(SerializationError, match="empty: .*found no bytes"):
        load(tmp_path / "empty")
    with pytest.raises(FileNotFoundError, match="missing"):
        load(tmp_path / "missing")
    with pytest.raises(FileNotFoundError, match="missing/a: its folder does not exist"):
        dump(1, tmp_path / "missing" / "a")
    with pytest.raises(IsADirectoryError):
        dump(1, tmp_path)


def test_s3(bucket, full_disk, minio):
    path = f"s3://{bucket}/state.arrow"
    dump(STATE, path)
    full_disk()
    with pytest.raises(OSError, match="No space"):
        dump([STATE], path)
    assert_same(load(path), STATE)
    assert minio.client().list_objects_v2(Bucket=bucket)["KeyCount"] == 1
    with pytest.raises(FileNotFoundError):
        load(f"s3://{bucket}/missing")


def test_other_schemes_go_through_tensorflow(full_disk):
    import tensorflow as tf

    dump("old", "ram://objects/state.arrow")
    dump(STATE, "ram://objects/state.arrow")
    full_disk()
    with pytest.raises(OSError, match="No space"):
        dump([STATE], "ram://objects/state.arrow")
    assert_same(load("ram://objects/state.arrow"), STATE)
    assert_same(load("ram://objects/state.arrow", key="c"), STATE["c"])
    assert tf.io.gfile.listdir("ram://objects") == ["state.arrow"]


def test_one_entry_of_a_remote_file_fetches_little(bucket, link):
    state = {f"layer {i}": np.split(np.full(500_000, i), 200) for i in range(8)}
    dump(state, f"s3://{bucket}/layers.arrow")
    link.clear_requests()
    assert_same(load(f"s3://{bucket}/layers.arrow", key="layer 5"), state["layer 5"])
    assert link.bytes_down() < 8 * 4_000_000 / 2


def test_a_file_at_the_top_of_a_scheme():
    dump(1, "ram://top.arrow")
    assert load("ram://top.arrow") == 1
