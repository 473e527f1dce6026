"""Checks the numbers that `dataset` and `write_dataset` are given."""

import numbers
from typing import Any


def whole_number(value: Any, name: str, *, least: int) -> int:
    """Takes 1000, 1e3, NumPy's integers, and "1000" as the environment gives it."""
    number = int(value) if isinstance(value, str) and value.strip().isdigit() else value
    is_whole = isinstance(number, numbers.Real) and not isinstance(number, bool) and number % 1 == 0
    if is_whole and int(number) >= 2**63:
        raise ValueError(f"{name} must be a whole number below 2**63, found {value!r}")
    if not is_whole or int(number) < least:
        bound = f" of at least {least}" if least >= 0 else ""
        raise ValueError(f"{name} must be a whole number{bound}, found {value!r}")
    return int(number)
