"""The persistent cache across processes. Its eviction is tested in native/cache."""

import os
import signal
import textwrap
import time

import pytest

import tf_s3e_filesystem as s3e
from tools.link import UNSHAPED, Fault, Link

MIB = 1 << 20


@pytest.fixture
def cache(settings, tmp_path):
    settings(cache_dir=tmp_path / "cache")
    return tmp_path / "cache" / f"s3e-{os.geteuid()}"


@pytest.fixture
def epoch(run_python):
    """Reads an object in a new process, which exits at once."""

    def read(url, before="", after="", **options):
        reading = """
            import sys
            sys.modules["tensorflow"] = None
            import tf_s3e_filesystem as s3e
            s3e.open(sys.argv[1]).read()
            """
        return run_python(f"{before}\n{textwrap.dedent(reading)}\n{after}", url, **options)

    return read


def read(url):
    before = s3e.stats()
    with s3e.open(url) as file:
        return file.read(), s3e.stats() - before


def test_a_second_epoch_in_a_new_process_fetches_no_bytes(put, link, cache, epoch):
    url, data = put(9 * MIB + 7)
    epoch(url)
    link.clear_requests()
    found, used = read(url)
    assert found == data
    assert (used.cache_hits, used.cache_misses, used.cache_bytes) == (10, 0, len(data))
    assert [request.method for request in link.requests()] == ["HEAD"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in [cache, *cache.iterdir()])


def test_stale_or_damaged_bytes_are_never_served(put, cache, epoch):
    url, data = put(3 * MIB)
    epoch(url)
    entry = max(cache.iterdir(), key=lambda path: path.stat().st_size)
    damaged = bytearray(entry.read_bytes())
    damaged[5000] ^= 1
    entry.write_bytes(damaged)
    found, used = read(url)
    assert found == data
    assert (used.cache_hits, used.cache_misses) == (2, 1)

    _, new_data = put(3 * MIB, seed=1)
    assert read(url)[0] == new_data


def test_another_endpoint_shares_no_entries(put, minio, cache, epoch, monkeypatch):
    url, _ = put(1000)
    epoch(url)
    assert read(url)[1].cache_hits == 1
    with Link(minio.endpoint, UNSHAPED) as other:
        monkeypatch.setenv("AWS_ENDPOINT_URL", other.endpoint)
        assert read(url)[1].cache_hits == 0


def test_a_killed_process_leaves_a_cache_that_is_read_without_a_sweep(put, cache, epoch):
    small, small_data = put(1000, "small")
    large, large_data = put(12 * MIB, "large")
    epoch(small)
    killed = epoch(large, after="import os; os.kill(os.getpid(), 9)", check=False)
    assert killed.returncode == -signal.SIGKILL
    abandoned = cache / "~abandoned"
    abandoned.touch()
    os.utime(abandoned, (0, 0))
    for number in range(100_000):
        # Links to a few files make as many entries, for far less work.
        if number % 1000 == 0:
            (original := cache / f"{number:032x}").touch()
        else:
            os.link(original, f"{cache}/{number:032x}")
    (cache / "ledger").write_bytes(b"torn")

    found, used = read(small)
    assert (found, used.cache_hits) == (small_data, 1)
    assert abandoned.exists(), "only a sweep removes this, and a hit must not need one"
    assert read(large)[0] == large_data


def test_reads_go_on_when_the_disk_takes_nothing_more(put, cache, epoch):
    url, _ = put(3 * MIB)
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))"
    result = epoch(url, before=full, after="print(s3e.stats().bytes_read)")
    assert int(result.stdout) == 3 * MIB
    assert [path.name for path in cache.iterdir()] == ["ledger"]


def test_an_unusable_folder_is_reported_once(put, cache, capfd):
    url, data = put(1000)
    cache.parent.mkdir()
    cache.symlink_to(cache.parent)
    assert [read(url)[0] for _ in range(2)] == [data, data]
    assert capfd.readouterr().err.count(f"cache_dir is unusable: {cache}") == 1


def test_a_chunk_is_kept_though_its_reader_leaves_before_it_is_whole(put, link, settings, tmp_path):
    settings(cache_dir=tmp_path)
    url, data = put(3 * MIB)
    link.inject(Fault("stall", after_bytes=600_000, seconds=0.3))
    with s3e.open(url) as file:
        assert file.read(10) == data[:10]
    deadline = time.monotonic() + 30
    while not list(tmp_path.glob(f"*/{'?' * 32}")):
        assert time.monotonic() < deadline
        time.sleep(0.02)
