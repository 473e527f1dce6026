"""Converts small files, TFRecords, CSV, JSON Lines, Arrow or Parquet to shards."""

import argparse

from tf_arrow_ops._cli.terminal import add_types, types_of
from tf_arrow_ops._pack.packing import FORMATS, pack


def add_arguments(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("source", metavar="SOURCE", help="a file, folder or glob, on any scheme")
    add("directory", metavar="DIRECTORY", help="where the shards go")
    add("--format", choices=FORMATS, default="auto", help="what SOURCE holds (default: auto)")
    add("--include", action="append", default=[], metavar="GLOB", help="take only such files")
    add(
        "--classes",
        metavar="FROM",
        help="the order of the labels: another dataset, a file of names, or cat,dog",
    )
    add("--seed", type=int, default=0, help="for the order of small files")
    add("--no-shuffle", action="store_true", help="keep small files in sorted order")
    add_types(command)
    add("--encoding", default="utf-8", help="of CSV or JSON Lines (default: utf-8)")
    add("--decimal", choices=[".", ","], metavar="MARK", help="of CSV, where that is ambiguous")
    add("--rows-per-batch", type=int, metavar="N", help="default: 4 to 16 MiB")
    add("--shard-bytes", default="256MiB", metavar="SIZE", help="default: 256MiB")
    add("--compression", choices=["lz4", "zstd"])
    add("--overwrite", action="store_true", help="replace earlier shards")
    add("--append", action="store_true", help="add to earlier shards")


def run(options: argparse.Namespace) -> int:
    pack(
        options.source,
        options.directory,
        format=options.format,
        include=options.include,
        classes=options.classes,
        shuffle=not options.no_shuffle,
        seed=options.seed,
        types=types_of(options),
        encoding=options.encoding,
        decimal=options.decimal,
        rows_per_batch=options.rows_per_batch,
        shard_bytes=options.shard_bytes,
        compression=options.compression,
        overwrite=options.overwrite,
        append=options.append,
    )
    return 0
