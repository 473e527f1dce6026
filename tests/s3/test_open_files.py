"""A new file is in the store from its first flush, and in this process from when it is opened."""

import pytest
import tensorflow as tf
from tensorflow.io import gfile

from tests.s3.stored import MIB, read


def opened(url, mode="w"):
    file = gfile.GFile(url, mode)
    file.write("one")
    return file


@pytest.mark.parametrize("mode", ["w", "a"])
def test_only_this_process_sees_a_file_before_its_flush(stored, mode):
    with opened(url := stored.url("d/sub/f"), mode) as file:
        assert gfile.exists(url) and gfile.isdir(stored.url("d"))
        assert (gfile.stat(url).length, read(url)) == (0, b"")
        assert gfile.glob(stored.url("d/*/f*")) == [url]
        assert [each[1:] for each in gfile.walk(stored.url("d"))] == [(["sub"], []), ([], ["f"])]
        assert stored.listing() == []
        file.flush()
        assert stored.get("d/sub/f") == b"one"


def test_a_shard_that_is_being_written_is_no_object(stored):
    with tf.io.TFRecordWriter(stored.url("shard")) as writer:
        for _ in range(20):
            writer.write(bytes(MIB))
        assert (stored.listing(), len(stored.open_uploads())) == ([], 1)
    assert stored.listing() == ["shard"]


@pytest.mark.parametrize("flushed", [False, True])
@pytest.mark.parametrize("delete", [lambda url: gfile.remove(f"{url}/f"), gfile.rmtree])
def test_a_deleted_file_does_not_come_back(stored, delete, flushed):
    with opened(stored.url("d/f")) as file:
        if flushed:
            file.flush()
        delete(stored.url("d"))
        assert not gfile.exists(stored.url("d/f"))
        file.write("two")
    assert stored.listing() == []


@pytest.mark.parametrize(("old", "new"), [("d/f", "e/f"), ("d", "e")])
def test_writing_follows_a_rename(stored, old, new):
    with opened(stored.url("d/f")) as file:
        gfile.rename(stored.url(old), stored.url(new))
        file.write("two")
    assert (stored.listing(), stored.get("e/f")) == (["e/f"], b"onetwo")


@pytest.mark.parametrize("old", [None, b"x"])
def test_of_two_appends_the_second_fails(stored, old):
    url = stored.put("f", old) if old else stored.url("f")
    first, second = opened(url, "a"), opened(url, "a")
    first.close()
    with pytest.raises(tf.errors.FailedPreconditionError, match="another writer"):
        second.close()
    assert stored.get("f") == (old or b"") + b"one"


@pytest.mark.parametrize("mode", ["wb", "ab"])
@pytest.mark.parametrize("size", [1, 6 * MIB])
def test_a_write_at_the_last_moment_is_not_lost_to_an_append(mock, mode, size):
    def interfere(request):
        if "if-match" in request.headers and request.method != "GET":
            mock.put("f", b"theirs")

    file = gfile.GFile(mock.url("f"), mode)
    file.write(bytes(size))
    file.flush()
    file.write(b"ours")
    mock.before = interfere
    with pytest.raises(tf.errors.FailedPreconditionError, match="another writer"):
        file.close()
    assert (mock.contents(), mock.uploads) == ({"f": b"theirs"}, {})


@pytest.mark.parametrize(("old", "new"), [("d/f", "e/f"), ("d", "e")])
@pytest.mark.parametrize("moment", ["after the copy", "at the delete"])
def test_a_rename_keeps_a_source_that_was_replaced(mock, old, new, moment):
    def interfere(request):
        if request.method == "DELETE" or (moment == "after the copy" and "e/f" in mock.objects):
            mock.put("d/f", b"new")

    if moment == "after the copy":
        mock.check = lambda request: None  # As MinIO does on a delete.
    mock.put("d/f", b"old")
    mock.before = interfere
    gfile.rename(mock.url(old), mock.url(new))
    assert mock.contents() == {"d/f": b"new", "e/f": b"old"}
