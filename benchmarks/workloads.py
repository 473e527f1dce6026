"""The command line of a benchmark that has named workloads of a size that scales."""

import argparse
import os
from collections.abc import Sequence

from tools.servers import isolate_environment


def prepare(benchmark: str, workloads: Sequence[str]) -> argparse.Namespace:
    """Parses the arguments and sets the environment. Call it before importing TensorFlow."""
    parser = argparse.ArgumentParser(prog=f"./dev bench {benchmark}")
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=", ".join(workloads))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the data")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.workloads).difference(workloads):
        parser.error(f"no workload {', '.join(sorted(unknown))}")
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    return options
