"""Runs train.py on local workers that share a disk cache, and again if one of them dies.

python -m examples.workers.launch s3://my-bucket/photos s3://my-bucket/run --slow 1
tf-darshan report s3://my-bucket/run/logs
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

from tools.servers import free_ports


def run_once(options: argparse.Namespace, count: int, cache: str) -> bool:
    """Whether all the workers finished. The first that fails ends the others."""
    cluster = {"worker": [f"127.0.0.1:{port}" for port in free_ports(count)]}
    command = [sys.executable, "-m", "examples.workers.train", options.source, options.run]
    command += options.rest
    with ExitStack() as stack:
        workers = []
        for index in range(count):
            place = {"cluster": cluster, "task": {"type": "worker", "index": index}}
            settings = {"TF_CONFIG": json.dumps(place), "S3E_CACHE_DIR": cache}
            pause = f"--pause={0.5 * (index == options.slow)}"
            worker = subprocess.Popen([*command, pause], env={**os.environ, **settings})
            stack.enter_context(worker)
            stack.callback(worker.kill)
            workers.append(worker)
            print(f"worker {index} is process {worker.pid}", flush=True)
        while None in (statuses := [worker.poll() for worker in workers]) and not any(statuses):
            time.sleep(0.1)
    return not any(statuses)


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Trains on several workers of this machine.",
        epilog="Other options, such as --epochs=5, go to train.py.",
        allow_abbrev=False,
    )
    parser.add_argument("source", help="the destination that pack_photos.py was given")
    parser.add_argument("run", help="a folder for checkpoints and profiles")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--restart-on", type=int, metavar="WORKERS", help="by default, as many")
    parser.add_argument("--slow", type=int, metavar="INDEX", help="hold back this worker's input")
    parser.add_argument("--restarts", type=int, default=2)
    options, rest = parser.parse_known_args()
    options.rest = rest
    with tempfile.TemporaryDirectory(prefix="s3-cache-") as cache:
        for count in [options.workers] + [options.restart_on or options.workers] * options.restarts:
            if run_once(options, count, cache):
                return
            print("a worker died", flush=True)
    sys.exit(f"The job failed {1 + options.restarts} times")


if __name__ == "__main__":
    main()
