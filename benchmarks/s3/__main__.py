"""./dev bench s3 [ROW ...] [--size SIZE] [--runs N]"""

import argparse
import importlib
import os

from benchmarks.s3.bench import open_bench
from tf_ingest._sizes import parse_size
from tools.servers import isolate_environment

# Each is a module with `run(bench)`. The value is the size of its data.
_ROWS = {
    "stream": "1GiB",
    "large": "4GiB",
    "shards": "2GiB",
    "small": "100MB",
    "parquet": "256MB",
    "cache": "2GiB",
    "writing": "1GiB",
    "listing": "2MB",
    "first_record": "200MiB",
    "training": "128MiB",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench s3")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"of {', '.join(_ROWS)}; or all")
    parser.add_argument("--size", type=parse_size, help="of the data, in place of the row's own")
    parser.add_argument("--runs", type=int, default=5, help="to take the median of (default: 5)")
    arguments = parser.parse_args()
    if unknown := [row for row in arguments.rows if row not in _ROWS]:
        parser.error(f"no row is called {unknown[0]}; choose from {', '.join(_ROWS)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")

    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    for row in arguments.rows or _ROWS:
        module = importlib.import_module(f"benchmarks.s3.{row}")
        with open_bench(arguments.size or parse_size(_ROWS[row]), arguments.runs) as bench:
            module.run(bench)


main()
