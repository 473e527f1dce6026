"""Operations on files and folders, with the meaning they have in `tf.io.gfile`.

None needs TensorFlow, and each releases the GIL.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tf_ingest._boundary import entry
from tf_s3e_filesystem._native import library

_EXPECTED_A_PAGE = 950  # A page holds 1,000 keys.

_stat = entry(library, "s3e_stat")
_list = entry(library, "s3e_list")
_has_kms_key = entry(library, "s3e_has_kms_key")
_would_get_kms_key = entry(library, "s3e_would_get_kms_key")
_commit = entry(library, "s3e_commit")
_honours_conditions = entry(library, "s3e_honours_conditions")
_make_folders = entry(library, "s3e_make_folders")
_delete_file = entry(library, "s3e_delete_file")
_delete_tree = entry(library, "s3e_delete_tree")
_transfer = entry(library, "s3e_transfer")


class Entry(NamedTuple):
    path: str  # "bucket/key"
    is_directory: bool
    size: int
    mtime_ns: int  # 0 for a folder.
    etag: str  # As the store gave it, quotes included. Empty for a folder.


def _entries(text: str) -> list[Entry]:
    fields = iter(text.split("\0")[:-1])
    return [
        Entry(path.rstrip("/"), kind == "d", int(size), int(mtime), etag)
        for path, kind, size, mtime, etag in zip(*[fields] * len(Entry._fields), strict=True)
    ]


def stat(url: str) -> Entry:
    return _entries(_stat(url=url))[0]


def list_folder(
    url: str, *, recursive: bool = False, expected: Iterable[str] = (), enough: int = 0
) -> list[Entry]:
    """In the order of the keys. Folders that only their contents imply are included.

    Knowing most of the paths from the folder, as `expected`, lets it ask for all pages at once.
    With `enough`, the list may end once it is that long.
    """
    landmarks = sorted(expected)[_EXPECTED_A_PAGE::_EXPECTED_A_PAGE]
    return _entries(_list(url=url, recursive=recursive, landmarks=landmarks, enough=enough))


def has_kms_key(url: str) -> bool:
    return bool(_has_kms_key(url=url))


def would_get_kms_key(url: str) -> bool:
    """Starts an upload and aborts it, since few roles may read the default of a bucket."""
    return bool(_would_get_kms_key(url=url))


def create(url: str, data: bytes) -> None:
    """Writes a small object, or raises FileExistsError."""
    _commit(url=url, data=bytes(data))


def honours_conditions(folder: str) -> bool:
    """Whether only one of several simultaneous calls of `create` can succeed.

    It tries, in three requests. Where the answer is no, `create` still looks before it writes.
    """
    return bool(_honours_conditions(url=folder))


def make_folders(url: str) -> None:
    _make_folders(url=url)


def delete_file(url: str) -> None:
    _delete_file(url=url)


def delete_tree(url: str, *, keep_root: bool = False) -> None:
    """With `keep_root`, `url` must be a folder and is left empty."""
    _delete_tree(url=f"{url}/" if keep_root else url)
    if keep_root:
        make_folders(url)


def copy(source: str, target: str) -> None:
    _transfer(url=source, target=target, delete_source=False)


def rename(source: str, target: str) -> None:
    _transfer(url=source, target=target, delete_source=True)
