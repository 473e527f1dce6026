"""Reads all of a dataset, and names each file that is damaged or missing."""

import argparse
from concurrent.futures import ThreadPoolExecutor

from tf_arrow_ops._cli.terminal import add_source, counted, progress_bar
from tf_arrow_ops._library import binding
from tf_arrow_ops._library.binding import FileVersion
from tf_arrow_ops._sources.listing import Found, find
from tf_arrow_ops._sources.parts import parts_of
from tf_ingest._printable import printable
from tf_ingest._status import Code, Status

_FILES_AT_ONCE = 4
_OF_ONE_FILE = (Code.DATA_LOSS, Code.NOT_FOUND, Code.INVALID_ARGUMENT, Code.RESOURCE_EXHAUSTED)


def add_arguments(command: argparse.ArgumentParser) -> None:
    add_source(command)


def _check(file: Found) -> bool | Exception:
    """Whether the file has our checksums, or what is wrong with it. An outage is raised."""
    try:
        entry = file.entry
        if binding.verify_file(FileVersion(entry.path, entry.size, entry.etag)):
            return True
        (part,) = parts_of([file._replace(index=None)])
        for batch in part.counted_batches():  # As stored: a value that needs `types` is no damage.
            part.source.read(batch, part.source.schema.names)
    except (OSError, ValueError) as error:
        if Status.of(error).code not in _OF_ONE_FILE:
            raise
        return error
    return False


def run(options: argparse.Namespace) -> int:
    problems: list[Exception] = []
    files = find(options.source, problems)
    outcomes = []
    with (
        progress_bar("Verifying", "B", sum(file.entry.size for file in files)) as progress,
        ThreadPoolExecutor(_FILES_AT_ONCE) as pool,
    ):
        for file, outcome in zip(files, pool.map(_check, files), strict=True):
            outcomes.append(outcome)
            progress.update(file.entry.size)
    problems += [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    for problem in problems:
        print(printable(Status.of(problem).message))
    print(f"Read {counted(len(files), 'file')} and found {counted(len(problems), 'problem')}.")
    if unchecked := outcomes.count(False):
        print(
            f"In {counted(unchecked, 'file')} from other writers, a changed value shows only if "
            "it breaks the format or a Parquet page's CRC."
        )
    return 1 if problems else 0
