"""What `on_error="skip"` leaves out before any step: whole files, and what a filter reads."""

import functools
import logging
from collections.abc import Sequence

from tf_arrow_ops._sources.part import Part
from tf_ingest._status import Code, Status

_MOST_LOST_SHARE = 0.05  # As in native/ops/cursor_pool.cc, for what the steps lose.
_MOST_IN_ONE_PLACE = 1 / 3  # So that a small dataset can lose one of its files.


@functools.cache
def _log_once(cause: str) -> None:
    logging.getLogger("tf_arrow_ops").warning("Skipping rows that cannot be read: %s", cause)


class Losses:
    """Counted in stored bytes, since nothing says how many rows such a file held."""

    def __init__(self) -> None:
        self._losses: list[tuple[str, int, str]] = []

    def add(self, path: str, stored_bytes: int, error: Exception) -> None:
        cause = Status.of(error).message
        self._losses.append((path, stored_bytes, cause))
        _log_once(cause)

    def check(self, parts: Sequence[Part]) -> None:
        if not self._losses:
            return
        sizes = {part.source.path: part.source.version.size for part in parts}
        lost = sum(size for _, size, _ in self._losses)
        total = sum(sizes.values()) + sum(n for path, n, _ in self._losses if path not in sizes)
        most = _MOST_LOST_SHARE if len(self._losses) > 1 else _MOST_IN_ONE_PLACE
        if lost > most * total:
            raise Status(
                Code.DATA_LOSS,
                f"{lost} of {total} stored bytes cannot be read, and on_error='skip' allows "
                f"{most:.0%}. `python -m tf_arrow_ops verify` names the damaged files. "
                f"The last was {self._losses[-1][2]}",
            ).exception()
