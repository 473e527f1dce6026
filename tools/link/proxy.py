"""The proxy itself: a thread for each connection."""

import contextlib
import re
import socket
import threading
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from tools.link.faults import Fault, FaultPlan
from tools.link.shape import Pacer, Shape, sleep_until
from tools.link.wire import PIECE_BYTES, Head, Wire

_TLS_HANDSHAKE = b"\x16"


@dataclass
class Request:
    """One request as the link saw it. A whole HTTPS connection is one, with method "TLS"."""

    method: str
    target: str = ""  # The path and query, as sent.
    headers: dict[str, str] = field(default_factory=dict)  # Names in lower case.
    status: int = 0  # 0: no reply yet.
    bytes_up: int = 0  # Of the body, as is bytes_down.
    bytes_down: int = 0
    fault: str | None = None
    started: float = field(default_factory=time.monotonic)


class Proxy:
    """Listens on a free loopback port, and forwards to `upstream_port` on loopback."""

    def __init__(self, upstream_port: int, shape: Shape) -> None:
        self.upstream = ("127.0.0.1", upstream_port)
        self.shape = shape
        self.faults = FaultPlan()
        self.log: list[Request] = []
        self.ignored: str | None = None
        self.pacers = {"up": Pacer(), "down": Pacer()}
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with (
            client,
            contextlib.suppress(OSError),
            socket.create_connection(self.upstream) as server,
        ):
            _Connection(self, Wire(client), Wire(server)).serve()


class _Connection:
    def __init__(self, proxy: Proxy, client: Wire, server: Wire) -> None:
        self._proxy = proxy
        self._client = client
        self._server = server
        self._pacers = {"up": Pacer(), "down": Pacer()}
        self._reply_due = 0.0

    def serve(self) -> None:
        with contextlib.closing(self._client), contextlib.closing(self._server):
            if self._client.socket.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                self._tunnel()
            else:
                while True:
                    self._exchange(self._client.head())

    def _send(self, piece: bytes | memoryview, direction: str, request: Request) -> None:
        shape = self._proxy.shape
        own = self._pacers[direction].reserve(len(piece), shape.connection_rate)
        shared = self._proxy.pacers[direction].reserve(len(piece), shape.total_rate)
        sleep_until(max(own, shared))
        # Counted first, so that a client that has its bytes finds them in the log.
        if direction == "up":
            request.bytes_up += len(piece)
            self._server.socket.sendall(piece)
        else:
            request.bytes_down += len(piece)
            self._client.socket.sendall(piece)

    def _exchange(self, head: Head) -> None:
        method, target = head.words[:2]
        watched = not (self._proxy.ignored and re.search(self._proxy.ignored, target))
        fault = (
            self._proxy.faults.choose(method, target, head.text, head.length) if watched else None
        )
        action = fault.action if fault else None
        request = Request(method, target, head.headers, fault=action)
        if watched:
            self._proxy.log.append(request)
        if action == "reset":
            raise ConnectionError
        if head.headers.get("expect", "").lower() == "100-continue":
            self._client.socket.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        if fault and action == "status":
            request.bytes_up = sum(map(len, self._client.body(head)))
            request.status = fault.status
            time.sleep(self._proxy.shape.first_byte_seconds)
            self._client.socket.sendall(fault.reply(method))
            return

        self._upload(head, request)
        due = time.monotonic() + self._proxy.shape.first_byte_seconds
        while (reply := self._server.head()).words[1] == "100":
            pass
        if action == "lose":
            raise ConnectionError
        sleep_until(due + (fault.seconds if fault and action == "delay" else 0))
        request.status = int(reply.words[1])
        added = fault.reply_headers if fault and action == "amend" else ()
        self._client.socket.sendall(reply.raw[:-2] + "\r\n".join([*added, "", ""]).encode())
        if method != "HEAD" and request.status not in (204, 304):
            self._download(self._server.body(reply), request, fault)
        if reply.headers.get("connection", "").lower() == "close":
            raise ConnectionError

    def _upload(self, head: Head, request: Request) -> None:
        self._server.socket.sendall(head.raw)
        self._pacers["up"].restart()
        for piece in self._client.body(head):
            # A server may refuse early and hang up. The client should still get that reply.
            with contextlib.suppress(ConnectionError):
                self._send(piece, "up", request)

    def _download(
        self, body: Iterable[bytes | memoryview], request: Request, fault: Fault | None
    ) -> None:
        self._pacers["down"].restart()
        pending = fault if fault and fault.action in ("cut", "stall", "flip") else None
        for piece in body:
            if pending and (before := pending.after_bytes - request.bytes_down) < len(piece):
                self._send(piece[:before], "down", request)
                if pending.action == "cut":
                    raise ConnectionError
                piece = piece[before:]
                if pending.action == "flip":
                    piece = bytes([piece[0] ^ 1]) + piece[1:]
                else:
                    time.sleep(pending.seconds)
                pending = None
            self._send(piece, "down", request)

    def _tunnel(self) -> None:
        """Requests cannot be seen in TLS, so the delay comes each time the direction turns."""
        request = Request("TLS")
        self._proxy.log.append(request)
        upward = threading.Thread(target=self._pump, args=("up", request), daemon=True)
        upward.start()
        self._pump("down", request)
        upward.join()

    def _pump(self, direction: str, request: Request) -> None:
        source = (self._client if direction == "up" else self._server).socket
        with contextlib.suppress(OSError):
            while piece := source.recv(PIECE_BYTES):
                if direction == "up":
                    self._reply_due = time.monotonic() + self._proxy.shape.first_byte_seconds
                else:
                    sleep_until(self._reply_due)
                self._send(piece, direction, request)
        for wire in (self._client, self._server):
            with contextlib.suppress(OSError):
                wire.socket.shutdown(socket.SHUT_RDWR)
