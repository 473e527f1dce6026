"""Failures of the network and changes of the object, as TensorFlow and Python see them."""

import contextlib
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
import tensorflow as tf

import tf_s3e_filesystem as s3e
from tools.link import Fault

MIB = 1 << 20


def test_a_cut_and_a_503_are_hidden_and_resumed(put, link):
    url, data = put(800_000)
    link.inject(Fault("cut", after_bytes=400_000), Fault("status"))
    before = s3e.stats()
    assert tf.io.read_file(url).numpy() == data
    used = s3e.stats() - before
    assert (used.requests, used.retries, used.bytes_fetched) == (3, 2, len(data))
    assert link.requests()[-1].headers["range"] == "bytes=400000-799999"


@pytest.mark.parametrize("scheme", ["s3", "s3e"])
@pytest.mark.parametrize("action", ["status", "cut", "reset"])
def test_a_lasting_failure_is_never_the_end_of_a_shard(
    put, link, settings, tmp_path, scheme, action
):
    settings(max_attempts=2)
    # The failure falls exactly between two records, where an end would look natural.
    with tf.io.TFRecordWriter(str(tmp_path / "records")) as writer:
        for _ in range(8):
            writer.write(bytes(MIB // 4 - 16))
    url, _ = put((tmp_path / "records").read_bytes())
    link.inject(Fault(action, skip=1, times=None))
    with pytest.raises(tf.errors.UnavailableError, match=f"{url}.*2 attempts"):
        list(tf.data.TFRecordDataset(url.replace("s3", scheme, 1)))


@pytest.mark.parametrize("action", ["stall", "delay"])
def test_a_stalled_request_is_overtaken(put, link, settings, action):
    settings(stall_timeout=5, max_attempts=1)  # So that only a hedge can save the read.
    url, data = put(500_000)
    link.inject(Fault(action, after_bytes=1000))
    before = s3e.stats()
    assert tf.io.read_file(url).numpy() == data
    used = s3e.stats() - before
    assert used.hedges >= 1
    assert used.retries == 0
    assert used.stall_seconds > 0


def test_a_replaced_object_gives_old_bytes_or_an_error(put):
    url, old = put(6 * MIB)
    with tf.io.gfile.GFile(url, "rb") as file:
        assert file.read(1000) == old[:1000]
        put(6 * MIB, seed=1)
        assert file.read(1000) == old[1000:2000]
        with pytest.raises(tf.errors.FailedPreconditionError, match=f"{url}.*replaced"):
            file.read(6 * MIB)


@pytest.mark.parametrize("seed", range(8))
def test_random_reads_give_the_right_bytes_or_an_error(put, link, settings, tmp_path, seed):
    choose = random.Random(seed).choice
    url, data = put(choose([70_000, 2 * MIB + 1, 6 * MIB]), seed=seed)
    settings(
        block_size=choose(["64KiB", "300001", "8MiB"]),
        prefetch_blocks=choose(["", "", 0, 3]),
        memory_limit=choose(["1MiB", "8MiB", "256MiB"]),
        max_connections=choose([2, 128]),
        max_attempts=choose([1, 3]),
        spill_limit=choose([0, "1GiB"]),
        cache_dir=choose(["", tmp_path]),
        stall_timeout=0.5,
    )
    shared = None
    while shared is None:  # A busy machine may miss that timeout by itself.
        with contextlib.suppress(ConnectionError):
            shared = s3e.open(url)
    faults = [
        Fault("cut", after_bytes=choose([0, 5000, 60_000]), probability=0.1, times=None, seed=seed),
        Fault("stall", after_bytes=100, seconds=5, probability=0.03, times=None, seed=seed + 100),
        Fault("status", status=choose([500, 503]), probability=0.08, times=None, seed=seed + 200),
        Fault("reset", probability=0.03, times=None, seed=seed + 300),
    ]
    link.inject(*faults)

    def play(thread):
        moves = random.Random(f"{seed}/{thread}")
        offset, checked = 0, 0
        for _ in range(12):
            if moves.random() < 0.3:
                offset = moves.randrange(len(data) + 100)
            buffer = bytearray(moves.randrange(1 << moves.randrange(8, 21)))
            try:
                count = shared.raw.read_into_at(offset, buffer)
            except ConnectionError:
                continue
            assert buffer[:count] == data[offset : offset + len(buffer)]
            checked += 1
            offset += count
        return checked

    with shared, ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(play, range(3))) > 0
