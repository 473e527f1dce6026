"""What the library has done in this process."""

import dataclasses

from tf_ingest._boundary import entry
from tf_s3e_filesystem._native import library

_statistics = entry(library, "s3e_statistics")


@dataclasses.dataclass(frozen=True)
class Stats:
    """Totals since the process started or was forked. Subtract two to see what lay between.

        before = s3e.stats()
        ...
        print((s3e.stats() - before).bytes_fetched)

    Attributes:
        requests: HTTP requests of every kind, each attempt counted.
        retries: Those that repeated a failed one.
        hedges: Those that raced a slow one.
        bytes_fetched: Object bytes that came over the network.
        bytes_read: Bytes handed to readers.
        bytes_wasted: Bytes that were fetched ahead and dropped unread.
        bytes_spilled: Bytes moved from memory to the spill folder.
        cache_hits: Chunks, of up to 1 MiB, that the disk cache served.
        cache_misses: Chunks that were fetched although the disk cache was on.
        cache_bytes: Bytes that the disk cache served.
        hints_used: Opens that found the work of `prefetch_objects`.
        hints_dropped: Its hints that did not fit the budget, or that nobody opened in time.
        stall_seconds: Time that readers waited for blocks, summed over threads.
        memory_bytes: The part of `memory_limit` in use now. A difference keeps the later value.
        peak_memory_bytes: The most that it has been. A difference keeps the later value.
    """

    requests: int
    retries: int
    hedges: int
    bytes_fetched: int
    bytes_read: int
    bytes_wasted: int
    bytes_spilled: int
    cache_hits: int
    cache_misses: int
    cache_bytes: int
    hints_used: int
    hints_dropped: int
    stall_seconds: float
    memory_bytes: int
    peak_memory_bytes: int

    def __sub__(self, earlier: "Stats") -> "Stats":
        if not isinstance(earlier, Stats):
            return NotImplemented
        totals = {
            name: value - getattr(earlier, name)
            for name, value in vars(self).items()
            if not name.endswith("memory_bytes")
        }
        return dataclasses.replace(self, **totals)


def stats() -> Stats:
    """The counters of this process.

    Example:
        before = s3e.stats()
        model.fit(dataset)
        print((s3e.stats() - before).stall_seconds)
    """
    counts = _statistics()
    return Stats(stall_seconds=counts.pop("stall_ns") / 1e9, **counts)
