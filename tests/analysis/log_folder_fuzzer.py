"""Fuzzes a stored profile or a job's counters, through to the report."""

import json
import shutil
import tempfile
from pathlib import Path

from tf_darshan import _counters, _record
from tf_darshan._findings.examination import examine
from tf_darshan._model import host_trace, wire, xspace
from tf_darshan._model.discovery import SUFFIX, read_log_folder
from tf_darshan._report.json_report import json_report
from tf_darshan._report.text_report import text_report

PARSERS = [_counters, _record, host_trace, wire, xspace]


def write(folder):
    for path in (Path(__file__).parent / "fixtures").rglob("*.*"):
        shutil.copy(path, folder)


def check(data):
    def prepare(profile):
        _ = profile.summary, profile.waiting, profile.ops, examine(profile)
        return profile

    with tempfile.TemporaryDirectory() as logs:
        Path(logs, "a" + (_counters.SUFFIX if data.startswith(b"{") else SUFFIX)).write_bytes(data)
        folder = read_log_folder(logs, prepare)
        assert len(folder.jobs) + len(folder.problems) + folder.without_record == 1
        json.dumps(json_report(folder), allow_nan=False)
        text_report(folder)
