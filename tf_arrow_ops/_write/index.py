"""A manifest for files that are already there."""

import re
from collections.abc import Callable

import tf_ingest_storage as storage
from tf_arrow_ops._format.commit_log import writer_of
from tf_arrow_ops._format.manifest import ListedFile
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileIndex, FileVersion
from tf_arrow_ops._sources.listing import Found, find, not_found
from tf_arrow_ops._sources.part import Part
from tf_arrow_ops._sources.parts import parts_of
from tf_arrow_ops._sources.schemas import common_schema
from tf_arrow_ops._write.transaction import Change, Mode, Transaction
from tf_ingest._status import Status

# Takes the files done and the files in all.
Progress = Callable[[int, int], object]


def _schema(parts: list[Part]) -> bytes:
    try:
        return common_schema(parts, None).serialize().to_pybytes()
    except ValueError as error:  # Neither `index` nor an append takes types.
        status = Status.of(error)
        remedy = r"`python -m tf_arrow_ops pack SOURCE NEW_DIRECTORY --type \1=TYPE`"
        message = re.sub(r"types=\{(.*): TYPE\}", remedy, status.message)
        raise status._replace(message=message).exception() from None


def describe(folder: str, files: list[Found], progress: Progress = lambda *_: None) -> Change:
    """Opens each file that no manifest describes as it is."""
    done: list[None] = []

    def indexed(file: Found) -> FileIndex:
        entry = file.entry
        index = file.index or binding.index_file(FileVersion(entry.path, entry.size, entry.etag))
        done.append(None)
        progress(len(done), len(files))
        return index

    indexes = storage.side_by_side(indexed, files)
    files = [file._replace(index=index) for file, index in zip(files, indexes, strict=True)]
    parts = parts_of(files)
    # Files of one format, layout and schema share the first one's.
    headers: dict[tuple[int, bytes, int], bytes] = {}
    listed = [
        ListedFile(
            index.version.path.removeprefix(storage.join(folder, "")),
            index.version.size,
            None if writer_of(file.entry.name) else index.version.etag,
            index.format,
            headers.setdefault((index.format, index.layout, id(part.schema)), index.header),
            index.dictionaries,
            index.batches,
            index.checksums,
            index.compressed,
        )
        for file, index, part in zip(files, indexes, parts, strict=True)
    ]
    return Change(listed, _schema(parts))


def write_index(folder: str, progress: Progress) -> tuple[int, list[Exception]]:
    """Returns the number of files, and what was wrong with the manifest that this one replaces."""
    if not storage.stat(folder).is_directory:
        raise ValueError(f"{folder} is a file; pass the folder of the dataset")
    problems: list[Exception] = []
    transaction = Transaction(folder, Mode.REWRITE)
    if not (files := find(folder, problems)):
        raise not_found(f"{folder}: all the files that the manifest lists are missing")
    change = describe(folder, files, progress)
    with transaction:
        transaction.commit(lambda _: change)
    return len(change.files), problems
