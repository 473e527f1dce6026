"""Real S3 servers on loopback, for tests, benchmarks and the demo."""

import json
import os
import re
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

import boto3
import botocore.config
import botocore.exceptions

from tools.provision import conda

_Self = TypeVar("_Self", bound="S3Server")
_USERS_SETTING = re.compile(
    r"(AWS|S3|S3E)_.*|REQUESTS_CA_BUNDLE|(https?|all|no)_proxy", re.IGNORECASE
)
_START_SECONDS = 120


def isolate_environment() -> None:
    """Removes the user's AWS settings from this process, so that it reaches only loopback."""
    for name in [name for name in os.environ if _USERS_SETTING.fullmatch(name)]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_ENDPOINT_URL="http://127.0.0.1:9",  # Refuses connections, until a server replaces it.
        NO_GCE_CHECK="true",
    )


def free_ports(count: int = 1) -> list[int]:
    """Distinct loopback ports that nothing listens on now."""
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


class S3Server:
    """A server with an empty store, from `with` to its end."""

    access_key = "local-access-key"
    secret_key = ""
    endpoint = ""
    ca_file: Path | None = None

    def __enter__(self: _Self) -> _Self:
        # Another process may take a free port before the server does, so it gets a few tries,
        # and a key that no other server on that port would accept.
        self.secret_key = secrets.token_hex()
        for _ in range(3):
            with ExitStack() as stack:
                folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="s3-")))
                command, settings = self._command(folder)
                with open(folder / "log", "wb") as log:
                    self.process = subprocess.Popen(
                        command,
                        env={"HOME": str(folder), **settings},
                        cwd=folder,
                        stdin=subprocess.DEVNULL,
                        stdout=log,
                        stderr=log,
                    )
                stack.callback(self.process.wait)
                stack.callback(self.process.kill)
                if self._becomes_ready():
                    self._cleanup = stack.pop_all()
                    return self
                said = (folder / "log").read_text(errors="replace")[-2000:]
        raise RuntimeError(f"{type(self).__name__} did not start:\n{said}")

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def environ(self, endpoint: str | None = None) -> dict[str, str]:
        """The variables that point a client at this server, or at a link in front of it."""
        return {
            "AWS_ACCESS_KEY_ID": self.access_key,
            "AWS_SECRET_ACCESS_KEY": self.secret_key,
            "AWS_REGION": "us-east-1",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_ENDPOINT_URL": endpoint or self.endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
            **({"AWS_CA_BUNDLE": str(self.ca_file)} if self.ca_file else {}),
        }

    def client(self, endpoint: str | None = None, **config: Any) -> Any:
        """A boto3 client of this server, or of a link in front of it."""
        return boto3.client(
            "s3",
            endpoint_url=endpoint or self.endpoint,
            aws_access_key_id=self.access_key,
            aws_secret_access_key=self.secret_key,
            region_name="us-east-1",
            verify=str(self.ca_file) if self.ca_file else None,
            config=botocore.config.Config(**{"max_pool_connections": 32, "proxies": {}, **config}),
        )

    def _command(self, folder: Path) -> tuple[list[str], dict[str, str]]:
        """Sets `endpoint`, and returns the server's command and environment."""
        raise NotImplementedError

    def _becomes_ready(self) -> bool:
        client = self.client(retries={"total_max_attempts": 1})
        deadline = time.monotonic() + _START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if "ready" not in (each["Name"] for each in client.list_buckets()["Buckets"]):
                    client.create_bucket(Bucket="ready")
                client.put_object(Bucket="ready", Key="ready", Body=b"ready" * 1000)
                return True
            except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
                time.sleep(0.1)
        return False


class Minio(S3Server):
    """MinIO. With `tls` it speaks HTTPS, under a certificate that `ca_file` vouches for."""

    def __init__(self, *, tls: bool = False, settings: dict[str, str] | None = None) -> None:
        self._tls = tls
        self._settings = settings or {}

    def _command(self, folder: Path) -> tuple[list[str], dict[str, str]]:
        (port,) = free_ports()
        self.endpoint = f"{'https' if self._tls else 'http'}://127.0.0.1:{port}"
        if self._tls:
            self._write_certificates(folder)
        command = [str(conda.environment("minio") / "bin/minio"), "server", "data", "--quiet"]
        return [*command, f"--address=127.0.0.1:{port}", f"--certs-dir={folder}"], {
            "MINIO_ROOT_USER": self.access_key,
            "MINIO_ROOT_PASSWORD": self.secret_key,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_DRIVE_SYNC": "off",
            "MINIO_CI_CD": "on",  # Skips a large allocation at start.
            **self._settings,
        }

    def _write_certificates(self, folder: Path) -> None:
        import trustme

        authority = trustme.CA()
        self.ca_file = folder / "ca.pem"
        authority.cert_pem.write_to_path(self.ca_file)
        issued = authority.issue_cert("127.0.0.1", "localhost")
        issued.cert_chain_pems[0].write_to_path(folder / "public.crt")
        issued.private_key_pem.write_to_path(folder / "private.key")


class SeaweedFs(S3Server):
    """SeaweedFS, a second implementation of S3 that keeps us from relying on MinIO's habits."""

    def _command(self, folder: Path) -> tuple[list[str], dict[str, str]]:
        keys = {"accessKey": self.access_key, "secretKey": self.secret_key}
        identity = {"name": "local", "credentials": [keys], "actions": ["Admin", "Read", "Write"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = ("s3", "master", "volume", "filer")
        names = [f"{part}.port{kind}" for part in parts for kind in ("", ".grpc")]
        ports = dict(zip(names, free_ports(len(names)), strict=True))
        self.endpoint = f"http://127.0.0.1:{ports['s3.port']}"
        flags = (
            "-ip=127.0.0.1 -ip.bind=127.0.0.1 -dir=. -s3 -s3.config=s3.json -s3.port.iceberg=0 "
            "-master.telemetry=false -master.raftHashicorp -master.electionTimeout=1s "
            "-master.volumeSizeLimitMB=256 -volume.max=1000"
        )
        command = [str(conda.environment("seaweedfs") / "bin/weed"), "server", *flags.split()]
        return command + [f"-{name}={port}" for name, port in ports.items()], {}
