"""Small files as rows: `data` and `path`, and `label` if there is a folder for each class."""

import collections
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._format import classes
from tf_arrow_ops._pack.choosing import relative_path
from tf_arrow_ops._sources.listing import Found

_REQUESTS_AT_ONCE = 64
_FILES_AHEAD = 512
_BYTES_AHEAD = 128 << 20
_TABLE_FILES = 64
_TABLE_BYTES = 16 << 20


def class_folders(files: Sequence[Found]) -> list[str]:
    return sorted({file.folders[0] for file in files if file.folders})


def _fetched(files: Sequence[Found]) -> Iterator[tuple[Found, bytes]]:
    """In order. One slow file holds up no other request."""
    ahead: collections.deque[tuple[Found, Future[bytes]]] = collections.deque()
    size = 0
    pool = ThreadPoolExecutor(_REQUESTS_AT_ONCE)
    try:
        for file in files:
            while ahead and (len(ahead) >= _FILES_AHEAD or size > _BYTES_AHEAD):
                first, data = ahead.popleft()
                size -= first.entry.size
                yield first, data.result()
            ahead.append((file, pool.submit(storage.read, file.entry.path)))
            size += file.entry.size
        yield from ((file, data.result()) for file, data in ahead)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _table(rows: Sequence[tuple[Found, bytes]], labels: dict[str, int]) -> pa.Table:
    # A file's name need not be UTF-8, but an Arrow string must be.
    paths = [relative_path(file).encode(errors="backslashreplace") for file, _ in rows]
    columns = {
        "data": pa.array([data for _, data in rows], pa.large_binary()),
        "path": pa.array(paths, pa.string()),
    }
    if labels:
        columns[classes.COLUMN] = pa.array([labels[f.folders[0]] for f, _ in rows], pa.int64())
    return pa.table(columns)


def tables(files: Sequence[Found], names: list[str]) -> Iterator[pa.Table]:
    labels = {name: number for number, name in enumerate(names)}
    metadata = classes.with_classes(pa.schema([]), names).metadata
    rows: list[tuple[Found, bytes]] = []
    for number, row in enumerate(_fetched(files), 1):
        rows.append(row)
        is_full = len(rows) == _TABLE_FILES or sum(len(data) for _, data in rows) > _TABLE_BYTES
        if is_full or number == len(files):
            yield _table(rows, labels).replace_schema_metadata(metadata)
            rows = []
