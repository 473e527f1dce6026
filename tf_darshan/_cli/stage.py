"""Copy the files that cost most time for their size to a fast tier.

Then add `files.map(tf_darshan.prefer_staged(DIR))` to the job. Running this again resumes, and
removes earlier copies that are no longer chosen.
"""

from __future__ import annotations

import argparse
import re
import shutil
from collections.abc import Callable

from tqdm import tqdm

import tf_ingest_storage as storage
from tf_darshan._cli.inputs import CommandError, add_log_dir, read_profiles, warn
from tf_darshan._report.terminal import paragraph
from tf_darshan._staging.plan import Candidates, Measurements, Plan, PlanError, choose
from tf_darshan._staging.tier import Tier
from tf_darshan._units import counted, percent, size
from tf_ingest._sizes import parse_size

_FAILURES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_dir(parser)
    parser.add_argument("--to", required=True, metavar="DIR", help="a folder on the fast tier")
    parser.add_argument(
        "--budget",
        required=True,
        type=_budget,
        metavar="SIZE",
        help="a share of the data's bytes, as in 8%%, or a size, as in 20GiB",
    )
    parser.add_argument(
        "--from",
        dest="source",
        metavar="DIR",
        help="choose among all files below DIR, not only those that the capture saw",
    )
    parser.add_argument("--dry-run", action="store_true", help="predict the gain; copy nothing")


def execute(arguments: argparse.Namespace) -> int:
    try:
        tier = Tier(arguments.to)
    except ValueError as error:
        raise CommandError(error) from error
    candidates = _candidates(arguments.logdir, arguments.source, tier)
    budget = arguments.budget(int(candidates.sizes.sum()))
    plan = choose(candidates, budget)
    if not plan.paths:
        raise CommandError(f"no file fits in a budget of {size(budget)}")
    print(*paragraph(_described(plan, candidates)), sep="\n")
    print(f"Predicted gain: {plan.gain:.1%} more bandwidth.", flush=True)
    if arguments.dry_run:
        return 0
    with tier.locked(lambda: warn(f"waiting for another process that stages to {tier.directory}")):
        failures = _stage(plan, budget, tier)
    for failure in failures[:_FAILURES_SHOWN]:
        warn(f"not staged: {failure}")
    if failures:
        raise CommandError(f"{counted(len(failures), 'file')} not staged; the rest can be used")
    print(f"In the job: files = files.map(tf_darshan.prefer_staged({tier.directory!r}))")
    return 0


def _candidates(log_dir: str, source: str | None, tier: Tier) -> Candidates:
    measurements = Measurements(tier)
    read_profiles(log_dir, measurements.add)
    try:
        if source is None:
            return measurements.seen()
        folder = storage.normalize(source)
        entries = storage.walk(folder, enter=lambda entry: entry.path != tier.directory)
        return measurements.whole(folder, [entry for entry in entries if not entry.is_directory])
    except PlanError as error:
        raise CommandError(error) from error


def _described(plan: Plan, candidates: Candidates) -> str:
    total = candidates.sizes.sum()
    return (
        f"Chose {len(plan.paths):,} of {counted(len(candidates.paths), 'file')}: "
        f"{size(plan.staged_bytes)} of {size(total)} ({percent(plan.staged_bytes / total)}). "
        f"On a local SSD that saves {percent(plan.time_share)} of the time spent reading the data, "
        f"which held the job up for {percent(candidates.delay_share)} of the capture."
    )


def _stage(plan: Plan, budget: int, tier: Tier) -> list[str]:
    found = storage.stat_many(plan.paths)
    failures, sources = [], {}
    for path in plan.paths:
        if path not in found:
            failures.append(f"{path}: it no longer exists")
        elif found[path].size > budget:
            failures.append(f"{path}: it has grown, and no longer fits in the budget")
        else:
            sources[path] = found[path]
            budget -= found[path].size
    current = tier.current(sources)
    removed = len(set(tier.keep_only([sources[path] for path in current])) - set(sources))
    missing = [source for path, source in sources.items() if path not in current]
    needed, free = sum(source.size for source in missing), shutil.disk_usage(tier.directory).free
    if needed > free:
        raise CommandError(f"{tier.directory} has {size(free)} free, and {size(needed)} is needed")
    with tqdm(
        total=needed, desc="Staging", unit="B", unit_scale=True, disable=None if missing else True
    ) as bar:
        failed = tier.copy(missing, bar.update)
    print(
        f"Copied {counted(len(missing) - len(failed), 'file')}; {len(current):,} already there"
        + (f"; removed {counted(removed, 'old copy', 'old copies')}." if removed else ".")
    )
    return failures + failed


def _budget(text: str) -> Callable[[int], int]:
    """Returns a function from the data's bytes to the bytes allowed."""
    if match := re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*%", text.strip()):
        if float(match[1]) > 100:
            raise argparse.ArgumentTypeError(f"{text!r} is more than all of the data")
        return lambda total: int(total * float(match[1]) / 100)
    if re.fullmatch(r"\d{0,3}(\.\d*)?", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} needs a unit, as in 8% or 8GiB")
    try:
        allowed = parse_size(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}; or give a share, as in 8%") from error
    return lambda total: allowed
