"""Endpoints, regions, TLS, proxies and encryption."""

import base64
import os
import shutil
import ssl
import subprocess
from urllib.parse import urlsplit

import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tests.s3.mocks import serving, tunnel
from tests.s3.stored import MIB, Stored, noise, read, write
from tools.link import Fault
from tools.servers import Minio

DATA = noise(10 * MIB + 1)


@pytest.fixture(scope="module")
def secure_minio():
    master_key = f"master:{base64.b64encode(noise(32)).decode()}"
    with Minio(tls=True, settings={"MINIO_KMS_SECRET_KEY": master_key}) as server:
        yield server


@pytest.fixture
def secure(secure_minio, monkeypatch):
    for variable, value in secure_minio.environ().items():
        monkeypatch.setenv(variable, value)
    return Stored(secure_minio.client(), "ready")


def test_tensorflow_ios_endpoint_variables(stored, link, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    # If the variables were ignored, the request for AWS's own host would end here.
    monkeypatch.setenv("HTTPS_PROXY", "http://127.0.0.1:9")
    monkeypatch.setenv("S3_ENDPOINT", f"127.0.0.1:{link.port}")
    monkeypatch.setenv("S3_USE_HTTPS", "0")
    assert tf.io.read_file(stored.put("f", b"plain")) == b"plain"
    assert [each.method for each in link.requests()] == ["GET"]


@pytest.mark.parametrize("operation", [gfile.stat, tf.io.read_file])
@pytest.mark.parametrize(
    "reply",
    [
        {"status": 301, "reply_headers": ("x-amz-bucket-region: eu-west-2",)},
        {"status": 307, "reply_headers": ("x-amz-bucket-region: eu-west-2",)},
        {"status": 400, "body": b"<Error><Code>Wrong</Code><Region>eu-west-2</Region></Error>"},
    ],
)
def test_a_buckets_region_is_found_and_kept(stored, link, reply, operation):
    link.inject(Fault("status", header="/us-east-1/s3/", times=None, **reply))
    operation(stored.put("f", b"x"))
    link.clear_requests()
    operation(stored.url("f"))
    (request,) = link.requests()
    assert "/eu-west-2/s3/" in request.headers["authorization"]


def test_the_bucket_is_asked_for_a_region_that_the_refusal_leaves_out(stored, link):
    refusal = {"status": 400, "code": "IllegalLocationConstraintException", "times": None}
    link.inject(
        Fault(
            "status", method="HEAD", reply_headers=("x-amz-bucket-region: af-south-1",), **refusal
        ),
        Fault("status", header="/us-east-1/s3/", **refusal),
    )
    assert tf.io.read_file(stored.put("f", b"x")) == b"x"


def test_requester_pays(stored, link):
    s3e.configure(requester_pays=True)
    write(stored.url("f"), DATA)
    assert read(stored.url("f")) == DATA
    gfile.remove(stored.url("f"))
    assert {each.headers.get("x-amz-request-payer") for each in link.requests()} == {"requester"}


@pytest.mark.parametrize(
    ("style", "expected"),
    [("auto", "localhost:9/base/bucket/a%20b"), ("virtual", "bucket.localhost:9/base/a%20b")],
)
def test_addressing_styles_through_a_forwarding_proxy(link, monkeypatch, style, expected):
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{link.port}")
    s3e.configure(endpoint="http://localhost:9/base/", addressing_style=style)
    link.inject(Fault("status", status=200, reply_headers=('ETag: "e"',)))
    gfile.stat("s3://bucket/a b")
    (request,) = link.requests()
    assert request.target == f"http://{expected}"
    assert request.headers["host"] == expected.partition("/")[0]


def test_no_proxy(stored, link, minio, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", minio.endpoint)
    monkeypatch.setenv("HTTP_PROXY", link.endpoint)
    assert tf.io.read_file(stored.put("f", b"x")) == b"x"
    monkeypatch.setenv("NO_PROXY", "localhost, 127.0.0.1")
    assert tf.io.read_file(stored.url("f")) == b"x"
    assert len(link.requests()) == 1
    monkeypatch.setenv("HTTP_PROXY", "socks5://127.0.0.1:9")
    assert tf.io.read_file(stored.url("f")) == b"x"


def test_https_through_a_proxy_with_a_password(secure, secure_minio, monkeypatch):
    server = urlsplit(secure_minio.endpoint)
    seen = set()

    def proxy(request):
        seen.add((request.path, request.headers["Proxy-Authorization"]))
        tunnel(request, server.port)

    with serving(proxy) as url:
        monkeypatch.setenv("HTTPS_PROXY", url.replace("//", "//me:p%40ss@"))
        assert read(secure.put("tunnelled", b"x")) == b"x"
    assert seen == {(server.netloc, f"Basic {base64.b64encode(b'me:p@ss').decode()}")}


def test_certificates_are_verified_unless_told_otherwise(secure, secure_minio, monkeypatch):
    url = secure.put("verified", b"x")
    monkeypatch.delenv("AWS_CA_BUNDLE")
    s3e.configure(max_attempts=2)
    for operation in (gfile.stat, tf.io.read_file):
        with pytest.raises(tf.errors.UnavailableError, match="S3E_CA_FILE"):
            operation(url)
    bundle = str(secure_minio.ca_file)
    remedies = {"S3_VERIFY_SSL": "0", "S3_CA_FILE": bundle, "REQUESTS_CA_BUNDLE": bundle}
    for variable, value in remedies.items():
        with monkeypatch.context() as patch:
            patch.setenv(variable, value)
            assert read(url) == b"x"


def test_an_untrusted_certificate_behind_a_proxy_is_named(secure, secure_minio, monkeypatch):
    url = secure.put("verified", b"x")
    monkeypatch.delenv("AWS_CA_BUNDLE")
    with serving(lambda request: tunnel(request, urlsplit(secure_minio.endpoint).port)) as proxy:
        s3e.configure(proxy=proxy, stall_timeout=1, max_attempts=1)
        with pytest.raises(ConnectionError, match="negotiation failed.*S3E_CA_FILE"):
            s3e.open(url)


def test_a_folder_of_certificates(secure, secure_minio, tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("naming certificates by their hash needs the openssl program")
    shutil.copy(secure_minio.ca_file, tmp_path)
    subprocess.run(["openssl", "rehash", tmp_path], check=True)
    monkeypatch.delenv("AWS_CA_BUNDLE")
    monkeypatch.setenv("S3_CA_PATH", str(tmp_path))
    assert read(secure.put("verified", b"x")) == b"x"


def test_a_bundle_that_is_not_pem_is_named(secure, secure_minio, tmp_path):
    (tmp_path / "ca.der").write_bytes(ssl.PEM_cert_to_DER_cert(secure_minio.ca_file.read_text()))
    s3e.configure(ca_file=tmp_path / "ca.der")
    with pytest.raises(tf.errors.InvalidArgumentError, match="CA certificates from .*ca.der"):
        read(secure.url("ready"))


@pytest.mark.parametrize("size", [10, len(DATA)])
@pytest.mark.parametrize(
    ("settings", "method"),
    [({"encryption": "aes256"}, "AES256"), ({"kms_key_id": "master"}, "aws:kms")],
)
def test_server_side_encryption(secure, settings, method, size):
    s3e.configure(**settings)
    write(secure.url("a"), DATA[:size])
    gfile.copy(secure.url("a"), secure.url("b"), overwrite=True)
    assert [secure.head(key)["ServerSideEncryption"] for key in "ab"] == [method, method]
    assert read(secure.url("b")) == DATA[:size]


@pytest.mark.parametrize("size", [10, 9 * MIB])
def test_copies_renames_and_appends_keep_tags_class_and_key(secure, size):
    def attributes(key):
        head = secure.head(key)
        tags = secure.client.get_object_tagging(Bucket=secure.bucket, Key=key)["TagSet"]
        return head.get("StorageClass"), head.get("SSEKMSKeyId"), sorted(map(str, tags))

    s3e.configure(encryption="AES256")
    secure.put(
        f"kept{size}/a",
        DATA[:size],
        Tagging="owner=a%20b%2Bc&kind=",
        StorageClass="REDUCED_REDUNDANCY",
        ServerSideEncryption="aws:kms",
        SSEKMSKeyId="master",
    )
    expected = attributes(f"kept{size}/a")
    assert all(expected)
    gfile.rename(secure.url(f"kept{size}"), folder := secure.url(f"moved{size}"))
    gfile.copy(f"{folder}/a", f"{folder}/b")
    gfile.rename(f"{folder}/b", f"{folder}/c")
    with gfile.GFile(f"{folder}/c", "ab") as file:
        for _ in range(2):
            file.write(b"!")
            file.flush()
    assert attributes(f"moved{size}/c") == expected
    assert read(f"{folder}/c") == DATA[:size] + b"!!"


@pytest.mark.parametrize("by_default", [False, True])
def test_keras_stages_in_memory_what_the_bucket_encrypts(secure, monkeypatch, by_default):
    import h5py
    import keras

    stored = Stored(secure.client, f"kms-{by_default}".lower())
    stored.client.create_bucket(Bucket=stored.bucket)
    if by_default:
        default = {"SSEAlgorithm": "aws:kms", "KMSMasterKeyID": "master"}
        rules = {"Rules": [{"ApplyServerSideEncryptionByDefault": default}]}
        stored.client.put_bucket_encryption(
            Bucket=stored.bucket, ServerSideEncryptionConfiguration=rules
        )
    in_memory, plain_init = [], h5py.File.__init__

    def init(self, name, *arguments, **options):
        if isinstance(name, str | os.PathLike):
            in_memory.append(str(name).startswith("/dev/shm/"))
        plain_init(self, name, *arguments, **options)

    monkeypatch.setattr(h5py.File, "__init__", init)
    model = keras.Sequential([keras.Input((1,)), keras.layers.Dense(1)])
    model.save_weights(stored.url("m.weights.h5"))
    model.load_weights(stored.url("m.weights.h5"))
    assert in_memory == [by_default] * 2
    assert stored.listing() == ["m.weights.h5"]


@pytest.mark.parametrize("size", [10, len(DATA)])
def test_a_customers_key(secure, monkeypatch, size):
    first, second = secure.url(f"c{size}"), secure.url(f"d{size}")
    monkeypatch.setenv("S3E_CUSTOMER_KEY", base64.b64encode(noise(32, 1)).decode())
    write(first, DATA[:size])
    gfile.rename(first, second)
    write(second, b"end", "ab")
    assert read(second) == DATA[:size] + b"end"
    monkeypatch.delenv("S3E_CUSTOMER_KEY")
    with pytest.raises(tf.errors.InvalidArgumentError, match="(?i)encrypt"):
        read(second)
