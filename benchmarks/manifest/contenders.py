"""Our manifest beside Delta Lake's log. Delta does not check that its files are there."""

import os
from collections.abc import Callable

import deltalake
import pyarrow as pa
from deltalake import transaction

import tf_arrow_ops as arrow_ops
import tf_ingest_storage as storage
from benchmarks.processes import memory_growth
from tf_arrow_ops._format.commit_log import CommitLog
from tf_arrow_ops._format.manifest import ListedFile
from tf_arrow_ops._write.transaction import Change, Mode, Transaction

NAMES = ("tf-ingest", "Delta")
JOBS = ("Open", "Append")
_SHARDS_AN_APPEND = 100
_BATCHES_A_SHARD = 64  # As in a shard of the default size.
_ROW = pa.table({"id": [0]})


def _delta_options() -> dict[str, str]:
    names = ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION")
    return {"AWS_ALLOW_HTTP": "true", **{name: os.environ[name] for name in names}}


def fill(folder: str, shards: int) -> None:
    """Appends copies of one shard, which is much quicker than encoding each."""
    sample = f"{folder}-sample"
    (path,) = arrow_ops.write_dataset({"id": range(_BATCHES_A_SHARD)}, sample, rows_per_batch=1)
    data, snapshot = storage.read(path), CommitLog(sample).snapshot()
    size = len(data)

    def copy(target: str) -> ListedFile:
        with storage.writing(target) as file:
            file.write(data)
        return snapshot.files[0]._replace(name=target.rpartition("/")[2])

    def append() -> None:
        with Transaction(folder, Mode.APPEND) as writer:
            paths = [writer.new_shard() for _ in range(_SHARDS_AN_APPEND)]
            change = Change(storage.side_by_side(copy, paths), snapshot.head.schema)
            writer.commit(lambda _: change)

    for _ in range(shards // _SHARDS_AN_APPEND):
        append()

    files = [
        transaction.AddAction(f"{i}.parquet", size, {}, 0, True, '{"numRecords": 64}')
        for i in range(shards)
    ]
    schema = deltalake.Schema.from_arrow(_ROW.schema)
    transaction.create_table_with_add_actions(
        f"{folder}-delta", schema, files, storage_options=_delta_options()
    )
    deltalake.DeltaTable(f"{folder}-delta", storage_options=_delta_options()).create_checkpoint()


def work(name: str, job: str, folder: str) -> Callable[[], object]:
    delta, options = f"{folder}-delta", _delta_options()
    works: dict[tuple[str, str], Callable[[], object]] = {
        ("tf-ingest", "Open"): lambda: arrow_ops.dataset(folder, batch_size=64, shuffle=True),
        ("tf-ingest", "Append"): lambda: arrow_ops.write_dataset(_ROW, folder, append=True),
        ("Delta", "Open"): lambda: deltalake.DeltaTable(delta, storage_options=options).file_uris(),
        ("Delta", "Append"): lambda: deltalake.write_deltalake(
            delta, _ROW, mode="append", storage_options=options
        ),
    }
    return works[name, job]


def memory(job: str, folder: str) -> float:
    work("tf-ingest", job, f"{folder}-sample")()  # Loads the libraries.
    return memory_growth(work("tf-ingest", job, folder))
