"""From variables and `configure` to what the native core is told. Nothing here makes a request."""

import botocore.loaders
import botocore.utils
import pytest
import tensorflow as tf

import tf_s3e_filesystem as s3e
from tf_s3e_filesystem import _configure
from tf_s3e_filesystem._aws_config import instance_region
from tf_s3e_filesystem._handover import describe
from tf_s3e_filesystem._settings import SETTINGS


def flattened(record, prefix=""):
    """As text, by dotted names, without what is unset."""
    flat = {}
    for name, value in record.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{prefix}{name}.")
        elif value is not None:
            flat[prefix + name] = str(int(value) if isinstance(value, bool) else value)
    return flat


@pytest.fixture
def handed_over(monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")

    def unpack(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return flattened(describe(SETTINGS, instance_region))

    return unpack


def test_tensorflow_ios_variables(handed_over):
    expected = {
        "client.connect_timeout_ms": "1500",
        "client.stall_timeout_ms": "600000",
        "upload.concurrency": "4",
        "upload.part_size": "52428800",
        "read.block_size": "2097152",
        "read.prefetch_blocks": "0",
        "client.log_level": "1",
    }
    found = handed_over(
        S3_CONNECT_TIMEOUT_MSEC="1500",
        S3_REQUEST_TIMEOUT_MSEC="600000",
        S3_EXECUTOR_POOL_SIZE="4",
        S3_MULTI_PART_UPLOAD_CHUNK_SIZE="52428800",
        S3_MULTI_PART_DOWNLOAD_CHUNK_SIZE="2097152",
        S3_DISABLE_MULTI_PART_DOWNLOAD="1",
        AWS_LOG_LEVEL="INFO",
    )
    assert expected.items() <= found.items()


def test_a_missing_bundle_that_is_meant_for_requests_is_passed_over(handed_over):
    assert "client.ca_file" not in handed_over(REQUESTS_CA_BUNDLE="/no/such/bundle.pem")


def where(found):
    names = ("endpoint.tls", "endpoint.host", "endpoint.port", "region", "virtual_host")
    return " ".join(found[f"client.{name}"] for name in names)


def test_every_partition_that_botocore_knows(handed_over):
    for partition in botocore.loaders.Loader().load_data("partitions")["partitions"]:
        region = next(name for name in partition["regions"] if not name.endswith("global"))
        host = handed_over(AWS_REGION=region)["client.endpoint.host"]
        assert host == f"s3.{{region}}.{partition['outputs']['dnsSuffix']}"


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, "1 s3.{region}.amazonaws.com 443 us-east-1 1"),
        ({"AWS_REGION": "cn-north-1"}, "1 s3.{region}.amazonaws.com.cn 443 cn-north-1 1"),
        ({"AWS_USE_FIPS_ENDPOINT": "true"}, "1 s3-fips.{region}.amazonaws.com 443 us-east-1 1"),
        (
            {"S3_ENDPOINT": "s3.eu-west-1.amazonaws.com"},
            "1 s3.{region}.amazonaws.com 443 eu-west-1 1",
        ),
        ({"S3_ENDPOINT": ' "HTTP://LocalHost:9000/"\r'}, "0 localhost 9000 us-east-1 0"),
        ({"S3_ENDPOINT": "https://localhost", "S3_USE_HTTPS": "0"}, "1 localhost 443 us-east-1 0"),
        ({"S3_ENDPOINT": "[::1]:9", "S3E_ADDRESSING_STYLE": "virtual"}, "1 ::1 9 us-east-1 0"),
        (
            {"AWS_ENDPOINT_URL": "localhost", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS": "true"},
            "1 s3.{region}.amazonaws.com 443 us-east-1 1",
        ),
    ],
)
def test_endpoints(handed_over, variables, expected):
    assert where(handed_over(**variables)) == expected


def test_none_hands_the_endpoint_back_to_the_variable(handed_over):
    handed_over(AWS_ENDPOINT_URL="http://localhost:9")
    s3e.configure(endpoint="http://127.0.0.1:19")
    assert where(handed_over()) == "0 127.0.0.1 19 us-east-1 0"
    s3e.configure(endpoint=None)
    assert where(handed_over()) == "0 localhost 9 us-east-1 0"


@pytest.fixture
def on_instance(monkeypatch):
    """What botocore will say of the instance, in turn. The metadata service stays switched off."""
    answers = []
    monkeypatch.setattr(botocore.utils.IMDSRegionProvider, "provide", lambda _: answers.pop())
    instance_region.cache_clear()
    yield answers
    instance_region.cache_clear()


@pytest.mark.parametrize(
    ("found", "variables", "expected"),
    [
        ("cn-north-1", {}, "1 s3.{region}.amazonaws.com.cn 443 cn-north-1 1"),
        ("us-west-2-lax-1", {}, "1 s3.{region}.amazonaws.com 443 us-west-2 1"),
        ("eu-west-1", {"AWS_REGION": "sa-east-1"}, "1 s3.{region}.amazonaws.com 443 sa-east-1 1"),
        ("eu-west-1", {"S3_ENDPOINT": "localhost"}, "1 localhost 443 us-east-1 0"),
    ],
)
def test_the_instances_region_comes_last(handed_over, on_instance, found, variables, expected):
    on_instance.append(found)
    s3e.configure()
    assert on_instance, "configure must not use the network"
    assert where(handed_over(**variables)) == expected


def test_the_core_refuses_a_misspelt_setting():
    described = describe(SETTINGS, instance_region)
    described["read"]["blocksize"] = described["read"].pop("block_size")
    with pytest.raises(ValueError, match="block_size"):
        _configure._configure(settings=described)


def test_settings_are_read_again_only_after_a_change(stored, monkeypatch):
    url = stored.put("f")
    tf.io.gfile.stat(url)
    times = []
    monkeypatch.setattr(_configure, "describe", lambda *each: times.append(1) or describe(*each))
    for variable, expected in [("UNRELATED", 0), ("S3E_MAX_CONNECTIONS", 1)]:
        monkeypatch.setenv(variable, "7")
        tf.io.gfile.stat(url)
        tf.io.gfile.stat(url)
        assert len(times) == expected


def test_the_profile_fills_in_what_the_environment_leaves_out(handed_over, tmp_path):
    (tmp_path / "config").write_text(
        "[profile lab]\nregion = lab-1\nservices = ours\ns3 =\n  addressing_style = virtual\n"
        "[services ours]\ns3 =\n  endpoint_url = http://localhost:9\n"
    )
    found = handed_over(AWS_CONFIG_FILE=str(tmp_path / "config"), AWS_PROFILE="lab")
    assert where(found) == "0 localhost 9 lab-1 1"
    assert where(handed_over(AWS_REGION="lab-2")) == "0 localhost 9 lab-2 1"


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("S3_ENDPOINT", "s3://bucket"),
        ("S3_ENDPOINT", "localhost:port"),
        ("S3_ENDPOINT", "http://me:hush@localhost"),
        ("S3_USE_HTTPS", "maybe"),
        ("S3_REQUEST_TIMEOUT_MSEC", "3s"),
        ("S3_MULTI_PART_UPLOAD_CHUNK_SIZE", "1MiB"),
        ("S3_CA_FILE", "/no/such/file"),
        ("S3E_CACHE_DIR", __file__),
        ("S3E_CUSTOMER_KEY", "hush"),
        ("AWS_REGION", "eu west"),
        ("AWS_LOG_LEVEL", "loud"),
        ("AWS_SESSION_TOKEN", "hush\nhush"),
        ("HTTP_PROXY", "socks5://me:hush@localhost"),
    ],
    ids=lambda text: text.rpartition("/")[2],
)
def test_a_bad_variable_is_named_and_no_secret_is(bucket, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(tf.errors.InvalidArgumentError, match=variable) as failure:
        tf.io.gfile.exists(f"s3://{bucket}/key")
    assert "hush" not in failure.value.message


def test_configure_beats_the_environment_and_changes_all_or_nothing(handed_over, monkeypatch):
    s3e.configure(block_size="1 MiB")
    for bad in ({"memory_limit": "lots"}, {"encryption": "AES256", "customer_key": bytes(32)}):
        with pytest.raises(ValueError, match=next(iter(bad))):
            s3e.configure(block_size="4MiB", **bad)
    assert handed_over(S3E_BLOCK_SIZE="2MiB")["read.block_size"] == str(2**20)
