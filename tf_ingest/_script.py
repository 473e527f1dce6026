"""Runs a user's script in this process, as `python SCRIPT ARGS` would."""

import os
import runpy
import sys
from collections.abc import Sequence


def run_script(argv: Sequence[str]) -> None:
    sys.argv = list(argv)
    sys.path[0] = os.path.dirname(os.path.realpath(argv[0]))
    runpy.run_path(os.path.abspath(argv[0]), run_name="__main__")  # Python's __file__ is absolute.
