"""One large object through GFile: the share of the link, and the CPU that it costs."""

from pathlib import Path

from benchmarks.processes import environment
from benchmarks.results import Timing, in_turn, report, target
from benchmarks.s3 import readers
from benchmarks.s3.bench import GIB, LINK_MB_S, MIB, Bench, cpu_cost, open_bench, speed

_PEER = "s3torchconnectorclient"


def _read_plainly(file: Path) -> None:
    buffer = bytearray(MIB // 2)
    with open(file, "rb", buffering=0) as raw:
        while raw.readinto(buffer):
            pass


def _tensorflows_copies(bench: Bench, file: Path) -> float:
    """What GFile adds to the system calls that read a local file, in CPU seconds a GiB."""
    timings = in_turn(
        {"GFile": lambda: readers.gfile(str(file)), "plain": lambda: _read_plainly(file)},
        bench.runs,
    )
    return cpu_cost(bench.size, timings["GFile"]) - cpu_cost(bench.size, timings["plain"])


def _race(bench: Bench, url: str, key: str) -> dict[str, Timing]:
    peer = readers.S3TorchConnector()
    return in_turn(
        {
            "GFile": lambda: readers.whole(readers.gfile, url, bench.size),
            _PEER: lambda: readers.whole(peer.read, key, bench.size),
        },
        bench.runs,
    )


def run(bench: Bench) -> None:
    file = bench.noise_file("large.bin", bench.size)
    url = bench.upload(file)
    copies = _tensorflows_copies(bench, file)
    linked = _race(bench, url, file.name)
    results = {"Reference link": linked}
    with environment(bench.minio.environ()):
        results["No link"] = _race(bench, url, file.name)
    with open_bench(bench.size, bench.runs, tls=True) as secure:
        secure.upload(file)
        # The peer takes no custom CA.
        results["HTTPS over the link"] = in_turn(
            {"GFile": lambda: readers.whole(readers.gfile, url, bench.size)}, bench.runs
        )

    report(
        "s3_large",
        f"One object of {bench.size / GIB:.3g} GiB; TensorFlow's copies: {copies:.2f} CPU s/GiB",
        ["Path", "Reader", "MB/s", "CPU s/GiB"],
        [
            [path, name, speed(bench.size, timing), cpu_cost(bench.size, timing)]
            for path, timings in results.items()
            for name, timing in timings.items()
        ],
    )
    target("share of the link's cap", speed(bench.size, linked["GFile"]) / LINK_MB_S, at_least=0.9)
    target(
        "CPU s/GiB, against the peer's plus TensorFlow's copies",
        cpu_cost(bench.size, linked["GFile"]),
        at_most=cpu_cost(bench.size, linked[_PEER]) + copies,
    )
