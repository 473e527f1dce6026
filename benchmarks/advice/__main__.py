"""./dev bench advice [verdicts] [findings] [staging] [tuning] [report] [--runs N]"""

import argparse
import importlib
import os

from tools.servers import isolate_environment

PARTS = ("verdicts", "findings", "staging", "tuning", "report")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench advice")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--runs", type=int, default=1, help="show the median of this many")
    parser.add_argument("--only", default="", help="the rows with this in their name")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no part is called {unknown.pop()}")
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    for part in arguments.parts or PARTS:
        rows = [arguments.only] if part in ("verdicts", "findings", "tuning") else []
        importlib.import_module(f"benchmarks.advice.{part}").run(arguments.runs, *rows)


if __name__ == "__main__":
    main()
