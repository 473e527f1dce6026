"""The rules that turn measurements into settings."""

from __future__ import annotations

import math
import os
import shlex
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tf_darshan._model.columns import is_in
from tf_darshan._model.inputs import Inputs
from tf_darshan._model.timeline import Timeline
from tf_darshan._tuning.link import guess_link, measure_link
from tf_darshan._units import duration, rate, size

_MIB = 1 << 20
_MOST_READERS = 256
_LEAST_REMOTE_READERS = 64
_NETWORK_FILESYSTEMS = ("nfs", "nfs4", "lustre", "gpfs", "beegfs", "ceph", "cifs")
_READER_MEMORY = 512 * _MIB  # Each reader holds a whole file.
_MOST_REQUESTS = 64
_LEAST_WINDOW = 16  # A fixed window no longer adapts, so it must also cover bursts.
_HEADROOM = 2.0  # Requests vary in length, so keeping just enough in flight would still stall.
_DEFAULT_CACHE_GIB = 10
_MUCH_WASTE = 8 * _MIB


@dataclass(frozen=True)
class Setting:
    name: str
    value: str
    reason: str


def shell_word(text: str) -> str:
    """Quoted so that it survives being printed, whatever bytes it holds."""
    if text.isprintable():
        return shlex.quote(text)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(text)) + "'"


def shell_lines(settings: Iterable[Setting]) -> str:
    return "\n".join(f"export {each.name}={shell_word(each.value)}" for each in settings)


def working_seconds(inputs: Inputs) -> float:
    """The time that the job needed for this input apart from waiting for it.

    It counts from the first read to the last, since start-up would otherwise pass for work.
    """
    profile, timeline = inputs.profile, Timeline(inputs.profile.record)
    seconds = profile.seconds
    if timeline.complete:
        starts, ends = timeline.spans(timeline.select() & timeline.of_files(inputs.is_data))
        seconds = ends.max(initial=0) - starts.min(initial=seconds)
    return max(seconds - inputs.delay_of(inputs.is_data), 1e-6)


def read_parallelism(inputs: Inputs) -> int:
    """Enough readers to fit all the reading into the time that the job works anyway.

    That time also holds tracing, compiling and the reads' own overhead, so it is too long. A reader
    that only waits for a server costs little, and such storage gets many whatever it says.
    """
    needed = inputs.seconds[inputs.is_data].sum() / working_seconds(inputs)
    is_remote = inputs.on_s3 | is_in(inputs.files, "filesystem", _NETWORK_FILESYSTEMS)
    least = _LEAST_REMOTE_READERS if is_remote[inputs.is_data].mean() > 0.5 else 2
    affordable = _power_of_two(
        _READER_MEMORY / inputs.sizes[inputs.is_data].mean(), 2, _MOST_READERS
    )
    return _power_of_two(needed * _HEADROOM, least, affordable)


def wastes(inputs: Inputs, *, times_read: float) -> bool:
    """Whether much was fetched and dropped, and at least this many times what was read."""
    wasted, read = inputs.s3("bytes_wasted").sum(), inputs.s3("bytes_read").sum()
    return bool(inputs.s3("bytes_fetched").any() and wasted >= max(_MUCH_WASTE, times_read * read))


def narrow_window() -> list[Setting]:
    return [
        Setting("S3E_BLOCK_SIZE", "1MiB", "most of the bytes fetched were never read"),
        Setting("S3E_PREFETCH_BLOCKS", "1", "so little is fetched past what the job reads"),
    ]


def window_settings(inputs: Inputs) -> list[Setting]:
    """The block size, the blocks in flight and their memory; none if objects fit in one block."""
    profile, objects = inputs.profile, inputs.is_data & inputs.on_s3
    measured = measure_link(profile)
    link = measured or guess_link(profile)
    read = inputs["bytes_read"][objects]
    object_size = np.average(inputs.sizes[objects], weights=read)
    if object_size <= _MIB:
        return []
    # A block should outlast the wait for it, yet an object should still split into many.
    block = _power_of_two(min(2 * link.latency * link.rate, object_size / 16), _MIB, 16 * _MIB)
    wanted = read.sum() / working_seconds(inputs)
    block_seconds = link.latency + block / link.rate
    requests = _power_of_two(wanted * block_seconds / block * _HEADROOM, 1, _MOST_REQUESTS)
    readers = max(1, round(inputs.seconds[objects].sum() / max(profile.summary.busy_seconds, 1e-9)))
    window = _power_of_two(requests / readers, _LEAST_WINDOW, _MOST_REQUESTS)
    memory = _power_of_two(2 * max(window, requests) * block, 512 * _MIB, 2048 * _MIB)
    basis = f"a request takes {duration(link.latency)} and then moves {rate(link.rate)}"
    return [
        Setting(
            "S3E_BLOCK_SIZE",
            f"{block // _MIB}MiB",
            f"{basis if measured else 'assuming ' + basis}; objects hold {size(object_size)}",
        ),
        Setting(
            "S3E_PREFETCH_BLOCKS",
            str(window),
            f"{readers} reading at a time, which would take "
            + ("whatever the link gives" if requests == _MOST_REQUESTS else rate(wanted)),
        ),
        Setting("S3E_MEMORY_LIMIT", f"{memory // _MIB}MiB", "room for twice the blocks in flight"),
    ]


def cache_settings(data_bytes: int) -> list[Setting]:
    """Never lowers the limit: a capture sees only a part of what the cache has to hold."""
    folder = os.environ.get("S3E_CACHE_DIR") or f"{tempfile.gettempdir()}/s3e-cache-{os.getuid()}"
    reason = "put this on a local disk; S3E_CACHE_LIMIT must hold the whole data set"
    settings = [Setting("S3E_CACHE_DIR", folder, f"objects are read more than once; {reason}")]
    limit = math.ceil(1.25 * data_bytes / 2**30)
    if limit > _DEFAULT_CACHE_GIB and not os.environ.get("S3E_CACHE_LIMIT"):
        seen = f"the objects seen hold {size(data_bytes)}"
        settings.append(Setting("S3E_CACHE_LIMIT", f"{limit}GiB", seen))
    return settings


def _power_of_two(value: float, least: int, most: int) -> int:
    return min(most, max(least, 1 << math.ceil(math.log2(max(value, 1)))))
