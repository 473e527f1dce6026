"""What the tracer adds to one cached 4 KiB pread."""

import contextlib
import ctypes
import os
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.processes import in_child
from benchmarks.results import report, target
from benchmarks.tracer import bare_capture
from benchmarks.tracer.compiler import compile_library
from benchmarks.tracer.engines import DARSHAN

READS = 50_000
ROUNDS = 20


def measure(loop: str, folder: str, threads: int, when: str) -> list[float]:
    """Bare and added ns, as medians of rounds. `when` is "during" a capture, "after" or "never"."""
    time_reads = ctypes.CDLL(loop).NanosecondsPerRead
    time_reads.restype = ctypes.c_double
    files = [os.open(f"{folder}/{index}.bin", os.O_RDONLY) for index in range(threads)]
    with ThreadPoolExecutor(threads) as pool:

        def run(straight_to_libc: bool) -> float:
            times = list(pool.map(lambda fd: time_reads(fd, READS, straight_to_libc), files))
            if min(times) < 0:
                raise RuntimeError("a pread failed")
            return statistics.mean(times)

        rounds = []
        for _ in range(ROUNDS):
            bare = run(True)
            with contextlib.ExitStack() as capture:
                if when != "never":
                    capture.enter_context(bare_capture.capture(os.devnull))
                if when == "after":
                    capture.close()
                rounds.append((bare, run(False) - bare))
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def run(folder: Path) -> None:
    loop = compile_library(Path(__file__).with_name("pread_loop.cc"), folder, "-O2")
    for index in range(2):
        (folder / f"{index}.bin").write_bytes(bytes(64 * 4096))
    builtin = {"TF_DARSHAN_ENGINE": "builtin"}
    cases = {
        "After a capture": ("after", builtin),
        "Built-in engine, counters only": ("during", builtin | {"TF_DARSHAN_TIMELINE": "off"}),
        "Built-in engine": ("during", builtin),
    }
    if DARSHAN:
        # Room for every read, since DXT is cheaper once it is full.
        (folder / "dxt.conf").write_text("MOD_ENABLE DXT_POSIX\nMAX_RECORDS 200000 DXT_POSIX\n")
        cases["Darshan engine"] = ("during", {"TF_DARSHAN_ENGINE": "darshan"})
        cases["Darshan alone, with DXT"] = (
            "never",
            {
                "LD_PRELOAD": DARSHAN,
                "DARSHAN_ENABLE_NONMPI": "1",
                "DARSHAN_CONFIG_PATH": str(folder / "dxt.conf"),
                "DARSHAN_LOGFILE": str(folder / "peer.darshan"),
            },
        )
    results = {}
    for name, (when, environ) in cases.items():
        for threads in (1, 2):
            (folder / "peer.darshan").unlink(missing_ok=True)
            results[name, threads] = in_child(
                measure, str(loop), str(folder), threads, when, **environ
            )
    report(
        "tracer-pread",
        "A cached 4 KiB pread, in ns",
        ["", "Bare", "Added", "Added, 2 threads"],
        [[name, *results[name, 1], results[name, 2][1]] for name in cases],
    )
    if DARSHAN:
        ratio = results["Built-in engine", 1][1] / results["Darshan alone, with DXT", 1][1]
        target("the built-in engine's cost over Darshan's with DXT", ratio, at_most=0.5)
