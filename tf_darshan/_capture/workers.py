"""Has the children of a job count their I/O in its ledger. It imports little, as each child does.

A forked child joins as it starts. One that multiprocessing spawns joins while it unpickles what
its parent sends first, which is before it imports the script.
"""

from __future__ import annotations

import contextlib
import functools
import os
from multiprocessing import spawn
from pathlib import Path
from typing import Any, NamedTuple

from tf_darshan import _native, _tracer
from tf_ingest._after_import import after_import

# The child does not have its parent's sys.path yet, and multiprocessing then replaces the list.
_JOIN = """
import sys
sys.path.append(root)
from tf_darshan._capture import workers
workers.join(name, path, settings)
"""


class Invitation(NamedTuple):
    name: str
    path: str
    address: int  # In this process, and so in one that is forked from it.


_invitation: Invitation | None = None


def enlist(invitation: Invitation | None) -> None:
    """For the children that start from now on."""
    global _invitation
    _invitation = invitation
    _install()


def join(name: str, path: str, settings: dict[str, Any]) -> None:
    """In a spawned child. If the job has ended meanwhile, there is nothing to count for."""
    with contextlib.suppress(OSError):
        _tracer.send_settings(settings)
        enlist(Invitation(name, path, _native.call("open_ledger", name=name, path=path)))
        _count()


def uncounted_bytes(name: str, *, at_least: int) -> dict[str, int]:
    """By pid, what those living children have read and written that are not in this ledger."""
    found = {}
    for pid, moved in _native.call("usage").items():
        with contextlib.suppress(OSError):
            if moved >= at_least and not _is_counted(Path("/proc", pid), name):
                found[pid] = moved
    return found


def _is_counted(process: Path, name: str) -> bool:
    """A fork server is charged with the bytes of its children that have ended."""
    is_server = b"multiprocessing.forkserver" in (process / "cmdline").read_bytes()
    return is_server or name.encode() in (process / "maps").read_bytes()


def _count() -> None:
    if _invitation:
        _native.call("count", ledger=_invitation.address, as_worker=True)


class _Joining:
    def __init__(self, invitation: Invitation) -> None:
        self._invitation = invitation

    def __reduce__(self) -> tuple[Any, ...]:
        root = str(_native.PATH.parents[1])
        names = {"root": root, "settings": _tracer.sent_settings, **self._invitation._asdict()}
        return exec, (_JOIN, names)


@functools.cache
def _install() -> None:
    preparation_data = spawn.get_preparation_data

    @functools.wraps(preparation_data)
    def with_invitation(name: str) -> dict[str, Any]:
        data = preparation_data(name)
        return data | {"tf_darshan": _Joining(_invitation)} if _invitation else data

    spawn.get_preparation_data = with_invitation
    os.register_at_fork(after_in_child=_count)
    after_import("tensorflow", lambda: _native.call("watch_input_waits"))
