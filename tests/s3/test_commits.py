"""Create-if-absent."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tf_s3e_filesystem import _operations
from tools.link import Fault


def test_a_second_create_is_refused(stored):
    url = stored.url("d/head")
    _operations.create(url, b"one")
    with pytest.raises(FileExistsError, match=url):
        _operations.create(url, b"two")
    assert (stored.listing(), stored.get("d/head")) == (["d/head"], b"one")
    assert _operations.stat(url).etag == _operations.list_folder(stored.url("d"))[0].etag


def test_one_of_many_creators_wins(stored):
    def wins(number):
        try:
            _operations.create(stored.url("f"), bytes([number]))
        except FileExistsError:
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(wins, range(8)))
    assert [number for number, won in enumerate(outcomes) if won] == list(stored.get("f"))


def test_a_commit_whose_reply_is_lost_has_succeeded(stored, link):
    url = stored.url("f")
    link.inject(Fault("lose", "PUT"))
    _operations.create(url, b"one")
    assert stored.get("f") == b"one"
    assert [each.status for each in link.requests("PUT") if not each.fault] == [412]


def test_a_rivals_equal_bytes_are_not_taken_for_a_lost_reply(stored, link):
    _operations.create(stored.url("f"), b"same")
    link.inject(Fault("status", "HEAD", status=404), Fault("reset", "PUT"))
    with pytest.raises(FileExistsError):
        _operations.create(stored.url("f"), b"same")


@pytest.mark.parametrize("answer", [{"status": 200}, {"status": 501, "code": "NotImplemented"}])
def test_a_store_that_ignores_or_refuses_conditions_is_found_out(stored, link, answer):
    assert _operations.honours_conditions(stored.url("d"))
    link.inject(Fault("status", header="if-none-match", **answer))
    assert not _operations.honours_conditions(stored.url("d"))
    assert stored.listing() == []


def test_a_store_that_can_only_create_conditionally_will_do(stored, link):
    link.inject(Fault("status", header="if-match", status=501, code="NotImplemented", times=None))
    assert _operations.honours_conditions(stored.url("d"))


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
