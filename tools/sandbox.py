"""Runs a shell, or a command, in an empty folder and with a local S3 that has S3's latency.

The store is MinIO behind the reference link, with the bucket `my-bucket`. All goes when it ends.
"""

import os
import signal
import subprocess
import sys
import tempfile

from tools.link import REFERENCE, Link
from tools.servers import Minio, isolate_environment

_SHELL = ["bash", "--norc"]  # A profile could put another Python or other keys first.


def main() -> int:
    isolate_environment()
    for ending in (signal.SIGTERM, signal.SIGHUP):  # By default they would leave MinIO running.
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with (
        Minio() as minio,
        Link(minio.endpoint, REFERENCE) as link,
        tempfile.TemporaryDirectory(prefix="tf-ingest-sandbox-") as folder,
    ):
        minio.client().create_bucket(Bucket="my-bucket")
        os.environ.update(minio.environ(link.endpoint), PS1="sandbox$ ", TF_CPP_MIN_LOG_LEVEL="2")
        print(f"In {folder}, with s3://my-bucket. Both are removed when you exit.", flush=True)
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the command.
        return subprocess.run(sys.argv[1:] or _SHELL, cwd=folder, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
