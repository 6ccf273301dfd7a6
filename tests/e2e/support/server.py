"""A file server on loopback that logs every request and misbehaves on demand."""

import base64
import contextlib
import hashlib
import math
import re
import socket
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

SOURCE_FOLDERS = {
    "conda": "conda",
    "pypi": "pypi/simple",
    "nvidia": "nvidia",
    "pytorch": "pytorch",
}
ARTIFACT_SUFFIXES = (".conda", ".tar.bz2", ".whl", ".tar.gz", ".tar.xz", ".zip")
CONTENT_TYPES = {".html": "text/html", ".json": "application/json"}
PATIENCE_SECONDS = 20


def sources_at(url):
    return {name: f"{url}/{folder}" for name, folder in SOURCE_FOLDERS.items()}


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    time: float = field(default_factory=time.monotonic)
    status: int = 0
    sent: int = 0

    @property
    def path(self):
        return unquote(urlsplit(self.target).path)

    @property
    def is_proxied(self):
        return not self.target.startswith("/")

    @property
    def first_byte(self):
        match = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
        return int(match[1]) if match else 0


@dataclass
class Response:
    status: int
    headers: dict = field(default_factory=dict)
    body: bytes = b""
    cut_after: int | None = None


@dataclass
class Rule:
    pattern: str
    behaviour: object
    times: float


class Site:
    """Serves `root` with ranges and validators. It answers proxy requests from `root` too."""

    def __init__(self, root, host="127.0.0.1"):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root
        self.requests = []
        self.honours_ranges = True
        self.validator = "ETag"
        self.max_age = 0
        self._rules = []
        self._lock = threading.Lock()
        self._server = _Server((host, 0), _Handler)
        self._server.site = self
        self.address = f"{host}:{self._server.server_port}"
        self.url = f"http://{self.address}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def put(self, path, data):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        return f"{self.url}/{path}"

    def on(self, pattern, behaviour, times=math.inf):
        """Pass answers to GETs of matching paths through `behaviour(request, response)`."""
        self._rules.append(Rule(pattern, behaviour, times))

    def reset(self):
        self._rules.clear()
        self.requests.clear()

    def gets(self, pattern="*"):
        return [r for r in self.requests if r.method == "GET" and fnmatch(r.path, pattern)]

    def downloads(self):
        """The file names of the packages asked for."""
        names = (request.path.rpartition("/")[2] for request in self.gets())
        return sorted({name for name in names if name.endswith(ARTIFACT_SUFFIXES)})

    def bytes_sent(self, pattern):
        return sum(request.sent for request in self.gets(pattern))

    def answer(self, request):
        self.requests.append(request)
        if request.method == "CONNECT":
            return Response(403)
        response = self._read(request)
        for behaviour in self._take_behaviours(request):
            response = behaviour(request, response)
        return response

    def _take_behaviours(self, request):
        if request.method != "GET":
            return []
        with self._lock:
            rules = [r for r in self._rules if r.times > 0 and fnmatch(request.path, r.pattern)]
            for rule in rules:
                rule.times -= 1
        return [rule.behaviour for rule in rules]

    def _read(self, request):
        file = self.root / request.path.lstrip("/")
        if file.is_dir():
            if not request.path.endswith("/"):
                return Response(301, {"Location": f"{request.path}/"})
            file /= "index.html"
        if not file.is_file():
            return Response(404)
        body = file.read_bytes()
        version, condition = self._version_of(file)
        headers = {
            "Content-Type": CONTENT_TYPES.get(file.suffix, "application/octet-stream"),
            "Cache-Control": f"max-age={self.max_age}",
            self.validator: version,
        }
        if request.headers.get(condition) == version:
            return Response(304, headers)
        if not self.honours_ranges:
            return Response(200, headers, body)
        return _ranged(request, {**headers, "Accept-Ranges": "bytes"}, body)

    def _version_of(self, file):
        if self.validator == "ETag":
            return f'"{hashlib.sha256(file.read_bytes()).hexdigest()[:16]}"', "If-None-Match"
        return formatdate(file.stat().st_mtime, usegmt=True), "If-Modified-Since"


def _ranged(request, headers, body):
    match = re.fullmatch(r"bytes=(\d*)-(\d*)", request.headers.get("Range", ""))
    if not match:
        return Response(200, headers, body)
    size = len(body)
    if match[1]:
        first, last = int(match[1]), min(int(match[2] or size), size - 1)
    else:
        first, last = max(size - int(match[2]), 0), size - 1
    if first > last:
        return Response(416, {"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {first}-{last}/{size}"
    return Response(206, headers, body[first : last + 1])


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Tests kill clients on purpose.
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self):
        request = Request(self.command, self.path, self.headers)
        response = self.server.site.answer(request)
        body = b"" if self.command == "HEAD" else response.body[: response.cut_after]
        request.status, request.sent = response.status, len(body)
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        if response.status != 304:
            self.send_header("Content-Length", len(response.body))
        self.end_headers()
        self.wfile.write(body)
        self.close_connection |= response.cut_after is not None

    do_HEAD = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def refusing_url():
    """An address that refuses connections: the port is ours, but nothing listens on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}"


def status(code, headers=None):
    return lambda _request, _response: Response(code, headers or {})


def replace_body(body):
    return lambda _request, _response: Response(200, {}, body)


def redirect_to(url):
    return lambda request, _response: Response(302, {"Location": url + request.path})


def cut_after(count):
    def behaviour(_request, response):
        response.cut_after = count
        return response

    return behaviour


def flip_byte(offset):
    """Invert the byte at `offset` of the file, in whichever range carries it."""

    def behaviour(request, response):
        index = offset - (request.first_byte if response.status == 206 else 0)
        if 0 <= index < len(response.body):
            body = bytearray(response.body)
            body[index] ^= 0xFF
            response.body = bytes(body)
        return response

    return behaviour


def after(action):
    """Answer normally, once `action()` has returned."""

    def behaviour(_request, response):
        action()
        return response

    return behaviour


def basic_token(user, password):
    return base64.b64encode(f"{user}:{password}".encode()).decode()


def require_login(user, password):
    def behaviour(request, response):
        if request.headers.get("Authorization") == f"Basic {basic_token(user, password)}":
            return response
        return Response(401, {"WWW-Authenticate": 'Basic realm="packages"'})

    return behaviour


class Gate:
    """Holds answers back until opened, to catch a client in the middle of its work."""

    def __init__(self):
        self._reached = threading.Event()
        self._opened = threading.Event()

    def __call__(self, _request, response):
        self._reached.set()
        self._opened.wait(2 * PATIENCE_SECONDS)
        return response

    def wait_for_client(self):
        assert self._reached.wait(PATIENCE_SECONDS), "no request reached the gate"

    def open(self):
        self._opened.set()
