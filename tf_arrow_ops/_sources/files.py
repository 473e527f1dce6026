"""Opens a file as the kind of source that its content calls for."""

from tf_arrow_ops._library.binding import FileIndex, Format
from tf_arrow_ops._sources.ipc import IpcSource
from tf_arrow_ops._sources.memory import open_feather_v1
from tf_arrow_ops._sources.parquet import ParquetSource
from tf_arrow_ops._sources.source import Source, blaming


def open_index(index: FileIndex) -> Source:
    with blaming(index.version.path):
        if index.format == Format.FEATHER_V1:
            return open_feather_v1(index.version)
        if index.format == Format.PARQUET:
            return ParquetSource(index.version, index.header)
        return IpcSource(index)
