"""`python -m tf_arrow_ops pack SOURCE DIRECTORY`."""

import argparse
import os
import sys
from collections.abc import Sequence

from tqdm import tqdm

from tf_arrow_ops import _native, _pack, write_dataset


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tf_arrow_ops")
    pack = parser.add_subparsers(dest="command", required=True).add_parser(
        "pack",
        help="convert data to Arrow shards",
        description="Converts a folder of small files, TFRecords, Arrow or Parquet to shards.",
    )
    pack.add_argument("source", metavar="SOURCE", help="a file, folder or glob, on any scheme")
    pack.add_argument("directory", metavar="DIRECTORY", help="where the shards go")
    pack.add_argument(
        "--format",
        choices=_pack.FORMATS,
        default="auto",
        help="what SOURCE holds (default: told by the content of its first file)",
    )
    pack.add_argument("--seed", type=int, default=0, help="for the order of small files")
    pack.add_argument("--no-shuffle", action="store_true", help="keep small files in sorted order")
    pack.add_argument("--rows-per-batch", type=int, metavar="N", help="default: 4 to 16 MiB")
    pack.add_argument("--shard-bytes", default="256MiB", metavar="SIZE", help="default: 256MiB")
    pack.add_argument("--compression", choices=["lz4", "zstd"])
    pack.add_argument("--overwrite", action="store_true", help="replace earlier shards")
    return parser


def _run(options: argparse.Namespace) -> str:
    seed = None if options.no_shuffle else options.seed
    content = _pack.open_content(options.source, options.directory, options.format, seed)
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
    return f"Packed {content.rows_read} rows into {shards} in {options.directory}"


def _main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    try:
        tf = _native.tensorflow()
    except ImportError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    try:
        print(_run(options))
    except (OSError, ValueError, tf.errors.OpError) as error:
        message = str(getattr(error, "message", error)).replace("overwrite=True", "--overwrite")
        print(f"error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(_main())
