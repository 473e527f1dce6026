"""A dataset's `_manifest` folder: numbered commits, and a claim for each writer under way.

The commit with the highest number is the dataset. docs/manifest-format.md gives the protocol, and
`_write/transaction.py` is its writing half.
"""

import contextlib
import re
import secrets
import time
from typing import NamedTuple

import tf_ingest_storage as storage
from tf_arrow_ops._format import manifest
from tf_arrow_ops._format.manifest import Head, ListedFile, Run
from tf_ingest._status import Code, Status

FOLDER = "_manifest"
_WRITER = r"\d{8}T\d{6}Z-[0-9a-f]{12}"
# Shards of version 1 have no writer in their names.
SHARD = re.compile(rf"part-(?:(?P<appender>{_WRITER})-)?\d{{5,}}(?:-(?P<writer>{_WRITER}))?\.arrow")
_COMMIT = re.compile(r"(\d{10})\.gz")
_CLAIM = re.compile(rf"writer-(?P<writer>{_WRITER})\.(?P<kind>append|replace)")
_USUAL_HEAD_BYTES = 64 << 10
NO_HEAD = Head([], b"", {})


def new_writer() -> str:
    """It starts with the time, so that other readers find the shards in about their order."""
    return f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(6)}"


def shard_name(writer: str, number: int, *, appends: bool) -> str:
    return f"part-{writer}-{number:05}.arrow" if appends else f"part-{number:05}-{writer}.arrow"


def lasting_name(name: str) -> str:
    """A file's name, less what would differ if the same dataset were written again.

    No two files of one dataset share it, since an appender's shards keep their whole names.
    """
    shard = SHARD.fullmatch(name)
    return name.replace(f"-{shard['writer']}", "") if shard and shard["writer"] else name


def writer_of(name: str) -> str | None:
    shard = SHARD.fullmatch(name)
    return shard["writer"] or shard["appender"] if shard else None


class Claim(NamedTuple):
    entry: storage.Entry
    appends: bool


class Look(NamedTuple):
    """One listing of the log."""

    commits: dict[int, storage.Entry]
    claims: dict[str, Claim]
    others: dict[str, storage.Entry]  # By path.

    @property
    def latest(self) -> int:
        """0 before the first commit."""
        return max(self.commits, default=0)


class Snapshot(NamedTuple):
    look: Look
    head: Head
    files: list[ListedFile]

    def hides(self, name: str, etag: str) -> bool:
        """Whether a file that is not among `files` is known to be no part of the dataset."""
        return writer_of(name) in self.look.claims or any(
            outcome.replaced.get(name) == etag for outcome in self.head.outcomes.values()
        )


class CommitLog:
    def __init__(self, dataset: str) -> None:
        self.folder = storage.join(dataset, FOLDER)
        self._last_head: tuple[storage.Entry | None, Head] = (None, NO_HEAD)

    def commit_path(self, number: int) -> str:
        return f"{self.folder}/{number:010}.gz"

    def claim_path(self, writer: str, *, appends: bool) -> str:
        return f"{self.folder}/writer-{writer}.{'append' if appends else 'replace'}"

    def heartbeat_path(self, writer: str) -> str:
        return f"{self.folder}/writer-{writer}.alive"

    def look(self) -> Look:
        look = Look({}, {}, {})
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            for entry in storage.list_folder(self.folder):
                if commit := _COMMIT.fullmatch(entry.name):
                    look.commits[int(commit[1])] = entry
                elif claim := _CLAIM.fullmatch(entry.name):
                    look.claims[claim["writer"]] = Claim(entry, claim["kind"] == "append")
                else:
                    look.others[entry.path] = entry
        return look

    def latest_head(self) -> tuple[Look, Head]:
        """Reads nothing that grows with the dataset."""
        look = self.look()
        while look.latest:
            entry = look.commits[look.latest]
            try:
                if self._last_head[0] != entry:
                    self._last_head = entry, _read_head(entry)
                return look, self._last_head[1]
            except FileNotFoundError as error:
                look = self._look_after(look, error)
        return look, NO_HEAD

    def read_run(self, run: Run) -> list[ListedFile]:
        """Raises FileNotFoundError if later commits have made the run needless."""
        path = self.commit_path(run.number)
        head, files = manifest.decode(storage.read(path), path)
        if head.runs[-1] != run:
            raise FileNotFoundError(f"{path} is another commit than the one that is referred to")
        return files

    def snapshot(self) -> Snapshot:
        look = self.look()
        while look.latest:
            path = self.commit_path(look.latest)
            try:
                head, last = manifest.decode(storage.read(path), path)
                earlier = storage.side_by_side(self.read_run, head.runs[:-1])
                return Snapshot(look, head, [file for run in (*earlier, last) for file in run])
            except FileNotFoundError as error:
                look = self._look_after(look, error)
        return Snapshot(look, NO_HEAD, [])

    def _look_after(self, look: Look, error: FileNotFoundError) -> Look:
        later = self.look()
        if later.latest == look.latest:
            raise self.incomplete(error) from error
        return later

    def incomplete(self, cause: FileNotFoundError) -> Exception:
        message = f"{self.folder}: a part of the manifest is missing ({cause}). {manifest.REMEDY}"
        return Status(Code.DATA_LOSS, message).exception()


def _read_head(entry: storage.Entry) -> Head:
    if entry.size > _USUAL_HEAD_BYTES:
        start = memoryview(bytearray(_USUAL_HEAD_BYTES))
        with storage.open_ranges(entry.path) as ranges:
            count = ranges.read_into(0, start)
        with contextlib.suppress(OSError):  # The head is longer, or damaged.
            return manifest.decode_head(bytes(start[:count]), entry.path)
    return manifest.decode_head(storage.read(entry.path), entry.path)
