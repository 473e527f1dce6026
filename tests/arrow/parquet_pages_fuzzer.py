"""Fuzzes the walk over a Parquet column chunk's pages."""

import pyarrow as pa
import pyarrow.parquet as pq

from tf_arrow_ops._sources import parquet_pages
from tf_arrow_ops._sources.parquet_footer import start_of

PARSERS = [parquet_pages]


def chunks():
    table = pa.table({"word": ["a", None, "bc"] * 40})
    for version in ("1.0", "2.0"):
        sink = pa.BufferOutputStream()
        options = {"data_page_version": version, "data_page_size": 1, "write_batch_size": 50}
        pq.write_table(table, sink, write_page_checksum=True, **options)
        data = sink.getvalue()
        chunk = pq.read_metadata(pa.BufferReader(data)).row_group(0).column(0)
        yield data.slice(start_of(chunk), chunk.total_compressed_size).to_pybytes()


def write(folder):
    for i, chunk in enumerate(chunks()):
        (folder / f"chunk-{i}").write_bytes(chunk)


def check(data):
    if data and parquet_pages.is_sound(data):
        assert not parquet_pages.is_sound(data[:-1])
