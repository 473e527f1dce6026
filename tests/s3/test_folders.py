"""Listing, globbing, renaming and deleting many keys, and the requests that it takes."""

import pytest
import tensorflow as tf
from tensorflow.io import gfile

from tests.s3.stored import Stored
from tf_s3e_filesystem import _operations
from tools.link import Fault


def test_more_keys_than_a_page(stored, link):
    names = [f"{index:04}" for index in range(2100)]
    stored.put_all(["a.txt", "b.bin", *(f"deep/{name}" for name in names)])

    assert gfile.glob(stored.url("*.txt")) == [stored.url("a.txt")]
    assert [each.method for each in link.requests()] == ["GET"]

    link.clear_requests()
    assert len(gfile.glob(stored.url("deep/100?"))) == 10
    (request,) = link.requests()
    assert "prefix=deep%2F100" in request.target

    assert gfile.listdir(stored.url("deep")) == names

    link.clear_requests()
    gfile.rmtree(stored.url("deep"))
    assert stored.listing() == ["a.txt", "b.bin"]
    assert (len(link.requests("POST")), link.requests("DELETE")) == (3, [])


def test_a_glob_enters_only_folders_that_match(stored, link):
    stored.put_all(["train-1/a", "train-2/a", "train-x/a", "test-1/a"])
    assert gfile.glob(stored.url("train-[0-9]/*")) == [stored.url(f"train-{n}/a") for n in "12"]
    assert len(link.requests()) == 3


def test_renaming_a_folder_leaves_its_neighbour(stored):
    stored.put_all(["old/", "old/empty", "old/sub/x", "older/y"])
    gfile.rename(stored.url("old/"), stored.url("new/"))
    assert stored.listing() == ["new/", "new/empty", "new/sub/x", "older/y"]


def test_a_folder_is_copied_to_another_bucket(stored):
    other = Stored(stored.client, f"{stored.bucket}-2")
    other.client.create_bucket(Bucket=other.bucket)
    stored.put("d/sub/x", b"x")
    gfile.copy(stored.url("d"), other.url("e"))
    assert (stored.listing(), other.get("e/sub/x")) == (["d/sub/x"], b"x")


def test_a_rename_that_cannot_copy_everything_deletes_nothing(stored, link):
    stored.put_all(["d/a", "d/b", "d/c"])
    link.inject(Fault("status", method="PUT", target="/e/b", status=403, code="AccessDenied"))
    with pytest.raises(tf.errors.PermissionDeniedError, match="/e/b"):
        gfile.rename(stored.url("d"), stored.url("e"))
    assert stored.listing()[:3] == ["d/a", "d/b", "d/c"]


def test_keys_that_a_bulk_delete_refuses_are_retried_then_reported(stored, link):
    refusal = (
        b"<DeleteResult><Error><Key>d/a</Key><Code>InternalError</Code></Error></DeleteResult>"
    )
    link.inject(Fault("status", method="POST", status=200, body=refusal, times=2))
    stored.put("d/a")
    gfile.rmtree(stored.url("d"))
    assert stored.listing() == []

    stored.put("d/a")
    link.inject(Fault("status", method="DELETE", status=403, code="AccessDenied"))
    with pytest.raises(tf.errors.PermissionDeniedError, match="d/a"):
        gfile.rmtree(stored.url("d"))


def test_an_empty_page_is_not_the_end(stored, link):
    page = "<ListBucketResult><Prefix/><IsTruncated>{}</IsTruncated>{}</ListBucketResult>"
    first = page.format("true", "<NextContinuationToken>a+b=</NextContinuationToken>")
    second = page.format("false", "<Contents><Key>d/a+&amp;</Key><Size>1</Size></Contents>")
    link.inject(*(Fault("status", status=200, body=each.encode()) for each in (first, second)))
    assert [each.path for each in _operations.list_folder(stored.url("d"))] == [
        f"{stored.bucket}/d/a+&"
    ]
    assert link.requests()[1].target.endswith("continuation-token=a%2Bb%3D")


def test_a_policy_for_one_users_prefix(stored, link):
    outside = "/home(/alice)?$|prefix=(home%2F)?$"
    link.inject(Fault("status", target=outside, status=403, code="AccessDenied", times=None))
    gfile.makedirs(stored.url("home/alice/run"))
    assert stored.listing() == ["home/alice/run/"]
    assert gfile.isdir(stored.url("home/alice"))
    with pytest.raises(tf.errors.PermissionDeniedError):
        gfile.exists(stored.url("home"))


def test_a_bucket_is_a_folder(stored):
    for url in (stored.url(), stored.url()[:-1]):
        gfile.makedirs(url)
        assert gfile.isdir(url)
        assert gfile.listdir(url) == []
    assert not gfile.exists("s3://no-such-bucket")
    with pytest.raises(tf.errors.NotFoundError, match="NoSuchBucket"):
        gfile.makedirs("s3://no-such-bucket/a/b")


def test_python_operations(stored):
    stored.put("d/sub/x", b"12345")
    _operations.copy(stored.url("d/sub/x"), stored.url("d/a b"))
    listed = _operations.list_folder(stored.url("d"), recursive=True)
    assert [(each.path.partition("/")[2], each.is_directory, each.size) for each in listed] == [
        ("d/a b", False, 5),
        ("d/sub", True, 0),
        ("d/sub/x", False, 5),
    ]
    with pytest.raises(NotADirectoryError):
        _operations.list_folder(stored.url("d/a b"))
    with pytest.raises(IsADirectoryError):
        _operations.delete_file(stored.url("d"))
    _operations.delete_tree(stored.url("d"), keep_root=True)
    assert stored.listing() == ["d/"]
    with pytest.raises(FileNotFoundError):
        _operations.stat(stored.url("d/sub"))
