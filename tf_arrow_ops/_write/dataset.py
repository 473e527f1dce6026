"""`write_dataset`: shards are written under names of their own, and one commit makes them count."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._arguments import whole_number
from tf_arrow_ops._format.manifest import Head, ListedFile
from tf_arrow_ops._format.shard import EncodedBatch, ShardEncoder, encode
from tf_arrow_ops._library.binding import Format
from tf_arrow_ops._write import existing
from tf_arrow_ops._write.batches import read_tables, rebatch
from tf_arrow_ops._write.transaction import Change, Mode, Transaction
from tf_ingest._sizes import parse_size

_COMPRESSIONS = ("lz4", "zstd")


def write_dataset(
    data: Any,
    directory: str | os.PathLike[str],
    *,
    rows_per_batch: int | None = None,
    shard_bytes: int | str = "256MiB",
    compression: str | None = None,
    overwrite: bool = False,
    append: bool = False,
) -> list[str]:
    """Writes Arrow files that `dataset` reads with no copy, and returns the new files' paths.

        write_dataset({"image": images, "label": labels}, "s3://my-bucket/shards")

    Readers see all of the new rows or none, wherever the writer is stopped. TensorFlow is not
    needed for local folders or S3.

    Args:
      data: a dict of arrays whose first axis is the row, a pyarrow table or reader, a DataFrame,
        or an iterable or tf.data.Dataset of such batches, which is read once, in bounded memory.
      directory: a folder on any scheme. It is made if it is missing.
      rows_per_batch: rows in a stored batch. By default a power of two that takes about 4 MiB,
        or up to 16 MiB to hold 64 rows.
      shard_bytes: the size past which a shard takes no further batch.
      compression: "lz4" or "zstd". Reading then has to decompress.
      overwrite: replaces the folder's shards, once the new ones are whole.
      append: adds to the folder's rows. Any number of processes and machines may do so at once.

    Raises:
      FileExistsError: if the folder holds data that would be mixed with the new rows, or if
        another writer got there first and this one does not append.
      ValueError: for a bad argument, batches that disagree, or columns that do not fit those that
        are appended to. The dataset is unchanged.
      OSError: if the storage fails.
    """
    if rows_per_batch is not None:
        rows_per_batch = whole_number(rows_per_batch, "rows_per_batch", least=1)
    limit = whole_number(parse_size(shard_bytes), "shard_bytes", least=1)
    codec = None if compression is None else str(compression).lower()
    if codec not in (None, *_COMPRESSIONS):
        raise ValueError(f"compression is None or one of {_COMPRESSIONS}, found {compression!r}")
    if overwrite and append:
        raise ValueError("choose one of overwrite=True and append=True")
    folder = storage.normalize(directory)
    mode = Mode.APPEND if append else Mode.OVERWRITE if overwrite else Mode.REWRITE
    # From here on, another writer's commit is noticed. So the folder is looked at only afterwards.
    transaction = Transaction(folder, mode)
    if not append:
        existing.refuse_to_mix(folder, overwrite=overwrite)
    first = transaction.first_head
    adopted = existing.adopt(folder) if append and not first.runs else Change([], b"")

    schema, tables = read_tables(data)
    if not schema.names:
        raise ValueError("there is nothing to write: the data has no columns")

    def schema_after(head: Head) -> bytes:
        old = (head.schema or adopted.schema) if append else b""
        return existing.joined_schema(folder, old, schema)

    schema_after(first)  # Refuses columns that do not fit, before any is written.
    with transaction:
        batches = encode(schema, rebatch(tables, rows_per_batch), codec)
        shards = list(_write_shards(transaction, schema, batches, limit, codec is not None))
        transaction.commit(
            lambda head: Change(shards if head.runs else adopted.files + shards, schema_after(head))
        )
    return [storage.join(folder, shard.name) for shard in shards]


def _write_shards(
    transaction: Transaction,
    schema: pa.Schema,
    batches: Iterator[EncodedBatch],
    limit: int,
    compressed: bool,
) -> Iterator[ListedFile]:
    """With no batches, one shard holds the schema."""
    header = schema.serialize().to_pybytes()
    batch = next(batches, None)
    while True:
        path = transaction.new_shard()
        with storage.writing(path) as file:
            shard = ShardEncoder(file.write, schema)
            while batch is not None:
                shard.add(batch)
                batch = next(batches, None)
                if batch is not None and (
                    shard.size + batch.message.size > limit or not shard.shares_dictionaries(batch)
                ):
                    break
            dictionaries, blocks = shard.finish()
        name = path.rpartition("/")[2]
        yield ListedFile(
            name,
            shard.size,
            None,
            Format.ARROW_STREAM,
            header,
            dictionaries,
            blocks,
            True,
            compressed,
        )
        if batch is None:
            return
