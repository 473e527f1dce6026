"""What the studies share: a scratch folder, a capture, and the closing comparison."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tf_darshan


@contextlib.contextmanager
def setting(description: str | None, *, size: int, unit: str) -> Iterator[tuple[Path, int]]:
    """A scratch folder and the study's size, from the command line."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(f"--{unit}", type=int, default=size, dest="size", help=f"default {size}")
    parser.add_argument("--under", metavar="DIR", help="work on this filesystem, not in TMPDIR")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="study-", dir=options.under) as folder:
        yield Path(folder).resolve(), options.size


def profiled_epoch(model: Any, data: Any, log_dir: Path) -> tf_darshan.Profile:
    """Trains for one epoch, all of it captured."""
    profiler = tf_darshan.Callback(log_dir, profile_batch=(1, len(data)))
    model.fit(data, shuffle=False, verbose=0, callbacks=[profiler])
    return tf_darshan.load(log_dir)[-1]


def tf_darshan_command(*arguments: str | Path) -> None:
    print("\n$ tf-darshan", *arguments, flush=True)
    subprocess.run([sys.executable, "-m", "tf_darshan", *arguments], check=True)


def before_and_after(unit: str, results: Mapping[str, float]) -> None:
    """Prints each result, and its ratio to the first."""
    before = next(iter(results.values()))
    print("\nBefore and after")
    for name, value in results.items():
        print(f"  {name:<36}{value:>10,.1f} {unit}  {value / before:.2f}x")
