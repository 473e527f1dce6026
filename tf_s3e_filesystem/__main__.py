"""Runs an unchanged script with `s3://` registered: `python -m tf_s3e_filesystem SCRIPT [ARGS]`."""

import argparse
import os
import sys

from tf_ingest._script import run_script


def _main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m tf_s3e_filesystem",
        description="Runs a Python script with s3:// and s3e:// registered in TensorFlow.",
    )
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("arguments", metavar="ARGS", nargs="*", help="passed on as they are")
    script = parser.parse_args(sys.argv[1:2]).script
    if not os.path.exists(script):
        parser.error(f"there is no script {script!r}")
    run_script(sys.argv[1:])


if __name__ == "__main__":
    _main()
