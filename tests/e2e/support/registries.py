"""What stands around a real registry: logins, a token server, and a proxy that misbehaves on demand."""

import base64
import http.client
import json
import math
import ssl
import subprocess
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from urllib.parse import parse_qs, urlsplit

from devtools.certificates import make_authority, make_loopback_certificate
from devtools.paths import tool
from support import server
from support.entries import script
from support.runner import write_text
from support.server import Request, Response, Site, basic_token

USER = "builder"
PASSWORD = "s3cret:pa55 word"
PASSWORD_BCRYPT = "$2b$04$VrwRLTFZqyaJwty9n7ape.cH5MXmkAO.aw6QVOg7PxHbnU0qO8h4e"
IDENTITY_TOKEN = "1dent1ty-t0ken"
LOGIN = {"auth": basic_token(USER, PASSWORD)}
SECRETS = (PASSWORD, LOGIN["auth"], IDENTITY_TOKEN)
SERVICE = "test-registry"
HOP_HEADERS = ("connection", "content-length", "transfer-encoding", "expect", "date", "server")


class Certificates:
    def __init__(self, folder):
        self.authority = make_authority(folder)
        self.server = make_loopback_certificate(folder, self.authority)


def basic_auth(folder):
    file = write_text(folder / "htpasswd", f"{USER}:{PASSWORD_BCRYPT}\n")
    return {"htpasswd": {"realm": SERVICE, "path": str(file)}}


def docker_config(machine, file=None, **config):
    return write_text(file or machine.home / ".docker/config.json", json.dumps(config))


def log_in(machine, address):
    docker_config(machine, auths={address: LOGIN})


def install_helper(machine, name, logins):
    """Puts docker-credential-NAME on PATH. `logins` has a user and a secret for each address."""
    answers = "".join(
        f"{address}) echo '{json.dumps({'ServerURL': address, 'Username': user, 'Secret': secret})}' ;;\n"
        for address, (user, secret) in logins.items()
    )
    unknown = "*) echo 'credentials not found in native keychain'; exit 1 ;;"
    install_program(machine, f"docker-credential-{name}", f'[ "$1" = get ] && case $(cat) in\n{answers}{unknown}\nesac')


def install_program(machine, name, body):
    folder, program = machine.root / "programs", script(body)
    write_text(folder / name, program.content).chmod(program.mode)
    machine.env["PATH"] = f"{folder}:{machine.env['PATH']}"


@dataclass
class Upload(Request):
    body: bytes = b""

    @property
    def query(self):
        return parse_qs(urlsplit(self.target).query)

    @property
    def line(self):
        return f"{self.method} {self.target}"


class _Handler(server._Handler):
    def do_GET(self):
        request = Upload(self.command, self.path, self.headers, body=self._read_body())
        response = self.server.site.answer(request)
        if response is None:
            self.close_connection = True
            return
        request.status = response.status
        self.send_response(response.status)
        for name, value in ({"Content-Length": len(response.body)} | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body[: response.cut_after])
        self.close_connection |= response.cut_after is not None

    do_HEAD = do_POST = do_PATCH = do_PUT = do_DELETE = do_GET

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self._read_exactly(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            size = int(self.rfile.readline() or b"0", 16)
            chunks.append(self._read_exactly(size + 2)[:size])
        return b"".join(chunks)

    def _read_exactly(self, size):
        if len(data := self.rfile.read(size)) < size:
            raise ConnectionAbortedError
        return data


class _Service(Site):
    """A site that takes every method, over TLS when it has certificates."""

    def __init__(self, root, certificates=None, **options):
        super().__init__(root, **options)
        self._server.RequestHandlerClass = _Handler
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates.server.file, certificates.server.key)
            self._server.socket = context.wrap_socket(
                self._server.socket, server_side=True, do_handshake_on_connect=False
            )
            self.url = f"https://{self.address}"


class TokenServer(_Service):
    """Lets anyone pull under public/, and the one user do anything."""

    def __init__(self, root, certificates):
        super().__init__(root, certificates)
        self.field = "token"
        self.issued = []
        self._signer = certificates.authority

    @property
    def registry_auth(self):
        names = {"service": SERVICE, "issuer": SERVICE}
        return {"token": {"realm": f"{self.url}/token", "rootcertbundle": str(self._signer.file), **names}}

    def answer(self, request):
        self.requests.append(request)
        if request.method == "POST":
            form, field = parse_qs(request.body.decode()), "access_token"
            logged_in = form.get("refresh_token") == [IDENTITY_TOKEN] or form.get("password") == [PASSWORD]
        else:
            form, field = request.query, self.field
            logged_in = request.headers.get("Authorization") == f"Basic {LOGIN['auth']}"
        anonymous = request.method == "GET" and "Authorization" not in request.headers
        if form.get("service") != [SERVICE] or not (logged_in or anonymous):
            return Response(401)
        scopes = (scope.split(":") for scope in " ".join(form.get("scope", [])).split())
        access = [
            {"type": kind, "name": name, "actions": actions.split(",") if logged_in else ["pull"]}
            for kind, name, actions in scopes
            if logged_in or name.startswith("public/")
        ]
        token = self._sign(access)
        self.issued.append(token)
        return Response(200, {"Content-Type": "application/json"}, json.dumps({field: token}).encode())

    def _sign(self, access):
        chain = [base64.b64encode(ssl.PEM_cert_to_DER_cert(self._signer.file.read_text())).decode()]
        claims = {"iss": SERVICE, "aud": SERVICE, "exp": int(time.time()) + 3600, "access": access}
        parts = ({"typ": "JWT", "alg": "ES256", "x5c": chain}, claims)
        message = b".".join(_base64url(json.dumps(part).encode()) for part in parts)
        der = subprocess.check_output([tool("openssl"), "dgst", "-sha256", "-sign", self._signer.key], input=message)
        return (message + b"." + _base64url(_bare_signature(der))).decode()


def _base64url(data):
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _bare_signature(der):
    """OpenSSL writes SEQUENCE { INTEGER r, INTEGER s }, and a JWT wants the two as 32 bytes each."""
    end_of_r = 4 + der[3]
    return b"".join(int.from_bytes(number).to_bytes(32) for number in (der[4:end_of_r], der[end_of_r + 2 :]))


class Front(_Service):
    """A registry in plain HTTP that passes requests on to a real one.

    `on("PUT */manifests/*", behaviour)` changes an answer once the registry has acted on the request, and
    `instead(...)` answers without asking it. An answer of None drops the connection.
    """

    def __init__(self, root, registry, certificates, **options):
        super().__init__(root, **options)
        self._registry = registry
        self._trust = ssl.create_default_context(cafile=certificates.authority.file)
        self._substitutes = []

    def instead(self, pattern, behaviour, times=math.inf):
        self._substitutes.append(server.Rule(pattern, behaviour, times))

    def reset(self):
        super().reset()
        self._substitutes.clear()

    def matching(self, pattern):
        return [request for request in self.requests if fnmatch(request.line, pattern)]

    def uploaded_bytes(self):
        return sum(len(request.body) for request in self.matching("* */blobs/uploads/*"))

    def answer(self, request):
        self.requests.append(request)
        if substitute := self._take(self._substitutes, request):
            return substitute(request, None)
        response = self.forward(request)
        behaviour = self._take(self._rules, request)
        return behaviour(request, response) if behaviour else response

    def forward(self, request):
        headers = {name: value for name, value in request.headers.items() if name.lower() not in HOP_HEADERS}
        # Clients list the media types that they take in one header or in several.
        headers["Accept"] = ", ".join(request.headers.get_all("Accept", ["*/*"]))
        connection = http.client.HTTPSConnection(self._registry.address, context=self._trust)
        try:
            connection.request(request.method, request.target, request.body, headers | {"X-Forwarded-Proto": "http"})
            reply = connection.getresponse()
            kept = {name: value for name, value in reply.getheaders() if name.lower() not in HOP_HEADERS}
            if request.method == "HEAD":
                kept["Content-Length"] = reply.getheader("Content-Length", 0)
            return Response(reply.status, kept, reply.read())
        finally:
            connection.close()

    def _take(self, rules, request):
        with self._lock:
            for rule in rules:
                if rule.times > 0 and fnmatch(request.line, rule.pattern):
                    rule.times -= 1
                    return rule.behaviour
        return None


def hang_up(_request, _response):
    return None


def registry_error(status, code, message):
    body = json.dumps({"errors": [{"code": code, "message": message}]}).encode()
    return lambda _request, _response: Response(status, {"Content-Type": "application/json"}, body)
