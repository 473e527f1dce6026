"""Lays each file on the line of rows that `split` cuts: see native/schedule/split.h."""

import collections
import dataclasses
import hashlib
import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tf_arrow_ops._format.commit_log import lasting_name
from tf_arrow_ops._library import binding
from tf_arrow_ops._sources.part import Part

_PERIOD = 1 << 17
_BLOCK = 8
_FEW_ROWS = 64  # One row of a smaller file is more than a split may be off by.
ALREADY_SPLIT = -1


def ranks(split: tuple[float, float]) -> tuple[int, int]:
    first, last = (round(end * _PERIOD) for end in split)
    if first == last:
        raise ValueError(f"a split holds at least 1/{_PERIOD} of the rows, found {split}")
    return first, last


def lasting_path(path: str) -> str:
    """A file's name and the partition folders above it, which a copy of the dataset keeps."""
    *folders, name = path.split("/")
    partition = itertools.takewhile(lambda folder: "=" in folder, reversed(folders))
    return "/".join([lasting_name(name), *partition])


def _starts(part: Part) -> NDArray[np.int64]:
    name = lasting_path(part.source.path).encode(errors="surrogateescape")
    place = int.from_bytes(hashlib.sha256(name).digest()[:4], "little") * _BLOCK % _PERIOD
    rows = part.source.rows
    return place + np.cumsum(rows) - rows


def line_starts(part: Part) -> NDArray[np.int64]:
    """Where each stored batch starts."""
    if isinstance(part, _FilteredSplit):
        return np.full_like(part.source.rows, ALREADY_SPLIT)
    return _starts(part)


@dataclasses.dataclass(frozen=True)
class _FilteredSplit(Part):
    ranks: tuple[int, int] = (0, _PERIOD)

    def masks(self) -> dict[int, NDArray[np.bool_]]:
        starts, masks = _starts(self), super().masks()
        period = binding.split_period(*self.ranks)
        for batch, mask in masks.items():
            masks[batch] = mask & np.resize(np.roll(period, -starts[batch]), len(mask))
        return masks


def _refuse_lopsided(parts: Sequence[Part]) -> None:
    """Files of one name are all cut at the same rows, so their rounding errors add up."""
    small: dict[str, list[int]] = collections.defaultdict(list)
    sizes = [int(part.source.rows.sum()) for part in parts]
    for part, rows in zip(parts, sizes, strict=True):
        if rows < _FEW_ROWS:
            small[lasting_path(part.source.path)].append(rows)
    for name, counts in small.items():
        if len(counts) >= _BLOCK and sum(counts) > sum(sizes) / 10:
            raise ValueError(
                f"split goes by a file's name, and cannot divide {len(counts)} files of a few rows "
                f"that are all called {name}. Pack them first, or name their folders like user=7"
            )


def split_with_filters(parts: Sequence[Part], split: tuple[float, float]) -> list[Part]:
    """The schedule counts the rows that pass a filter, and a row's side must not depend on one."""
    if split == (0, 1):
        return list(parts)
    _refuse_lopsided(parts)
    return [
        part if part.row_filter is None else _FilteredSplit(**vars(part), ranks=ranks(split))
        for part in parts
    ]
