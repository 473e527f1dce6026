"""Each source of credentials, by the key that signs a request."""

import contextlib
import hashlib
import json
import re
import threading
import time
from datetime import datetime, timedelta, timezone

import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tests.s3.mocks import serving
from tests.s3.stored import read, write
from tools.link import Fault

ROLE = "arn:aws:iam::123456789012:role/trainer"


@pytest.fixture(autouse=True)
def home(link, tmp_path, monkeypatch):
    """No credentials anywhere, and an empty ~/.aws."""
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "CONFIG_FILE", "SHARED_CREDENTIALS_FILE"):
        monkeypatch.delenv(f"AWS_{name}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("S3_ENDPOINT", link.endpoint)
    (tmp_path / ".aws").mkdir()
    return tmp_path / ".aws"


@pytest.fixture
def signer(link):
    """Makes a request that the link accepts from anyone, and gives its access key and token."""

    def ask():
        link.inject(Fault("status", method="HEAD", status=200, reply_headers=('ETag: "e"',)))
        gfile.stat("s3://bucket/key")
        headers = link.requests()[-1].headers
        key = re.search("Credential=(.*?)/", headers["authorization"])[1]
        return key, headers.get("x-amz-security-token")

    return ask


def after(seconds):
    return f"{datetime.now(timezone.utc) + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%SZ}"


def profile(header, key, secret="secret"):
    return f"[{header}]\naws_access_key_id = {key}\naws_secret_access_key = {secret}\n"


def sts_reply(request, key, seconds=3600):
    action = re.search(r"Action=(\w+)", request.body)[1]
    return (
        f"<{action}Response><{action}Result><Credentials><AccessKeyId>{key}</AccessKeyId>"
        "<SecretAccessKey>secret</SecretAccessKey><SessionToken>token</SessionToken>"
        f"<Expiration>{after(seconds)}</Expiration></Credentials></{action}Result></{action}Response>"
    )


def test_the_order_of_profiles_and_variables(home, signer, monkeypatch):
    (home / "credentials").write_text(profile("default", "DEFAULT") + profile("work", "WORK"))
    assert signer() == ("DEFAULT", None)
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert signer() == ("WORK", None)
    for name, value in (
        ("ACCESS_KEY_ID", "ENV\r"),
        ("SECRET_ACCESS_KEY", "s"),
        ("SESSION_TOKEN", "t"),
    ):
        monkeypatch.setenv(f"AWS_{name}", value)
    assert signer() == ("ENV", "t")
    s3e.configure(profile="default")
    assert signer() == ("DEFAULT", None)


def test_an_assumed_role_is_renewed_before_it_expires(home, signer, monkeypatch):
    (home / "config").write_text(
        f"[default]\nrole_arn = {ROLE}\nsource_profile = base\n" + profile("profile base", "BASE")
    )
    callers, asked_again = [], threading.Event()

    def sts(request):
        callers.append(request.headers["Authorization"])
        if len(callers) == 1:
            return sts_reply(request, "FIRST", 24)
        asked_again.set()
        return sts_reply(request, "SECOND")

    with serving(sts) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        assert signer() == ("FIRST", "token")
        time.sleep(12)  # Half of their life.
        assert signer() == ("FIRST", "token")
        assert asked_again.wait(120)
        while (used := signer()) == ("FIRST", "token"):
            time.sleep(0.2)
    assert used == ("SECOND", "token")
    assert ["Credential=BASE/" in each for each in callers] == [True, True]


def test_a_real_server_accepts_a_role_that_it_issued(home, minio, stored):
    (home / "config").write_text(
        f"[default]\nrole_arn = {ROLE}\nsource_profile = base\n"
        + profile("profile base", minio.access_key, minio.secret_key)
    )
    write(stored.url("f"), "by the role")
    assert read(stored.url("f")) == b"by the role"


def test_web_identity(home, signer, monkeypatch):
    (home / "jwt").write_text("the-jwt")
    monkeypatch.setenv("AWS_WEB_IDENTITY_TOKEN_FILE", str(home / "jwt"))
    monkeypatch.setenv("AWS_ROLE_ARN", ROLE)
    with serving(lambda request: sts_reply(request, request.body.count("=the-jwt"))) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        assert signer() == ("1", "token")


def test_a_container_role(signer, monkeypatch):
    keys = {"AccessKeyId": "TASK", "SecretAccessKey": "s", "Token": "t", "Expiration": after(3600)}
    with serving(lambda request: json.dumps(keys)) as url:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
        assert signer() == ("TASK", "t")


def test_single_sign_on(home, signer, monkeypatch):
    (home / "config").write_text(
        "[default]\nsso_session = work\nsso_account_id = 123456789012\nsso_role_name = trainer\n"
        "[sso-session work]\nsso_start_url = http://127.0.0.1/start\nsso_region = us-east-1\n"
    )
    (home / "sso/cache").mkdir(parents=True)
    login = {"accessToken": "login", "expiresAt": after(36000)}
    (home / f"sso/cache/{hashlib.sha1(b'work').hexdigest()}.json").write_text(json.dumps(login))

    def portal(request):
        token = request.headers["x-amz-sso_bearer_token"]
        keys = {"accessKeyId": "SSO", "secretAccessKey": "s", "sessionToken": token}
        return json.dumps(
            {"roleCredentials": {**keys, "expiration": int(time.time() + 3600) * 1000}}
        )

    with serving(portal) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        assert signer() == ("SSO", "login")


def test_a_credential_process_runs_again_when_its_keys_are_refused(home, link, signer):
    def offer(key):
        keys = {"Version": 1, "AccessKeyId": key, "SecretAccessKey": "s"}
        (home / "keys").write_text(json.dumps(keys))

    (home / "config").write_text(f"[default]\ncredential_process = cat {home}/keys\n")
    offer("OLD")
    assert signer() == ("OLD", None)
    offer("NEW")
    time.sleep(1.1)  # Keys are not fetched twice in a second.
    link.inject(Fault("status", header="=OLD/", status=400, code="ExpiredToken", times=None))
    assert signer() == ("NEW", None)


def test_keys_that_stay_expired_do_not_start_a_process_for_each_request(signer, monkeypatch):
    asked = []

    def container(request):
        asked.append(request)
        # botocore refuses keys that have expired, but these will have when the core looks.
        keys = {"AccessKeyId": "OLD", "SecretAccessKey": "s", "Token": "t"}
        return json.dumps({**keys, "Expiration": after(1)})

    with serving(container) as url:
        monkeypatch.setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", url)
        for _ in range(30):
            with contextlib.suppress(tf.errors.UnauthenticatedError):
                signer()
    assert 0 < len(asked) < 20


def test_an_outage_of_the_source_of_keys_is_waited_out(home, link, signer, monkeypatch):
    monkeypatch.setenv("S3E_RETRY_TIMEOUT", "120")
    (home / "keys").write_text('{"Version": 1, "AccessKeyId": "OLD", "SecretAccessKey": "s"}')
    # A run that finds no keys fails, and leaves new ones for the next.
    (home / "source").write_text(f"cd {home}; cat keys || {{ mv later keys; exit 1; }}")
    (home / "config").write_text(f"[default]\ncredential_process = sh {home}/source\n")
    assert signer() == ("OLD", None)
    (home / "later").write_text((home / "keys").read_text().replace("OLD", "NEW"))
    (home / "keys").unlink()
    time.sleep(1.1)
    link.inject(Fault("status", header="=OLD/", status=400, code="ExpiredToken", times=None))
    assert signer() == ("NEW", None)


def test_no_credentials_at_all_and_unsigned_access(stored, link):
    url = stored.put("public", b"for all")
    with pytest.raises(tf.errors.UnauthenticatedError, match=f"{url}.*S3E_UNSIGNED"):
        tf.io.read_file(url)
    assert link.requests() == []

    allow = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    statement = {**allow, "Resource": f"arn:aws:s3:::{stored.bucket}/*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    stored.client.put_bucket_policy(Bucket=stored.bucket, Policy=policy)
    s3e.configure(unsigned=True)
    assert read(url) == b"for all"
    assert not any("authorization" in each.headers for each in link.requests())


def test_a_missing_profile_is_named(monkeypatch):
    with pytest.raises(ValueError, match="profile: there is no profile 'absent'"):
        s3e.configure(profile="absent")
    monkeypatch.setenv("AWS_PROFILE", "absent")
    with pytest.raises(tf.errors.InvalidArgumentError, match="AWS_PROFILE.*'absent'"):
        gfile.exists("s3://bucket/key")


def test_no_secret_reaches_the_log_or_an_error(stored, link, monkeypatch, capfd):
    for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"):
        monkeypatch.setenv(f"AWS_{name}", "hush")
    monkeypatch.setenv("AWS_LOG_LEVEL", "trace")
    monkeypatch.setenv("HTTP_PROXY", link.endpoint.replace("//", "//me:hush@"))
    with pytest.raises(tf.errors.OpError) as failure:
        gfile.stat(stored.url("f"))
    log = capfd.readouterr().err
    assert f"HEAD {stored.url('f')}" in log
    assert "hush" not in log + failure.value.message


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"AWS_PROFILE": "a", "AWS_DEFAULT_PROFILE": "b"}, "a"),
        ({"AWS_DEFAULT_PROFILE": "b"}, "b"),
        ({"AWS_PROFILE": '"a"'}, "a"),
        ({"AWS_PROFILE": "", "AWS_SHARED_CREDENTIALS_FILE": ""}, "default"),
        ({"AWS_SHARED_CREDENTIALS_FILE": "$HOME/.aws/credentials"}, "default"),
    ],
)
def test_keys_come_from_the_profile_that_gives_the_settings(
    home, signer, monkeypatch, variables, expected
):
    (home / "credentials").write_text(
        "".join(
            f"[{name}]\naws_access_key_id={name}\naws_secret_access_key=secret\n"
            for name in ("default", "a", "b")
        )
    )
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert signer() == (expected, None)
