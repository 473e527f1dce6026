"""Runs the native tests and the fuzzers on instrumented builds."""

import argparse
import importlib
import shutil
import subprocess
from pathlib import Path

from tools import ROOT
from tools.build import Bazel
from tools.provision import conda

_BRIEF_RUNS = 20_000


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


def _seed(name: str, corpus: Path) -> None:
    """The fuzzer NAME starts from what `write(folder)` of tests/*/NAME_corpus.py makes."""
    generators = list(ROOT.glob(f"tests/*/{name}_corpus.py"))
    if not generators:
        raise SystemExit(f"The fuzzer {name} has no tests/*/{name}_corpus.py")
    corpus.mkdir(parents=True, exist_ok=True)
    for generator in generators:
        importlib.import_module(f"tests.{generator.parent.name}.{generator.stem}").write(corpus)


def fuzz(arguments: list[str]) -> None:
    """Runs the libFuzzer targets under ASan and UBSan, from corpora that the tests generate."""
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=fuzz.__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a fuzzer; the default is all")
    parser.add_argument("--seconds", type=int, default=60, help="for each fuzzer")
    parser.add_argument("--brief", action="store_true", help="a few seeded runs, on a new corpus")
    options = parser.parse_args(arguments)

    bazel = Bazel()
    labels = bazel.run("query", "attr(tags, fuzzer, //...)", capture=True).split()
    known = {label.partition(":")[2]: label for label in labels}
    if unknown := set(options.names) - set(known):
        parser.error(f"no fuzzer {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    length = [f"-max_total_time={options.seconds}"]
    if options.brief:
        length = ["-seed=1", f"-runs={_BRIEF_RUNS}"]
    labels = [known[name] for name in options.names or known]
    for program in bazel.outputs(labels, *_asan(bazel)).values():
        work = ROOT / "build" / "fuzz" / program.name
        corpus = work / ("brief" if options.brief else "corpus")
        if options.brief:
            shutil.rmtree(corpus, ignore_errors=True)
        _seed(program.name, corpus)
        limits = [*length, "-timeout=10", "-rss_limit_mb=4096"]
        print(f"== {program.name}: findings go to {work}", flush=True)
        subprocess.run(
            [program, *limits, "-verbosity=0", "-print_final_stats=1", corpus], cwd=work, check=True
        )
