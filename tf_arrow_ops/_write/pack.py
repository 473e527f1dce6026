"""Reads what `pack` is pointed at, as a stream of tables."""

import json
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from tf_arrow_ops import _storage
from tf_arrow_ops._library.binding import Format
from tf_arrow_ops._sources.fetched_file import FetchedFile
from tf_arrow_ops._sources.listing import Found, find_files, is_data, is_hidden
from tf_arrow_ops._sources.parquet import ParquetSource
from tf_arrow_ops._sources.partitions import partition_values, with_partition
from tf_arrow_ops._sources.parts import index_path, read_feather_v1
from tf_arrow_ops._sources.source import blaming
from tf_arrow_ops._tensorflow import tfrecords

FORMATS = ("auto", "files", "tfrecord", "arrow")
_FILES_AT_ONCE = 64
_CLUTTER = ("thumbs.db", "desktop.ini")
_CLUTTER_FOLDER = "__MACOSX"
_TABLE_STARTS = (b"ARROW1", b"PAR1", b"FEA1", b"\xff\xff\xff\xff")


@dataclass
class Content:
    tables: Iterable[pa.Table]
    rows: int | None = None  # If known beforehand.
    notes: list[str] = field(default_factory=list)
    rows_read: int = 0

    def counted(self, report: Callable[[int], object]) -> Iterator[pa.Table]:
        for table in self.tables:
            yield table
            self.rows_read += table.num_rows
            report(table.num_rows)


def _name(file: Found) -> str:
    return file.path.rpartition("/")[2]


def _small_files(files: Sequence[Found], seed: int | None) -> Content:
    """Columns `data` and `path`, and `label` if the files are in folders, one for each class."""
    kept = [
        f for f in files if _name(f).lower() not in _CLUTTER and _CLUTTER_FOLDER not in f.folders
    ]
    classes = sorted({file.folders[0] for file in kept if file.folders})
    notes = []
    if classes and (loose := [_name(file) for file in kept if not file.folders]):
        notes.append(f"Leaving out {len(loose)} in no class's folder, such as {loose[0]}")
        kept = [file for file in kept if file.folders]
    if seed is not None:
        random.Random(seed).shuffle(kept)
    labels = {name: number for number, name in enumerate(classes)}

    def tables() -> Iterator[pa.Table]:
        for start in range(0, len(kept), _FILES_AT_ONCE):
            some = kept[start : start + _FILES_AT_ONCE]
            # A file's name need not be UTF-8, but an Arrow string must be.
            paths = [
                "/".join([*f.folders, _name(f)]).encode(errors="backslashreplace") for f in some
            ]
            contents = _storage.side_by_side(_storage.read, [file.path for file in some])
            columns = {
                "data": pa.array(contents, pa.large_binary()),
                "path": pa.array(paths, pa.string()),
            }
            if classes:
                columns["label"] = pa.array([labels[file.folders[0]] for file in some], pa.int64())
            yield pa.table(columns, metadata={"classes": json.dumps(classes)})

    return Content(tables(), len(kept), notes)


def _tables_in(path: str) -> Iterator[pa.Table]:
    index = index_path(path)
    if index.format == Format.FEATHER_V1:
        yield read_feather_v1(index.version)
    elif index.format == Format.PARQUET:
        yield from ParquetSource(index).read_all()
    else:
        file = FetchedFile(index.version, [])
        if index.format == Format.ARROW_FILE:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            batches = (reader.get_batch(i) for i in range(reader.num_record_batches))
        else:
            batches = reader = pa.ipc.open_stream(file)
        yield reader.schema.empty_table()
        for batch in batches:
            batch.validate(full=True)
            yield pa.Table.from_batches([batch])


def _arrow_tables(files: Sequence[Found]) -> Iterator[pa.Table]:
    for file, partition in zip(files, partition_values(files), strict=True):
        with blaming(file.path):
            for table in _tables_in(file.path):
                yield with_partition(table, partition)


def _detect(files: Sequence[Found]) -> str:
    first = next((file.path for file in files if not tfrecords.is_empty(file.path)), None)
    if first and _storage.read(first, 8).startswith(_TABLE_STARTS):
        return "arrow"
    return "tfrecord" if first and tfrecords.compression_of(first) is not None else "files"


def _is_data(file: Found) -> bool:
    return is_data(_name(file)) and not any(map(is_hidden, file.folders))


def open_content(source: str, directory: str, kind: str, seed: int | None) -> Content:
    """`seed` shuffles small files; None keeps their order."""
    path, target = _storage.normalize(source), _storage.normalize(directory).rstrip("/")

    def find(only_data: bool) -> list[Found]:
        """Shards that an earlier run put below the source are not more of it."""
        found = find_files(path, only_data=only_data)
        return [file for file in found if not file.path.startswith(f"{target}/")] or found

    files = find(only_data=False)
    if kind == "auto":
        kind = _detect([file for file in files if _is_data(file)])
    if kind == "files":
        return _small_files(files, seed)
    if kind == "arrow":
        return Content(_arrow_tables(find(only_data=True)))
    records = tfrecords.Records([file.path for file in files if _is_data(file)] or [files[0].path])
    return Content(records.tables(), records.count, records.notes)
