"""What a folder holds before a write, and whether the new rows may join it."""

import contextlib

import pyarrow as pa

import tf_ingest_storage as storage
from tf_arrow_ops._format.commit_log import SHARD
from tf_arrow_ops._format.widening import widened
from tf_arrow_ops._sources import listing, manifests
from tf_arrow_ops._write import index
from tf_arrow_ops._write.transaction import Change


def _data_files(folder: str) -> list[storage.Entry]:
    with contextlib.suppress(FileNotFoundError):
        entries = storage.walk(folder, enter=lambda entry: not listing.is_hidden(entry.name))
        return [
            entry
            for entry in entries
            if not entry.is_directory
            and (listing.is_data(entry.name) or entry.name == listing.PUBLISHING)
        ]
    return []


def refuse_to_mix(folder: str, *, overwrite: bool) -> None:
    """Only a folder's own shards are ever deleted, so any other data is in the way."""
    files = _data_files(folder)
    for file in files:
        name = file.path.removeprefix(storage.join(folder, ""))
        if not SHARD.fullmatch(name) and name != listing.PUBLISHING:
            raise FileExistsError(
                f"{folder} holds {name}, which would be read as part of the dataset; "
                "move it away, or choose an empty folder"
            )
    if not overwrite and manifests.resolve(files, problems=[]):  # Only committed shards count.
        raise FileExistsError(
            f"{folder} holds shards already; overwrite=True replaces them, "
            "and append=True adds to them"
        )


def adopt(folder: str) -> Change:
    """The data of a folder that has no manifest, for its first commit."""
    files = listing.find_in(folder)
    return index.describe(folder, files) if files else Change([], b"")


def joined_schema(folder: str, stored: bytes, new: pa.Schema) -> bytes:
    """The dataset's schema once it has the new rows too. `stored` is empty if it has no others."""
    if stored:
        old = pa.ipc.read_schema(pa.py_buffer(stored))
        if set(old.names) != set(new.names):
            raise ValueError(
                f"{folder} has the columns {old.names}, but the new rows {new.names}. To have "
                "missing columns read as nulls, write these rows to a subfolder"
            )
        new = widened({folder: old, "the new rows": new})
    return new.serialize().to_pybytes()
