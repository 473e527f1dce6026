"""Puts the settings into the form that native/runtime/settings.h reads."""

import base64
import hashlib
import os
import sys
from pathlib import Path
from typing import Any

from tf_ingest import __version__
from tf_ingest._settings import Settings
from tf_s3e_filesystem._aws_config import AWS, Profile
from tf_s3e_filesystem._endpoint import describe_endpoint
from tf_s3e_filesystem._parsers import existing_path

_CREDENTIALS_SCRIPT = Path(__file__).with_name("_print_credentials.py")
_ENCRYPTION = "x-amz-server-side-encryption"
_PROFILE_KEYS = {"max_attempts": "max_attempts", "upload_checksums": "request_checksum_calculation"}
_READ_SETTINGS = (
    "block_size",
    "prefetch_blocks",
    "memory_limit",
    "spill_dir",
    "spill_limit",
    "cache_dir",
    "cache_limit",
)


def pack(settings: Settings) -> bytes:
    """Raises ValueError, naming the setting, variable or file that is at fault."""
    values = settings.values()
    profile = Profile(values["profile"])
    for name, key in _PROFILE_KEYS.items():
        parse = settings.variables(name)[f"AWS_{key.upper()}"]
        if not settings.is_given(name) and (value := profile.get(key, parse)) is not None:
            values[name] = value
    groups = {
        "client": _client(settings, values, profile),
        "read": {name: values[name] for name in _READ_SETTINGS},
        "upload": {
            "part_size": values["part_size"],
            "concurrency": values["upload_concurrency"],
            "checksums": values["upload_checksums"],
            "encryption_headers": _encryption_headers(values),
        },
    }
    return b"".join(
        _pair(f"{group}.{name}", item)
        for group, members in groups.items()
        for name, value in members.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    )


def pack_error(message: str) -> bytes:
    """Settings under which every operation fails with `message`."""
    return _pair("error", message.encode(errors="backslashreplace").decode())


def _pair(name: str, value: object) -> bytes:
    return os.fsencode(f"{name}\0{int(value) if isinstance(value, bool) else value}\0")


def _client(settings: Settings, values: dict[str, Any], profile: Profile) -> dict[str, Any]:
    endpoint = describe_endpoint(settings, profile)
    bundle = values["ca_file"] or profile.get("ca_bundle", existing_path) or _bundle_of_requests()
    bundle_is_folder = bundle and os.path.isdir(bundle)
    payer = ["x-amz-request-payer:requester"] if values["requester_pays"] else []
    return {
        **endpoint,
        **_credentials(values, endpoint["region"], bundle),
        "verify_ssl": values["verify_ssl"],
        "ca_file": None if bundle_is_folder else bundle,
        "ca_path": values["ca_path"] or (bundle if bundle_is_folder else None),
        "connect_timeout_ms": max(1, round(values["connect_timeout"] * 1000)),
        "stall_timeout_ms": max(1, round(values["stall_timeout"] * 1000)),
        "max_attempts": values["max_attempts"],
        "max_connections": values["max_connections"],
        "headers": [f"user-agent:tf-ingest/{__version__}", *payer],
        "customer_key_headers": _customer_key_headers(values["customer_key"]),
        "log_level": ("off", "retries", "requests").index(values["log_level"]),
    }


def _bundle_of_requests() -> str | None:
    """It is meant for other programs, and containers inherit it without the file."""
    path = os.environ.get("REQUESTS_CA_BUNDLE", "")
    return os.path.abspath(path) if os.path.exists(path) else None


def _credentials(values: dict[str, Any], region: str, bundle: str | None) -> dict[str, Any]:
    if values["unsigned"]:
        return {}
    access_key, secret_key = AWS.get("access_key_id"), AWS.get("secret_access_key")
    if access_key and secret_key and not values["profile"]:
        token = AWS.get("session_token")
        return {"access_key": access_key, "secret_key": secret_key, "session_token": token}
    arguments = [values["profile"] or "", region, bundle or ""]
    arguments += [
        f"AWS_PROFILE={AWS.get('profile') or ''}",
        "AWS_DEFAULT_PROFILE=",
        f"AWS_CONFIG_FILE={AWS.get('config_file')}",
        f"AWS_SHARED_CREDENTIALS_FILE={AWS.get('shared_credentials_file')}",
    ]
    return {
        "credentials_command": [sys.executable, _CREDENTIALS_SCRIPT, *arguments],
        # Unread, but a change in what the command inherits must discard the keys that it gave.
        "inherited": sorted(
            each for each in os.environ.items() if each[0].startswith("AWS_") or each[0] == "HOME"
        ),
    }


def _encryption_headers(values: dict[str, Any]) -> list[str]:
    key_id = values["kms_key_id"]
    method = values["encryption"] or ("aws:kms" if key_id else None)
    if method and values["customer_key"]:
        raise ValueError(
            "customer_key (S3E_CUSTOMER_KEY) cannot be combined with encryption (S3E_ENCRYPTION) "
            "or kms_key_id (S3E_KMS_KEY_ID)"
        )
    if key_id and method == "AES256":
        raise ValueError("kms_key_id (S3E_KMS_KEY_ID) needs encryption aws:kms, not AES256")
    headers = {_ENCRYPTION: method, f"{_ENCRYPTION}-aws-kms-key-id": key_id}
    return [f"{name}:{value}" for name, value in headers.items() if value]


def _customer_key_headers(key: bytes | None) -> list[str]:
    if key is None:
        return []
    digest = hashlib.md5(key, usedforsecurity=False).digest()
    return [
        f"{_ENCRYPTION}-customer-algorithm:AES256",
        f"{_ENCRYPTION}-customer-key:{base64.b64encode(key).decode()}",
        f"{_ENCRYPTION}-customer-key-md5:{base64.b64encode(digest).decode()}",
    ]
