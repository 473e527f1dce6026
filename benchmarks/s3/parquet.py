"""Three columns of twenty from a Parquet file."""

import functools
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.fs
import pyarrow.parquet as pq

import tf_s3e_filesystem as s3e
from benchmarks.results import in_turn, report, target
from benchmarks.s3.bench import BUCKET, Bench, cpu_cost, speed

_WIDTH = 20
_COLUMNS = ["c2", "c9", "c15"]
_ROWS_A_GROUP = 128 * 1024
_PATH = f"{BUCKET}/table.parquet"
_PEER = "pyarrow with pre_buffer"
_TUNED_PEER = "pyarrow with pre_buffer and 32 I/O threads"
_UNPREFETCHED = "pyarrow without it"


def _write(bench: Bench) -> int:
    """Returns the bytes that the columns take."""
    random, rows = np.random.default_rng(0), bench.size // (8 * _WIDTH)
    file = bench.folder / "table.parquet"
    table = pa.table({f"c{index}": random.random(rows) for index in range(_WIDTH)})
    pq.write_table(table, file, row_group_size=_ROWS_A_GROUP, use_dictionary=False)
    bench.upload(file)
    metadata = pq.read_metadata(file)
    return sum(
        metadata.row_group(group).column(table.column_names.index(name)).total_compressed_size
        for group in range(metadata.num_row_groups)
        for name in _COLUMNS
    )


def _parquet_file(filesystem: pyarrow.fs.FileSystem, pre_buffer: bool) -> None:
    with pq.ParquetFile(_PATH, filesystem=filesystem, pre_buffer=pre_buffer) as file:
        file.read(_COLUMNS)


def _read_table(filesystem: pyarrow.fs.FileSystem, pre_buffer: bool) -> None:
    pq.read_table(_PATH, columns=_COLUMNS, filesystem=filesystem, pre_buffer=pre_buffer)


def _through_ours(read: Callable[[pyarrow.fs.FileSystem, bool], None]) -> None:
    """A new filesystem each time, so that it remembers nothing of the file."""
    read(s3e.arrow_filesystem(), True)


def _with_more_threads(
    read: Callable[[pyarrow.fs.FileSystem, bool], None], filesystem: pyarrow.fs.FileSystem
) -> None:
    usual = pa.io_thread_count()
    pa.set_io_thread_count(32)
    read(filesystem, True)
    pa.set_io_thread_count(usual)


def run(bench: Bench) -> None:
    needed = _write(bench)
    theirs = pyarrow.fs.S3FileSystem(endpoint_override=bench.link.endpoint)
    for call, read in {"read_table": _read_table, "ParquetFile.read": _parquet_file}.items():
        contenders: dict[str, Callable[[], object]] = {
            _UNPREFETCHED: functools.partial(read, theirs, False),
            _PEER: functools.partial(read, theirs, True),
            _TUNED_PEER: functools.partial(_with_more_threads, read, theirs),
            "arrow_filesystem": functools.partial(_through_ours, read),
        }
        fetched = {}
        for name, work in contenders.items():
            bench.link.clear_requests()
            work()
            fetched[name] = bench.link.bytes_down() / needed
        timings = in_turn(contenders, bench.runs)

        report(
            f"s3_parquet{read.__name__}",
            f"{call}: 3 columns of 20, {needed / 1e6:.0f} MB of {bench.size / 1e6:.0f}",
            ["Reader", "MB/s", "CPU s/GiB", "Fetched over needed"],
            [[n, speed(needed, t), cpu_cost(needed, t), fetched[n]] for n, t in timings.items()],
        )
        ours = timings["arrow_filesystem"].seconds
        for peer in (_PEER, _TUNED_PEER):
            target(f"over {peer}", timings[peer].seconds / ours, at_least=1.5)
        target("over an unprefetched reader", timings[_UNPREFETCHED].seconds / ours, at_least=5)
        target("bytes fetched over bytes needed", fetched["arrow_filesystem"], at_most=1.3)
