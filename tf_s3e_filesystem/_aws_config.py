"""What the AWS CLI would take from its own variables and from the profile in its config file."""

import contextlib
import functools
import os
import re
from typing import Any

from tf_ingest._parsers import Parser, boolean, path
from tf_ingest._settings import Setting, Settings
from tf_s3e_filesystem._parsers import text


def _file(value: str) -> str:
    """AWS's tools expand variables in these names."""
    return path(os.path.expandvars(value))


AWS = Settings(
    "AWS_",
    [
        Setting("access_key_id", text, None, ""),
        Setting("secret_access_key", text, None, ""),
        Setting("session_token", text, None, "", ("AWS_SECURITY_TOKEN",)),
        Setting("profile", text, None, "", ("AWS_DEFAULT_PROFILE",)),
        Setting("config_file", _file, "~/.aws/config", ""),
        Setting("shared_credentials_file", _file, "~/.aws/credentials", ""),
        Setting("use_fips_endpoint", boolean, None, ""),
        Setting("use_dualstack_endpoint", boolean, None, ""),
        Setting("ignore_configured_endpoint_urls", boolean, None, ""),
    ],
)


@functools.cache
def instance_region() -> str | None:
    """That of this EC2 instance. Elsewhere botocore takes up to two seconds to find none."""
    import botocore.exceptions
    import botocore.session
    import botocore.utils

    # A local zone, such as us-west-2-lax-1a, comes back as more than its region.
    with contextlib.suppress(botocore.exceptions.BotoCoreError, botocore.utils.BadIMDSRequestError):
        zone = botocore.utils.IMDSRegionProvider(botocore.session.Session()).provide()
        if found := re.match(r"[a-z]+(-[a-z]+)+-\d+", zone or ""):
            return found[0]
    return None


class Profile:
    """One profile's settings, those that are meant for S3 alone first."""

    def __init__(self, chosen: str | None) -> None:
        self.name: str | None = chosen or AWS.get("profile")
        self._values: dict[str, Any] = {}
        files = AWS.get("config_file"), AWS.get("shared_credentials_file")
        if self.name or any(map(os.path.isfile, files)):
            self._values = self._read("profile" if chosen else "AWS_PROFILE", *files)

    def _read(self, named_by: str, config_file: str, credentials_file: str) -> dict[str, Any]:
        # Importing botocore takes a quarter of a second, which most containers need not pay.
        import botocore.exceptions
        import botocore.session

        session = botocore.session.Session(profile=self.name or "default")
        session.set_config_variable("config_file", config_file)
        session.set_config_variable("credentials_file", credentials_file)
        try:
            config = session.full_config
        except botocore.exceptions.BotoCoreError as error:
            raise ValueError(str(error)) from None
        if self.name not in (None, "default", *config["profiles"]):
            raise ValueError(f"{named_by}: there is no profile {self.name!r} in {config_file}")
        values = config["profiles"].get(self.name or "default", {})
        services = config.get("services", {}).get(values.get("services"), {})
        for section in (values.get("s3"), services.get("s3")):
            if isinstance(section, dict):
                values = {**values, **section}
        return values

    def get(self, key: str, parse: Parser) -> Any:
        """None if the profile does not have it."""
        try:
            return parse(self._values[key]) if self._values.get(key) else None
        except ValueError as error:
            raise ValueError(f"{key} in AWS profile {self.name or 'default'}: {error}") from None

    def flag(self, key: str) -> bool:
        """A switch that its AWS_ variable overrides."""
        from_variable = AWS.get(key)
        return bool(self.get(key, boolean) if from_variable is None else from_variable)
