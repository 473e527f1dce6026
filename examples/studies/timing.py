"""What makes the time of a tf.data pipeline mean something: cold files and fixed threads."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import tensorflow as tf


def evict(paths: Iterable[str | Path]) -> None:
    """Drops files from the page cache, which the paper did as root before each run."""
    os.sync()
    for path in paths:
        with open(path, "rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def untuned(data: Any) -> Any:
    """Deleting a tuned iterator waits for the tuner to wake, which would round times up."""
    options = tf.data.Options()
    options.autotune.enabled = False
    return data.with_options(options)


def parallel_map(data: Any, function: Callable[..., Any], threads: int) -> Any:
    """Without a pool of its own, a map gets no more threads than the machine has cores."""
    options = tf.data.Options()
    options.threading.private_threadpool_size = threads
    return untuned(data.map(function, threads if threads > 1 else None).with_options(options))
