"""Converts a folder of Parquet files to one dataset of shards, a Dask task for each file.

    python -m examples.convert_on_dask s3://my-bucket/parquet s3://my-bucket/shards

That starts a cluster on this machine. `--scheduler tcp://HOST:8786` uses a real one, whose workers
need tf-ingest but not TensorFlow.
"""

import argparse

from distributed import Client

import tf_arrow_ops as arrow_ops


def convert(file: str, directory: str) -> int:
    """Commits all of the file's rows or none, and returns the number of new shards."""
    return len(arrow_ops.pack(file, directory, append=True))


def main() -> None:
    parser = argparse.ArgumentParser(description="Converts Parquet files to shards on Dask.")
    parser.add_argument("source", help="a folder of Parquet files that all workers can read")
    parser.add_argument("directory", help="a new folder that all workers can write")
    parser.add_argument("--scheduler", help="a cluster's address (default: start one here)")
    options = parser.parse_args()

    source = arrow_ops.info(options.source)
    here = {} if options.scheduler else {"host": "127.0.0.1", "dashboard_address": None}
    with Client(options.scheduler, **here) as client:
        tasks = client.map(convert, source.files, directory=options.directory)
        shards = sum(client.gather(tasks))

    # Dask runs a task again if its worker dies, which may be just after the commit. And a task sees
    # only its file, not the columns that the names of folders give.
    result = arrow_ops.info(options.directory)
    found, wanted = ((each.rows, each.schema.names) for each in (result, source))
    if found != wanted:
        raise SystemExit(f"The result has the rows and columns {found}, but the source {wanted}")
    print(f"Converted {result.rows} rows into {shards} shards")


if __name__ == "__main__":
    main()
