"""The storage layer keeps one contract on every kind of store."""

import os
import uuid

import pytest

import tf_ingest_storage as storage

TREE = ["a/1.txt", "a/b/2.txt", "a/b/3.bin", "a-z.txt", "a/.hidden/4.txt", "c[1]/5.txt", ".6.txt"]


def write(path, data):
    storage.make_directories(path.rpartition("/")[0])
    with storage.writing(path) as file:
        file.write(data)


@pytest.fixture(params=["local", "s3", "gfile"])
def root(request, tmp_path):
    if request.param == "local":
        root = str(tmp_path)
    elif request.param == "s3":
        root = f"s3://{request.getfixturevalue('bucket')}/root"
    else:
        root = f"ram://{uuid.uuid4().hex}"
    for name in TREE:
        write(f"{root}/{name}", name.encode())
    return root


def below(root, entries):
    return [entry.path.removeprefix(f"{root}/") + "/" * entry.is_directory for entry in entries]


def test_describing_and_reading(root):
    path = f"{root}/a/1.txt"
    assert storage.stat(path)[:3] == (path, False, 7)
    assert storage.stat(f"{root}/a").is_directory
    assert storage.find(f"{root}/missing") is None
    assert storage.read(path, 3) == b"a/1"
    space = memoryview(bytearray(3))
    with storage.open_ranges(path) as ranges:
        assert (ranges.size, ranges.read_into(4, space), bytes(space)) == (7, 3, b"txt")
    wanted = [path, f"{root}/a/b", f"{root}/missing/file"]
    assert {name: entry.size for name, entry in storage.stat_many(wanted).items()} == {path: 7}


@pytest.mark.parametrize("call", [storage.stat, storage.read, storage.list_folder, storage.walk])
def test_what_is_missing_is_an_error(root, call):
    with pytest.raises(FileNotFoundError):
        call(f"{root}/missing")


def test_listing_and_walking(root):
    assert below(root, storage.list_folder(root)) == [".6.txt", "a/", "a-z.txt", "c[1]/"]
    walked = storage.walk(root, enter=lambda entry: entry.name in ("a", "b"))
    assert below(root, walked) == [
        *(".6.txt", "a/", "a/.hidden/", "a/1.txt", "a/b/", "a/b/2.txt", "a/b/3.bin"),
        *("a-z.txt", "c[1]/"),
    ]
    with pytest.raises(NotADirectoryError):
        storage.list_folder(f"{root}/a-z.txt")


def test_globs_follow_the_shell(root):
    for pattern, expected in {
        "*": ["a/", "a-z.txt", "c[1]/"],
        ".*": [".6.txt"],
        "*/b/[!3].*": ["a/b/2.txt"],
        "*/5.txt": ["c[1]/5.txt"],
        "**/*.txt": ["a/1.txt", "a/b/2.txt", "a-z.txt", "c[1]/5.txt"],
        "a/**": ["a/1.txt", "a/b/", "a/b/2.txt", "a/b/3.bin"],
        "**/b/**/*.bin": ["a/b/3.bin"],
        "missing/**/*": [],
    }.items():
        assert below(root, storage.glob(root, pattern)) == expected, pattern
    assert below(root, storage.glob(f"{root}/c[1]", "*")) == ["c[1]/5.txt"]


@pytest.mark.parametrize("name", ["a-z.txt", "new.txt"])
def test_a_write_that_fails_changes_nothing(root, name):
    before = storage.walk(root)
    start = storage.replacing if name in TREE else storage.writing
    with pytest.raises(ZeroDivisionError), start(f"{root}/{name}") as file:
        file.write(b"part")
        raise ZeroDivisionError
    assert [entry[:3] for entry in storage.walk(root)] == [entry[:3] for entry in before]


def test_replacing_and_removing(root):
    path = f"{root}/a-z.txt"
    with storage.replacing(path) as file:
        file.write(memoryview(b"new"))
        assert storage.read(path) == b"a-z.txt"
    assert storage.read(path) == b"new"
    storage.remove(path)
    storage.remove(path)
    assert storage.find(path) is None


def test_a_replaced_file_is_synced_under_its_own_name(tmp_path, monkeypatch):
    names = []
    monkeypatch.setattr(os, "fsync", lambda _: names.append(os.listdir(tmp_path)))
    with storage.replacing(f"{tmp_path}/file") as file:
        file.write(b"new")
    assert names[-1] == ["file"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(f"{tmp_path}/one/file", b"")
    (tmp_path / "two").mkdir()
    os.symlink("../two", tmp_path / "one/over")
    os.symlink("../one", tmp_path / "two/back")
    os.symlink("nowhere", tmp_path / "two/broken")
    walked = storage.walk(f"{tmp_path}/one")
    assert below(f"{tmp_path}/one", walked) == ["file", "over/", "over/back/", "over/broken"]


@pytest.mark.parametrize("path", ["link/..", "link/../a", "link/..//a/", "./link/../..b", "..b/."])
def test_a_path_through_a_link_means_what_it_does_to_the_kernel(tmp_path, monkeypatch, path):
    for folder in ("here/a", "here/..b", "there/a", "there/..b"):
        (tmp_path / folder).mkdir(parents=True)
    os.symlink("../there/a", tmp_path / "here/link")
    monkeypatch.chdir(tmp_path / "here")
    assert os.path.samefile(storage.normalize(path), path)


def test_local_and_s3_paths_need_no_tensorflow(run_python, bucket, tmp_path):
    run_python(
        """
        import sys
        import tf_ingest_storage as storage

        for folder in sys.argv[1:]:
            with storage.replacing(f"{folder}/file") as file:
                file.write(b"data")
            assert [storage.read(entry.path) for entry in storage.walk(folder)] == [b"data"]
        assert "tensorflow" not in sys.modules
        """,
        tmp_path,
        f"s3://{bucket}/folder",
    )
