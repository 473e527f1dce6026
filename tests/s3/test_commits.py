"""Create-if-absent and replace-if-unchanged."""

import errno
from concurrent.futures import ThreadPoolExecutor

import pytest

from tf_s3e_filesystem import _operations
from tools.link import Fault


def test_create_then_replace(stored):
    url = stored.url("d/head")
    first = _operations.create(url, b"one")
    with pytest.raises(FileExistsError, match=url):
        _operations.create(url, b"one")
    assert _operations.read(url) == (b"one", first)
    assert _operations.stat(url).etag == _operations.list_folder(stored.url("d"))[0].etag == first

    second = _operations.replace(url, b"two", first)
    assert _operations.read(url) == (b"two", second)
    for target, etag in ((url, first), (stored.url("missing"), second)):
        with pytest.raises(OSError, match="another writer") as caught:
            _operations.replace(target, b"three", etag)
        assert caught.value.errno == errno.ESTALE
    assert (stored.listing(), stored.get("d/head")) == (["d/head"], b"two")


def test_one_of_many_creators_wins(stored):
    def wins(number):
        try:
            return bool(_operations.create(stored.url("f"), bytes([number])))
        except FileExistsError:
            return False

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(wins, range(8)))
    assert [number for number, won in enumerate(outcomes) if won] == list(stored.get("f"))


def test_a_commit_whose_reply_is_lost_has_succeeded(stored, link):
    url = stored.url("f")
    link.inject(Fault("lose", "PUT"))
    etag = _operations.create(url, b"one")
    link.inject(Fault("lose", "PUT"))
    assert _operations.replace(url, b"two", etag) == stored.head("f")["ETag"]
    assert [each.status for each in link.requests("PUT") if not each.fault] == [412, 412]


def test_a_rivals_equal_bytes_are_not_taken_for_a_lost_reply(stored, link):
    _operations.create(stored.url("f"), b"same")
    link.inject(Fault("status", "HEAD", status=404), Fault("reset", "PUT"))
    with pytest.raises(FileExistsError):
        _operations.create(stored.url("f"), b"same")


@pytest.mark.parametrize("header", ["if-none-match", "if-match"])
@pytest.mark.parametrize("answer", [{"status": 200}, {"status": 501, "code": "NotImplemented"}])
def test_a_store_that_ignores_or_refuses_conditions_is_found_out(stored, link, header, answer):
    assert _operations.honours_conditions(stored.url("d"))
    link.inject(Fault("status", header=header, **answer))
    assert not _operations.honours_conditions(stored.url("d"))
    assert stored.listing() == []


def test_a_listing_is_whole_whatever_was_expected(stored, link, monkeypatch):
    monkeypatch.setattr(_operations, "_EXPECTED_A_PAGE", 1)
    for key in ("a", "b/c", "b/d", "e"):
        stored.put(f"d/{key}", b"x")
    plain = _operations.list_folder(stored.url("d"), recursive=True)
    assert len(plain) == 5
    link.clear_requests()
    expected = ["zz", "0", "b/c", "c"]
    assert _operations.list_folder(stored.url("d"), recursive=True, expected=expected) == plain
    assert sum("start-after" in request.target for request in link.requests()) == 3
