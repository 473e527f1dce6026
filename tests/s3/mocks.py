"""Loopback stand-ins for AWS's credential services and for a proxy."""

import contextlib
import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextlib.contextmanager
def serving(answer):
    """Yields a server's URL. `answer(request)` gives a body, or None if it has replied itself."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            if (body := answer(self)) is not None:
                self.send_response(200)
                self.end_headers()
                self.wfile.write(body.encode())

        do_HEAD = do_POST = do_CONNECT = do_GET

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def tunnel(request, port):
    """Answers a CONNECT by joining it to a loopback port."""
    request.send_response(200)
    request.end_headers()
    with socket.create_connection(("127.0.0.1", port)) as server, contextlib.suppress(OSError):
        other = {server: request.connection, request.connection: server}
        while True:
            for end in select.select(other, [], [])[0]:
                if not (piece := end.recv(65536)):
                    return
                other[end].sendall(piece)
