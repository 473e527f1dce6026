"""What the tracer costs. Set TF_DARSHAN_LIBRARY to measure Darshan too."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.tracer import pread
from benchmarks.tracer.engines import DARSHAN
from tools.servers import isolate_environment

PARTS = ("pread", "stream", "bandwidth", "keras", "files", "counters")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench tracer", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--runs", type=int, default=6, help="bandwidth and files take a fifth")
    options = parser.parse_args()
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    if not DARSHAN:
        print("TF_DARSHAN_LIBRARY is not set, so Darshan and its engine are left out.")
    # Only now, since TensorFlow reads the variable as it is imported.
    from benchmarks.tracer import bandwidth, counters, keras_fit, many_files, stream

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "pread" in options.only:
            pread.run(folder)
        if {"stream", "bandwidth", "keras"} & set(options.only):
            paths = stream.write_files(folder)
            if "stream" in options.only:
                stream.cost(paths, options.runs)
            if "bandwidth" in options.only:
                bandwidth.run(paths, max(1, options.runs // 5))
            if "keras" in options.only:
                keras_fit.run(paths, options.runs)
        if "counters" in options.only:
            counters.run(options.runs)
        if "files" in options.only:
            many_files.run(folder, max(1, options.runs // 5))


if __name__ == "__main__":
    main()
