"""Reads a setting's value as a program gives it, or as a person types it into a variable."""

import numbers
import os
from collections.abc import Callable
from typing import Any

from tf_ingest._paths import absolute
from tf_ingest._sizes import format_size, parse_size

# Takes a Python value or an environment variable's text; raises ValueError with the cause.
Parser = Callable[[Any], Any]


def boolean(value: Any) -> bool:
    """True or False, also as 1, yes, on and their opposites."""
    text = str(value).strip().lower()
    if text in ("1", "true", "yes", "y", "on"):
        return True
    if text in ("0", "false", "no", "n", "off"):
        return False
    raise ValueError(f"expected true or false (or 1 or 0), found {value!r}")


def integer(minimum: int = 0, maximum: int = 2**63 - 1) -> Parser:
    """A whole number within limits, also as `1e6` or `1_000_000`."""

    def parse(value: Any) -> int:
        parsed: Any = (
            value if isinstance(value, numbers.Integral) else _float(value, "a whole number")
        )
        if isinstance(value, bool) or not minimum <= parsed <= maximum or parsed != int(parsed):
            raise ValueError(
                f"expected a whole number from {minimum} to {maximum}, found {value!r}"
            )
        return int(parsed)

    return parse


def number(minimum: float, maximum: float) -> Parser:
    """A number within limits."""

    def parse(value: Any) -> float:
        parsed = _float(value, "a number")
        if isinstance(value, bool) or not minimum <= parsed <= maximum:
            raise ValueError(f"expected a number from {minimum:g} to {maximum:g}, found {value!r}")
        return parsed

    return parse


def _float(value: Any, expected: str) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(f"expected {expected} with no unit or comma, found {value!r}") from None


def size(minimum: int = 0, maximum: int | None = None) -> Parser:
    """Bytes within limits, as `parse_size` takes them."""

    def parse(value: Any) -> int:
        parsed = parse_size(value)
        if parsed < minimum:
            raise ValueError(f"expected at least {format_size(minimum)}, found {value!r}")
        if maximum is not None and parsed > maximum:
            raise ValueError(f"expected at most {format_size(maximum)}, found {value!r}")
        return parsed

    return parse


def choice(*choices: str) -> Parser:
    """One of `choices`, in any case."""

    def parse(value: Any) -> str:
        for each in choices:
            if str(value).strip().lower() == each.lower():
                return each
        raise ValueError(f"expected one of {', '.join(choices)}, found {value!r}")

    return parse


def path(value: Any) -> str:
    """An absolute local path, with `~` expanded."""
    if not isinstance(value, str | bytes | os.PathLike) or not os.fspath(value):
        raise ValueError(f"expected a path, found {value!r}")
    text = os.fsdecode(value)
    if "://" in text:
        raise ValueError(f"expected a local path, found {value!r}")
    return absolute(text)
