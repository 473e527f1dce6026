"""Works out which host to reach, and through which proxy."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tf_ingest._parsers import boolean
from tf_ingest._settings import Setting, Settings
from tf_s3e_filesystem import _parsers as parse
from tf_s3e_filesystem._aws_config import Profile

# Botocore has these too, but importing it takes a quarter of a second. A test compares the two.
_DOMAIN_OF_PARTITION = {
    "cn-": "amazonaws.com.cn",
    "eu-isoe-": "cloud.adc-e.uk",
    "eusc-": "amazonaws.eu",
    "us-iso-": "c2s.ic.gov",
    "us-isob-": "sc2s.sgov.gov",
    "us-isof-": "csp.hci.ic.gov",
}
_AWS_HOST = re.compile(r"s3(?:[.-](?P<region>[a-z]{2}(?:-[a-z]+)+-\d+))?\.amazonaws\.com")
_PROXIES = Settings(
    "",
    [
        Setting("http_proxy", parse.url, None, "", ("http_proxy",)),
        Setting("https_proxy", parse.url, None, "", ("https_proxy",)),
        Setting("no_proxy", str, None, "", ("no_proxy",)),
    ],
)


def describe_endpoint(
    settings: Settings, profile: Profile, instance_region: Callable[[], str | None]
) -> dict[str, Any]:
    """The client's settings for the endpoint, the region and the proxy."""
    url = _configured_url(settings, profile)
    scheme = (url and url.scheme) or ("https" if settings.get("use_https") else "http")
    # One of AWS's own hosts serves one region, so it is taken as the region to start from.
    aws = url and not url.port and not url.path and _AWS_HOST.fullmatch(url.host)
    region = (
        (aws and aws["region"]) or settings.get("region") or profile.get("region", parse.region)
    )
    if region is None and _belongs_to_aws(url):
        region = instance_region()
    region = "us-east-1" if region in (None, "aws-global") else region
    on_aws = url is None or bool(aws)
    if url is None or aws:
        url = parse.Url(scheme, _aws_host(region.lower(), profile), None, "", "", "")
    style = settings.get("addressing_style") or profile.get(
        "addressing_style", settings.table["addressing_style"].parse
    )
    is_address = re.fullmatch(r"[\d.]+|.*:.*", url.host)
    return {
        "endpoint": _origin(replace(url, scheme=scheme)),
        "base_path": url.path,
        "region": region.lower() if on_aws else region,
        "virtual_host": not is_address and (style == "virtual" or (on_aws and style != "path")),
        "proxy": _proxy(settings, replace(url, scheme=scheme)),
    }


def _belongs_to_aws(url: parse.Url | None) -> bool:
    """Other stores have regions of their own, and some refuse AWS's."""
    domains = ("amazonaws.com", *_DOMAIN_OF_PARTITION.values())
    return url is None or url.host.endswith(tuple(f".{domain}" for domain in domains))


def _configured_url(settings: Settings, profile: Profile) -> parse.Url | None:
    if profile.flag("ignore_configured_endpoint_urls"):
        ours = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        return settings.get("endpoint", ours)
    return settings.get("endpoint") or profile.get("endpoint_url", parse.endpoint)


def _aws_host(region: str, profile: Profile) -> str:
    """With `{region}` for the core to fill in, since buckets differ."""
    domains = (each for start, each in _DOMAIN_OF_PARTITION.items() if region.startswith(start))
    domain = next(domains, "amazonaws.com")
    dualstack = ".dualstack" if profile.flag("use_dualstack_endpoint") else ""
    if profile.flag("use_fips_endpoint"):
        return f"s3-fips{dualstack}.{{region}}.{domain}"
    if profile.get("use_accelerate_endpoint", boolean):
        return f"s3-accelerate{dualstack}.{domain}"
    return f"s3{dualstack}.{{region}}.{domain}"


def _proxy(settings: Settings, endpoint: parse.Url) -> dict[str, Any] | None:
    # Lower case beats upper case, as in urllib.
    names = (f"{endpoint.scheme}_proxy", "no_proxy")
    lower = {each.upper(): os.environ[each] for each in names if each in os.environ}
    environ = {**os.environ, **lower}
    proxy, bypass = settings.get("proxy"), None
    if proxy is None:
        # The core applies it again, to host names that hold a bucket or a region.
        bypass = _PROXIES.get("no_proxy", environ)
        if bypass and _is_bypassed(endpoint, bypass):
            return None
        proxy = _PROXIES.get(names[0], environ)
    if proxy is None:
        return None
    return {**_origin(proxy), "user": proxy.user, "password": proxy.password, "bypass": bypass}


def _is_bypassed(endpoint: parse.Url, bypass: str) -> bool:
    import urllib.request  # Slow to import, and seldom needed.

    host = f"{endpoint.host}:{endpoint.port}" if endpoint.port else endpoint.host
    return bool(urllib.request.proxy_bypass_environment(host, {"no": bypass}))  # type: ignore[attr-defined]


def _origin(url: parse.Url) -> dict[str, Any]:
    tls = url.scheme == "https"
    port = url.port or (443 if tls else 80)
    return {"tls": tls, "host": url.host, "port": port}
