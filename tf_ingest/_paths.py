"""One spelling for each path or URL that users give."""

import os
import posixpath
import re

S3_SCHEMES = ("s3", "s3e")
_COLLAPSED_URL = re.compile(r"(s3e?|gs|hdfs):/(?!/)")
_THROUGH_LAST_PARENT = re.compile(r".*/\.\.(?![^/])", re.DOTALL)


class PathError(OSError, ValueError):
    """A path that cannot mean what it says. Callers that expect either base class report it."""


def scheme_of(path: str) -> str:
    """Returns "" for a local path."""
    scheme, separator, _ = path.partition("://")
    return scheme if separator and "/" not in scheme else ""


def refuse_collapsed_url(text: str) -> None:
    if _COLLAPSED_URL.match(text):
        raise PathError(
            f"{text}: a URL needs two slashes, and pathlib drops one: pass a URL as a str. "
            f"For a local folder of that name, write ./{text}"
        )


def absolute(path: str) -> str:
    """With `~` expanded. `abspath` alone would take `link/..` for `.`."""
    path = os.path.expanduser(path)
    if match := _THROUGH_LAST_PARENT.match(path):
        path = os.path.join(os.path.realpath(match[0]), path[match.end() :].lstrip("/"))
    return os.path.abspath(path)


def normalize(path: str | bytes | os.PathLike[str]) -> str:
    """An absolute path, which holds after a change of directory, or a URL as listings give it."""
    text = os.fsdecode(path).removeprefix("file://")
    refuse_collapsed_url(text)
    scheme = scheme_of(text)
    if not scheme:
        return absolute(text)
    if scheme not in S3_SCHEMES:
        return text
    bucket, _, key = text.removeprefix(f"{scheme}://").partition("/")
    key = posixpath.normpath(key.lstrip("/"))
    url = f"{scheme}://{bucket}" + ("" if key == "." else f"/{key}")
    return f"{url}/" if text.endswith("/") else url


def spellings(path: str) -> set[str]:
    """An S3 URL under each of our schemes; any other path as it is."""
    scheme = scheme_of(path)
    if scheme not in S3_SCHEMES:
        return {path}
    return {other + path.removeprefix(scheme) for other in S3_SCHEMES}
