"""The I/O tab as one file that needs no server: its script, and the answers that it may ask for."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib import resources

import numpy as np

from tf_darshan._counters import Counters
from tf_darshan._model.discovery import LogFolder
from tf_darshan._model.stored import StoredProfile
from tf_darshan.views import _file_views, _views
from tf_darshan.views._captures import Capture, Json, captures_of
from tf_darshan.views._diagnoses import diagnosis_view
from tf_darshan.views._job_views import job_view, narrowed
from tf_darshan.views._listing import job_id, listing
from tf_darshan.views._ranks import id_of
from tf_darshan.views._selection import Residents, Selection

# Shared out among the views, these keep a report to a few megabytes.
_FILE_ROWS = 10_000
_ACCESSES = 50_000
_FINE_BINS = 1440  # For each view: eight times the zoom of the first.
_RANK_VIEWS = 64

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>I/O report</title>
<body>
<noscript>This report needs JavaScript.</noscript>
<script type="application/json" id="io-report">{data}</script>
<script>{script}</script>
"""


def html_report(folder: LogFolder, *, under: str | None = None) -> str:
    """The whole page. `under` is the path to which the profiles were narrowed."""
    captures, jobs = captures_of(folder.profiles), [job for job in folder.jobs if job.counters]
    chosen = _choices([capture.profiles for capture in captures])
    residents = Residents()
    report = {
        "listing": listing(jobs, captures, folder.problems, under=under),
        "views": [
            {"capture": captures[i].id, "rank": rank}
            | _view(Selection(captures[i], rank, residents), captures, share=1 / len(chosen))
            for i, rank in chosen
        ],
        "jobs": [
            {"job": job_id(jobs[i]), "rank": rank}
            | {"summary": job_view(narrowed(jobs[i], rank), captures)}
            for i, rank in _choices([job.counters for job in jobs])
        ],
    }
    # With no "<" left in it, no file's name can end the element that holds the data.
    data = json.dumps(report, allow_nan=False, separators=(",", ":")).replace("<", r"\u003c")
    script = (resources.files(__package__) / "report.js").read_text(encoding="utf-8")
    return _PAGE.format(data=data, script=script)


def _choices(groups: Sequence[Sequence[StoredProfile | Counters]]) -> list[tuple[int, str]]:
    """Each group's index with "" for all its ranks, and with single ranks' ids, newest first."""
    several = [i for i in reversed(range(len(groups))) if len(groups[i]) > 1]
    singles = [(i, id_of(rank)) for i in several for rank in groups[i]]
    return [(i, "") for i in range(len(groups))] + singles[:_RANK_VIEWS]


def _view(selection: Selection, captures: Sequence[Capture], *, share: float) -> Json:
    files = _file_views.file_table(selection)
    rows = _file_views.page_view(
        files, search="", sort="seconds", descending=True, offset=0, limit=int(_FILE_ROWS * share)
    )["rows"]
    most = min(_file_views.MOST_ACCESSES, max(2, int(_ACCESSES * share)))
    marks = np.cumsum([min(row["reads"] + row["writes"], most) for row in rows])
    paths = [row["path"] for row in rows[: 1 + np.count_nonzero(marks < _ACCESSES * share)]]
    accesses = _file_views.accesses_views(selection, paths, most)
    return {
        "summary": _views.summary_view(selection)
        | {"diagnosis": diagnosis_view(selection, captures)},
        "fine_timeline": _views.timeline_view(selection, 0, selection.seconds, _FINE_BINS),
        "ops": _views.ops_view(selection),
        "files": rows,
        "omitted_files": files.num_rows - len(rows),
        "accesses": list(zip(paths, accesses, strict=True)),
    }
