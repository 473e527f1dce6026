"""One writer's way from its claim to its commit. docs/manifest-format.md gives the protocol.

The only step that decides anything is creating the next numbered commit, which one writer alone
can do. A writer that stops before it has changed nothing, and after it only tidying is left.
"""

import contextlib
import enum
import errno
import random
import threading
import time
import warnings
from collections.abc import Callable
from typing import NamedTuple

import tf_ingest_storage as storage
from tf_arrow_ops._format import manifest
from tf_arrow_ops._format.commit_log import NO_HEAD, CommitLog, Look, new_writer, shard_name
from tf_arrow_ops._format.manifest import Head, ListedFile, Outcome, Run
from tf_arrow_ops._write import leftovers
from tf_ingest._status import Code, Status

# A commit takes over the files of the runs before it while these are small, or small beside it. So
# a reader has few runs to fetch, and an append rewrites a bounded amount.
_SMALL_RUN = 256 << 10
_LARGE_RUN = 8 << 20
_RUN_RATIO = 4
_MOST_TURNS_TO_WAIT = 64


class Mode(enum.Enum):
    APPEND = enum.auto()  # Adds files to whatever is committed by then.
    REWRITE = enum.auto()  # Lists the files anew, unless another writer commits first.
    OVERWRITE = enum.auto()  # The same, and deletes the shards that were there.


class Change(NamedTuple):
    files: list[ListedFile]
    schema: bytes


class Transaction:
    """`with` takes the claim. A block that ends with no commit removes its shards, if it can."""

    def __init__(self, folder: str, mode: Mode) -> None:
        self.folder = folder
        self._mode = mode
        self._log = CommitLog(folder)
        self._writer = new_writer()
        self._claim = self._log.claim_path(self._writer, appends=mode is Mode.APPEND)
        self._shards: list[str] = []
        self._tried = 0  # The number of a commit that may be ours. Shards must then stay.
        self._ended = threading.Event()
        self._heart = threading.Thread(target=self._beat, name="tf-ingest writer", daemon=True)
        self._has_beaten = False
        look, self.first_head = self._latest()
        self._first_number = look.latest

    def __enter__(self) -> "Transaction":
        storage.make_directories(self._log.folder)
        if self._mode is Mode.APPEND and not storage.creates_exclusively(self._log.folder):
            raise OSError(
                errno.ENOTSUP,
                f"{self.folder} is on a store that cannot create a file only if it is absent, so "
                "appends there could lose each other's rows. Write each part to a subfolder of "
                "its own instead; `dataset` reads them all",
            )
        with storage.writing(self._claim):
            pass
        self._heart.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._ended.set()
        is_outage = error is not None and Status.of(error).code == Code.UNAVAILABLE
        if is_outage and not storage.is_local(self.folder):
            return  # Each request to tidy up would wait for the store as long again.
        with contextlib.suppress(OSError):  # The claim stays, and hides what is left.
            self._stop_beating()
            if not self._tried:
                storage.side_by_side(storage.remove, self._shards)
                storage.remove(self._claim)

    def new_shard(self) -> str:
        name = shard_name(self._writer, len(self._shards), appends=self._mode is Mode.APPEND)
        self._shards.append(storage.join(self.folder, name))
        return self._shards[-1]

    def commit(self, change: Callable[[Head], Change]) -> None:
        """`change` is asked at each try, with the head that the commit would follow."""
        try:
            look, head = self._commit(change)
        except OSError as error:
            if not self._tried:
                raise
            status = Status.of(error)
            doubt = f"{self.folder} is whole, but it is not known whether it has the new rows"
            raise status._replace(message=f"{doubt}: {status.message}").exception() from error
        try:
            self._stop_beating()
            leftovers.remove(self.folder, look, head, self._writer)
        except OSError as error:  # Raising would have the caller write the same rows again.
            message = f"{self.folder} is committed, but old files are left for later: {error}"
            warnings.warn(message, stacklevel=3)

    def _commit(self, change: Callable[[Head], Change]) -> tuple[Look, Head]:
        turns = 1
        while True:
            began = time.monotonic()
            old = leftovers.old_shards(self.folder) if self._mode is Mode.OVERWRITE else []
            look, head = self._latest()
            if self._has_committed(look, head):
                return look, head
            # Only a later look tells whose commit it is. A success may have reused the number of
            # a commit that was tidied away, and a failure may be the answer to a repeated request.
            try:
                if not self._tried:
                    self._try_commit(look, head, change(head), old)
                    continue
            except FileExistsError:
                pass
            except FileNotFoundError as error:
                if self._log.look().latest == look.latest:
                    raise self._log.incomplete(error) from error
            turns = min(2 * turns, _MOST_TURNS_TO_WAIT)
            time.sleep(random.SystemRandom().uniform(0, turns * (time.monotonic() - began)))

    def _latest(self) -> tuple[Look, Head]:
        try:
            return self._log.latest_head()
        except OSError as error:
            if self._mode is not Mode.OVERWRITE or Status.of(error).code != Code.DATA_LOSS:
                raise
            return self._log.look(), NO_HEAD  # Overwriting mends a damaged manifest.

    def _has_committed(self, look: Look, head: Head) -> bool:
        """Raises if it has not and no longer can."""
        outcome = head.outcomes.get(self._writer)
        if outcome and outcome.committed:
            return True
        has_claim = self._writer in look.claims
        if has_claim and look.latest >= self._tried:
            self._tried = 0
        if self._mode is not Mode.APPEND and look.latest != self._first_number:
            raise FileExistsError(
                f"another writer has changed {self.folder} meanwhile, so this one's changes are "
                "dropped. Writers that share a folder all need append=True"
            )
        if outcome or not has_claim:
            message = (
                f"{self._claim} was removed or given up, as happens to a writer that shows no sign "
                f"of life for {leftovers.DEAD_AFTER_SECONDS // 3600} hours. Write the rows again"
            )
            raise Status(Code.ABORTED, message).exception()
        return False

    def _try_commit(self, look: Look, head: Head, change: Change, old: list[storage.Entry]) -> None:
        runs = list(head.runs) if self._mode is Mode.APPEND else []
        files, weight = change.files, manifest.weight(change.files)
        while runs and runs[-1].weight < min(max(_SMALL_RUN, _RUN_RATIO * weight), _LARGE_RUN):
            files = self._log.read_run(runs.pop()) + files
            weight = manifest.weight(files)
        outcomes = leftovers.outcomes(self.folder, look, head, self._writer)
        outcomes[self._writer] = Outcome(True, leftovers.replaced(old, look, outcomes))
        number = look.latest + 1
        runs.append(Run(number, self._writer, weight))
        data = manifest.encode(Head(runs, change.schema, outcomes), files)
        self._tried = number
        storage.create(self._log.commit_path(number), data)

    def _beat(self) -> None:
        """In a file of its own: writing the claim again could bring back one that was removed."""
        while not self._ended.wait(leftovers.HEARTBEAT_SECONDS):
            self._has_beaten = True
            path = self._log.heartbeat_path(self._writer)
            with contextlib.suppress(OSError), storage.replacing(path):
                pass

    def _stop_beating(self) -> None:
        self._ended.set()
        if self._has_beaten:
            self._has_beaten = False
            storage.remove(self._log.heartbeat_path(self._writer))
