"""The `tf-darshan` command. Each subcommand is a module with `add_arguments` and `execute`."""

from __future__ import annotations

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

from tf_ingest import _pyarrow  # noqa: F401

# isort: split
from tf_darshan._cli import doctor, export, report, run, stage, tune
from tf_darshan._cli.inputs import CommandError
from tf_darshan._model.stored import ProfileError
from tf_ingest import __version__
from tf_ingest._printable import printable

_COMMANDS = {
    "run": run,
    "report": report,
    "export": export,
    "stage": stage,
    "tune": tune,
    "doctor": doctor,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="tf-darshan", description="Shows where a TensorFlow job's I/O time goes."
    )
    parser.add_argument("--version", action="version", version=f"tf-ingest {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        summary = (module.__doc__ or "").partition("\n")[0]
        module.add_arguments(commands.add_parser(name, help=summary, description=module.__doc__))
    arguments = parser.parse_args(argv)

    # What a user's script raises is its own business, and must keep its traceback.
    is_run = arguments.command == "run"
    expected = (CommandError,) if is_run else (CommandError, ProfileError, OSError, ImportError)
    if not is_run and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = _COMMANDS[arguments.command].execute(arguments)
        if not is_run:  # A script may have closed it.
            sys.stdout.flush()
    except expected as error:
        if isinstance(error, BrokenPipeError):  # As in `tf-darshan report logs | head`.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 128 + signal.SIGPIPE
        print(f"tf-darshan: {printable(_explained(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status


def _explained(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)
