"""Formatters and linters on all code, and type checkers on source."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from tools import ROOT
from tools.build import Bazel
from tools.provision import conda

_FRONTEND = "tensorboard_plugin/frontend"
_BAZEL_FILES = ("BUILD", "WORKSPACE", ".bzl")

_NATIVE_RULES = ("binary", "info", "library", "test", "toolchain")

Check = tuple[str, Callable[[], object]]


def _files(paths: Sequence[str]) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = subprocess.run(listing, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    return [name for name in names.split("\0") if (ROOT / name).is_file()]


def _run(*command: str | Path, cwd: Path = ROOT) -> Callable[[], object]:
    return partial(subprocess.run, command, cwd=cwd, check=True)


def _python_checks(files: Sequence[str], fix: bool) -> Iterator[Check]:
    ruff = (sys.executable, "-m", "ruff", "--quiet")
    yield "ruff format", _run(*ruff, "format", *([] if fix else ["--check"]), *files)
    yield "ruff", _run(*ruff, "check", "--output-format=concise", *["--fix"] * fix, *files)
    if source := [name for name in files if not name.startswith("tests/")]:
        yield "mypy", _run(sys.executable, "-m", "mypy", "--follow-imports=silent", *source)


def _clang_tidy(files: Sequence[str], linters: Path) -> None:
    bazel = Bazel()
    builds = {(ROOT / name).parent / "BUILD" for name in files}
    packages = sorted(build.parent.relative_to(ROOT) for build in builds if build.exists())
    bazel.run(
        "build",
        "--config=tidy",
        f"--aspects_parameters=program={linters}/bin/clang-tidy",
        f"--aspects_parameters=flags={' '.join(bazel.clang_flags())}",
        *(f"//{package}:all" for package in packages),
    )


def _frontend_checks(linters: Path, fix: bool) -> Iterator[Check]:
    bazel = Bazel()
    modules = ROOT / _FRONTEND / "node_modules"
    modules.unlink(missing_ok=True)
    modules.symlink_to(bazel.node_modules)
    biome = ["check", "--write"] if fix else ["ci"]
    yield "biome", _run(linters / "bin/biome", *biome, "--error-on-warnings", cwd=modules.parent)
    tsc = (bazel.toolchain / "bin/node", modules / "typescript/bin/tsc")
    yield "tsc", _run(*tsc, "--noEmit", "-p", _FRONTEND)


def _checks(files: Sequence[str], fix: bool) -> Iterator[Check]:
    linters = conda.environment("linters")
    if python := [name for name in files if name.endswith((".py", ".pyi")) or name == "dev"]:
        yield from _python_checks(python, fix)
    if starlark := [name for name in files if name.endswith(_BAZEL_FILES)]:
        mode = ["-mode=fix", "-lint=warn"] if fix else ["-mode=check", "-lint=warn"]
        # Bazel 7's native C++ rules need no load, and rules_cc would have to be downloaded.
        skipped = ",".join(f"-native-cc-{rule}" for rule in _NATIVE_RULES)
        yield (
            "buildifier",
            _run(linters / "bin/buildifier", *mode, f"-warnings={skipped}", *starlark),
        )
    if any(name.startswith(_FRONTEND) for name in files):
        yield from _frontend_checks(linters, fix)
    if native := [name for name in files if name.endswith((".c", ".cc", ".h", ".inc"))]:
        mode = ["-i"] if fix else ["--dry-run", "--Werror"]
        yield "clang-format", _run(linters / "bin/clang-format", *mode, *native)
        if not fix:
            yield "clang-tidy", partial(_clang_tidy, native, linters)


def lint(paths: Sequence[str], *, fix: bool) -> None:
    """Checks the files under `paths`, or all; exits naming the checks that failed."""
    files = _files(paths)
    if not files:
        raise SystemExit(f"No files of the project under {' '.join(paths)}")
    checks = list(_checks(files, fix))
    if not paths:
        checks.append(("import-linter", _run("lint-imports", "--no-cache", "--no-logo")))
    failed = []
    for name, check in checks:
        print(f"== {name}", flush=True)
        try:
            check()
        except subprocess.CalledProcessError:
            failed.append(name)
    if failed:
        raise SystemExit(f"Lint failed: {', '.join(failed)}")
