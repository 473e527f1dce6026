"""What the commands share in their arguments and their printing."""

import argparse
from collections.abc import Sequence
from typing import Any

from tqdm import tqdm

from tf_ingest._printable import printable


def add_source(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "source", metavar="SOURCE", nargs="+", help="a file, folder or glob, on any scheme"
    )


def add_types(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--type",
        action="append",
        default=[],
        metavar="COLUMN=TYPE",
        help="a column's Arrow type, such as zip=string or x=float32",
    )


def types_of(options: argparse.Namespace) -> dict[str, str]:
    return dict(each.rpartition("=")[::2] for each in options.type)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def progress_bar(doing: str, unit: str, total: int | None = None) -> Any:
    """It shows on standard error once the work has taken a second."""
    return tqdm(desc=doing, total=total, unit=unit, unit_scale=True, delay=1, leave=False)
