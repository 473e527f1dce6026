"""Runs the native tests and the fuzzers on instrumented builds."""

import argparse
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

from tools import ROOT
from tools.build import Bazel
from tools.provision import conda

_BRIEF = ["-seed=1", "-runs=20000", "-max_total_time=2"]


def _asan(bazel: Bazel) -> list[str]:
    return [
        "--config=asan",
        f"--repo_env=TF_INGEST_CLANG={conda.environment('linters')}",
        f"--repo_env=TF_INGEST_CLANG_FLAGS={' '.join(bazel.clang_flags())}",
    ]


def sanitize(targets: list[str]) -> None:
    """All tests under ASan with UBSan, and those tagged `threads` under TSan."""
    bazel = Bazel()
    targets = targets or ["//..."]
    bazel.run("test", *_asan(bazel), "--keep_going", *targets)
    if bazel.run("query", f"attr(tags, threads, {' + '.join(targets)})", capture=True):
        bazel.run("test", "--config=tsan", "--keep_going", *targets)


def _module(path: Path) -> str:
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def _seed(name: str, corpus: Path) -> None:
    """A fuzzer starts from what `write(folder)` makes, in NAME.py or NAME_corpus.py of tests/."""
    generators = [*ROOT.glob(f"tests/**/{name}.py"), *ROOT.glob(f"tests/**/{name}_corpus.py")]
    if not generators:
        raise SystemExit(f"The fuzzer {name} has no {name}_corpus.py under tests/")
    corpus.mkdir(parents=True, exist_ok=True)
    for generator in generators:
        importlib.import_module(_module(generator)).write(corpus)


def fuzz(arguments: list[str]) -> None:
    """Runs libFuzzer on our parsers: the native ones under ASan and UBSan, Python's in Atheris."""
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=fuzz.__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a fuzzer; the default is all")
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer")
    parser.add_argument("--brief", action="store_true", help="a few seeded runs, on a new corpus")
    options = parser.parse_args(arguments)

    bazel = Bazel()
    labels = bazel.run("query", "attr(tags, fuzzer, //...)", capture=True).split()
    native = {label.partition(":")[2]: label for label in labels}
    python = {path.stem: _module(path) for path in sorted(ROOT.glob("tests/**/*_fuzzer.py"))}
    known = native | python
    if unknown := set(options.names) - set(known):
        parser.error(f"no fuzzer {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    names = options.names or list(known)
    programs = {
        name: [sys.executable, "-m", "tools.python_fuzzer", python[name]] for name in python
    }
    if chosen := [native[name] for name in names if name in native]:
        built = bazel.outputs(chosen, *_asan(bazel)).values()
        programs |= {program.name: [str(program)] for program in built}
    length = _BRIEF if options.brief else [f"-max_total_time={options.seconds}"]
    for name in names:
        work = ROOT / "build" / "fuzz" / name
        corpus = work / ("brief" if options.brief else "corpus")
        if options.brief:
            shutil.rmtree(corpus, ignore_errors=True)
        _seed(name, corpus)
        limits = [*length, "-timeout=10", "-rss_limit_mb=4096", f"-artifact_prefix={work}/"]
        command = [*programs[name], *limits, "-verbosity=0", "-print_final_stats=1", str(corpus)]
        print(f"== {name}: findings go to {work}", flush=True)
        subprocess.run(command, cwd=ROOT, check=True)
