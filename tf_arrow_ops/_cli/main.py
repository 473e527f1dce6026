"""Parses the command line. A command is a module with `add_arguments`, `run` and a docstring."""

import argparse
import os
import re
import signal
import sys
from collections.abc import Sequence

from tf_arrow_ops._cli import head, index, info, pack, verify
from tf_ingest._printable import printable
from tf_ingest._status import Status

_COMMANDS = {"info": info, "head": head, "verify": verify, "index": index, "pack": pack}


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
        return _COMMANDS[options.command].run(options)
    except BrokenPipeError:  # Whoever read the output has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (OSError, ValueError, ImportError) as error:
        message = Status.of(error).message
        if options.command == "pack":
            message = re.sub(r"\b(overwrite|append)=True", r"--\1", message)
        if "type" in options:
            message = re.sub(r"types=\{(.*?): (\w+)\}", r"--type \1=\2", message)
        print(f"error: {printable(message)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
