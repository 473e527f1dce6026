"""Reads a command's log folder, one profile at a time."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable

from tf_darshan._model.discovery import LogFolder, read_log_folder
from tf_darshan._model.stored import StoredProfile
from tf_darshan._units import counted
from tf_ingest._printable import printable


class CommandError(Exception):
    """Ends a command with this message and no traceback."""


def add_log_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logdir", metavar="LOGDIR", help="a log folder or URL, or one *.xplane.pb")


def warn(message: str) -> None:
    print(f"tf-darshan: {printable(message)}", file=sys.stderr)


def read_profiles(
    log_dir: str,
    visit: Callable[[StoredProfile], object],
    *,
    under: str | None = None,
    counters_suffice: bool = False,
) -> LogFolder:
    """Only the profile being visited has its tables in memory. At least one must be readable."""

    def prepare(whole: StoredProfile) -> StoredProfile:
        profile = whole if under is None else whole.under(under)
        visit(profile)
        profile.release()
        whole.release()
        return profile

    folder = read_log_folder(log_dir, prepare)
    has_counters = bool(folder.counters)
    if under is not None:  # A job's counters are not kept by path.
        folder.counters.clear()
    for problem in folder.problems:
        warn(f"skipped {problem}")
    if folder.profiles or (folder.counters and counters_suffice):
        return folder
    if folder.problems:
        raise CommandError(f"no profile in {log_dir} could be read")
    if has_counters:
        raise CommandError(
            f"{log_dir} has a job's counters, but this needs a capture. Let profile_batch start "
            "within the job, or use `tf-darshan run` without --delay."
        )
    if folder.without_record:
        raise CommandError(
            f"{log_dir} has {counted(folder.without_record, 'profile')} with no I/O record. "
            "Add `import tf_darshan` to the job, and check that TF_DARSHAN_ENABLED is not off "
            "and that the profiler's device_tracer_level is not 0."
        )
    raise CommandError(
        f"{log_dir} has no profile (*.xplane.pb). Record one with `tf-darshan run SCRIPT`, "
        "or with tf_darshan.Callback."
    )
