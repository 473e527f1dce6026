"""Works out, from a ledger's slices, how much time fast storage would have saved.

Slow I/O is delay where the job can do nothing else meanwhile:

- on the job's own thread, always;
- on other threads and in workers, while the job waits for tf.data, or is taking no steps at all.

The second kind is delay only as far as the CPUs were idle. Where decoding keeps them busy, the
reads that are in flight at the same time hold nothing up.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from tf_darshan._capture.ledger import Rows

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

BLOCK = 16  # Slices that are judged together, since CPU time is too coarse for one.
_KINDS = ("read", "lookup", "listing", "write")
_COUNTS = ("bytes_read", "bytes_written", "reads", "writes", "metadata_calls")
_LONG_GAP = 1.5  # Times the longest gap beside it.
_LOOKUPS_IN_A_ROW = 8  # Reading a file takes fewer.
_FEW_READERS = 0.1
_DOUBTED_SLICES = 2  # So that a moment proves nothing.
_READERS_IDLE, _READERS_FULL = 0.5, 0.8  # Shares of the most that were ever at work together.


class DelayModel:
    def __init__(self, slice_ns: int, cores: int) -> None:
        self._slice_ns = slice_ns
        self._cores = cores
        self._most_readers = np.ones(2)  # While the job is stopped, and while it takes steps.

    def blocks(self, rows: Rows, *, from_start: bool) -> dict[str, Floats]:
        """The job's columns but `steps`, for each BLOCK of the slices."""
        slices = len(rows["reads"])
        starts = np.arange(0, slices, BLOCK)

        def summed(values: NDArray[np.number]) -> Floats:
            return np.add.reduceat(values, starts).astype(np.float64)

        def share(column: str) -> Floats:
            return rows[column] / self._slice_ns

        wait, cpu = np.minimum(share("wait_ns"), 1), share("cpu_ns")
        stepping = _is_stepping(summed(wait) > 0, from_start=from_start)
        in_steps = np.repeat(stepping, BLOCK)[:slices]
        own = {kind: share(f"own_{kind}_ns") for kind in _KINDS}
        other = {kind: share(f"{kind}_ns") for kind in _KINDS}
        other["write"][in_steps] = 0  # Steps do not wait for a save in the background.
        readers = np.sum(list(other.values()), axis=0)
        free = np.clip(1 - np.sum(list(own.values()), axis=0), 0, 1)
        held = np.where(in_steps, np.minimum(wait, free), free)

        for phase in (0, 1):
            seen = readers[(in_steps == phase) & (held > 0)].max(initial=1)
            self._most_readers[phase] = max(self._most_readers[phase], seen)
        length = np.maximum(summed(held), 1e-9)
        # The rest of a slice, in which the job went on, is taken to have kept one core busy.
        busy_cores = summed(np.maximum(cpu - (1 - held), 0) * (held > 0)) / length
        usable = self._usable_cores(summed(readers * held) / length, busy_cores, stepping)
        # What it uses while it holds the job up and no read is in flight, it could always use.
        # CPU time is sampled as calls end, so a read blurs that of the slices beside it.
        unhindered = in_steps * held * (np.convolve(readers, np.ones(3))[1:-1] < _FEW_READERS)
        seen_cores = (unhindered * cpu).sum() / (unhindered.sum() + _DOUBTED_SLICES)
        usable[stepping] = np.maximum(usable[stepping], min(seen_cores, self._cores))
        idle = summed(held) * np.clip(1 - busy_cores / usable, 0, 1)
        stalled = np.minimum(summed(np.minimum(held, readers)), idle)

        each = stalled / np.maximum(summed(readers * held), 1e-9)
        delay = {kind: summed(own[kind]) + summed(other[kind] * held) * each for kind in _KINDS}
        is_listing = _is_listing(summed(rows["lookups"]), summed(rows["reads"] + rows["writes"]))
        times = {
            "thread_seconds": summed(share("thread_ns")),
            "busy_seconds": summed(np.minimum(share("thread_ns"), 1)),
            "input_wait_seconds": summed(wait),
            "delay_seconds": np.sum(list(delay.values()), axis=0),
            "listing_delay_seconds": delay["listing"] + delay["lookup"] * is_listing,
            "write_delay_seconds": delay["write"],
            "cpu_seconds": summed(cpu),
        }
        seconds = {name: values * (self._slice_ns / 1e9) for name, values in times.items()}
        return {name: summed(rows[name]) for name in _COUNTS} | seconds

    def _usable_cores(self, readers: Floats, busy_cores: Floats, stepping: Mask) -> Floats:
        """How many the pipeline could keep busy if it never waited for storage.

        If its readers are all at work, each could decode instead. If many stand idle, their
        buffer is full: a later stage is the limit, and it may have only one core.
        """
        most = self._most_readers[stepping.astype(np.intp)]
        at_work = np.minimum(readers + busy_cores, most)
        fullness = np.interp(at_work / most, [_READERS_IDLE, _READERS_FULL], [0, 1])
        return 1 + fullness * (np.clip(at_work, 1, self._cores) - 1)


def _is_stepping(fetched: Mask, *, from_start: bool) -> Mask:
    """The blocks with a fetch, and the gaps between them that are as long as steps are."""
    fetches = np.flatnonzero(fetched)
    if not len(fetches):
        return fetched
    gaps = np.diff(fetches, prepend=-1, append=len(fetched)) - 1
    beside = np.maximum(np.append(gaps[1:], 0), np.append(0, gaps[:-1]))
    if from_start:
        beside[1] = gaps[2] if len(gaps) > 2 else 0
    is_step = gaps <= _LONG_GAP * beside + 1
    is_step[0] &= not from_start
    return fetched | is_step[np.cumsum(fetched)]


def _is_listing(lookups: Floats, transfers: Floats) -> Mask:
    """Whether files are being looked up one after another, with hardly any read."""
    so_far = np.cumsum(lookups)
    reading = (transfers > 0) & (lookups < _LOOKUPS_IN_A_ROW * transfers)
    return so_far - np.maximum.accumulate(np.where(reading, so_far, 0)) >= _LOOKUPS_IN_A_ROW
