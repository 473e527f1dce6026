"""Runs the native tests and the fuzzers on instrumented builds."""

import argparse
import functools
import importlib
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from tools import ROOT
from tools.build import Bazel
from tools.provision import conda

_BRIEF = ["-seed=1", "-runs=20000", "-max_total_time=4"]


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


def _programs(bazel: Bazel) -> dict[str, Callable[[], list[str | Path]]]:
    """Each fuzzer's command, by name. A native one is built when its command is asked for."""
    labels = bazel.run("query", "attr(tags, fuzzer, //...)", capture=True).split()
    built = functools.cache(lambda: bazel.outputs(labels, *_asan(bazel)).values())
    programs: dict[str, Callable[[], list[str | Path]]] = {}
    for name in (label.partition(":")[2] for label in labels):
        programs[name] = functools.partial(lambda n: [p for p in built() if p.name == n], name)
    for path in sorted(ROOT.glob("tests/**/*_fuzzer.py")):
        command = [sys.executable, "-m", "tools.python_fuzzer", _module(path)]
        programs[path.stem] = functools.partial(list, command)
    return programs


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

    programs = _programs(Bazel())
    if unknown := set(options.names) - set(programs):
        parser.error(f"no fuzzer {', '.join(sorted(unknown))}; there are {', '.join(programs)}")
    length = _BRIEF if options.brief else [f"-max_total_time={options.seconds}"]
    for name in options.names or programs:
        work = ROOT / "build" / "fuzz" / name
        corpus = work / ("brief" if options.brief else "corpus")
        if options.brief:
            shutil.rmtree(corpus, ignore_errors=True)
        _seed(name, corpus)
        limits = [*length, "-timeout=10", "-rss_limit_mb=4096", f"-artifact_prefix={work}/"]
        command = [*programs[name](), *limits, "-verbosity=0", "-print_final_stats=1", corpus]
        print(f"== {name}: findings go to {work}", flush=True)
        subprocess.run(command, cwd=ROOT, check=True)
