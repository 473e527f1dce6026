"""Damage that shows before any row is read, for a dataset that skips what is damaged."""

from collections.abc import Callable
from typing import NamedTuple

from tf_ingest._status import Code, Status

# Takes a path, the stored bytes that are left out, and the error. It may be called on any thread.
OnDamage = Callable[[str, int, Exception], None]


class Loss(NamedTuple):
    path: str
    stored_bytes: int


def is_damage(error: Exception) -> bool:
    """An outage or a denial is not."""
    return Status.of(error).code == Code.DATA_LOSS


def with_loss(error: Exception, path: str, stored_bytes: int) -> Exception:
    vars(error)["_loss"] = Loss(path, stored_bytes)
    return error


def loss_of(error: Exception) -> Loss | None:
    return vars(error).get("_loss")
