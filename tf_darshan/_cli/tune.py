"""Print settings for the next run, as environment variables.

Apply them with: eval "$(tf-darshan tune LOGDIR)". The reasons go to standard error.
"""

from __future__ import annotations

import argparse
import sys

from tf_darshan._cli.inputs import add_log_dir, read_profiles, warn
from tf_darshan._findings.examination import examine
from tf_darshan._findings.proposal import propose
from tf_darshan._tuning.settings import shell_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_log_dir(parser)


def execute(arguments: argparse.Namespace) -> int:
    folder = read_profiles(arguments.logdir, lambda profile: (profile.waiting, examine(profile)))
    settings = propose(folder.profiles)
    if not settings:
        warn("nothing to tune: the job read no large S3 object, and more readers would not help")
    for setting in settings:
        print(f"# {setting.reason}", file=sys.stderr, flush=True)
        print(shell_lines([setting]), flush=True)
    return 0
