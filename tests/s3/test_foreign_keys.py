"""Buckets as other tools leave them: no object is passed over in silence."""

import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tests.s3.stored import read, write


@pytest.fixture
def marked(mock):
    for key, data in {"d": b"", "d.txt": b"", "d/a": b"a", "d/b": b"b"}.items():
        mock.put(key, data)
    return mock


def test_an_empty_object_marks_a_folder(marked):
    url = marked.url("d")
    assert gfile.isdir(url) and gfile.stat(url).is_directory
    assert not gfile.isdir(marked.url("d.txt"))
    assert list(gfile.walk(marked.url())) == [
        (marked.url(), ["d"], ["d.txt"]),
        (url, [], ["a", "b"]),
    ]
    assert gfile.glob(marked.url("*/*")) == [f"{url}/a", f"{url}/b"]
    gfile.makedirs(f"{url}/sub")
    for as_a_file in (read, tf.io.read_file, gfile.remove, lambda path: write(path, "x")):
        with pytest.raises(tf.errors.FailedPreconditionError, match="Is a directory"):
            as_a_file(url)


def test_pyarrow_sees_the_folder_too(marked):
    from pyarrow import fs

    found = s3e.arrow_filesystem().get_file_info(fs.FileSelector("mock", recursive=True))
    assert sorted(each.path for each in found if each.is_file) == [
        f"mock/{key}" for key in ("d.txt", "d/a", "d/b")
    ]


@pytest.mark.parametrize("slash", ["", "/"])
def test_the_marker_goes_with_its_folder(marked, slash):
    gfile.rename(marked.url(f"d{slash}"), marked.url("e"))
    assert marked.contents() == {"d.txt": b"", "e/a": b"a", "e/b": b"b"}
    gfile.rmtree(marked.put("e") + slash)
    assert marked.contents() == {"d.txt": b""}


def test_a_marker_typed_as_a_folder_needs_no_contents(stored):
    url = stored.put("d", ContentType="application/x-directory")
    assert gfile.isdir(url) and gfile.listdir(url) == []
    gfile.rename(url, stored.url("e"))
    assert stored.listing() == ["e/"]


def test_a_walk_shows_both_a_file_and_a_folder_of_one_name(mock):
    mock.put("d", b"bytes")
    mock.put("d/a")
    assert [each[1:] for each in gfile.walk(mock.url())] == [(["d"], ["d"]), ([], ["a"])]
    assert read(mock.url("d")) == b"bytes"


@pytest.mark.parametrize("key", ["data//x", "data/./x", "data/../x", "data/..", "data//sub/x"])
def test_a_key_that_no_path_can_name_is_refused(mock, key):
    mock.put("data/plain", b"1")
    mock.put(key, b"2")
    for look in (gfile.listdir, lambda url: list(gfile.walk(url)), lambda u: gfile.glob(f"{u}/*")):
        with pytest.raises(tf.errors.FailedPreconditionError, match=f"'{key}'.*Move it"):
            look(mock.url("data"))
    from pyarrow import fs

    with pytest.raises(OSError, match=f"'{key}'"):
        s3e.arrow_filesystem().get_file_info(fs.FileSelector("mock", recursive=True))
    assert gfile.listdir(mock.url()) == ["data"]
    gfile.rmtree(mock.url("data"))
    assert mock.objects == {}


def test_a_glob_that_finds_nothing_looks_behind_a_second_slash(mock):
    mock.put("data//train-0", b"1")
    with pytest.raises(tf.errors.FailedPreconditionError, match="data//train-0"):
        gfile.glob(mock.url("data//train-*"))
    assert gfile.glob(mock.url("data/test-*")) == []


def test_markers_with_two_slashes_hide_nothing(mock):
    for key in ("data//", "data//sub/", "data/x"):
        mock.put(key)
    assert list(gfile.walk(mock.url("data"))) == [(mock.url("data"), [], ["x"])]
