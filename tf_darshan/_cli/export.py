"""Write a Darshan log for each profile, for `python -m darshan summary` and darshan-parser."""

from __future__ import annotations

import argparse
import itertools
import os
import re

import tf_ingest_storage as storage
from tf_darshan._cli.inputs import add_log_dir, read_profiles, warn
from tf_darshan._darshan_log import darshan_log
from tf_darshan._model.discovery import SUFFIX
from tf_darshan._model.stored import StoredProfile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_dir(parser)
    parser.add_argument("--output", "-o", required=True, metavar="DIR", help="where the logs go")


def execute(arguments: argparse.Namespace) -> int:
    output = storage.normalize(arguments.output)
    taken: set[str] = set()

    def export(profile: StoredProfile) -> None:
        parts = profile.run, profile.capture, os.path.basename(profile.path).removesuffix(SUFFIX)
        stem = re.sub(r"[^\w.-]+", "_", "-".join(part for part in parts if part != "."), flags=re.A)
        names = (f"{stem[-200:]}{f'-{n}' if n else ''}.darshan" for n in itertools.count())
        name = next(name for name in names if name not in taken)
        taken.add(name)
        log, path = darshan_log(profile), os.path.join(output, name)
        storage.make_directories(output)
        with storage.replacing(path) as file:
            file.write(log)
        print(path)
        if profile.summary.s3["reads"] or profile.summary.s3["writes"]:
            warn(f"Darshan has no module for S3: {name} has only its totals, in the job's metadata")

    read_profiles(arguments.logdir, export)
    return 0
