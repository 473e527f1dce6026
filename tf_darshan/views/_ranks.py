"""How the ranks of a job or of a capture are named, in addresses and in menus."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

from tf_darshan._counters import Counters
from tf_darshan._model.stored import StoredProfile

_Rank = TypeVar("_Rank", StoredProfile, Counters)


def id_of(rank: StoredProfile | Counters) -> str:
    """Stands for a file in addresses. It is only ever looked up, so no request names a path."""
    return hashlib.sha256(os.fsencode(rank.path)).hexdigest()[:16]


def run_of(ranks: Sequence[_Rank]) -> str:
    """Ranks may each have a run of their own."""
    first, *others = dict.fromkeys(rank.run for rank in ranks)
    return f"{first} and {len(others)} more" if others else first


def labels_of(ranks: Sequence[_Rank]) -> dict[_Rank, str]:
    names = {each: f"rank {each.rank} on {each.host}" for each in ranks}
    uses = Counter(names.values())
    return {r: f"{name}, pid {r.pid}" if uses[name] > 1 else name for r, name in names.items()}


def chosen(ranks: Sequence[_Rank], rank: str) -> list[_Rank]:
    """The one with the id `rank` or, if that is empty, all of them."""
    if found := [each for each in ranks if rank in ("", id_of(each))]:
        return found
    raise LookupError("That rank is no longer in the log folder.")
