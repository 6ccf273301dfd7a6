"""Where credentials come from, and where they must not go."""

from dataclasses import replace
from fnmatch import fnmatch

import pytest

from support.images import Image, build, layer, on_base, push
from support.registries import (
    IDENTITY_TOKEN,
    LOGIN,
    PASSWORD,
    SECRETS,
    USER,
    Front,
    docker_config,
    install_helper,
    install_program,
    log_in,
)
from support.server import Response, basic_token, redirect_to, status
from support.trees import files_containing

WRONG_LOGIN = {"auth": basic_token(USER, "wr0ng-password")}
with_basic = pytest.mark.parametrize("auth", ["basic"])
with_token = pytest.mark.parametrize("auth", ["token"])
with_either = pytest.mark.parametrize("auth", ["basic", "token"])


@pytest.fixture(autouse=True)
def recipe(rigup, tool):
    rigup.recipe("conda: [tool]")


@pytest.fixture
def upload_base(base, readers, registry):
    def upload(repository="private/base"):
        image = base.publish(layer({"etc/marker": "base"}))
        readers.upload(base, f"{registry.address}/{repository}")
        return Image(base, image)

    return upload


def once_logged_in(behaviour):
    return lambda request, response: response if response.status == 401 else behaviour(request, response)


def assert_pushes(rigup, registry, through=None, **options):
    digest = push(rigup, f"{(through or registry).address}/app", **options)
    assert registry.tags("app") == {"latest": digest}


@with_either
def test_credentials_end_up_nowhere(rigup, readers, registry, tokens, upload_base):
    upload_base()
    log_in(rigup, registry.address)
    rigup.recipe(on_base(f"{registry.address}/private/base"))
    done = rigup.ok("-v", "image", "--push", f"{registry.address}/app")
    image = readers.download(f"{registry.address}/app")
    places = (rigup.project, rigup.cache, image.layout.folder, readers.unpack(image))
    for secret in (*SECRETS, *tokens.issued):
        assert secret not in done.stdout + done.stderr
        assert not [path for place in places for path in files_containing(place, secret)]


@with_either
@pytest.mark.parametrize("login", [None, WRONG_LOGIN], ids=["missing", "wrong"])
def test_refused_login_says_how_to_log_in(rigup, registry, login):
    docker_config(rigup, auths={registry.address: login} if login else {"other.example.org": LOGIN})
    message = rigup.fails("-v", "image", "--push", f"{registry.address}/app", saying=[registry.address, "login"])
    assert "wr0ng-password" not in message
    assert WRONG_LOGIN["auth"] not in message


@with_basic
@pytest.mark.parametrize(
    ("variable", "value", "file"),
    [
        ("DOCKER_CONFIG", "docker", "docker/config.json"),
        ("REGISTRY_AUTH_FILE", "logins.json", "logins.json"),
        ("XDG_RUNTIME_DIR", "run", "run/containers/auth.json"),
    ],
)
def test_variable_names_the_credential_file(rigup, registry, variable, value, file):
    docker_config(rigup, rigup.root / file, auths={registry.address: LOGIN})
    assert_pushes(rigup, registry, env={variable: rigup.root / value})


@with_basic
@pytest.mark.parametrize(
    ("key", "login"),
    [("https://{}/v1/", LOGIN), ("{}", {"username": USER, "password": PASSWORD})],
    ids=["url", "username-and-password"],
)
def test_other_forms_of_an_entry(rigup, registry, key, login):
    docker_config(rigup, auths={key.format(registry.address): login})
    assert_pushes(rigup, registry)


@with_basic
def test_credential_store(rigup, registry):
    install_helper(rigup, "vault", {registry.address: (USER, PASSWORD)})
    docker_config(rigup, auths={registry.address: {}}, credsStore="vault")
    assert_pushes(rigup, registry)


@with_basic
def test_registrys_own_helper_comes_first(rigup, registry):
    install_helper(rigup, "cloud", {registry.address: (USER, PASSWORD)})
    install_helper(rigup, "vault", {registry.address: (USER, "wrong")})
    docker_config(
        rigup, auths={registry.address: WRONG_LOGIN}, credsStore="vault", credHelpers={registry.address: "cloud"}
    )
    assert_pushes(rigup, registry)


@with_basic
@pytest.mark.parametrize("installed", [False, True], ids=["missing", "broken"])
def test_helper_that_does_not_work_is_named(rigup, registry, installed):
    if installed:
        install_program(rigup, "docker-credential-cloud", "echo 'session expired' >&2; exit 1")
    docker_config(rigup, credHelpers={registry.address: "cloud"})
    rigup.fails("image", "--push", f"{registry.address}/app", saying=["docker-credential-cloud"])


@with_basic
def test_broken_credential_file_is_named_but_not_quoted(rigup, registry):
    file = docker_config(rigup, auths={registry.address: LOGIN})
    file.write_text(file.read_text().rstrip('"}'))
    assert LOGIN["auth"] not in rigup.fails("image", "--push", f"{registry.address}/app", saying=["config.json"])


@with_token
@pytest.mark.parametrize("place", ["file", "helper"])
def test_identity_token(rigup, registry, place):
    install_helper(rigup, "vault", {registry.address: ("<token>", IDENTITY_TOKEN)})
    in_file = {"auths": {registry.address: {"auth": basic_token(USER, ""), "identitytoken": IDENTITY_TOKEN}}}
    docker_config(rigup, **(in_file if place == "file" else {"credsStore": "vault"}))
    assert_pushes(rigup, registry)


@with_token
@pytest.mark.parametrize("field", ["token", "access_token"])
def test_public_base_needs_no_login(rigup, registry, tokens, upload_base, field):
    original = upload_base("public/base")
    tokens.field = field
    install_helper(rigup, "vault", {})
    docker_config(rigup, credsStore="vault")
    assert build(rigup, on_base(f"{registry.address}/public/base")).layers[0] == original.layers[0]


@with_token
def test_mount_gets_a_token_for_both_repositories(rigup, registry, front, upload_base):
    upload_base()
    log_in(rigup, front.address)
    rigup.recipe(on_base(f"{front.address}/private/base"))
    assert_pushes(rigup, registry, front)
    assert 201 in [request.status for request in front.matching("POST *mount=*")]


@with_token
@pytest.mark.parametrize("step", ["POST */blobs/uploads/*", "P[AU]* */blobs/uploads/*", "PUT */manifests/*"])
def test_token_that_expires_during_a_push_is_renewed(rigup, registry, front, step):
    expired = []

    def expire_once(request, _response):
        token = request.headers.get("Authorization")
        if token and not expired and fnmatch(request.line, step):
            expired.append(token)
        # Without its token, the request gets the registry's own challenge.
        if token in expired:
            del request.headers["Authorization"]
        return front.forward(request)

    front.instead("*", expire_once)
    log_in(rigup, front.address)
    assert_pushes(rigup, registry, front)
    assert expired


@with_either
def test_redirect_to_another_host_carries_no_credentials(rigup, other_site, base, front, upload_base):
    original = upload_base()
    for each in original.blobs:
        other_site.put(each["digest"], base.blob(each).read_bytes())

    def to_storage(request, _response):
        return Response(307, {"Location": f"{other_site.url}/{request.path.rpartition('/')[2]}?signature=abc"})

    front.on("GET */blobs/*", once_logged_in(to_storage))
    log_in(rigup, front.address)
    assert build(rigup, on_base(f"{front.address}/private/base")).layers[0] == original.layers[0]
    assert {request.headers.get("Authorization") for request in other_site.requests} == {None}


@with_basic
def test_challenge_from_a_redirects_target_is_not_answered(rigup, other_site, front, upload_base):
    upload_base()
    front.on("GET */blobs/*", once_logged_in(redirect_to(other_site.url)))
    other_site.on("*", status(401, {"WWW-Authenticate": f'Bearer realm="{other_site.url}/token",service="storage"'}))
    log_in(rigup, front.address)
    rigup.recipe(on_base(f"{front.address}/private/base"))
    rigup.fails("image", "-o", "out")
    assert {request.headers.get("Authorization") for request in other_site.requests} == {None}


@with_basic
def test_upload_address_on_another_host_gets_no_credentials(rigup, tmp_path, registry, front, certificates):
    with Front(tmp_path / "storage", registry, certificates, host="127.0.0.2") as storage:

        def elsewhere(_request, response):
            headers = {name: str(value).replace(front.url, storage.url) for name, value in response.headers.items()}
            return replace(response, headers=headers)

        front.on("POST */blobs/uploads/*", elsewhere)
        log_in(rigup, front.address)
        rigup.fails("image", "--push", f"{front.address}/app")
    assert {request.headers.get("Authorization") for request in storage.requests} == {None}
