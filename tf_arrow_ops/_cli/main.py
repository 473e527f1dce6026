"""Parses the command line. A command is a module with `add_arguments`, `run` and a docstring."""

import argparse
import os
import sys
from collections.abc import Sequence

from tf_arrow_ops._cli import pack
from tf_arrow_ops._library import binding

_COMMANDS = {"pack": pack}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tf_arrow_ops")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, command in _COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(commands.add_parser(name, help=summary, description=summary))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        tf = binding.tensorflow()
    except ImportError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    try:
        return _COMMANDS[options.command].run(options)
    except (OSError, ValueError, tf.errors.OpError) as error:
        message = str(getattr(error, "message", error)).replace("overwrite=True", "--overwrite")
        print(f"error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
