"""Writes a profile as a Darshan log: format 3.41, with POSIX, STDIO, DXT and heatmap modules.

Like a log of Darshan's own from a process without MPI, it has one rank, 0. Darshan has no module
for S3, so only the S3 totals go in, as job metadata.
"""

from __future__ import annotations

import hashlib
import struct
import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from tf_darshan._darshan_log.counters import Ids, Rows, concurrency, posix_records, stdio_records
from tf_darshan._model.bandwidth import bandwidth
from tf_darshan._model.columns import Ints, is_in, numbers, texts
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.timeline import Timeline
from tf_darshan._record import Record

_MAGIC = 6567223
_MODULE_SLOTS = 64
_HEADER = struct.Struct(f"<8sqB7xQ{2 + 2 * _MODULE_SLOTS}Q{_MODULE_SLOTS}I")
_JOB = struct.Struct("<7q1024s")
_JOB_REGION_BYTES = 4096
_POSIX, _STDIO, _DXT, _HEATMAP = 1, 9, 10, 15
_VERSIONS = {_POSIX: 4, _STDIO: 2, _DXT: 1, _HEATMAP: 1}
# PyDarshan knows a heatmap by Darshan's hash of its name.
_HEATMAP_IDS = {"posix": 16592106915301738621, "stdio": 3989511027826779520}
_HEATMAP_BINS = 100
_SHORTEST_NS = 10**6
_OTHER_FILES = "<other files>"  # The row that the files past max_files share.


def darshan_log(profile: StoredProfile) -> bytes:
    record, timeline = profile.record, Timeline(profile.record)
    paths = [path.encode() for path in texts(record.files, "path").to_pylist()]
    ids = np.frombuffer(b"".join(hashlib.blake2b(p, digest_size=8).digest() for p in paths), "<u8")
    transfers = np.flatnonzero(
        timeline.select(["posix"], ["read", "write"]) & (timeline.files >= 0)
    )
    heatmaps = {layer: _heatmap(profile, layer) for layer in _HEATMAP_IDS}
    layers = [layer for layer, heatmap in heatmaps.items() if heatmap]

    modules: dict[int, Iterable[bytes]] = {}
    if record.posix.num_rows:
        modules[_POSIX] = posix_records(record, timeline, transfers, ids)
    if record.stdio.num_rows:
        modules[_STDIO] = stdio_records(record, timeline, ids)
    if timeline.lengths[transfers].any():  # PyDarshan cannot draw a trace of no bytes.
        modules[_DXT] = _traces(timeline, transfers, ids, record.host)
    if layers:
        modules[_HEATMAP] = heatmaps.values()

    named = np.union1d(numbers(record.posix, "file"), numbers(record.stdio, "file")).tolist()
    names = [(int(ids[row]), paths[row]) for row in named]
    names += [(_HEATMAP_IDS[layer], f"heatmap:{layer.upper()}".encode()) for layer in layers]
    name_records = b"".join(struct.pack("<Q", key) + name + b"\0" for key, name in names)

    regions = [_compressed([_job(profile, timeline)]), _compressed([name_records])]
    position = _HEADER.size + len(regions[0])
    extents = [position, len(regions[1])] + [0, 0] * _MODULE_SLOTS
    versions = [0] * _MODULE_SLOTS
    for module in sorted(modules):
        position += len(regions[-1])
        regions.append(_compressed(modules[module]))
        extents[2 + 2 * module : 4 + 2 * module] = position, len(regions[-1])
        versions[module] = _VERSIONS[module]
    partial = sum(1 << module for module in modules.keys() & set(_incomplete(record)))
    return b"".join([_HEADER.pack(b"3.41", _MAGIC, 0, partial, *extents, *versions), *regions])


def _incomplete(record: Record) -> Iterator[int]:
    """The modules that lack records: calls past max_events, or files past max_files."""
    if record.dropped_events:
        yield _DXT
    is_other = is_in(record.files, "path", [_OTHER_FILES])
    if is_other[numbers(record.posix, "file")].any():
        yield from (_POSIX, _DXT)
    if is_other[numbers(record.stdio, "file")].any():
        yield _STDIO


def _length_ns(record: Record) -> int:
    """PyDarshan cannot draw a job of no length, or a call that outlasts its job."""
    starts = numbers(record.events, "start_ns").astype(np.int64)  # Stored as narrow as they fit.
    ends = starts + numbers(record.events, "duration_ns")
    return max(record.duration_ns, int(ends.max(initial=_SHORTEST_NS)))


def _compressed(parts: Iterable[bytes]) -> bytes:
    compressor = zlib.compressobj(1)
    return b"".join([*map(compressor.compress, parts), compressor.flush()])


def _job(profile: StoredProfile, timeline: Timeline) -> bytes:
    record, s3 = profile.record, profile.summary.s3
    notes = {"lib_ver": "tf-darshan", "h": "", "host": record.host, "rank": record.rank}
    notes |= {"engine": record.engine, "job_id": record.job_id}
    for layer in _HEATMAP_IDS:
        notes[f"{layer}_concurrency"] = f"{concurrency(record, timeline, layer):.6g}"
    if s3["requests"] or s3["reads"]:
        notes |= {f"s3_{key}": s3[key] for key in ("requests", "bytes_read", "bytes_written")}
    metadata = "".join(f"{key}={_word(str(value)[:100])}\n" for key, value in notes.items())
    job = _JOB.pack(
        record.uid,
        *divmod(record.start_unix_ns, 10**9),
        *divmod(record.start_unix_ns + _length_ns(record), 10**9),
        1,
        int(record.job_id) if record.job_id.isdecimal() and len(record.job_id) < 19 else record.pid,
        metadata.encode()[:1023],
    )
    command = " ".join(f"{record.command} {record.arguments}".split()) or "python"
    job += command.encode()[:1024].decode(errors="ignore").encode()
    # Darshan finds the end of the command by the first mount, so there must be one.
    for mount in profile.summary.mounts.to_pylist() or [{"filesystem": "", "mount": "/"}]:
        line = f"\n{_word(mount['filesystem'])}\t{_word(mount['mount'])}".encode()
        if len(job) + len(line) < _JOB_REGION_BYTES:
            job += line
    return job + b"\0"


def _word(text: str) -> str:
    """Darshan splits these fields at white space; the escape is that of /proc/mounts."""
    return "\\040".join(text.split()) or "unknown"


def _traces(timeline: Timeline, rows: Rows, ids: Ids, host: str) -> Iterator[bytes]:
    """For each file a header, then its writes, then its reads."""
    groups: Ints = timeline.files[rows].astype(np.int64) * 2
    groups += timeline.select(categories=["read"])[rows]
    rows = rows[np.lexsort((timeline.spans(rows)[0], groups))]
    counts = np.bincount(groups, minlength=2 * len(ids)).reshape(-1, 2)
    segments = np.empty(len(rows), "<i8,<i8,<f8,<f8")
    segments["f0"], segments["f1"] = timeline.offsets[rows], timeline.lengths[rows]
    segments["f2"], segments["f3"] = timeline.spans(rows)
    position, name = 0, host.encode()[:63]
    for key, (writes, reads) in zip(ids.tolist(), counts.tolist(), strict=True):
        if writes or reads:
            yield struct.pack("<Qqq64sqq", key, 0, 0, name, writes, reads)
            yield segments[position : position + writes + reads].tobytes()
            position += writes + reads


def _heatmap(profile: StoredProfile, layer: str) -> bytes:
    """Empty if the layer moved no bytes: Darshan leaves it out then, and PyDarshan fails on it."""
    width = _length_ns(profile.record) / 1e9 / _HEATMAP_BINS
    rates = [
        bandwidth([profile], way, 0, width * _HEATMAP_BINS, _HEATMAP_BINS, layers=[layer])
        for way in ("write", "read")
    ]
    running = np.rint(np.cumsum(rates, axis=1) * width)  # Rounding these keeps the totals exact.
    if not running.any():
        return b""
    header = struct.pack("<Qqdq16x", _HEATMAP_IDS[layer], 0, width, _HEATMAP_BINS)
    return header + np.diff(running, prepend=0).astype("<i8").tobytes()
