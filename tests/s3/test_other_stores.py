"""Checkpoints and appends need no setting on Cloudflare R2 and on Google's S3 interface."""

import gzip
import itertools

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.io import gfile

import tf_s3e_filesystem as s3e
from tests.s3.stored import MIB, noise, read, write
from tests.s3.stores import R2, Aws, Google

DATA = noise(40 * MIB)
on_each = pytest.mark.parametrize("mock", [R2, Google], indirect=True)


@on_each
@pytest.mark.parametrize("size", [4, 9 * MIB, 28_000_000])
def test_checkpoints(mock, size):
    values = np.frombuffer(DATA[:size], np.int32)
    variable = tf.Variable(values)
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(v=variable), mock.url("run"), 1)
    manager.save()
    manager.save()
    variable.assign(np.zeros_like(values))
    manager.restore_or_initialize()
    assert np.array_equal(variable, values)
    kept = ["", "checkpoint", "ckpt-2.data-00000-of-00001", "ckpt-2.index"]
    assert (sorted(mock.objects), mock.uploads) == ([f"run/{name}" for name in kept], {})
    # The rename of a finished checkpoint stays in the store.
    assert sum(len(each.body) for each in mock.requests) < 2 * size + 20_000


@on_each
@pytest.mark.parametrize(
    "ends",
    [
        (3, 10, 6 * MIB, 6 * MIB + 1),
        (5 * MIB, 17 * MIB + 1, 17 * MIB + 2),
        (16 * MIB - 1, 16 * MIB + 3, 24 * MIB + 3, 33 * MIB + 3, 33 * MIB + 4),
    ],
)
def test_appends(mock, ends):
    with gfile.GFile(mock.put("log", DATA[: ends[0]]), "ab") as file:
        for start, end in itertools.pairwise(ends):
            file.write(DATA[start:end])
            file.flush()
            assert mock.objects["log"].data == DATA[:end]
    write(mock.url("log"), b"end", "ab")
    assert (mock.contents(), mock.uploads) == ({"log": DATA[: ends[-1]] + b"end"}, {})


@pytest.mark.parametrize("mock", [R2, Google, Aws], indirect=True)
@pytest.mark.parametrize("size", [1, 6 * MIB])
def test_the_second_of_two_appends_fails(mock, size):
    first, second = (s3e.open(mock.put("log", DATA[:size]), "ab") for _ in range(2))
    first.write(b"first")
    second.write(b"second")
    first.close()
    with pytest.raises(OSError, match="another writer|PreconditionFailed"):
        second.close()
    assert (mock.contents(), mock.uploads) == ({"log": DATA[:size] + b"first"}, {})


@on_each
def test_an_append_whose_reply_is_lost_has_succeeded(mock):
    mock.loses_reply = lambda request: request.method == "POST" and "uploadId" in request.query
    write(mock.put("log", DATA[: 6 * MIB]), b"once", "ab")
    assert mock.contents() == {"log": DATA[: 6 * MIB] + b"once"}


@pytest.mark.parametrize("mock", [R2], indirect=True)
def test_a_copy_never_mixes_two_versions(mock):
    def replace(request):
        if request.query.get("partNumber") == "2":
            mock.put("a", DATA[1 : 9 * MIB + 1])

    mock.before = replace
    with pytest.raises(tf.errors.FailedPreconditionError, match="another writer"):
        gfile.copy(mock.put("a", DATA[: 9 * MIB]), mock.url("b"))
    assert ([*mock.objects], mock.uploads) == (["a"], {})


@pytest.mark.parametrize("mock", [Google], indirect=True)
def test_an_object_with_gzip_encoding_is_read_as_it_is_stored(mock):
    zipped = gzip.compress(b"one\n" * 1000)
    url = mock.put("lines.gz", zipped, "gzip")
    assert gfile.stat(url).length == len(zipped)
    assert read(url) == tf.io.read_file(url).numpy() == zipped
    write(url, gzip.compress(b"two\n"), "ab")
    assert gzip.decompress(read(url)) == b"one\n" * 1000 + b"two\n"
    assert mock.objects["lines.gz"].encoding == "gzip"
