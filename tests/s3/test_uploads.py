import base64
import hashlib
import io

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tests.s3.stored import MIB, noise, write
from tf_s3e_filesystem._writer import ObjectWriter
from tools.link import Fault

PART = 5 * MIB
DATA = noise(3 * PART + 1)
COMPLETE = {"method": "POST", "target": "uploadId"}


@pytest.fixture(autouse=True)
def small_parts(default_settings):
    s3e.configure(part_size=PART)


def parts(link):
    return [each for each in link.requests("PUT") if "partNumber" in each.target]


@pytest.mark.parametrize(
    ("size", "expected"), [(PART, []), (PART + 1, [1, PART]), (2 * PART, [PART, PART])]
)
def test_sizes_around_a_part(stored, link, size, expected):
    write(stored.url("f"), DATA[:size])
    assert stored.get("f") == DATA[:size]
    assert sorted(each.bytes_up for each in parts(link)) == expected
    assert all("x-amz-checksum-crc32" in each.headers for each in link.requests("PUT"))


@pytest.mark.parametrize("source", ["variable", "profile"])
def test_checksums_can_be_left_out(stored, link, monkeypatch, tmp_path, source):
    if source == "variable":
        monkeypatch.setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required")
    else:
        (tmp_path / "config").write_text("[default]\nrequest_checksum_calculation = when_required")
        monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    write(stored.url("f"), DATA[: PART + 1])
    assert stored.get("f") == DATA[: PART + 1]
    assert not any("checksum" in name for each in link.requests() for name in each.headers)


def test_parts_leave_while_writing_and_no_more_than_allowed(stored, link):
    s3e.configure(upload_concurrency=1)
    with gfile.GFile(stored.url("f"), "wb") as file:
        file.write(DATA)
        # The third part had room only when the second was done.
        assert [each.status for each in parts(link)[:2]] == [200, 200]
    assert stored.get("f") == DATA


def test_slow_down_on_every_third_part(stored, link):
    link.inject(Fault("status", target="partNumber", every=3, times=None))
    write(stored.url("f"), DATA + DATA)
    assert stored.get("f") == DATA + DATA
    refused = [each for each in parts(link) if each.status == 503]
    assert len(refused) >= 2
    for first in refused:
        later = (
            each.started - first.started for each in parts(link) if each.target == first.target
        )
        assert min(pause for pause in later if pause > 0) >= 0.1


@pytest.mark.parametrize("old", [None, b"old"])
def test_a_failed_upload_is_aborted_and_reported_from_close(stored, link, old):
    if old:
        stored.put("f", old)
    s3e.configure(max_attempts=3)
    link.inject(Fault("status", target="partNumber=4", times=None))
    file = gfile.GFile(stored.url("f"), "wb")
    file.write(DATA)
    with pytest.raises(tf.errors.UnavailableError, match=r"/f: HTTP 503 SlowDown.*3 attempts"):
        file.close()
    assert stored.open_uploads() == []
    assert [stored.get(key) for key in stored.listing()] == ([old] if old else [])


@pytest.mark.parametrize(
    "fault",
    [
        Fault("status", status=200, code="InternalError", **COMPLETE),
        Fault("status", status=200, body=b"  \n", **COMPLETE),
        Fault("status", status=200, body=b"<CompleteMultipartUploadResult><ETag>", **COMPLETE),
        Fault("lose", **COMPLETE),
        Fault("reset", target="partNumber=2"),
        Fault("status", status=400, code="RequestTimeout", target="partNumber=2"),
    ],
)
def test_passing_faults_are_hidden(stored, link, fault):
    link.inject(fault)
    write(stored.url("f"), DATA[: PART + 1])
    assert stored.get("f") == DATA[: PART + 1]
    assert any(each.fault for each in link.requests())
    assert stored.open_uploads() == []


def test_a_vanished_upload_is_not_taken_for_a_finished_one(stored, link):
    write(stored.url("f"), DATA[1 : PART + 2])
    link.inject(
        Fault("reset", **COMPLETE), Fault("status", status=404, code="NoSuchUpload", **COMPLETE)
    )
    with pytest.raises(tf.errors.NotFoundError, match="NoSuchUpload"):
        write(stored.url("f"), DATA[: PART + 1])


def test_an_error_inside_a_200_keeps_the_source_of_a_rename(stored, link):
    link.inject(Fault("status", status=200, code="AccessDenied", header="x-amz-copy-source"))
    with pytest.raises(tf.errors.OpError, match="AccessDenied"):
        gfile.rename(stored.put("a", b"precious"), stored.url("b"))
    assert stored.listing() == ["a"]


def test_each_flush_is_visible_and_costs_only_its_own_bytes(stored, link):
    s3e.configure(part_size=None)
    chunks = [noise(MIB, index) for index in range(18)]
    size = 0
    with gfile.GFile(stored.url("log"), "ab") as file:
        for chunk in chunks:
            file.write(chunk)
            file.flush()
            size += len(chunk)
            assert stored.head("log")["ContentLength"] == size
    assert stored.get("log") == b"".join(chunks)
    resent = (1 + 2 + 3 + 4) * MIB
    assert sum(each.bytes_up for each in link.requests("PUT")) == size + resent


def test_appending_to_a_replaced_object_fails_and_mixes_nothing(stored):
    file = gfile.GFile(stored.put("f", DATA[:PART]), "ab")
    file.write(b"more")
    stored.put("f", DATA[1 : PART + 1])
    with pytest.raises(tf.errors.FailedPreconditionError):
        file.close()
    assert stored.get("f") == DATA[1 : PART + 1]
    assert stored.open_uploads() == []


@pytest.mark.parametrize("size", [10, 2 * PART + 1])
def test_copies_and_appends_keep_metadata_and_stay_in_the_store(stored, link, size):
    source = stored.put("a", DATA[:size], ContentType="image/png", Metadata={"by": "me"})
    gfile.copy(source, stored.url("b"))
    assert sum(each.bytes_up for each in link.requests("PUT")) == 0
    write(stored.url("b"), b"!", "ab")
    head = stored.head("b")
    assert (head["ContentType"], head["Metadata"]) == ("image/png", {"by": "me"})
    assert stored.get("b") == DATA[:size] + b"!"


def test_appending_to_a_file_that_appears_while_it_is_opened(stored, link):
    link.inject(Fault("status", method="HEAD", status=404, times=2))
    with pytest.raises(tf.errors.FailedPreconditionError, match="another writer"):
        write(stored.put("f", b"theirs"), b" ours", "ab")
    assert stored.get("f") == b"theirs"


def test_a_role_that_may_only_write(stored, link):
    link.inject(Fault("status", method="HEAD|GET", status=403, code="AccessDenied", times=None))
    link.inject(Fault("status", header="if-match", status=403, code="AccessDenied", times=None))
    stored.put("old", b"old")
    for key in ("new", "old"):
        with gfile.GFile(stored.url(key), "wb") as file:
            file.write(b"writ")
            file.flush()
            file.write(b"ten")
        assert stored.get(key) == b"written"


def test_a_part_that_is_refused_before_it_is_read_says_why(stored, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    file = ObjectWriter(stored.url("f"))
    file.write(DATA[:PART])
    with pytest.raises(PermissionError, match="SignatureDoesNotMatch"):
        file.close()


def test_the_python_writer_takes_buffers_in_one_request(stored, link):
    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    with ObjectWriter(stored.url("f")) as file:
        assert (file.write(values), file.write(b""), file.write(bytearray(b"x"))) == (12, 0, 1)
        assert file.tell() == 13
    (request,) = link.requests()
    assert request.method == "PUT"
    assert stored.head("f")["ETag"].strip('"') == hashlib.md5(values.tobytes() + b"x").hexdigest()
    with pytest.raises(ValueError, match="closed"):
        file.write(b"late")
    with io.TextIOWrapper(ObjectWriter(stored.url("text")), "utf-8") as text:
        text.write("é")
    ObjectWriter(stored.url("text"), append=True).write(b" dropped")
    assert stored.get("text").decode() == "é dropped"


def test_the_python_writer_aborts_when_its_block_raises(stored):
    with pytest.raises(KeyError), ObjectWriter(stored.put("f", b"old")) as file:
        file.write(DATA)
        raise KeyError
    assert (stored.get("f"), stored.open_uploads()) == (b"old", [])


@pytest.mark.parametrize("size", [10, PART])
def test_a_flush_that_meets_an_outage_loses_nothing(stored, link, size):
    s3e.configure(max_attempts=1)
    with gfile.GFile(stored.put("f", DATA[:size]), "ab") as file:
        file.write(b"one")
        link.inject(Fault("status", method="PUT"))
        with pytest.raises(tf.errors.UnavailableError):
            file.flush()
        file.write(b"two")
    assert (stored.get("f"), stored.open_uploads()) == (DATA[:size] + b"onetwo", [])


@pytest.mark.parametrize(
    ("size", "more"), [(10, 0), (10, 3), (10, PART), (PART, 0), (PART, 3), (PART, PART)]
)
@pytest.mark.parametrize("action", ["lose", "reset"])
def test_a_flush_that_may_have_happened_repeats_nothing(stored, link, action, size, more):
    s3e.configure(max_attempts=1)
    with gfile.GFile(stored.put("f", DATA[:size]), "ab") as file:
        file.write(b"one")
        link.inject(Fault(action, "PUT|POST", header="\nif-match"))
        with pytest.raises(tf.errors.UnavailableError):
            file.flush()
        file.write(DATA[:more])
    assert (stored.get("f"), stored.open_uploads()) == (DATA[:size] + b"one" + DATA[:more], [])


@pytest.mark.parametrize("size", [10, PART])
def test_an_append_whose_reply_is_lost_has_succeeded(stored, link, size):
    link.inject(Fault("lose", "PUT|POST", header="\nif-match"))
    write(stored.put("f", DATA[:size]), b"once", "ab")
    assert stored.get("f") == DATA[:size] + b"once"
    assert any(each.fault for each in link.requests())


def test_appended_parts_carry_a_checksum(stored, link):
    write(stored.put("f", DATA[:PART]), b"more", "ab")
    (sent,) = (each for each in parts(link) if each.bytes_up)
    assert base64.b64decode(sent.headers["content-md5"]) == hashlib.md5(b"more").digest()
