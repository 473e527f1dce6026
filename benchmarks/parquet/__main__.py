"""`./dev bench parquet [WORKLOAD ...] [--scale S] [--runs N]`."""

import argparse
import os
import tempfile
from pathlib import Path

from tools.servers import isolate_environment

WORKLOADS = ("integers", "strings", "memory")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench parquet")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(WORKLOADS))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the data")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.workloads).difference(WORKLOADS):
        parser.error(f"no workload {', '.join(sorted(unknown))}")
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

    from benchmarks.parquet import click_log, memory

    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            if name == "memory":
                memory.run(Path(folder), options.scale)
            else:
                click_log.run(name, Path(folder), options.scale, options.runs)


if __name__ == "__main__":
    main()
