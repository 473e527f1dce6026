import array
import io
import tarfile
import threading
import time

import pytest

import tf_s3e_filesystem as s3e
from tools.link import Fault

MIB = 1 << 20


@pytest.mark.parametrize("size", [0, 1, 100_000, MIB, 3 * MIB + 1])
def test_reads_an_object_whole(put, link, size):
    url, data = put(size)
    before = s3e.stats()
    with s3e.open(url, "rb") as file:
        assert file.read() == data
        assert file.read(1) == b""
        assert file.tell() == size
    used = s3e.stats() - before
    assert (used.bytes_read, used.bytes_fetched) == (size, size)
    assert used.requests == len(link.requests())
    assert used.requests == 1 or not 0 < size <= MIB


def test_footer_first_then_seeks_around_block_edges(put, settings):
    settings(block_size="64KiB", prefetch_blocks=2)
    url, data = put(MIB + 5)
    with s3e.open(url.replace("s3:", "s3e:")) as file:
        assert file.seek(-8, io.SEEK_END) == len(data) - 8
        assert file.read(100) == data[-8:]
        for edge in (MIB, 3 << 16, 9 << 16, 1 << 16):
            for offset in (edge - 1, edge, edge + 1):
                for length in (1, 2, 1 << 16, 200_000):
                    file.seek(offset)
                    assert file.read(length) == data[offset : offset + length]
        file.seek(1 << 62)
        assert file.read() == b""
        with pytest.raises(OSError, match="seek"):
            file.seek(-len(data) - 1, io.SEEK_END)


def test_reads_into_any_writable_buffer(put):
    url, data = put(1000)
    numbers = array.array("d", bytes(800))
    with s3e.open(url) as file:
        assert file.raw.readinto(numbers) == 800
        with pytest.raises(TypeError):
            file.raw.readinto(b"constant")
    assert numbers.tobytes() == data[:800]
    with pytest.raises(ValueError, match="closed"):
        file.read()


def test_text_and_archives_make_a_round_trip(bucket, tmp_path):
    url = f"s3://{bucket}/a b/é+%.txt"
    with s3e.open(url, "w") as file:
        file.write("größe\n")
    with s3e.open(url, "a") as file:
        file.write("二\n")
    with s3e.open(url, "r") as file:
        assert list(file) == ["größe\n", "二\n"]

    (tmp_path / "member").write_bytes(b"x" * 70_000)
    with s3e.open(url, "wb") as file, tarfile.open(fileobj=file, mode="w") as archive:
        archive.add(tmp_path / "member", "member")
    with s3e.open(url) as file, tarfile.open(fileobj=file) as archive:
        assert archive.extractfile("member").read() == b"x" * 70_000


def test_bad_arguments_and_failed_blocks_leave_the_object_alone(put):
    url, data = put(10)
    with pytest.raises(ValueError, match="mode"):
        s3e.open(url, "w+")
    with pytest.raises(ValueError, match="for text"):
        s3e.open(url, "wb", encoding="utf-8")
    with pytest.raises(LookupError, match="no-such-codec"):
        s3e.open(url, "w", encoding="no-such-codec")
    with pytest.raises(ValueError, match="/etc/hosts"):
        s3e.open("/etc/hosts")
    with pytest.raises(ZeroDivisionError), s3e.open(url, "w") as file:
        file.writelines(str(1 / divisor) for divisor in (1, 0))
    with s3e.open(url) as file:
        assert file.read() == data


def test_a_missing_or_forbidden_object_fails_at_open(put, bucket, link):
    with pytest.raises(FileNotFoundError, match=f"s3://{bucket}/missing"):
        s3e.open(f"s3://{bucket}/missing")
    url, _ = put(10)
    link.inject(Fault("status", status=403, code="AccessDenied", times=None))
    with pytest.raises(PermissionError, match=url):
        s3e.open(url)


def test_other_threads_run_while_a_read_waits(put, link):
    url, data = put(1000)
    link.inject(Fault("status", times=None))
    file = []
    # The failures last until this thread clears them, which it cannot do without the GIL.
    reader = threading.Thread(target=lambda: file.append(s3e.open(url)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("S3E_MAX_ATTEMPTS", "10")
        reader.start()
        while not link.requests():
            time.sleep(0.01)
        link.clear_faults()
        reader.join()
    with file[0]:
        assert file[0].read() == data


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_byte_order_mark_is_written_once(bucket, encoding):
    url = f"s3://{bucket}/text"
    for line in ("a\n", "b\n"):
        with s3e.open(url, "a", encoding=encoding) as file:
            assert not file.seekable()
            file.write(line)
    with s3e.open(url) as file:
        assert file.read() == "a\nb\n".encode(encoding)


@pytest.mark.parametrize("probe", [lambda file: file.tell(), lambda file: file.seek(0)])
def test_seeking_in_written_text_fails_and_keeps_the_old_object(put, probe):
    url, _ = put(b"old", "text")
    with pytest.raises(io.UnsupportedOperation), s3e.open(url, "w") as file:
        file.write("new")
        probe(file)
    with s3e.open(url) as file:
        assert file.read() == b"old"
