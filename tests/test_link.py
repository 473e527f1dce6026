"""The reference link passes bytes untouched, counts them, and fails as it is told."""

import random

import botocore.exceptions
import pytest

from tools.link import Fault, Link
from tools.link.shape import Pacer
from tools.servers import Minio

DATA = random.Random(0).randbytes(700_000)


@pytest.fixture
def client(minio, link, bucket):
    minio.client().put_object(Bucket=bucket, Key="k", Body=DATA)
    return minio.client(link.endpoint, retries={"total_max_attempts": 1}, read_timeout=60)


def test_bytes_pass_and_are_counted(client, link, bucket):
    client.put_object(Bucket=bucket, Key="up", Body=DATA)
    assert client.head_object(Bucket=bucket, Key="up")["ContentLength"] == len(DATA)
    assert client.get_object(Bucket=bucket, Key="up", Range="bytes=5-")["Body"].read() == DATA[5:]
    assert [(r.method, r.status, r.bytes_up, r.bytes_down) for r in link.requests()] == [
        ("PUT", 200, len(DATA), 0),
        ("HEAD", 200, 0, 0),
        ("GET", 206, 0, len(DATA) - 5),
    ]


def test_faults_come_in_order_and_run_out(client, link, bucket):
    link.inject(Fault("cut", after_bytes=300_000), Fault("status", status=403, code="Nope"))
    with pytest.raises(botocore.exceptions.BotoCoreError):
        client.get_object(Bucket=bucket, Key="k")["Body"].read()
    with pytest.raises(botocore.exceptions.ClientError, match="Nope"):
        client.get_object(Bucket=bucket, Key="k")
    assert client.get_object(Bucket=bucket, Key="k")["Body"].read() == DATA
    assert [r.bytes_down for r in link.requests()] == [300_000, 0, len(DATA)]


def test_a_lost_reply_still_acts_on_the_server(client, link, bucket):
    link.inject(Fault("lose", method="DELETE"))
    with pytest.raises(botocore.exceptions.ConnectionClosedError):
        client.delete_object(Bucket=bucket, Key="k")
    assert client.list_objects_v2(Bucket=bucket)["KeyCount"] == 0


def test_https_passes():
    with Minio(tls=True) as minio, Link(minio.endpoint) as link:
        client = minio.client(link.endpoint)
        client.put_object(Bucket="ready", Key="k", Body=DATA)
        assert client.get_object(Bucket="ready", Key="k")["Body"].read() == DATA
        assert link.bytes_down("TLS") > len(DATA)


def test_a_pacer_queues_bytes_at_its_rate():
    pacer = Pacer()
    first = pacer.reserve(1000, rate=1)
    assert pacer.reserve(500, rate=1) == pytest.approx(first + 500, abs=1e-3)
