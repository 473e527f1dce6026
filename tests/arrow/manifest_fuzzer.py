"""Fuzzes a manifest's commit. The input is its members before compression, which has checksums."""

import gzip
import zlib

import numpy as np

from tf_arrow_ops._format import manifest
from tf_arrow_ops._library.binding import Format
from tf_ingest._status import Code, Status

PARSERS = [manifest]
BETWEEN = b"\n----\n"


def write(folder):
    batches = np.array([[64, 128, 64, 3], [256, 128, 640, 70]])
    dictionaries = np.array([[8, 24, 32, 0, 0]])
    files = [
        manifest.ListedFile("a", 2000, None, Format(1), b"s", dictionaries, batches, True, False),
        manifest.ListedFile("b/c", 9, "1", Format(2), b"", dictionaries[:0], batches[:0], 0, 0),
    ]
    runs = [manifest.Run(1, "v", 300), manifest.Run(4, "w", 20)]
    outcomes = {"w": manifest.Outcome(True, {"old": "2"})}
    inflater = zlib.decompressobj(31)
    head = inflater.decompress(manifest.encode(manifest.Head(runs, b"schema", outcomes), files))
    (folder / "commit").write_bytes(head + BETWEEN + gzip.decompress(inflater.unused_data))


def check(data):
    commit = b"".join(gzip.compress(member, 1) for member in data.split(BETWEEN))
    try:
        head, files = manifest.decode(commit, "commit")
    except OSError as error:
        assert Status.of(error).code in (Code.DATA_LOSS, Code.UNIMPLEMENTED)
        return
    for file in files:
        assert all(
            min(block) >= 0 and sum(block[:3]) <= file.size for block in file.batches.tolist()
        )
    assert repr(manifest.decode(manifest.encode(head, files), "commit")) == repr((head, files))
