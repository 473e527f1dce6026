"""Print what the job's I/O was, what it cost, and what to change."""

from __future__ import annotations

import argparse
import json
import sys

import tf_ingest_storage as storage
from tf_darshan._cli.inputs import add_log_dir, read_profiles, warn
from tf_darshan._findings.examination import examine
from tf_darshan._model.stored import StoredProfile
from tf_darshan._report.html_report import html_report
from tf_darshan._report.json_report import json_report
from tf_darshan._report.text_report import text_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_dir(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print JSON, oldest profile first")
    form.add_argument(
        "--html",
        nargs="?",
        const="io-report.html",
        metavar="FILE",
        help="write TensorBoard's I/O tab as one page (default: %(const)s; - is standard output)",
    )
    parser.add_argument("--under", metavar="PATH", help="keep only the files at or below PATH")


def execute(arguments: argparse.Namespace) -> int:
    def work_out(profile: StoredProfile) -> object:
        return profile.summary, profile.waiting, profile.ops, examine(profile)

    folder = read_profiles(arguments.logdir, work_out, under=arguments.under, counters_suffice=True)
    if arguments.under is not None and not any(p.summary.mounts.num_rows for p in folder.profiles):
        warn(f"no file in these profiles is under {storage.normalize(arguments.under)}")
    if arguments.json:
        print(json.dumps(json_report(folder), indent=2))
    elif arguments.html is not None:
        under = arguments.under and storage.normalize(arguments.under)
        page = html_report(folder, under=under).encode()
        if arguments.html == "-":
            sys.stdout.buffer.write(page)
        else:
            with storage.replacing(storage.normalize(arguments.html)) as file:
                file.write(page)
            print(arguments.html)
    else:
        print(text_report(folder))
    return 0
