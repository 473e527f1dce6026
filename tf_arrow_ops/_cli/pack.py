"""Converts a folder of small files, TFRecords, Arrow or Parquet to shards."""

import argparse
import sys

from tqdm import tqdm

from tf_arrow_ops._write.dataset import write_dataset
from tf_arrow_ops._write.pack import FORMATS, open_content


def add_arguments(pack: argparse.ArgumentParser) -> None:
    pack.add_argument("source", metavar="SOURCE", help="a file, folder or glob, on any scheme")
    pack.add_argument("directory", metavar="DIRECTORY", help="where the shards go")
    pack.add_argument(
        "--format",
        choices=FORMATS,
        default="auto",
        help="what SOURCE holds (default: told by the content of its first file)",
    )
    pack.add_argument("--seed", type=int, default=0, help="for the order of small files")
    pack.add_argument("--no-shuffle", action="store_true", help="keep small files in sorted order")
    pack.add_argument("--rows-per-batch", type=int, metavar="N", help="default: 4 to 16 MiB")
    pack.add_argument("--shard-bytes", default="256MiB", metavar="SIZE", help="default: 256MiB")
    pack.add_argument("--compression", choices=["lz4", "zstd"])
    pack.add_argument("--overwrite", action="store_true", help="replace earlier shards")


def run(options: argparse.Namespace) -> int:
    seed = None if options.no_shuffle else options.seed
    content = open_content(options.source, options.directory, options.format, seed)
    for note in content.notes:
        print(note, file=sys.stderr)
    with tqdm(total=content.rows, unit=" rows", desc="Packing") as progress:
        paths = write_dataset(
            content.counted(progress.update),
            options.directory,
            rows_per_batch=options.rows_per_batch,
            shard_bytes=options.shard_bytes,
            compression=options.compression,
            overwrite=options.overwrite,
        )
    shards = "1 shard" if len(paths) == 1 else f"{len(paths)} shards"
    print(f"Packed {content.rows_read} rows into {shards} in {options.directory}")
    return 0
