"""Profile an unchanged script, with s3:// available to it.

Its I/O is counted from start to end, and captured in detail. Both are saved as it goes, at exit and
on SIGTERM, so a job that hits its time limit keeps them.
"""

from __future__ import annotations

import argparse
import ast
import importlib
import math
import os
import re
import shlex
import sys
from pathlib import Path

import tf_ingest_storage as storage
from tf_darshan import _tracer
from tf_darshan._cli.inputs import CommandError, warn
from tf_darshan._units import counted
from tf_ingest._after_import import after_import
from tf_ingest._script import run_script
from tf_ingest._tensorflow import has_tensorflow, import_tensorflow

_UNITS = {"": 1, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--logdir", default="logs", metavar="DIR", help="default: %(default)s")
    times = {
        "--delay": (0.0, "start capturing this long after the script starts, as in 30, 90s or 5m"),
        "--duration": (math.inf, "stop capturing after this long; 0 keeps only the counters"),
        "--piece": (60.0, "save a profile and start the next this often (default: 60 seconds)"),
    }
    for flag, (default, meaning) in times.items():
        parser.add_argument(flag, type=_seconds, default=default, metavar="TIME", help=meaning)
    # The script gets its arguments as they are, even a first "--" or a prefix of two of our flags.
    parser.allow_abbrev = False
    parser.add_argument(
        "argv", metavar="SCRIPT", nargs=argparse.PARSER, help="a Python file, and its arguments"
    )


def execute(arguments: argparse.Namespace) -> int:
    argv = arguments.argv[1:] if arguments.argv[0] == "--" else arguments.argv
    if not os.path.exists(argv[0]):
        raise CommandError(f"{argv[0]}: no such script. Give a Python file, as in train.py")
    if not arguments.piece:
        raise CommandError("--piece must be more than 0")
    try:
        log_dir = storage.normalize(arguments.logdir)
        if not (has_tensorflow() and _imports_tensorflow(argv[0])):
            import_tensorflow("tf-darshan run")
        importlib.import_module("tf_s3e_filesystem")
        _tracer.configure()
        storage.make_directories(log_dir)
    except (ImportError, OSError, RuntimeError, ValueError) as error:
        raise CommandError(error) from error
    from tf_darshan._capture.counting import count_job
    from tf_darshan._capture.pieces import PiecewiseCapture

    def finished(pieces: int) -> None:
        saved = ["the job's counters"] * bool(counter) + [counted(pieces, "profile")]
        late = " (the script ended within --delay)" if arguments.delay and not pieces else ""
        path = log_dir if arguments.logdir.startswith("-") else arguments.logdir
        warn(f"saved {' and '.join(saved)}{late}. Next: tf-darshan report {shlex.quote(path)}")

    sys.argv = argv  # The first profile records it, and may start before the script does.
    counter = count_job(log_dir, "script")
    PiecewiseCapture(
        log_dir,
        delay=arguments.delay,
        duration=arguments.duration,
        piece_seconds=arguments.piece,
        counter=counter,
        on_finish=finished,
    ).start()
    after_import("keras", lambda: import_tensorflow("tf-darshan run"))
    run_script(argv)
    return 0


def _imports_tensorflow(script: str) -> bool:
    """Then we leave that to it, for it may first set KERAS_BACKEND or CUDA_VISIBLE_DEVICES."""
    try:
        statements = ast.parse(Path(script).read_bytes()).body
    except (OSError, SyntaxError, ValueError):  # Python has more ways to run it, and better errors.
        return False
    modules = [each.module or "" for each in statements if isinstance(each, ast.ImportFrom)]
    modules += [a.name for each in statements if isinstance(each, ast.Import) for a in each.names]
    return any(module.partition(".")[0] in ("tensorflow", "keras") for module in modules)


def _seconds(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*(ms|s|m|min|h|)", text.strip().lower())
    if not match:
        raise argparse.ArgumentTypeError(f"expected a time such as 30, 90s or 5m, found {text!r}")
    return float(match[1]) * _UNITS[match[2]]
