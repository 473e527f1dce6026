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
import pyarrow as pa
from numpy.typing import NDArray

from tf_darshan._model.bandwidth import bandwidth
from tf_darshan._model.columns import Ints, numbers, texts
from tf_darshan._model.stored import StoredProfile
from tf_darshan._model.timeline import Timeline
from tf_darshan._record import Record

Ids = NDArray[np.uint64]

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
_ROWS = 8192  # Records built at once.

# Darshan's counters in its order, by our column names. One that we do not keep is "-", and 0.
_POSIX_COUNTERS = f"""
    opens filenos dups reads writes seeks stats mmaps fsyncs fdatasyncs
    rename_sources rename_targets - -
    bytes_read bytes_written max_byte_read max_byte_written
    consecutive_reads consecutive_writes sequential_reads sequential_writes rw_switches - - - - - -
    {" ".join(f"{way}_sizes_{i}" for way in ("read", "write") for i in range(10))}
    - - - - - - - -
    {" ".join(f"access_{what}_{i}" for what in ("size", "count") for i in range(4))}
    - - - -
"""
_POSIX_TIMES = """
    first_open first_read first_write first_close last_open last_read last_write last_close
    read write meta max_read max_write - - - -
"""
_STDIO_COUNTERS = """
    opens fdopens reads writes seeks flushes bytes_written bytes_read
    max_byte_read max_byte_written - - - -
"""
_STDIO_TIMES = """
    meta write read
    first_open first_close first_write first_read last_open last_close last_write last_read - - - -
"""


def darshan_log(profile: StoredProfile) -> bytes:
    record, timeline = profile.record, Timeline(profile.record)
    paths = [path.encode() for path in texts(record.files, "path").to_pylist()]
    ids = np.frombuffer(b"".join(hashlib.blake2b(p, digest_size=8).digest() for p in paths), "<u8")
    transfers = np.flatnonzero(
        timeline.select(["posix"], ["read", "write"]) & (timeline.files >= 0)
    )
    layers = [name for name in _HEATMAP_IDS if getattr(record, name).num_rows]

    modules: dict[int, Iterable[bytes]] = {}
    if "posix" in layers:
        posix = _with_common_sizes(record, timeline, transfers)
        sources = numbers(posix, "renames") - numbers(posix, "rename_targets")
        posix = posix.append_column("rename_sources", pa.array(sources))
        modules[_POSIX] = _records(posix, ids, _POSIX_COUNTERS, _POSIX_TIMES)
    if "stdio" in layers:
        modules[_STDIO] = _records(record.stdio, ids, _STDIO_COUNTERS, _STDIO_TIMES)
    if len(transfers):
        modules[_DXT] = _traces(timeline, transfers, ids, record.host)
    if layers:
        modules[_HEATMAP] = [_heatmap(profile, layer) for layer in layers]

    named = np.union1d(numbers(record.posix, "file"), numbers(record.stdio, "file")).tolist()
    names = [(int(ids[row]), paths[row]) for row in named]
    names += [(_HEATMAP_IDS[layer], f"heatmap:{layer.upper()}".encode()) for layer in layers]
    name_records = b"".join(struct.pack("<Q", key) + name + b"\0" for key, name in names)

    regions = [_compressed([_job(profile)]), _compressed([name_records])]
    position = _HEADER.size + len(regions[0])
    extents = [position, len(regions[1])] + [0, 0] * _MODULE_SLOTS
    versions = [0] * _MODULE_SLOTS
    for module in sorted(modules):
        position += len(regions[-1])
        regions.append(_compressed(modules[module]))
        extents[2 + 2 * module : 4 + 2 * module] = position, len(regions[-1])
        versions[module] = _VERSIONS[module]
    partial = 1 << _DXT if record.dropped_events and _DXT in modules else 0
    return b"".join([_HEADER.pack(b"3.41", _MAGIC, 0, partial, *extents, *versions), *regions])


def _compressed(parts: Iterable[bytes]) -> bytes:
    compressor = zlib.compressobj(1)
    return b"".join([*map(compressor.compress, parts), compressor.flush()])


def _job(profile: StoredProfile) -> bytes:
    record, s3 = profile.record, profile.summary.s3
    notes = {"lib_ver": "tf-darshan", "h": "", "host": record.host, "rank": record.rank}
    notes |= {"engine": record.engine, "job_id": record.job_id}
    if s3["requests"] or s3["reads"]:
        notes |= {f"s3_{key}": s3[key] for key in ("requests", "bytes_read", "bytes_written")}
    metadata = "".join(f"{key}={_word(str(value)[:100])}\n" for key, value in notes.items())
    job = _JOB.pack(
        record.uid,
        *divmod(record.start_unix_ns, 10**9),
        *divmod(record.start_unix_ns + record.duration_ns, 10**9),
        1,
        int(record.job_id) if record.job_id.isdecimal() and len(record.job_id) < 19 else record.pid,
        metadata.encode()[:1023],
    )
    command = " ".join(record.command.split()).encode()[:1024].decode(errors="ignore")
    job += (command or "python").encode()
    # Darshan finds the end of the command by the first mount, so there must be one.
    for mount in profile.summary.mounts.to_pylist() or [{"filesystem": "", "mount": "/"}]:
        line = f"\n{_word(mount['filesystem'])}\t{_word(mount['mount'])}".encode()
        if len(job) + len(line) < _JOB_REGION_BYTES:
            job += line
    return job + b"\0"


def _word(text: str) -> str:
    """Darshan splits these fields at white space; the escape is that of /proc/mounts."""
    return "\\040".join(text.split()) or "unknown"


def _records(table: pa.Table, ids: Ids, counters: str, times: str) -> Iterator[bytes]:
    for start in range(0, table.num_rows, _ROWS):
        part = table.slice(start, _ROWS)
        columns = [
            ids[numbers(part, "file")].view(np.int64),
            np.zeros(part.num_rows, np.int64),  # The rank.
            *(numbers(part, name) for name in counters.split()),
            *((numbers(part, f"{name}_ns") / 1e9).view(np.int64) for name in times.split()),
        ]
        yield np.stack(columns, axis=1).astype("<i8", copy=False).tobytes()


def _with_common_sizes(record: Record, timeline: Timeline, rows: NDArray[np.intp]) -> pa.Table:
    """Adds each file's four commonest transfer sizes, if every transfer was kept."""
    table = record.posix
    if not timeline.complete:
        return table
    transfers = pa.table({"file": timeline.files[rows], "size": timeline.lengths[rows]})
    counted = transfers.filter(timeline.lengths[rows] > 0).group_by(["file", "size"])
    counted = counted.aggregate([([], "count_all")])
    files, sizes, counts = (numbers(counted, name) for name in ("file", "size", "count_all"))
    order = np.lexsort((sizes, -counts, files))
    place = np.arange(len(order)) - np.searchsorted(files[order], files[order])
    for index in range(4):
        chosen = order[place == index]
        for what, values in (("size", sizes), ("count", counts)):
            column = np.zeros(record.files.num_rows, np.int64)
            column[files[chosen]] = values[chosen]
            table = table.append_column(
                f"access_{what}_{index}", pa.array(column[numbers(table, "file")])
            )
    return table


def _traces(timeline: Timeline, rows: NDArray[np.intp], ids: Ids, host: str) -> Iterator[bytes]:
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
    width = max(profile.seconds, 1e-6) / _HEATMAP_BINS
    data = struct.pack("<Qqdq16x", _HEATMAP_IDS[layer], 0, width, _HEATMAP_BINS)
    for way in ("write", "read"):
        rates = bandwidth([profile], way, 0, width * _HEATMAP_BINS, _HEATMAP_BINS, layers=[layer])
        running = np.rint(np.cumsum(rates * width))  # Rounding these keeps the total exact.
        data += np.diff(running, prepend=0).astype("<i8").tobytes()
    return data
