"""Decides what is left over in a dataset's folder, and removes it.

A writer's shards are removed only after a commit has recorded that it can no longer commit, and
its claim only after its shards. So a wrong guess that a writer is dead costs that writer an error,
and never costs the dataset a row.
"""

import re

import tf_ingest_storage as storage
from tf_arrow_ops._format.commit_log import SHARD, CommitLog, Look, writer_of
from tf_arrow_ops._format.manifest import Head, Outcome

HEARTBEAT_SECONDS = 300
DEAD_AFTER_SECONDS = 6 * 3600
# A listing that runs beside commits may miss the newest. It must not miss all the recent ones.
_COMMITS_KEPT = 8
# What a stopped writer of version 1 shards leaves.
_UNFINISHED = re.compile(r"\.part-\d{5,}\.[0-9a-f]{32}\.unfinished|_PUBLISHING")


def old_shards(folder: str) -> list[storage.Entry]:
    return [
        entry
        for entry in storage.list_folder(folder)
        if not entry.is_directory
        and (SHARD.fullmatch(entry.name) or _UNFINISHED.fullmatch(entry.name))
    ]


def _is_old(entry: storage.Entry | None, look: Look, me: str) -> bool:
    """By the store's own clock, as it stood when this writer began."""
    now = look.claims[me].entry.mtime_ns
    return entry is None or now - entry.mtime_ns > DEAD_AFTER_SECONDS * 10**9


def _dead(folder: str, look: Look, me: str) -> set[str]:
    log = CommitLog(folder)
    return {
        writer
        for writer, claim in look.claims.items()
        if _is_old(claim.entry, look, me)
        and _is_old(look.others.get(log.heartbeat_path(writer)), look, me)
    }


def outcomes(folder: str, look: Look, head: Head, me: str) -> dict[str, Outcome]:
    """Those of the other writers, for the commit that follows `head`."""
    dead = _dead(folder, look, me)
    return {
        writer: head.outcomes.get(writer, Outcome(False, {}))
        for writer, claim in look.claims.items()
        if writer != me and (writer in head.outcomes or writer in dead or not claim.appends)
    }


def replaced(old: list[storage.Entry], look: Look, known: dict[str, Outcome]) -> dict[str, str]:
    """Of `old`, which was listed before `look`, all but the shards of writers under way."""
    committed = {writer for writer, outcome in known.items() if outcome.committed}
    under_way = look.claims.keys() - committed
    return {entry.name: entry.etag for entry in old if writer_of(entry.name) not in under_way}


def remove(folder: str, look: Look, head: Head, me: str) -> None:
    """After `me` has committed. `head` is the latest in `look`."""
    if me not in look.claims:
        return
    log = CommitLog(folder)
    finished = _dead(folder, look, me) & head.outcomes.keys() | {me}
    lost = {writer for writer, outcome in head.outcomes.items() if not outcome.committed}
    # A writer that has just lost to this one is most often a stopped run of the same job. But if
    # the store lets two create the same commit, each could think that it has won.
    beaten = not look.claims[me].appends and lost and storage.creates_exclusively(log.folder)
    if not beaten:
        lost &= finished
    etags = {name: etag for each in head.outcomes.values() for name, etag in each.replaced.items()}
    if lost or any(head.outcomes[writer].replaced for writer in finished):
        shards = [
            entry.path
            for entry in old_shards(folder)
            if writer_of(entry.name) in lost or etags.get(entry.name) == entry.etag
        ]
        storage.side_by_side(storage.remove, shards)

    needed = {run.number for run in head.runs}
    paths = [
        entry.path
        for number, entry in look.commits.items()
        if number not in needed and number <= look.latest - _COMMITS_KEPT
    ]
    paths += [e.path for e in look.others.values() if not e.is_directory and _is_old(e, look, me)]
    paths += [look.claims[writer].entry.path for writer in finished]
    storage.side_by_side(storage.remove, paths)
