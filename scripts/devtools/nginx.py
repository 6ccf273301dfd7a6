"""Serves a folder with nginx on a free loopback port."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import Template

from devtools.certificates import make_authority, make_loopback_certificate
from devtools.paths import TOOLS

SO_MAX_PACING_RATE = 47  # Linux; the socket module has no name for it
START_SECONDS = 30

# With no master process nginx keeps the caller's identity, so it reads whatever the caller can.
CONFIG = Template("""
daemon off;
master_process off;
$user
pid nginx.pid;
events { worker_connections 1000; }
http {
    log_format fields '$$server_protocol $$request_method $$request_uri $$status '
                      '$$http_range $$body_bytes_sent $$connection';
    access_log access.log fields;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    types { text/html html; application/json json; }
    default_type application/octet-stream;
    sendfile on;
    keepalive_requests 1000000;
    server {
        $listen
        root "$root";
    }
}
""")


@dataclass(frozen=True)
class Request:
    protocol: str
    method: str
    path: str
    status: int
    range: str | None
    bytes_sent: int
    connection: int


@dataclass(frozen=True)
class Server:
    url: str
    ca_file: Path | None
    access_log: Path
    """A line a request: protocol, method, path, status, Range (or -), body bytes, connection number."""

    def requests(self) -> list[Request]:
        rows = (line.split(" ") for line in self.access_log.read_text().splitlines())
        return [
            Request(protocol, method, path, int(status), None if span == "-" else span, int(sent), int(connection))
            for protocol, method, path, status, span, sent, connection in rows
        ]


@contextmanager
def serve(root: Path | str, *, tls: bool = False, rate: int | None = None) -> Iterator[Server]:
    """Serves `root`, over HTTP/2 as well when `tls`, and at most `rate` bytes a second on each connection."""
    with tempfile.TemporaryDirectory(prefix="rigup-nginx-") as name, _listen(rate) as listener:
        folder = Path(name)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        listen, ca_file = f"listen {address};", None
        if tls:
            authority = make_authority(folder)
            own = make_loopback_certificate(folder, authority)
            listen = f'listen {address} ssl; http2 on; ssl_certificate "{own.file}"; ssl_certificate_key "{own.key}";'
            ca_file = authority.file
        # As root nginx insists on a user and group that exist, and Debian lacks its default, nobody.
        user = "user root;" if os.geteuid() == 0 else ""
        (folder / "nginx.conf").write_text(CONFIG.substitute(user=user, listen=listen, root=Path(root).resolve()))
        with _running(folder, listener):
            yield Server(f"{'https' if tls else 'http'}://{address}", ca_file, folder / "access.log")


def _listen(rate: int | None) -> socket.socket:
    listener = socket.create_server(("127.0.0.1", 0), backlog=511)
    listener.setblocking(False)
    if rate is not None:
        # Accepted sockets inherit the kernel's pacing. nginx's own limit_rate lets the first second
        # of every request through at once, which would flatter a client that asks for many short ranges.
        listener.setsockopt(socket.SOL_SOCKET, SO_MAX_PACING_RATE, int(rate))
    return listener


@contextmanager
def _running(folder: Path, listener: socket.socket) -> Iterator[None]:
    errors = folder / "error.log"
    process = subprocess.Popen(
        [TOOLS / "sbin" / "nginx", "-p", folder, "-c", "nginx.conf", "-e", errors],
        env={"NGINX": f"{listener.fileno()};"},
        pass_fds=[listener.fileno()],
    )
    listener.close()  # If nginx dies, clients are refused rather than left waiting.
    try:
        deadline = time.monotonic() + START_SECONDS
        while not (folder / "nginx.pid").exists():
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"nginx did not start:\n{errors.read_text()}")
            time.sleep(0.005)
        yield
    finally:
        process.kill()
        process.wait()
