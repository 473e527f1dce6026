"""Starts and steers the link's process."""

import pickle
import subprocess
import sys
import threading
from typing import Any
from urllib.parse import urlsplit

from tools import ROOT
from tools.link.faults import Fault
from tools.link.proxy import Request
from tools.link.shape import REFERENCE, Shape


class Link:
    """A link in front of the loopback server at `upstream`, from `with` to its end."""

    def __init__(self, upstream: str, shape: Shape = REFERENCE) -> None:
        self._upstream = urlsplit(upstream)
        if self._upstream.hostname not in ("127.0.0.1", "localhost"):
            raise ValueError(f"The link forwards only to loopback, not to {upstream}")
        self._first_shape = shape
        self._lock = threading.Lock()

    def __enter__(self) -> "Link":
        self.process = subprocess.Popen(
            [sys.executable, "-m", "tools.link"],
            cwd=ROOT,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._write((self._upstream.port, self._first_shape))
        self.port: int = self._call("port")
        self.endpoint = f"{self._upstream.scheme}://127.0.0.1:{self.port}"
        return self

    def __exit__(self, *exception: object) -> None:
        with self.process:
            self.process.kill()

    def inject(self, *faults: Fault) -> None:
        self._call("inject", *faults)

    def clear_faults(self) -> None:
        self._call("clear_faults")

    def requests(self, method: str | None = None) -> list[Request]:
        """Those that have started since the log was cleared, in order."""
        return [each for each in self._call("requests") if method in (None, each.method)]

    def bytes_down(self, method: str | None = None) -> int:
        """In the replies to those requests."""
        return sum(each.bytes_down for each in self.requests(method))

    def clear_requests(self) -> None:
        self._call("clear_requests")

    def ignore(self, pattern: str) -> None:
        """From now on, requests with this in their target meet no fault and are not logged."""
        self._call("ignore", pattern)

    def reshape(self, shape: Shape) -> None:
        self._call("reshape", shape)

    def _write(self, message: object) -> None:
        assert self.process.stdin
        pickle.dump(message, self.process.stdin)
        self.process.stdin.flush()

    def _call(self, name: str, *arguments: object) -> Any:
        assert self.process.stdout
        with self._lock:
            self._write((name, arguments))
            return pickle.load(self.process.stdout)
