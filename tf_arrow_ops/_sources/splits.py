"""Tells training, validation and test data apart by their names."""

import posixpath
import re
from collections.abc import Iterable

import tf_ingest_storage as storage

# The words that Hugging Face goes by, also as in `trainset` and `mnistTrain`.
_CAMEL = r"(?-i:(?<=[a-z])(?=[A-Z]))"
_WORD = re.compile(
    rf"(?=[tvde])(?:(?<![^-._ 0-9/])|{_CAMEL})"
    r"(?:(?P<train>train(?:ing)?)|(?P<validation>val(?:id(?:ation)?)?|dev)"
    r"|(?P<test>test(?:ing)?|eval(?:uation)?))"
    rf"(?:data)?(?:set|split)?(?:(?![^-._ 0-9/])|{_CAMEL})",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:.*/)?([\w.-]+?)-\d{5}-of-\d{5}[^/]*")
_PARTITION = re.compile(r"(?<![^/])[^/=]*=[^/]*/")


def split_in(name: str) -> str | None:
    """The last split that it names."""
    words = [word.lastgroup for word in _WORD.finditer(name)]
    return words[-1] if words else None


def without_split(name: str) -> str:
    return _WORD.sub("", name)


def _are_splits(by_name: dict[str, str]) -> bool:
    """Beam numbers its files in the same way, but writes no dataset card above `data`."""
    root, _, folder = posixpath.dirname(min(by_name.values())).rpartition("/")
    return any(map(split_in, by_name)) or (
        folder == "data" and storage.find(f"{root}/README.md") is not None
    )


def refuse_mixed(paths: Iterable[str], origin: str) -> None:
    """Raises ValueError if the files are of several splits. A partition column may name splits."""
    paths = list(paths)
    start = posixpath.commonprefix(paths).rfind("/") + 1
    by_word: dict[str | None, str] = {}
    by_name: dict[str, str] = {}  # A repository names its splits freely.
    for path in paths:
        relative = _PARTITION.sub("", path[start:])
        by_word.setdefault(split_in(relative), path)
        if "-of-" in relative and (numbered := _NUMBERED.fullmatch(relative)):
            by_name.setdefault(numbered[1], path)
    by_word.pop(None, None)
    examples = list(by_word.values())
    if len(examples) < 2 and len(by_name) > 1 and _are_splits(by_name):
        examples = list(by_name.values())
    if len(examples) > 1:
        raise mixed(origin, examples[0][start:], examples[1][start:])


def mixed(origin: str, one: str, other: str) -> ValueError:
    return ValueError(
        f"{origin} holds several splits, such as {one} and {other}. Pass the folder of one, or a "
        "glob such as data/train-*; to join splits on purpose, pass a list of such folders or globs"
    )
