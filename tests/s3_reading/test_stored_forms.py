"""Objects with a checksum, with gzip encoding, or under a key of the user's."""

import base64
import gzip
import hashlib
import random
import re
import time
import zlib

import pytest
import tensorflow as tf

import tf_s3e_filesystem as s3e
from tests.s3.mocks import serving
from tools.link import Fault

KIB, MIB = 1 << 10, 1 << 20
DATA = random.Random(0).randbytes(900_000)
DAMAGED = bytes([DATA[0] ^ 1]) + DATA[1:]
# The standard check values, which are those of "123456789".
CHECKSUMS = {
    "crc32": bytes.fromhex("cbf43926"),
    "crc32c": bytes.fromhex("e3069283"),
    "crc64nvme": bytes.fromhex("ae8b14860a799888"),
    "sha1": hashlib.sha1(b"123456789").digest(),
    "sha256": hashlib.sha256(b"123456789").digest(),
}


def reply(body, *headers, etag="e", times=None):
    """As AWS answers a range that covers the object."""
    whole = f"Content-Range: bytes 0-{len(body) - 1}/{len(body)}"
    headers = (f'ETag: "{etag}"', whole, *headers)
    return Fault("status", status=206, body=body, reply_headers=headers, times=times)


def stated(algorithm, digest):
    return f"x-amz-checksum-{algorithm}: {base64.b64encode(digest).decode()}"


@pytest.mark.parametrize("algorithm", CHECKSUMS)
def test_a_whole_object_is_compared_with_its_checksum(bucket, link, algorithm):
    url, header = f"s3://{bucket}/f", stated(algorithm, CHECKSUMS[algorithm])
    link.inject(reply(b"123456789", header, times=1), reply(b"023456789", header))
    assert tf.io.read_file(url) == b"123456789"
    with pytest.raises(tf.errors.DataLossError, match=f"{url}.*{algorithm}"):
        tf.io.read_file(url)
    assert link.requests()[0].headers["x-amz-checksum-mode"] == "ENABLED"


def test_no_byte_of_a_damaged_reply_is_read_or_cached(bucket, link, settings, tmp_path):
    settings(cache_dir=tmp_path)
    header = stated("crc32", zlib.crc32(DATA).to_bytes(4, "big"))
    link.inject(reply(DAMAGED, header, times=1), reply(DATA, header))
    for _ in range(2):
        with s3e.open(f"s3://{bucket}/f") as file:
            assert file.read(10) == DATA[:10]


@pytest.mark.parametrize("form", [{"etag": "e-2"}, {}])
def test_a_checksum_of_checksums_is_not_taken_for_one_of_bytes(bucket, link, form):
    kind = () if form else ("x-amz-checksum-type: COMPOSITE",)
    link.inject(reply(b"in parts", stated("crc32", b"1234"), *kind, **form))
    assert tf.io.read_file(f"s3://{bucket}/f") == b"in parts"


def test_small_objects_are_asked_for_so_that_minio_states_their_checksums(put, link, minio, bucket):
    minio.client().put_object(Bucket=bucket, Key="b.jpg", Body=DATA, ChecksumAlgorithm="CRC32")
    first, large = put(10, "a.jpg"), put(3 * MIB, "c.jpg")
    for url, data in (first, (f"s3://{bucket}/b.jpg", DATA)):
        assert tf.io.read_file(url) == data
    assert ["range" in each.headers for each in link.requests()] == [True, False]

    link.inject(Fault("flip", after_bytes=5000))
    before = s3e.stats()
    assert tf.io.read_file(f"s3://{bucket}/b.jpg") == DATA
    assert (s3e.stats() - before).retries == 1

    # One wrong guess ends the guessing.
    for url, data in (large, first):
        assert tf.io.read_file(url) == data
    assert "range" in link.requests()[-1].headers


def test_an_object_that_google_would_unzip_is_read_as_it_is_stored(bucket, monkeypatch):
    plain = random.Random(0).randbytes(2 * MIB)
    stored, unzipped = gzip.compress(plain, 1), []

    def google(request):
        assert "accept-encoding" not in request.headers["Authorization"], "its proxy rewrites that"
        headers = {"x-goog-stored-content-encoding": "gzip", "Connection": "close"}
        status, body = 200, stored
        if "gzip" in request.headers.get("Accept-Encoding", ""):
            if wanted := re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", "")):
                status, body = 206, stored[int(wanted[1]) : int(wanted[2]) + 1]
                last = int(wanted[1]) + len(body) - 1
                headers["Content-Range"] = f"bytes {wanted[1]}-{last}/{len(stored)}"
            headers |= {"ETag": '"e"', "Content-Encoding": "gzip", "Content-Length": len(body)}
        else:
            unzipped.append(request.command)
            headers["ETag"], body = 'W/"e"', plain[:1000]
        request.send_response(status)
        for name, value in headers.items():
            request.send_header(name, value)
        request.end_headers()
        request.wfile.write(body if request.command == "GET" else b"")

    url = f"s3://{bucket}/f.json"
    for operation, expected in [
        (tf.io.read_file, stored),
        (lambda url: tf.io.gfile.stat(url).length, len(stored)),
    ]:
        with serving(google) as endpoint:
            monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
            assert operation(url) == expected
    assert unzipped == ["GET", "HEAD"]


@pytest.mark.parametrize(
    ("header", "named", "spills"),
    [
        ("x-amz-server-side-encryption: AES256", False, True),
        ("x-amz-server-side-encryption: aws:kms", False, False),
        ("x-amz-server-side-encryption: aws:kms:dsse", False, False),
        ("x-amz-server-side-encryption-customer-algorithm: AES256", False, False),
        ("x-amz-server-side-encryption: aws:kms", True, True),
    ],
)
def test_what_a_users_key_protects_spills_only_to_a_named_folder(
    put, link, settings, tmp_path, header, named, spills
):
    settings(block_size="256KiB", prefetch_blocks=10, memory_limit="4MiB")
    settings(spill_dir=tmp_path if named else "")
    url, data = put(8 * MIB)
    link.inject(Fault("amend", reply_headers=(header,), times=None))
    before = s3e.stats()
    with s3e.open(url) as file:
        file.read(128 * KIB)
        while (s3e.stats() - before).bytes_fetched < 8 * 256 * KIB:
            time.sleep(0.01)
        file.seek(4 * MIB)
        assert b"".join(iter(lambda: file.read(128 * KIB), b"")) == data[4 * MIB :]
        file.seek(256 * KIB)
        assert file.read(MIB) == data[256 * KIB :][:MIB]
    assert ((s3e.stats() - before).bytes_spilled > 0) == spills
