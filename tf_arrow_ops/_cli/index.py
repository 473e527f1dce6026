"""Writes a manifest for the files in a folder, so that it opens in a few requests."""

import argparse

import tf_ingest_storage as storage
from tf_arrow_ops._cli.terminal import counted, progress_bar
from tf_arrow_ops._write.index import write_index
from tf_ingest._printable import printable
from tf_ingest._status import Status


def add_arguments(command: argparse.ArgumentParser) -> None:
    command.add_argument("source", metavar="SOURCE", help="a folder of Arrow or Parquet files")


def run(options: argparse.Namespace) -> int:
    folder = storage.normalize(options.source)
    with progress_bar("Indexing", " files") as progress:

        def show(done: int, total: int) -> None:
            progress.total = total
            progress.update(done - progress.n)

        count, accepted = write_index(folder, show)
    for problem in accepted:
        print(printable(f"Accepted: {Status.of(problem).message.partition('. ')[0]}"))
    print(printable(f"Indexed {counted(count, 'file')} in {folder}"))
    return 0
