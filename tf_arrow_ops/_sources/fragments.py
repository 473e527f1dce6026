"""The files of a `pyarrow.dataset.Dataset`, as which table formats' libraries give live rows."""

import functools
import os
import sys
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._format.kinds import values_of
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources import delta_log
from tf_arrow_ops._sources.files import open_index
from tf_arrow_ops._sources.parquet import ParquetSource
from tf_arrow_ops._sources.partitions import Partition
from tf_arrow_ops._sources.source import Source, blaming

_REQUEST_BYTES = 8 << 20
_CONVERT = "convert it with write_dataset(source.scanner().to_reader(), FOLDER)"


def is_pyarrow_dataset(source: Any) -> bool:
    module = sys.modules.get("pyarrow.dataset")
    return module is not None and isinstance(source, module.Dataset)


def fragments_of(dataset: Any) -> list[Any] | None:
    """None for a dataset in memory."""
    import pyarrow.dataset as ds

    if isinstance(dataset, ds.InMemoryDataset):
        return None
    try:
        fragments = list(dataset.get_fragments())
    except ValueError as error:
        raise ValueError(
            "the pyarrow dataset has a filter; pass the whole of it, and the expression as filter="
        ) from error
    for fragment in fragments:
        kind = getattr(fragment, "format", None)
        if not isinstance(kind, ds.ParquetFileFormat | ds.IpcFileFormat):
            raise ValueError(f"the pyarrow dataset is not of Parquet or Arrow files; {_CONVERT}")
    delta_log.refuse_dead([_place(each) for each in fragments if each.filesystem is not None])
    return fragments


def _place(fragment: Any) -> tuple[Any, str]:
    """Its filesystem and its path, which on a disk shows all the folders above it."""
    from pyarrow.fs import LocalFileSystem

    filesystem, path = fragment.filesystem, fragment.path
    if isinstance(filesystem, LocalFileSystem):
        folder, name = os.path.split(path)
        path = os.path.join(os.path.realpath(folder), name)
    return filesystem, path


def partition_of(fragment: Any, schema: pa.Schema) -> Partition:
    import pyarrow.dataset as ds

    keys = ds.get_partition_keys(fragment.partition_expression)
    return {
        field.name: pa.scalar(keys[field.name], values_of(field.type))
        for field in schema
        if field.name in keys
    }


def _local_path(filesystem: Any, path: str) -> str | None:
    from pyarrow import fs

    if isinstance(filesystem, fs.SubTreeFileSystem):
        return _local_path(filesystem.base_fs, storage.join(filesystem.base_path, path))
    return storage.normalize(path) if isinstance(filesystem, fs.LocalFileSystem) else None


def _fetch(fragment: Any, ranges: Sequence[tuple[int, int]]) -> list[pa.Buffer]:
    """Through the dataset's own filesystem, which has its endpoint and its keys."""
    runs: list[list[tuple[int, int]]] = []
    for offset, length in ranges:
        if runs and sum(runs[-1][-1]) == offset and offset - runs[-1][0][0] < _REQUEST_BYTES:
            runs[-1].append((offset, length))
        else:
            runs.append([(offset, length)])

    def read(run: list[tuple[int, int]]) -> list[pa.Buffer]:
        start = run[0][0]
        with fragment.open() as file:
            file.seek(start)
            data = file.read_buffer(sum(run[-1]) - start)
        if data.size != sum(run[-1]) - start:
            raise pa.ArrowInvalid(f"truncated: it ends before byte {sum(run[-1])}")
        return [data.slice(offset - start, length) for offset, length in run]

    return [piece for pieces in storage.side_by_side(read, runs) for piece in pieces]


def open_fragment(fragment: Any) -> tuple[Source, list[int] | None]:
    """Also gives the row groups that the fragment stands for."""
    is_parquet = hasattr(fragment, "row_groups")
    name = fragment.path or "a buffer"
    with blaming(name):
        groups = [group.id for group in fragment.row_groups] if is_parquet else None
        if path := _local_path(fragment.filesystem, name):
            return open_index(binding.index_file(FileVersion(path))), groups
        if not is_parquet:
            raise ValueError(f"{name} is a remote Arrow file; pass its URL, or {_CONVERT}")
        with fragment.open() as file:
            size = file.size()
        footer = pa.BufferOutputStream()
        fragment.metadata.write_metadata_file(footer)
        fetch = functools.partial(_fetch, fragment)
        return ParquetSource(FileVersion(name, size), bytes(footer.getvalue())[4:-8], fetch), groups
