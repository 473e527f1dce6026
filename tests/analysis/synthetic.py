"""Profiles with chosen timings, for checking arithmetic that a real job cannot pin down."""

import collections
import functools
import importlib.util
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from tests.analysis.encoding import encode
from tf_darshan import _counters, _record
from tf_darshan._model.discovery import read_log_folder
from tf_darshan._model.intervals import Intervals
from tf_darshan._model.used_files import SIZE_EDGES

START_NS = 1_700_000_000 * 10**9
ANCHOR_NS = 7_000_000  # The record starts this long after TensorFlow's session.
WAIT = "IteratorGetNextOp::DoCompute"
CALLS = {
    "open": ("posix", "meta"),
    "pread": ("posix", "read"),
    "write": ("posix", "write"),
    "s3 read": ("s3", "read"),
    "s3 GET": ("s3_request", "read"),
}


class Call(NamedTuple):
    name: str
    path: str
    start: float
    seconds: float
    length: int = 0
    offset: int = 0
    thread: int = 0


class Span(NamedTuple):
    """An event of TensorFlow's own."""

    name: str
    start: float
    seconds: float
    thread: int = 0
    stats: tuple = ()


def step(number, start, seconds, *, name="train", root=True):
    return Span(name, start, seconds, stats=(("step_num", number), *[("_r", 1)] * root))


def line_id(thread):
    return -(thread + 1) * 0x1234_5678_9ABC_DEF


@functools.cache
def xplane():
    """TensorFlow's own encoder, without the seconds that importing TensorFlow takes."""
    package = Path(importlib.util.find_spec("tensorflow").submodule_search_locations[0])
    path = package / "tsl/profiler/protobuf/xplane_pb2.py"
    spec = importlib.util.spec_from_file_location("xplane_pb2", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _table(rows):
    names = dict.fromkeys(name for row in rows for name in row)
    return pa.table({name: [row.get(name, 0) for row in rows] for name in names})


def make_record(calls, *, seconds=10.0, start=0.0, sizes=None, **header):
    paths = {path: row for row, path in enumerate(dict.fromkeys(call.path for call in calls))}
    counters = {"posix": {}, "s3": {}}
    totals = {name: collections.Counter(count=0) for name in CALLS}
    ends = collections.Counter()
    for call in calls:
        (layer, way), nanos = CALLS[call.name], round(call.seconds * 1e9)
        totals[call.name].update(count=1, bytes=call.length, time_ns=nanos)
        row = paths[call.path]
        file = counters[layer.partition("_")[0]].setdefault(row, collections.Counter(file=row))
        if layer == "s3_request":
            file.update(requests=1, request_ns=nanos, bytes_fetched=call.length)
        elif way == "meta":
            file.update(opens=1, meta_ns=nanos)
        else:
            moved = "bytes_read" if way == "read" else "bytes_written"
            size_bin = f"{way}_sizes_{np.searchsorted(SIZE_EDGES, call.length)}"
            file.update({f"{way}s": 1, moved: call.length, f"{way}_ns": nanos, size_bin: 1})
            ends[call.path] = max(ends[call.path], call.offset + call.length)
    own = [call for call in calls if call.name != "s3 GET"]
    starts = np.array([call.start for call in own], float)
    busy = Intervals.union(starts, starts + [call.seconds for call in own]).seconds
    files = [
        {
            "path": path,
            "kind": "object" if "://" in path else "file",
            "size": (sizes or ends)[path],
            "mount": "s3://bucket" if "://" in path else "/",
            "filesystem": "s3" if "://" in path else "ext4",
        }
        for path in paths
    ]
    events = [
        {
            "start_ns": round(call.start * 1e9),
            "duration_ns": round(call.seconds * 1e9),
            "call": list(CALLS).index(call.name),
            "thread": call.thread,
            "file": paths[call.path],
            "offset": call.offset,
            "length": call.length,
        }
        for call in calls
    ]
    threads = range(max((call.thread for call in calls), default=0) + 1)
    fields = {
        "version": _record.VERSION,
        "host": "node",
        "pid": 100,
        "engine": "builtin",
        "start_unix_ns": START_NS + round(start * 1e9),
        "duration_ns": round(seconds * 1e9),
        "timeline": True,
        "busy_ns": round(busy * 1e9),
        "files": _table(files),
        "posix": _table(list(counters["posix"].values())),
        "s3": _table(list(counters["s3"].values())),
        "calls": _table(
            [{"name": n, "layer": a, "category": b, **totals[n]} for n, (a, b) in CALLS.items()]
        ),
        "events": _table(events),
        "threads": _table([{"line_id": line_id(i), "tid": 1000 + i} for i in threads]),
    }
    blank = _record.decode(b"\x08\x01")
    return _record.Record(**{**vars(blank), **fields, **header})


def make_space(record, spans=(), *, line_id_bits=64):
    space = xplane().XSpace()
    host = space.planes.add(name="/host:CPU")
    names, stat_names, lines = {}, {}, {}
    for span in spans:
        if span.thread not in lines:
            key = line_id(span.thread) if line_id_bits == 64 else line_id(span.thread) % 2**32
            lines[span.thread] = host.lines.add(id=key, timestamp_ns=1000)
        event = lines[span.thread].events.add(
            metadata_id=names.setdefault(span.name, len(names) + 1),
            offset_ps=round(span.start * 1e12) + (ANCHOR_NS - 1000) * 1000,
            duration_ps=round(span.seconds * 1e12),
        )
        for name, value in span.stats:
            key = stat_names.setdefault(name, len(stat_names) + 1)
            event.stats.add(metadata_id=key, int64_value=value)
    for name, key in names.items():
        host.event_metadata[key].name = name
        if name.count(":") == 1 and " " not in name:
            host.event_metadata[key].display_name = name.partition(":")[2]
    for name, key in stat_names.items():
        host.stat_metadata[key].name = name
    plane = space.planes.add(name=_record.PLANE)
    plane.lines.add(timestamp_ns=ANCHOR_NS)
    plane.stat_metadata[1].name = "io_record"
    data = record if isinstance(record, bytes) else encode(record)
    plane.stats.add(metadata_id=1, bytes_value=data)
    return space


def save(space, log_dir, name="capture/node"):
    path = Path(log_dir, "plugins/profile", f"{name}.xplane.pb")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(space.SerializeToString())
    return path


def read_stored(log_dir):
    return read_log_folder(log_dir, lambda profile: profile).profiles


def write_profile(log_dir, calls, spans=(), *, name="capture/node", **header):
    return save(make_space(make_record(calls, **header), spans), log_dir, name)


def write_counters(log_dir, *, start=0.0, bucket_seconds=1.0, series, **header):
    """A job's counters. `series` has a list for each column that is not all zeros."""
    (buckets,) = set(map(len, series.values()))
    fields = {
        "host": "node",
        "pid": 100,
        "rank": 0,
        "job_id": "",
        "command": "train.py",
        "scope": "fit",
        "start_time": START_NS / 1e9 + start,
        "seconds": buckets * bucket_seconds,
        "finished": True,
        "workers": 0,
        "sees_waits": True,
        "warnings": (),
        "bucket_seconds": bucket_seconds,
        "series": {n: np.array(series.get(n, [0] * buckets), float) for n in _counters.COLUMNS},
    }
    counters = _counters.Counters(**fields | header)
    name = f"{start}_{counters.host}_{counters.pid}{_counters.SUFFIX}"
    path = Path(log_dir, _counters.FOLDER, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(_counters.encode(counters))
    return path
