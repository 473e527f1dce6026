"""Builds, tests and runs tf-ingest. Each command sets up what it needs."""

import argparse
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import ROOT
from tools.build import Bazel
from tools.lint import lint
from tools.provision import locking
from tools.sanitizers import fuzz, sanitize
from tools.wheel import build_distributions


def _become_python(*arguments: str) -> None:
    """Replaces this process, so that Ctrl-C reaches only the program that cleans up."""
    os.execv(sys.executable, [sys.executable, *arguments])


def _build(packages: list[str]) -> None:
    """[PACKAGE...]  build the native libraries and the front end into the tree"""
    Bazel().build_in_place(packages)


def _test(arguments: list[str]) -> None:
    """[//TARGET... | PYTEST ARGUMENTS]  run the native tests and pytest, or only those named"""
    bazel = Bazel()
    if any(argument.startswith("//") for argument in arguments):
        bazel.run("test", *arguments)
        return
    bazel.build_in_place()
    if not arguments:
        sanitize([])
        fuzz(["--brief"])
    os.chdir(ROOT)
    _become_python("-m", "pytest", *(arguments or ["--numprocesses=3", "--dist=loadgroup"]))


def _lint(arguments: list[str]) -> None:
    """[--fix] [PATH...]  run the linters and type checkers"""
    lint([path for path in arguments if path != "--fix"], fix="--fix" in arguments)


def _demo(arguments: list[str]) -> None:
    """[--data DIR] [--logdir DIR] [--no-serve]  train from a local S3 and show the I/O"""
    Bazel().build_in_place()
    _become_python("-m", "examples.demo", *arguments)


def _sandbox(arguments: list[str]) -> None:
    """[COMMAND...]  open a shell in an empty folder, with a local S3 that has S3's latency"""
    Bazel().build_in_place()
    _become_python("-m", "tools.sandbox", *arguments)


def _bench(arguments: list[str]) -> None:
    """[NAME [ARGUMENTS]]  run one benchmark, or all"""
    names = [each.name for each in pkgutil.iter_modules([str(ROOT / "benchmarks")]) if each.ispkg]
    if arguments and arguments[0] not in names:
        raise SystemExit(f"No benchmark {arguments[0]!r}. There are: {', '.join(names)}")
    Bazel().build_in_place()
    if arguments:
        _become_python("-m", f"benchmarks.{arguments[0]}", *arguments[1:])
    for name in names:
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


def _docs(arguments: list[str]) -> None:
    """[--site-dir DIR]  build the manual and the API reference, into build/site unless told"""
    _become_python("-m", "mkdocs", "build", f"--config-file={ROOT / 'mkdocs.yml'}", *arguments)


def _wheel(arguments: list[str]) -> None:
    """[DIR]  make the sdist and the wheel, in dist unless told"""
    wheel = build_distributions(Path(arguments[0]) if arguments else ROOT / "dist")
    _become_python("-m", "auditwheel", "show", str(wheel))


def _matrix(arguments: list[str]) -> None:
    """[PYTEST ARGUMENTS]  run the main job from one wheel on every supported TensorFlow"""
    _become_python("-m", "pytest", "-v", "--whole-matrix", str(ROOT / "tests/wheel"), *arguments)


def _sanitize(targets: list[str]) -> None:
    """[//TARGET...]  run the native tests under ASan with UBSan, and under TSan"""
    sanitize(targets)


def _fuzz(arguments: list[str]) -> None:
    """[NAME...] [--seconds N | --brief]  run the fuzzers"""
    fuzz(arguments)


def _soak(arguments: list[str]) -> None:
    """[--minutes N]  train from S3 under faults, appends and a kill, watching for leaks"""
    Bazel().build_in_place()
    _become_python("-m", "tools.soak", *arguments)


def _bazel(arguments: list[str]) -> None:
    """COMMAND [ARGUMENTS]  run Bazel on the locked toolchain"""
    Bazel().run(*(arguments or ["help"]))


def _run(arguments: list[str]) -> None:
    """PROGRAM [ARGUMENTS]  run a program in the development environment"""
    if not arguments:
        raise SystemExit("./dev run needs a program")
    os.execvp(arguments[0], arguments)


def _lock(names: list[str]) -> None:
    """[NAME...]  write the lock files again from tools/locks/wanted.toml"""
    locking.lock(names)


COMMANDS: dict[str, Callable[[list[str]], None]] = {
    command.__name__.lstrip("_"): command
    for command in (
        _demo,
        _sandbox,
        _test,
        _lint,
        _bench,
        _docs,
        _wheel,
        _matrix,
        _sanitize,
        _fuzz,
        _soak,
        _build,
        _bazel,
        _run,
        _lock,
    )
}


def main() -> None:
    listing = "\n".join(f"  {name} {command.__doc__}" for name, command in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="./dev",
        description=f"{__doc__}\n\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND")
    command = parser.parse_args(sys.argv[1:2]).command
    os.environ["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    # The editable install finds the project. A leftover path would leak it into clean environments.
    os.environ.pop("PYTHONPATH", None)
    # Without bytecode files, every process would compile TensorFlow's Python again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        COMMANDS[command](sys.argv[2:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
