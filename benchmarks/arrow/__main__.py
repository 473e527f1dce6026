"""`./dev bench arrow [WORKLOAD ...] [--scale S] [--runs N]`."""

import argparse
import os
import tempfile
from pathlib import Path

from tools.servers import isolate_environment

WORKLOADS = (
    "images",
    "floats",
    "tokens",
    "sequences",
    "link",
    "shuffled-link",
    "growth",
    "schedule",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench arrow")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the data")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.workloads).difference(WORKLOADS):
        parser.error(f"no workload {', '.join(sorted(unknown))}")
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

    # These import TensorFlow.
    from benchmarks.arrow import decoding, growth, link, schedule, sequences, shuffled_link

    workloads = {
        "images": decoding.images,
        "floats": decoding.floats,
        "tokens": decoding.tokens,
        "sequences": sequences.run,
        "link": link.run,
        "shuffled-link": shuffled_link.run,
        "growth": growth.run,
        "schedule": schedule.run,
    }
    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            workloads[name](Path(folder), options.scale, options.runs)


if __name__ == "__main__":
    main()
