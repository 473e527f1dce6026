"""What goes over the link for common patterns of reading, and what stays in memory."""

import json

import pytest
import tensorflow as tf

import tf_s3e_filesystem as s3e

KIB = 1 << 10
MIB = 1 << 20


def test_a_scan_starts_small_and_pins_every_later_request(put, link):
    url, data = put(12 * MIB)
    with tf.io.gfile.GFile(url, "rb") as file:
        assert b"".join(iter(lambda: file.read(MIB), b"")) == data
    first, *rest = link.requests()
    assert first.bytes_down <= MIB
    assert len({request.headers["if-match"] for request in rest}) == 1
    assert link.bytes_down() == len(data)


def test_slightly_disordered_pieces_fetch_each_block_once(put, link, settings):
    settings(block_size="256KiB")
    url, data = put(12 * 256 * KIB)
    with s3e.open(url) as file:
        for piece in (base + step for base in (0, 6) for step in (0, 2, 1, 3, 5, 4)):
            offset = file.seek(piece * 256 * KIB)
            assert file.read(256 * KIB) == data[offset : offset + 256 * KIB]
    assert link.bytes_down() == len(data)


def test_prefetched_blocks_survive_a_seek_by_spilling(put, link, settings, run_python, tmp_path):
    settings(block_size="256KiB", prefetch_blocks=10, memory_limit="4MiB", spill_dir="spill")
    url, data = put(16 * MIB)
    (tmp_path / "expected").write_bytes(data)
    run_python(
        """
        import os, sys, time
        sys.modules["tensorflow"] = None
        import tf_s3e_filesystem as s3e

        data, file = open("expected", "rb").read(), s3e.open(sys.argv[1])
        file.read(128 << 10)
        while s3e.stats().bytes_fetched < 10 * (256 << 10):
            time.sleep(0.01)
        file.seek(8 << 20)
        assert b"".join(iter(lambda: file.read(128 << 10), b"")) == data[8 << 20 :]
        file.seek(256 << 10)
        assert file.read(1 << 20) == data[256 << 10 : 1280 << 10]
        assert s3e.stats().bytes_spilled > 0
        assert not os.listdir("spill")
        """,
        url,
    )
    starts = [int(request.headers["range"][6:].split("-")[0]) for request in link.requests()]
    assert starts.count(512 * KIB) == 1


def test_200_open_files_stay_in_a_64_mib_budget_and_all_advance(put, settings, run_python):
    settings(memory_limit="64MiB")
    url, _ = put(4 * MIB)
    result = run_python(
        """
        import json, re, sys
        from concurrent.futures import ThreadPoolExecutor
        sys.modules["tensorflow"] = None
        import tf_s3e_filesystem as s3e

        def resident(field):
            return int(re.search(field + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) << 10

        data = s3e.open(sys.argv[1]).read()
        before = resident("VmRSS")
        files = [s3e.open(sys.argv[1]) for _ in range(200)]
        with ThreadPoolExecutor(8) as pool:
            for offset in range(0, 750_000, 250_000):
                expected = data[offset : offset + 250_000]
                assert all(pool.map(lambda file: file.read(250_000) == expected, files))
        print(json.dumps([s3e.stats().peak_memory_bytes, resident("VmHWM") - before]))
        """,
        url,
    )
    blocks, process = json.loads(result.stdout)
    assert 8 * MIB < blocks <= 64 * MIB
    assert process < 128 * MIB  # With the files' own buffers and the connections.


@pytest.mark.parametrize("given", [str, tf.data.Dataset.from_tensors])
def test_one_record_of_a_shard_on_s3_does_not_read_all_of_it(put, tmp_path, given):
    with tf.io.TFRecordWriter(str(tmp_path / "records")) as writer:
        for _ in range(64):
            writer.write(bytes(64 * KIB))
    url, _ = put((tmp_path / "records").read_bytes())
    before = s3e.stats()
    assert next(iter(tf.data.TFRecordDataset(given(url)))) == bytes(64 * KIB)
    assert (s3e.stats() - before).bytes_read == 256 * KIB
