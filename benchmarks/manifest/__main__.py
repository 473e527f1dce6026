"""`./dev bench manifest [--shards N ...] [--runs N]`."""

import argparse
import os
from typing import Any

from benchmarks import results
from benchmarks.manifest import contenders
from benchmarks.processes import environment, in_child
from benchmarks.reference import reference_s3
from tools.servers import isolate_environment


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench manifest")
    parser.add_argument("--shards", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    isolate_environment()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

    rows: list[list[Any]] = []
    with reference_s3("bench") as (minio, link):
        for count in options.shards:
            folder = f"s3://bench/{count}"
            with environment(minio.environ()):
                contenders.fill(folder, count)
            for job in contenders.JOBS:
                timings = results.in_turn(
                    {name: contenders.work(name, job, folder) for name in contenders.NAMES},
                    options.runs,
                )
                ours, delta = (timings[name].seconds for name in contenders.NAMES)
                link.clear_requests()
                contenders.work("tf-ingest", job, folder)()
                requests, sent = len(link.requests()), sum(r.bytes_up for r in link.requests())
                memory = in_child(contenders.memory, job, folder)
                rows.append([job, count, ours, ours / delta, requests, sent, memory])
    header = ["Job", "Shards", "Seconds", "× Delta's time", "Requests", "Bytes sent", "MiB"]
    results.report("manifest", "On the reference link", header, sorted(rows))
    opening, appending = ([row for row in rows if row[0] == job] for job in contenders.JOBS)
    results.target(f"seconds to open {opening[-1][1]:,} shards", opening[-1][2], at_most=1)
    results.target("growth of an append's time", appending[-1][2] / appending[0][2], at_most=1.5)


if __name__ == "__main__":
    main()
