"""Which requests go wrong, and how."""

import random
import re
import threading
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Fault:
    """A rule. Each request meets at most one: the first injected that matches and is due.

    status  answers `status`, with an S3 error `code` or with `body`, and never asks the server
    reset   closes the connection without asking the server
    lose    lets the server act, and then closes the connection without its reply
    cut     closes the connection after `after_bytes` of the reply's body
    stall   pauses for `seconds` after `after_bytes` of the reply's body
    delay   holds the whole reply back for `seconds`
    flip    changes one bit of the reply's body, after `after_bytes`
    amend   adds `reply_headers` to the reply
    """

    action: Literal["status", "reset", "lose", "cut", "stall", "delay", "flip", "amend"]
    method: str = ".*"  # A regular expression for the whole method.
    target: str = ""  # One to find in the path and query.
    header: str = ""  # One to find in the request's head, in any case.
    larger_than: int = -1  # Only requests whose body has more bytes.

    times: int | None = 1  # None: until the faults are cleared.
    skip: int = 0  # Matching requests to let through first.
    every: int = 1
    probability: float = 1
    seed: int = 0

    status: int = 503
    code: str = "SlowDown"
    body: bytes | None = None
    reply_headers: tuple[str, ...] = ()
    after_bytes: int = 0
    seconds: float = 3600

    def reply(self, method: str) -> bytes:
        """The answer of a `status` fault."""
        error = f"<Error><Code>{self.code}</Code><Message>Injected fault</Message></Error>"
        body = error.encode() if self.body is None else self.body
        lines = [f"HTTP/1.1 {self.status} Injected", f"Content-Length: {len(body)}"]
        head = "\r\n".join([*lines, "Content-Type: application/xml", *self.reply_headers, "", ""])
        return head.encode() + (b"" if method == "HEAD" else body)


class _Armed:
    def __init__(self, fault: Fault) -> None:
        self.fault = fault
        self._random = random.Random(fault.seed)
        self._seen = -fault.skip
        self._fired = 0

    def fires(self, method: str, target: str, head: str, size: int) -> bool:
        fault = self.fault
        if not (
            self._fired != fault.times
            and re.fullmatch(fault.method, method)
            and re.search(fault.target, target)
            and re.search(fault.header, head, re.IGNORECASE)
            and size > fault.larger_than
        ):
            return False
        self._seen += 1
        if (
            self._seen <= 0
            or self._seen % fault.every
            or self._random.random() >= fault.probability
        ):
            return False
        self._fired += 1
        return True


class FaultPlan:
    """The faults in force."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._armed: list[_Armed] = []

    def add(self, *faults: Fault) -> None:
        with self._lock:
            self._armed += map(_Armed, faults)

    def clear(self) -> None:
        with self._lock:
            self._armed = []

    def choose(self, method: str, target: str, head: str, size: int) -> Fault | None:
        with self._lock:
            return next((a.fault for a in self._armed if a.fires(method, target, head, size)), None)
