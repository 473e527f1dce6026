"""The bytes of one commit of a manifest. docs/manifest-format.md specifies them.

A commit is two gzip members, so that each has a checksum and a writer can stop after the first:
the `Head`, and a run of files with all that planning needs of them.
"""

import base64
import contextlib
import gzip
import itertools
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tf_arrow_ops._library.binding import Format
from tf_ingest._status import Code, Status

VERSION = 2
REMEDY = (
    "Restore it; or delete the folder _manifest, check which shards belong to the dataset, and run "
    "`python -m tf_arrow_ops index`"
)
_MOST_BYTES = 1 << 30  # Of a member, decompressed.
_MOST_BATCH_ROWS = 2**31 - 1
_GZIP = 16 + zlib.MAX_WBITS
_LEADS_OUTSIDE = re.compile(r"(^|/)\.{0,2}(/|$)|\0")
_Value = TypeVar("_Value")


class ListedFile(NamedTuple):
    name: str  # Relative to the dataset's folder.
    size: int
    etag: str | None  # None for a shard whose name is never used again.
    format: Format
    header: bytes  # This and the rest are as in a FileIndex. If empty, the file must be opened.
    dictionaries: NDArray[np.int64]
    batches: NDArray[np.int64]
    checksums: bool
    compressed: bool


class Run(NamedTuple):
    """The files that one commit holds."""

    number: int
    writer: str
    weight: int


class Outcome(NamedTuple):
    """What became of a writer. It is kept for as long as the writer's claim exists."""

    committed: bool
    replaced: dict[str, str]  # Names and ETags of the shards that are left for it to delete.


class Head(NamedTuple):
    runs: list[Run]  # Together they are the dataset. The last is this commit's own.
    schema: bytes
    outcomes: dict[str, Outcome]


def weight(files: Sequence[ListedFile]) -> int:
    """About the bytes that these take in a commit, before compression."""
    headers = sum(map(len, {file.header for file in files}))
    return headers + sum(100 + file.batches.nbytes + file.dictionaries.nbytes for file in files)


def _member(fields: dict[str, Any], *binary: bytes) -> bytes:
    data = b"".join([json.dumps(fields, separators=(",", ":")).encode(), b"\n", *binary])
    if len(data) > _MOST_BYTES:
        raise ValueError(
            f"the manifest would take {len(data):,} bytes, and the limit is {_MOST_BYTES:,}"
        )
    return gzip.compress(data, compresslevel=3, mtime=0)


def _packed_blocks(tables: Sequence[NDArray[np.int64]], width: int) -> bytes:
    """By column, and each offset as the gap after the block before. Both make it compress."""
    blocks = np.concatenate([np.empty((0, width), np.int64), *tables])
    blocks[1:, 0] -= blocks[:-1, :3].sum(axis=1)
    return blocks.astype("<i8").tobytes(order="F")


def encode(head: Head, files: Sequence[ListedFile]) -> bytes:
    headers = {header: i for i, header in enumerate(dict.fromkeys(f.header for f in files))}
    first = {
        "version": VERSION,
        "runs": [run._asdict() for run in head.runs],
        "schema": base64.b64encode(head.schema).decode(),
        "outcomes": {writer: outcome._asdict() for writer, outcome in head.outcomes.items()},
    }
    second = {
        "name": [file.name for file in files],
        "size": [file.size for file in files],
        "etag": [file.etag for file in files],
        "format": [file.format.name for file in files],
        "header": [headers[file.header] for file in files],
        "dictionaries": [len(file.dictionaries) for file in files],
        "batches": [len(file.batches) for file in files],
        "checksums": [bool(file.checksums) for file in files],
        "compressed": [bool(file.compressed) for file in files],
        "header_bytes": list(map(len, headers)),
    }
    return _member(first) + _member(
        second,
        *headers,
        _packed_blocks([file.dictionaries for file in files], 5),
        _packed_blocks([file.batches for file in files], 4),
    )


class _LaterVersionError(Exception):
    pass


@contextlib.contextmanager
def _parsing(path: str) -> Iterator[None]:
    try:
        yield
    except _LaterVersionError as error:
        message = f"{path} is a manifest of version {error}; upgrade tf-ingest to read it"
        raise Status(Code.UNIMPLEMENTED, message).exception() from None
    except (ValueError, LookupError, OverflowError, RecursionError, zlib.error) as error:
        message = f"{path}: the manifest is damaged ({error}). {REMEDY}"
        raise Status(Code.DATA_LOSS, message).exception() from error


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def _as(kind: type[_Value], value: Any) -> _Value:
    _require(type(value) is kind, f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def _take_member(data: bytes) -> tuple[dict[str, Any], memoryview, bytes]:
    """The first member's JSON and its binary part, and the bytes after the member."""
    inflater = zlib.decompressobj(_GZIP)
    plain = inflater.decompress(data, _MOST_BYTES + 1)
    _require(len(plain) <= _MOST_BYTES, f"it is larger than the limit of {_MOST_BYTES:,} bytes")
    _require(inflater.eof, "it is truncated")
    end = plain.index(b"\n")
    return _as(dict, json.loads(plain[:end])), memoryview(plain)[end + 1 :], inflater.unused_data


def _head(fields: dict[str, Any]) -> Head:
    if _as(int, fields["version"]) > VERSION:
        raise _LaterVersionError(fields["version"])
    runs = [
        Run(_as(int, _as(dict, run)["number"]), _as(str, run["writer"]), _as(int, run["weight"]))
        for run in _as(list, fields["runs"])
    ]
    _require(runs, "it has no runs")
    _require(all(a.number < b.number for a, b in itertools.pairwise(runs)), "runs are out of order")
    outcomes = {
        writer: Outcome(_as(bool, _as(dict, each)["committed"]), _as(dict, each["replaced"]))
        for writer, each in _as(dict, fields["outcomes"]).items()
    }
    return Head(runs, base64.b64decode(_as(str, fields["schema"]), validate=True), outcomes)


def _column(fields: dict[str, Any], name: str, *kinds: type) -> list[Any]:
    values = _as(list, fields[name])
    _require(set(map(type, values)).issubset(kinds), f"{name} has a value of the wrong type")
    _require(kinds != (int,) or min(values, default=0) >= 0, f"{name} has a negative value")
    return values


def _cut(whole: Any, lengths: Sequence[int]) -> list[Any]:
    _require(sum(lengths) == len(whole), "its parts do not add up")
    return [whole[a:b] for a, b in itertools.pairwise(itertools.accumulate(lengths, initial=0))]


def _blocks(data: memoryview, width: int, counts: list[int], sizes: list[int]) -> NDArray[np.int64]:
    columns = np.frombuffer(data, "<i8").reshape(width, -1).copy()
    offsets, metadata, bodies = columns[:3]
    lengths = metadata + bodies
    offsets[:] = np.cumsum(offsets + lengths) - lengths
    room = np.repeat(np.array(sizes, np.int64), counts)
    for part in (offsets, metadata, bodies):
        _require(((part >= 0) & (part <= room)).all(), "a batch lies outside its file")
        room -= part
    return columns.T


def _files(fields: dict[str, Any], binary: memoryview) -> list[ListedFile]:
    sizes, header_numbers, dictionary_counts, batch_counts, header_bytes = (
        _column(fields, name, int)
        for name in ("size", "header", "dictionaries", "batches", "header_bytes")
    )
    *parts, dictionary_bytes, batch_bytes = _cut(
        binary, [*header_bytes, 40 * sum(dictionary_counts), 32 * sum(batch_counts)]
    )
    headers = list(map(bytes, parts))
    batches = _blocks(batch_bytes, 4, batch_counts, sizes)
    rows = batches[:, 3]
    _require(((rows >= 0) & (rows <= _MOST_BATCH_ROWS)).all(), "a count of rows is absurd")
    names = _column(fields, "name", str)
    _require(len(set(names)) == len(names), "a file is listed twice")
    _require(not any(map(_LEADS_OUTSIDE.search, names)), "a name leads out of the folder")
    columns = (
        names,
        sizes,
        _column(fields, "etag", str, type(None)),
        map(dict(Format.__members__).__getitem__, _column(fields, "format", str)),
        map(headers.__getitem__, header_numbers),
        _cut(_blocks(dictionary_bytes, 5, dictionary_counts, sizes), dictionary_counts),
        _cut(batches, batch_counts),
        _column(fields, "checksums", bool),
        _column(fields, "compressed", bool),
    )
    return list(map(ListedFile._make, zip(*columns, strict=True)))


def decode_head(start: bytes, path: str) -> Head:
    """From the whole commit, or from as much of its start as holds the head."""
    with _parsing(path):
        return _head(_take_member(start)[0])


def decode(data: bytes, path: str) -> tuple[Head, list[ListedFile]]:
    with _parsing(path):
        fields, _, rest = _take_member(data)
        head, version = _head(fields), fields["version"]
        fields, binary, rest = _take_member(rest)
        _require(not rest, "other bytes follow it")
        files = _files(fields, binary)
    if version == 1:  # Any file but a shard may have been given the header of another.
        files = [file if file.etag is None else file._replace(header=b"") for file in files]
    return head, files
