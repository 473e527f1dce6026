"""The plugin's routes. A request names jobs, captures and ranks by id, and never a file to open."""

from __future__ import annotations

import io
import json
import math
import threading
import zipfile
from collections.abc import Callable
from importlib import resources
from typing import Any

import pyarrow as pa
from tensorboard.backend import http_util
from tensorboard.backend.event_processing import data_ingester
from tensorboard.plugins import base_plugin
from werkzeug.utils import secure_filename
from werkzeug.wrappers import Request, Response

from tensorboard_plugin_io import _xprof
from tf_darshan import views
from tf_darshan.views import Catalog, ProfileError, Selection, StoredProfile
from tf_ingest._paths import S3_SCHEMES, scheme_of

_MOST_PAGE_ROWS = 1000
_MOST_NUMBER = 1e9
_NARROWEST_SECONDS = 1e-6


class _BadRequest(ValueError):
    """A parameter is missing or out of range."""


class IoPlugin(base_plugin.TBPlugin):
    plugin_name = "io"

    def __init__(self, context: base_plugin.TBContext) -> None:
        self._plugins = context.plugin_name_to_instance
        self._logdir = context.logdir
        self._on_s3 = scheme_of(context.logdir) in S3_SCHEMES
        self._trace_viewer = False
        self._catalog = Catalog(_log_folders(context))
        # A diagnosis may read many profiles, and must not hold up the other views.
        self._diagnosing = threading.Lock()
        self._latest_files: tuple[list[StoredProfile], pa.Table] | None = None

    def is_active(self) -> bool:
        return self._catalog.has_profiles()

    def frontend_metadata(self) -> base_plugin.FrontendMetadata:
        return base_plugin.FrontendMetadata(es_module_path="/tab.js", tab_name="I/O")

    def get_plugin_apps(self) -> dict[str, Any]:
        # Only by now has TensorBoard loaded every plugin.
        if profile_plugin := self._plugins.get("profile"):
            _xprof.add_panel(profile_plugin)
            if self._on_s3:
                _xprof.excuse_from_s3(profile_plugin)
            # It reads neither S3 nor --logdir_spec.
            self._trace_viewer = bool(self._logdir) and not self._on_s3
        # One view is made at a time, which bounds memory and lets the next reuse what was read.
        work = threading.Lock()
        of_selection = {
            "/summary": self._summary,
            "/timeline": self._timeline,
            "/ops": self._ops,
            "/files": self._files,
            "/accesses": self._accesses,
            "/posix": self._posix,
            "/files.csv": self._csv,
            "/darshan": self._darshan,
        }
        routes: dict[str, Callable[[Request], Response]] = {
            "/tab.js": lambda request: _script(request, "tab"),
            "/xprof_hook.js": lambda request: _script(request, "xprof_hook"),
            "/captures": self._captures,
            "/job": self._job,
            "/diagnosis": self._selecting(self._diagnosis, self._diagnosing),
            **{route: self._selecting(view, work) for route, view in of_selection.items()},
        }
        return {route: Request.application(handler) for route, handler in routes.items()}

    def _selecting(
        self, view: Callable[[Request, Selection], Response], turn: threading.Lock
    ) -> Callable[[Request], Response]:
        def handler(request: Request) -> Response:
            capture, rank = request.args.get("capture", ""), request.args.get("rank", "")
            try:
                selection = self._catalog.select(capture, rank)
            except LookupError as error:
                return _failure(request, error, 404)
            try:
                with turn:
                    response = view(request, selection)
                    views.free_scratch_memory()
                    return response
            except _BadRequest as error:
                return _failure(request, error, 400)
            except ProfileError as error:
                return _failure(request, error, 422)

        return handler

    def _captures(self, request: Request) -> Response:
        return _json(request, self._catalog.scan(trace_viewer=self._trace_viewer))

    def _job(self, request: Request) -> Response:
        try:
            job = self._catalog.select_job(
                request.args.get("job", ""), request.args.get("rank", "")
            )
        except LookupError as error:
            return _failure(request, error, 404)
        if request.args.get("preview") == "true" and views.job_needs_preview(job):
            return _json(request, views.job_view(job, self._catalog.captures, preview=True))
        with self._diagnosing:
            view = views.job_view(job, self._catalog.captures)
            views.free_scratch_memory()
        return _json(request, view)

    def _summary(self, request: Request, selection: Selection) -> Response:
        preview = request.args.get("preview") == "true" and views.needs_preview(selection)
        return _json(request, views.summary_view(selection, preview=preview))

    def _diagnosis(self, request: Request, selection: Selection) -> Response:
        return _json(request, views.diagnosis_view(selection, self._catalog.captures))

    def _posix(self, request: Request, selection: Selection) -> Response:
        return _json(request, views.posix_view(selection))

    def _ops(self, request: Request, selection: Selection) -> Response:
        return _json(request, views.ops_view(selection))

    def _timeline(self, request: Request, selection: Selection) -> Response:
        start, end = _number(request, "start"), _number(request, "end")
        if end - start < _NARROWEST_SECONDS:
            raise _BadRequest(f"end must be after start by at least {_NARROWEST_SECONDS} s")
        return _json(request, views.timeline_view(selection, start, end, views.TIMELINE_BINS))

    def _files(self, request: Request, selection: Selection) -> Response:
        sort = request.args.get("sort", "")
        if sort not in views.COLUMNS:
            raise _BadRequest(f"sort must be one of {', '.join(views.COLUMNS)}")
        page = views.page_view(
            self._file_table(selection),
            search=request.args.get("search", ""),
            sort=sort,
            descending=request.args.get("descending") == "true",
            offset=int(_number(request, "offset")),
            limit=int(_number(request, "limit", _MOST_PAGE_ROWS)),
        )
        return _json(request, page)

    def _accesses(self, request: Request, selection: Selection) -> Response:
        (view,) = views.accesses_views(selection, [request.args.get("path", "")])
        return _json(request, view)

    def _csv(self, request: Request, selection: Selection) -> Response:
        content = views.csv_of(self._file_table(selection))
        return _download(request, content, "text/csv", f"{_stem(selection.profiles)}-files.csv")

    def _darshan(self, request: Request, selection: Selection) -> Response:
        logs = ((f"{_stem([p])}.darshan", views.darshan_log(p)) for p in selection.one_at_a_time())
        if len(selection.profiles) == 1:
            name, content = next(logs)
            return _download(request, content, "application/octet-stream", name)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in logs:
                archive.writestr(name, content)
        name = f"{_stem(selection.profiles)}-darshan.zip"
        return _download(request, packed.getvalue(), "application/zip", name)

    def _file_table(self, selection: Selection) -> pa.Table:
        """Kept from one page to the next, since adding up many ranks is slow."""
        if not self._latest_files or self._latest_files[0] != selection.profiles:
            self._latest_files = selection.profiles, views.file_table(selection)
        return self._latest_files[1]


def _log_folders(context: base_plugin.TBContext) -> dict[str, str]:
    if context.logdir:
        return {context.logdir: ""}
    spec = context.flags.logdir_spec
    named = data_ingester._parse_event_files_spec(spec) if spec else {}
    return {folder: name or "" for folder, name in named.items()}


def _number(request: Request, name: str, most: float = _MOST_NUMBER) -> float:
    value = request.args.get(name, math.nan, type=float)
    if not 0 <= value <= most:
        raise _BadRequest(f"{name} must be a number from 0 to {most:g}")
    return value


def _stem(profiles: list[StoredProfile]) -> str:
    first = profiles[0]
    process = f"-{first.host}-rank{first.rank}-pid{first.pid}" if len(profiles) == 1 else ""
    return secure_filename(f"io-{first.capture}{process}")


def _json(request: Request, data: object) -> Response:
    return http_util.Respond(request, json.dumps(data, allow_nan=False), "application/json")


def _script(request: Request, name: str) -> Response:
    script = resources.files(__package__) / "static" / f"{name}.js"
    return http_util.Respond(request, script.read_bytes(), "text/javascript")


def _download(request: Request, content: bytes, content_type: str, name: str) -> Response:
    disposition = ("Content-Disposition", f'attachment; filename="{name}"')
    return http_util.Respond(request, content, content_type, headers=[disposition])


def _failure(request: Request, error: Exception, status: int) -> Response:
    return http_util.Respond(request, str(error).encode(errors="replace"), "text/plain", status)
