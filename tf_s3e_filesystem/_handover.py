"""Puts the settings into the form that native/runtime/settings.h reads."""

import base64
import hashlib
import os
import sys
from collections.abc import Callable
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
_TIMEOUTS = ("connect_timeout", "stall_timeout", "retry_timeout")
_READ_SETTINGS = (
    "block_size",
    "prefetch_blocks",
    "memory_limit",
    "spill_dir",
    "spill_limit",
    "cache_dir",
    "cache_limit",
)


def describe(settings: Settings, instance_region: Callable[[], str | None]) -> dict[str, Any]:
    """Raises ValueError, naming the setting, variable or file that is at fault.

    `instance_region` is asked only where nothing else names a region.
    """
    values = settings.values()
    profile = Profile(values["profile"])
    for name, key in _PROFILE_KEYS.items():
        parse = settings.variables(name)[f"AWS_{key.upper()}"]
        if not settings.is_given(name) and (value := profile.get(key, parse)) is not None:
            values[name] = value
    return {
        "client": _client(values, profile, describe_endpoint(settings, profile, instance_region)),
        "read": {name: values[name] for name in _READ_SETTINGS},
        "upload": {
            "part_size": values["part_size"],
            "concurrency": values["upload_concurrency"],
            "checksums": values["upload_checksums"],
            "encryption_headers": _encryption_headers(values),
        },
    }


def _client(values: dict[str, Any], profile: Profile, endpoint: dict[str, Any]) -> dict[str, Any]:
    bundle = values["ca_file"] or profile.get("ca_bundle", existing_path) or _bundle_of_requests()
    bundle_is_folder = bundle and os.path.isdir(bundle)
    payer = [("x-amz-request-payer", "requester")] if values["requester_pays"] else []
    return {
        **endpoint,
        "keys": None,
        "credentials_command": [],
        **_credentials(values, endpoint["region"], bundle),
        "verify_ssl": values["verify_ssl"],
        "ca_file": None if bundle_is_folder else bundle,
        "ca_path": values["ca_path"] or (bundle if bundle_is_folder else None),
        **{f"{name}_ms": max(1, round(values[name] * 1000)) for name in _TIMEOUTS},
        "max_attempts": values["max_attempts"],
        "max_connections": values["max_connections"],
        "headers": [("user-agent", f"tf-ingest/{__version__}"), *payer],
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
        return {
            "keys": {"access_key": access_key, "secret_key": secret_key, "session_token": token}
        }
    arguments = [values["profile"] or "", region, bundle or ""]
    arguments += [
        f"AWS_PROFILE={AWS.get('profile') or ''}",
        "AWS_DEFAULT_PROFILE=",
        f"AWS_CONFIG_FILE={AWS.get('config_file')}",
        f"AWS_SHARED_CREDENTIALS_FILE={AWS.get('shared_credentials_file')}",
    ]
    return {
        "credentials_command": [sys.executable, str(_CREDENTIALS_SCRIPT), *arguments],
        # Unread, but a change in what the command inherits must discard the keys that it gave.
        "inherited": sorted(
            each for each in os.environ.items() if each[0].startswith("AWS_") or each[0] == "HOME"
        ),
    }


def _encryption_headers(values: dict[str, Any]) -> list[tuple[str, str]]:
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
    return [(name, value) for name, value in headers.items() if value]


def _customer_key_headers(key: bytes | None) -> list[tuple[str, str]]:
    if key is None:
        return []
    digest = hashlib.md5(key, usedforsecurity=False).digest()
    return [
        (f"{_ENCRYPTION}-customer-algorithm", "AES256"),
        (f"{_ENCRYPTION}-customer-key", base64.b64encode(key).decode()),
        (f"{_ENCRYPTION}-customer-key-md5", base64.b64encode(digest).decode()),
    ]
