"""The plugin's routes and its hook into the profile plugin, without a browser."""

import argparse
import csv
import io
import shutil

import pyarrow as pa
import pytest
from tensorboard.backend.application import TensorBoardWSGIApp
from werkzeug.test import Client

from tensorboard_plugin_io import IoPluginLoader
from tensorboard_plugin_io._xprof import add_panel
from tests.analysis.synthetic import Call, read_stored, write_counters, write_profile
from tests.panels import job
from tf_darshan._findings.examination import is_examined
from tf_darshan._model.discovery import find_profile_files, read_profile
from tf_darshan.views import _file_views, _views, diagnosis_view
from tf_darshan.views._captures import captures_of
from tf_darshan.views._selection import Residents, Selection

PAGE = {"sort": "path", "offset": 0, "limit": 10}


def routes(logdir="", logdir_spec=""):
    flags = argparse.Namespace(
        logdir=str(logdir),
        logdir_spec=logdir_spec,
        path_prefix="",
        samples_per_plugin={},
        window_title="",
    )
    client = Client(TensorBoardWSGIApp(flags, [IoPluginLoader]))
    return lambda route, **query: client.get(f"/data/plugin/io/{route}", query_string=query)


@pytest.fixture(scope="module")
def get(recorded):
    """Asks about the capture of small files."""
    ask = routes(recorded / "logs" / job.TRAIN)
    capture = ask("captures").json["captures"][0]["id"]
    return lambda route, **query: ask(route, **{"capture": capture, **query})


@pytest.mark.parametrize("window", [1, 7])
def test_the_timeline_holds_every_byte_at_any_zoom(get, window):
    length = get("summary").json["timeline"]["end"] / window
    moved = 0
    for index in range(window):
        rates = get("timeline", start=index * length, end=(index + 1) * length).json["read"]
        moved += sum(rates) * length / len(rates)
    assert moved == pytest.approx(job.SMALL_FILES * job.SMALL_BYTES, rel=1e-4)


def test_a_large_profile_is_previewed_until_its_trace_has_been_read(recorded, monkeypatch):
    monkeypatch.setattr(_views, "_PREVIEW_FROM_EVENTS", job.STEPS)
    ask = routes(recorded / "logs" / job.TRAIN)
    capture = ask("captures").json["captures"][1]["id"]
    preview, full, again = (
        ask("summary", capture=capture, preview=wish).json for wish in ("true", "false", "true")
    )
    assert (preview["diagnosis"], preview["timeline"]["steps"]) == (None, [])
    assert [step["number"] for step in full["timeline"]["steps"]] == list(range(job.STEPS))
    assert preview["layers"] == full["layers"]
    assert again == full


def test_a_job_is_previewed_until_its_captures_have_been_read(tmp_path):
    write_counters(tmp_path, series={"delay_seconds": [0.5] * 20})
    write_profile(tmp_path, [Call("pread", "/d/a", 0, 1, 10)], start=5)
    ask = routes(tmp_path)
    (listed,) = ask("captures").json["jobs"]
    preview, full, again = (
        ask("job", job=listed["id"], preview=wish).json for wish in ("true", "false", "true")
    )
    assert "50%" in full["diagnosis"]["verdict"]
    assert (preview, again) == (full | {"diagnosis": None}, full)


def test_a_job_outlasts_a_damaged_capture_and_damaged_counters_get_a_message(tmp_path):
    counters = write_counters(tmp_path, series={"delay_seconds": [0.5] * 20})
    capture = write_profile(tmp_path, [Call("pread", "/d/a", 0, 1, 10)], start=5)
    ask = routes(tmp_path)
    (listed,) = ask("captures").json["jobs"]
    capture.write_bytes(b"rewritten")
    assert "50%" in ask("job", job=listed["id"]).json["diagnosis"]["verdict"]
    counters.write_text("{")
    assert any("counters are damaged" in each for each in ask("captures").json["problems"])


def test_pages_of_rows_that_tie_hold_each_file_once(get):
    pages = [get("files", sort="size", offset=at, limit=7).json["rows"] for at in range(0, 49, 7)]
    assert len({row["path"] for page in pages for row in page}) == sum(map(len, pages)) == 40


@pytest.mark.parametrize(("search", "matches"), [("0.BIN", 4), (".*", 0), ("É", 1), ("{a|b}", 1)])
def test_search_is_literal_and_ignores_case(get, search, matches):
    assert get("files", search=search, **PAGE).json["matches"] == matches


@pytest.mark.parametrize(
    ("route", "query", "status", "cause"),
    [
        ("summary", {"capture": "gone"}, 404, "capture is no longer"),
        ("summary", {"rank": "gone"}, 404, "rank is no longer"),
        ("job", {"job": "gone"}, 404, "job is no longer"),
        ("timeline", {"start": "nan", "end": 1}, 400, "start must be a number"),
        ("timeline", {"start": 2, "end": 1}, 400, "end must be after start"),
        ("timeline", {"start": 0, "end": 1e-320}, 400, "end must be after start"),
        ("files", PAGE | {"sort": "colour"}, 400, "sort must be one of path"),
        ("files", PAGE | {"limit": 10**6}, 400, "limit must be a number from 0 to 1000"),
        ("files", PAGE | {"offset": -1}, 400, "offset must be a number"),
    ],
)
def test_a_bad_request_names_its_cause(get, route, query, status, cause):
    response = get(route, **query)
    assert (response.status_code, response.mimetype) == (status, "text/plain")
    assert cause in response.text


def test_nothing_outside_the_log_folder_is_read(recorded, tmp_path):
    outside = next((recorded / "logs" / job.TRAIN).rglob("*.xplane.pb"))
    (tmp_path / "linked-folder").symlink_to(recorded / "logs")
    (tmp_path / "linked.xplane.pb").symlink_to(outside)
    ask = routes(tmp_path)
    assert ask("captures").json["captures"] == []
    for route in ("summary", "files.csv", "darshan"):
        assert ask(route, capture=str(outside)).status_code == 404

    shutil.copy(outside, tmp_path / "copied.xplane.pb")
    assert len(ask("captures").json["captures"]) == 1


def test_a_log_folder_may_be_made_later_and_a_profile_removed(recorded, tmp_path):
    logs = tmp_path / "not yet"
    ask = routes(logs)
    assert (ask("captures").json["captures"], ask("captures").json["problems"]) == ([], [])

    shutil.copytree(recorded / "logs" / job.REMOTE, logs)
    (capture,) = ask("captures").json["captures"]
    shutil.rmtree(logs)
    response = ask("summary", capture=capture["id"])
    assert response.status_code == 422
    assert "No such file" in response.text
    assert ask("captures").json["captures"] == []


def test_another_capture_that_cannot_be_read_is_no_evidence(recorded, tmp_path):
    logs = shutil.copytree(recorded / "logs" / job.TRAIN, tmp_path / "logs")
    ask = routes(logs)
    first, second = (capture["id"] for capture in ask("captures").json["captures"])
    max(logs.rglob("*.xplane.pb")).write_bytes(b"rewritten")
    assert "bound" in ask("diagnosis", capture=first).json["verdict"]
    assert ask("diagnosis", capture=second).status_code == 422


def test_evidence_does_not_stay_in_memory(recorded):
    files = find_profile_files(recorded / "logs" / job.TRAIN)
    first, second = captures = captures_of([read_profile(file) for file in files])
    diagnosis_view(Selection(first, "", Residents()), captures)
    assert is_examined(*second.profiles)
    assert not {"record", "trace"} & set(vars(*second.profiles))


def test_logdir_spec_names_the_runs(recorded):
    logs = recorded / "logs"
    ask = routes(logdir_spec=f"a:{logs / job.REMOTE},b:{(logs / job.TRAIN).parent}")
    assert {capture["run"] for capture in ask("captures").json["captures"]} == {"a", "b/train"}


def test_views_are_the_same_with_one_profile_in_memory_at_a_time(recorded):
    def views(residents):
        (capture,) = captures_of(read_stored(recorded / "logs" / job.WORKERS))
        selection = Selection(capture, "", residents)
        made = _views.summary_view(selection), _file_views.file_table(selection).to_pylist()
        return made, sum("record" in vars(profile) for profile in capture.profiles)

    bounded, held = views(Residents(limit_bytes=1))
    assert held == 1
    assert views(Residents()) == (bounded, 2)


def test_csv_keeps_text_from_becoming_a_formula():
    names = ["=1+1", "+1", "-1", "@a", "\t=1", '/a,"b"\nc', "/=é"]
    files = pa.table({"path": names, "seconds": [-float(i) for i in range(len(names))]})
    _, *rows = csv.reader(io.StringIO(_file_views.csv_of(files).decode(), newline=""))
    assert [path for path, _ in rows] == [f"'{name}" for name in names[:5]] + names[5:]


class OtherProfilePlugin:
    def __init__(self, files):
        self._read_static_file_impl = files.__getitem__


@pytest.mark.parametrize(
    ("plugin", "cause"),
    [
        (argparse.Namespace(), "_read_static_file_impl"),
        (OtherProfilePlugin({"index.html": b"<html>"}), "has no </body>"),
        (OtherProfilePlugin({"index.html": "</body>"}), "bytes"),
        (OtherProfilePlugin({"index.html": b"</body>"}), "bundle.js"),
        (OtherProfilePlugin({"index.html": b"</body>", "bundle.js": b""}), "input-pipeline"),
    ],
)
def test_a_profile_plugin_with_other_internals_is_left_alone(plugin, cause, caplog):
    before = dict(vars(plugin))
    add_panel(plugin)
    assert vars(plugin) == before
    assert cause in caplog.text
