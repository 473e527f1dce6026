"""Mocks of one bucket, written from each store's documentation, for what MinIO does otherwise."""

import contextlib
import gzip
import hashlib
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

SMALLEST_PART = 5 << 20


class Refusal(Exception):
    """An HTTP status and an S3 error code."""


class Object(NamedTuple):
    data: bytes
    etag: str
    encoding: str | None = None


class Request(NamedTuple):
    method: str
    key: str
    query: dict
    headers: dict
    body: bytes


def leaves(**values):
    return "".join(f"<{name}>{escape(str(value))}</{name}>" for name, value in values.items())


def document(name, inner):
    return 200, {}, f"<{name}>{inner}</{name}>".encode()


def etag_of(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


def span(text, size):
    first, last = map(int, text.removeprefix("bytes=").split("-"))
    if first >= size:
        raise Refusal(416, "InvalidRange")
    return first, min(last + 1, size)


class Aws:
    """Holds any key, and honours conditions on writes and deletes."""

    def __init__(self):
        self.objects, self.uploads, self.requests = {}, {}, []
        self.before = lambda request: None  # Lets a test act at the last moment.
        self.loses_reply = lambda request: False

    def url(self, key=""):
        return f"s3://mock/{key}"

    def put(self, key, data=b"", encoding=None):
        self.objects[key] = Object(data, etag_of(data), encoding)
        return self.url(key)

    def contents(self):
        return {key: found.data for key, found in self.objects.items()}

    def answer(self, request):
        if request.method in ("GET", "HEAD"):
            return self.read(request) if request.key else self.list(request.query)
        if "delete" in request.query:
            return self.delete_many(request)
        if "uploads" in request.query:
            self.uploads[name := uuid.uuid4().hex] = {}
            return document("InitiateMultipartUploadResult", leaves(UploadId=name))
        if "uploadId" in request.query:
            return self.continue_upload(request)
        self.check(request)
        if request.method == "DELETE":
            self.objects.pop(request.key, None)
            return 204, {}, b""
        if "x-amz-copy-source" in request.headers:
            copy = self.objects[request.key] = self.source(request)
            return document("CopyObjectResult", leaves(ETag=copy.etag))
        self.put(request.key, request.body, request.headers.get("content-encoding"))
        return 200, {"ETag": self.objects[request.key].etag}, b""

    def find(self, key, etag=None):
        if key not in self.objects:
            raise Refusal(404, "NoSuchKey")
        if etag not in (None, self.objects[key].etag):
            raise Refusal(412, "PreconditionFailed")
        return self.objects[key]

    def check(self, request):
        if "if-match" in request.headers:
            self.find(request.key, request.headers["if-match"])
        if "if-none-match" in request.headers and request.key in self.objects:
            raise Refusal(412, "PreconditionFailed")

    def source(self, request):
        key = unquote(request.headers["x-amz-copy-source"]).partition("/")[2]
        return self.find(key, request.headers.get("x-amz-copy-source-if-match"))

    def read(self, request):
        data, etag, encoding = self.find(request.key, request.headers.get("if-match"))
        headers = {"ETag": etag} | ({"Content-Encoding": encoding} if encoding else {})
        if "range" not in request.headers:
            return 200, headers, data
        first, end = span(request.headers["range"], len(data))
        headers["Content-Range"] = f"bytes {first}-{end - 1}/{len(data)}"
        return 206, headers, data[first:end]

    def list(self, query):
        prefix, entries = query["prefix"], {}
        for key, found in sorted(self.objects.items()):
            name, slash, _ = key.removeprefix(prefix).partition("/")
            if not key.startswith(prefix):
                continue
            if slash and "delimiter" in query:
                entries[f"<CommonPrefixes>{leaves(Prefix=f'{prefix}{name}/')}</CommonPrefixes>"] = 1
            else:
                fields = leaves(Key=key, Size=len(found.data), ETag=found.etag)
                entries[f"<Contents>{fields}</Contents>"] = 1
        first = int(query.get("continuation-token", 0))
        end = first + int(query["max-keys"])
        more = leaves(IsTruncated=str(end < len(entries)).lower(), NextContinuationToken=end)
        return document("ListBucketResult", more + "".join([*entries][first:end]))

    def delete_many(self, request):
        for key in re.findall("<Key>(.*?)</Key>", request.body.decode()):
            self.objects.pop(key, None)
        return document("DeleteResult", "<Deleted></Deleted>")

    def continue_upload(self, request):
        if (parts := self.uploads.get(request.query["uploadId"])) is None:
            raise Refusal(404, "NoSuchUpload")
        if request.method == "PUT":
            return self.add_part(request, parts)
        if request.method == "POST":
            self.check(request)
            pieces = [parts[int(n)] for n in re.findall(rb"<PartNumber>(\d+)", request.body)]
            self.check_sizes([len(piece) for piece in pieces])
            # Unlike AWS's, it tells nothing about the parts.
            etag = f'"{uuid.uuid4().hex}-{len(pieces)}"'
            self.objects[request.key] = Object(b"".join(pieces), etag)
        del self.uploads[request.query["uploadId"]]
        if request.method == "DELETE":
            return 204, {}, b""
        return document("CompleteMultipartUploadResult", leaves(ETag=etag))

    def add_part(self, request, parts):
        number = int(request.query["partNumber"])
        if "x-amz-copy-source" not in request.headers:
            parts[number] = request.body
            return 200, {"ETag": etag_of(request.body)}, b""
        data = self.source(request).data
        if wanted := request.headers.get("x-amz-copy-source-range"):
            data = data[slice(*span(wanted, len(data)))]
        parts[number] = data
        return document("CopyPartResult", leaves(ETag=etag_of(data)))

    def check_sizes(self, sizes):
        if min(sizes[:-1], default=SMALLEST_PART) < SMALLEST_PART:
            raise Refusal(400, "EntityTooSmall")


class R2(Aws):
    """Equal parts, no condition on a copied part or a delete, and CRC32 only for parts."""

    def answer(self, request):
        is_part = "partNumber" in request.query
        lacking = "x-amz-copy-source-if-match" if is_part else "x-amz-checksum-crc32"
        if lacking in request.headers or (
            request.method == "DELETE" and "if-match" in request.headers
        ):
            raise Refusal(501, "NotImplemented")
        return super().answer(request)

    def check_sizes(self, sizes):
        super().check_sizes(sizes)
        if len(set(sizes[:-1])) > 1 or sizes[-1] > sizes[0]:
            raise Refusal(400, "InvalidPart")


class Google(Aws):
    """No UploadPartCopy or bulk delete, conditions only on reads, and gzip is unzipped."""

    def check(self, request):
        pass

    def delete_many(self, request):
        raise Refusal(400, "NotImplemented")

    def add_part(self, request, parts):
        if "x-amz-copy-source" in request.headers:
            raise Refusal(400, "NotImplemented")
        return super().add_part(request, parts)

    def read(self, request):
        # Its front end rewrites this header before the signature is checked.
        if "accept-encoding" in request.headers.get("authorization", ""):
            raise Refusal(403, "SignatureDoesNotMatch")
        data, etag, encoding = self.find(request.key, request.headers.get("if-match"))
        stored = {
            "x-goog-stored-content-encoding": encoding or "identity",
            "x-goog-stored-content-length": len(data),
        }
        if encoding == "gzip" and "gzip" not in request.headers.get("accept-encoding", ""):
            unzipped = {"ETag": f"W/{etag}", "Warning": "214 UploadServer gunzipped"}
            return 200, stored | unzipped | {"Connection": "close"}, gzip.decompress(data)
        status, headers, body = super().read(request)
        return status, headers | stored, body


@contextlib.contextmanager
def serving(store):
    """Yields the store's endpoint."""
    lock = threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            target = urlsplit(self.path)
            request = Request(
                self.command,
                unquote(target.path).removeprefix("/mock").removeprefix("/"),
                dict(parse_qsl(target.query, keep_blank_values=True)),
                {name.lower(): value for name, value in self.headers.items()},
                self.rfile.read(int(self.headers.get("Content-Length", 0))),
            )
            with lock:
                store.requests.append(request)
                try:
                    store.before(request)
                    status, headers, body = store.answer(request)
                except Refusal as refusal:
                    status, code = refusal.args
                    _, headers, body = document("Error", leaves(Code=code))
                if status == 200 and store.loses_reply(request):
                    self.close_connection = True
                    return
            self.send_response(status)
            length = {} if "Connection" in headers else {"Content-Length": len(body)}
            for name, value in (headers | length).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_PUT = do_POST = do_DELETE = do_GET

        def log_message(self, *arguments):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *arguments):
            """The client hangs up on what it has cancelled."""

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
