"""`./dev bench parquet [WORKLOAD ...] [--scale S] [--runs N]`."""

import tempfile
from pathlib import Path

from benchmarks.workloads import prepare

WORKLOADS = ("integers", "strings", "memory")


def main() -> None:
    options = prepare("parquet", WORKLOADS)

    from benchmarks.parquet import click_log, memory

    for name in options.workloads or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            if name == "memory":
                memory.run(Path(folder), options.scale)
            else:
                click_log.run(name, Path(folder), options.scale, options.runs)


if __name__ == "__main__":
    main()
