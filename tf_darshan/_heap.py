"""Returns free memory to the system."""

import ctypes


def trim() -> None:
    """glibc keeps the holes between live allocations, in an arena for each thread.

    TensorFlow's profiler leaves gigabytes of them, so each capture would add to the job's size.
    """
    ctypes.CDLL(None).malloc_trim(0)
