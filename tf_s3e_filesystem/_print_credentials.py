"""Prints the credentials that the AWS CLI would use, for the core's credential_cache.h.

The core runs it by path, as `_print_credentials.py PROFILE REGION CA_BUNDLE NAME=VALUE...`, where
any may be empty. The last are variables as the parent understood them. It must not import its own
package, which would load the core and check every setting.
"""

import collections
import logging
import os
import signal
import sys
import time

import botocore.credentials
import botocore.exceptions
import botocore.session
import botocore.utils

_NONE_FOUND = (
    "none are in the environment, a profile, a container or an instance role. "
    "For a public bucket set S3E_UNSIGNED=1"
)
_PASSING_ERRORS = (
    botocore.exceptions.ConnectionError,
    botocore.exceptions.HTTPClientError,
    botocore.exceptions.MetadataRetrievalError,
)
_BUSY = ("Throttling", "ThrottlingException", "RequestLimitExceeded", "IDPCommunicationError")


def _answer(profile: str, region: str, ca_bundle: str, *variables: str) -> list[str]:
    os.environ.update(variable.partition("=")[::2] for variable in variables)
    for name in [name for name, value in os.environ.items() if name[:4] == "AWS_" and not value]:
        del os.environ[name]
    session = botocore.session.Session(profile=profile or None)
    session.set_config_variable("region", region)
    if ca_bundle:
        session.set_config_variable("ca_bundle", ca_bundle)
    # A role that the CLI has assumed, perhaps with an MFA code, is reused. Nothing is written.
    cli_cache = botocore.utils.JSONFileCache(os.path.expanduser("~/.aws/cli/cache"))
    cache = collections.ChainMap[str, object]({}, cli_cache)
    resolver = botocore.credentials.create_credential_resolver(session, cache, region)
    credentials = resolver.load_credentials()
    if credentials is None:
        return ["missing", _NONE_FOUND]
    keys = credentials.get_frozen_credentials()
    expiry = getattr(credentials, "_expiry_time", None)  # botocore has no public name for it.
    left = "" if expiry is None else str(max(0, int(expiry.timestamp() - time.time())))
    return ["ok", keys.access_key, keys.secret_key, keys.token or "", left]


def _verdict(error: Exception) -> str:
    if isinstance(error, botocore.exceptions.ClientError):
        status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
        passing = status >= 500 or status == 429 or error.response["Error"].get("Code") in _BUSY
        return "unavailable" if passing else "failed"
    if any(isinstance(cause, _PASSING_ERRORS) for cause in (error, error.__context__)):
        return "unavailable"
    # A credential_process does not say whether its failure will pass.
    return (
        "missing" if isinstance(error, botocore.exceptions.CredentialRetrievalError) else "failed"
    )


def _main() -> None:
    # The terminal's Ctrl-C reaches this process too, and a job that handles it needs its keys.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    # botocore logs tracebacks that may quote a provider's reply.
    logging.disable()
    try:
        lines = _answer(*sys.argv[1:])
    except Exception as error:
        lines = [_verdict(error), str(error).strip()]
    sys.stdout.buffer.write("\n".join(lines).encode(errors="replace") + b"\0")


if __name__ == "__main__":
    _main()
