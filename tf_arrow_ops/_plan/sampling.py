"""The arguments of `dataset` that decide which rows make up a step, checked."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tf_arrow_ops._arguments import whole_number
from tf_ingest._sizes import parse_size

_LARGEST = 2**48
_LAST_START = 2**44 - 1
_MOST_WORKERS = 2**24


@dataclass(frozen=True)
class Sampling:
    batch_size: int | None
    drop_remainder: bool
    shuffle: bool
    buffer_counts_rows: bool  # Else bytes.
    buffer: int
    seed: int | None
    shard: tuple[int, int] | None
    equal_steps: bool
    split: tuple[float, float]
    weights: tuple[float, ...] | None  # They add up to 1.
    skip_damage: bool
    start_step: int
    resumes: bool

    @property
    def is_seeded(self) -> bool:
        """Whether all workers and runs shuffle alike. A backup brings a seed if there is none."""
        return self.seed is not None or self.resumes

    @property
    def worker(self) -> tuple[int, int]:
        return self.shard or (0, 1)

    @property
    def needs_sizes(self) -> bool:
        """Whether the order depends on how many bytes the stored batches take."""
        return self.shuffle or self.equal_steps

    @property
    def starts_midway(self) -> bool:
        return self.start_step > 0 or self.resumes

    @property
    def keeps_every_step(self) -> bool:
        """Whether anything counts on a step being there though all its rows are damaged."""
        return self.equal_steps or self.drop_remainder or self.resumes or self.weights is not None


def check(
    *,
    batch_size: Any,
    drop_remainder: Any,
    shuffle: Any,
    shuffle_buffer: Any,
    seed: Any,
    shard: Any,
    equal_steps: Any,
    split: Any,
    weights: Any,
    on_error: Any,
    start_step: Any,
    resumes: bool,
) -> Sampling:
    if batch_size is not None:
        batch_size = min(whole_number(batch_size, "batch_size", least=1), _LARGEST)
    elif drop_remainder or equal_steps or weights is not None:
        raise ValueError("drop_remainder, equal_steps and weights need a batch_size")
    if shuffle not in (True, False):
        raise ValueError(f"shuffle is True or False, found {shuffle!r}; see shuffle_buffer")
    if on_error not in ("raise", "skip"):
        raise ValueError(f'on_error is "raise" or "skip", found {on_error!r}')
    start_step = _start_step(start_step)
    if start_step and resumes:
        raise ValueError("resume finds the step to start at; leave out start_step")
    if start_step and shuffle and seed is None:
        raise ValueError(
            "start_step needs the seed of the run that it continues: without one the order is "
            "new, and rows would be lost and repeated"
        )
    return Sampling(
        batch_size,
        bool(drop_remainder),
        bool(shuffle),
        *_buffer(shuffle_buffer),
        None if seed is None else whole_number(seed, "seed", least=-(2**63)),
        None if shard is None else _shard(shard),
        bool(equal_steps),
        (0.0, 1.0) if split is None else _split(split),
        None if weights is None else _weights(weights),
        on_error == "skip",
        start_step,
        resumes,
    )


def _start_step(value: Any) -> int:
    """Also takes a variable, such as an optimizer's `iterations`."""
    number = np.asarray(value.numpy()).tolist() if hasattr(value, "numpy") else value
    step = whole_number(number, "start_step", least=0)
    if step > _LAST_START:
        raise ValueError(f"start_step is at most {_LAST_START}, found {step}")
    return step


def _buffer(shuffle_buffer: Any) -> tuple[bool, int]:
    if isinstance(shuffle_buffer, str) and not shuffle_buffer.strip().isdigit():
        return False, min(max(parse_size(shuffle_buffer), 1), _LARGEST)
    return True, min(whole_number(shuffle_buffer, "shuffle_buffer", least=1), _LARGEST)


def _shard(shard: Any) -> tuple[int, int]:
    if not isinstance(shard, Sequence) or len(shard) != 2:
        raise ValueError(f"shard is (index, count), found {shard!r}")
    index, count = (whole_number(each, "shard's index or count", least=0) for each in shard)
    if not index < count <= _MOST_WORKERS:
        raise ValueError(
            f"shard is (index, count) with index below count, and count at most {_MOST_WORKERS}, "
            f"found {shard!r}"
        )
    return index, count


def _numbers(values: Any) -> list[float]:
    """Empty unless they are a list of finite numbers."""
    items = values.tolist() if isinstance(values, np.ndarray) else values
    if not isinstance(items, list | tuple):
        return []
    is_sound = all(isinstance(each, numbers.Real) and math.isfinite(each) for each in items)
    return [float(each) for each in items] if is_sound else []


def _split(split: Any) -> tuple[float, float]:
    # Rounded, so that 0.7 + 0.2 + 0.1 is 1.
    ends = [round(end, 9) for end in _numbers(split)]
    if len(ends) != 2 or not 0 <= ends[0] < ends[1] <= 1:
        raise ValueError(
            f"split is (from, to) with 0 <= from < to <= 1, such as (0, 0.8), found {split!r}"
        )
    return ends[0], ends[1]


def _weights(weights: Any) -> tuple[float, ...]:
    values = _numbers(weights)
    if not values or min(values) < 0 or not 0 < sum(values) < math.inf:
        raise ValueError(
            f"weights is a list of numbers, none negative and not all zero, found {weights!r}"
        )
    # Rounded, so that [7, 2, 1] and [0.7, 0.2, 0.1] are one mixture.
    return tuple(round(value / sum(values), 12) for value in values)


def sources_of(source: Any, sampling: Sampling) -> list[tuple[Any, float]]:
    """Each source that has a weight, with it."""
    if sampling.weights is None:
        return [(source, 1.0)]
    if not isinstance(source, list | tuple) or len(source) != len(sampling.weights):
        found = len(source) if isinstance(source, list | tuple) else "no list"
        raise ValueError(
            f"{len(sampling.weights)} weights need a list of as many sources, found {found}"
        )
    return [pair for pair in zip(source, sampling.weights, strict=True) if pair[1] > 0]
