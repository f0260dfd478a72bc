"""Sign-in, against an issuer that the tests run on loopback."""

import asyncio
import socket
import subprocess
import threading
import time
from contextlib import ExitStack
from types import SimpleNamespace

import httpx2
import jwt
import pytest
import uvicorn
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from issuers import Key, running_issuer
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from programs import eventually, free_port
from servers import ERAS, bare, client_of, export, greeting, log_of, on_http, on_stdio, under_uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount

from prompt_kit.runtime.collection import server_for
from prompt_kit.runtime.kit_error import KitError
from prompt_kit.runtime.serving.http import oauth
from prompt_kit.runtime.serving.http.access import Access
from prompt_kit.runtime.serving.http.app import App

CELLS = [
    """
import asyncio, threading
from mcp.server.auth.middleware.auth_context import get_access_token
from prompt_kit import Collection, kit, later, suggest

def caller():
    token = get_access_token()
    return token.subject if token else "nobody"

BOTH = threading.Barrier(2)

def meet():
    if get_access_token():
        BOTH.wait(20)

@kit.prompt
def plain(wait: bool = False):
    if wait:
        meet()
    return caller()

@kit.prompt
async def awaiting(wait: bool = False):
    if wait:
        await asyncio.to_thread(meet)
    return caller()

@kit.prompt
def completed(who: suggest(lambda: [caller()])):
    return who

@kit.resource("who://am/i")
def page():
    return caller()

@kit.prompt
def follow(start: bool = False):
    if not start:
        return "Not following."
    @kit.refresh(every=0.02)
    def followed():
        made = Collection()
        made.add_template("refreshed", caller())
        return made
    return "Following."

kit.add_template("computed", "{{ who }}", globals={"who": later(caller)})
""",
    "%%prompt template\nglobal caller\n---\n{{ caller() }}",
]
GREETING = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": greeting("2025-11-25")}
META = {"io.modelcontextprotocol/protocolVersion": ERAS[0], "io.modelcontextprotocol/clientCapabilities": {}}
ACCEPT = {"Accept": "application/json, text/event-stream"}
RESOURCE = "https://prompts.test/mcp"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    return export(tmp_path_factory.mktemp("sign-in"), *CELLS)


@pytest.fixture(scope="module")
def issuer():
    with running_issuer("/realms/team", "/realms/team/.well-known/openid-configuration") as issuer:
        yield issuer


@pytest.fixture(scope="module", params=["--http", "uvicorn"])
def url(request, server, issuer):
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    if request.param == "uvicorn":
        (server.parent / "app.py").write_text("import server\ncreate_app = lambda: server.create_app(tools=[])")
        env = {"PROMPT_KIT_OAUTH_ISSUER": issuer.url, "PROMPT_KIT_OAUTH_RESOURCE": url}
        serving = under_uvicorn(server.with_name("app.py"), env=env, port=port)
    else:
        serving = on_http(server, "--oauth-issuer", issuer.url, "--oauth-resource", url, "--tools", port=port)
    with serving:
        yield url


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def signed_in(url, mode, **options):
    return client_of(streamable_http_client(url, http_client=httpx2.AsyncClient(timeout=90, **options)), mode)


def statuses(url, token):
    """For a request of each era, which the SDK routes apart."""
    modern = GREETING | {"method": "prompts/list", "params": {"_meta": META}}
    routing = {"MCP-Protocol-Version": ERAS[0], "Mcp-Method": "prompts/list"}
    with httpx2.Client(headers=ACCEPT | bearer(token), timeout=90) as http:
        return {
            http.post(url, json=body, headers=more).status_code for body, more in [(GREETING, {}), (modern, routing)]
        }


@pytest.mark.parametrize("mode", ERAS)
def test_the_sdks_client_signs_in_and_all_author_code_knows_the_caller(url, issuer, mode):
    visits = []

    async def browse(address):
        visits.append(asyncio.create_task(asyncio.to_thread(httpx2.get, address, follow_redirects=True, timeout=90)))

    issuer.person = person = f"grace-{mode}"
    with signed_in(url, mode, auth=BrowserAuth("tests", open_url=browse)) as client:
        assert [client.text(name) for name in ("plain", "awaiting", "template", "computed")] == [person] * 4
        assert client.suggestions("completed", "who") == [person]
        assert client.read_resource("who://am/i").contents[0].text == person
        assert client.call_tool("awaiting").content[0].text == person
    assert len(visits) == 1


@pytest.mark.parametrize("mode", ERAS)
def test_callers_at_the_same_moment_are_kept_apart(url, issuer, mode):
    with ExitStack() as stack:
        tokens = [issuer.token(url, sub=name) for name in ("ada", "bob")]
        clients = [stack.enter_context(signed_in(url, mode, headers=bearer(token))) for token in tokens]
        for name in ("plain", "awaiting") * 2:
            started = [client.start(name, wait="true") for client in clients]
            assert [each.result().messages[0].content.text for each in started] == ["ada", "bob"]


def test_a_refresh_function_that_a_request_adds_does_not_keep_its_caller(url, issuer):
    with signed_in(url, ERAS[0], headers=bearer(issuer.token(url))) as client:
        client.text("follow", start="true")
        eventually(lambda: client.text("refreshed") == "nobody")


def test_a_session_is_its_owners_alone(url, issuer):
    opened = httpx2.post(url, json=GREETING, headers=ACCEPT | bearer(issuer.token(url)), timeout=90)
    if session := opened.headers.get("Mcp-Session-Id"):  # Under uvicorn there are none.
        headers = ACCEPT | bearer(issuer.token(url, sub="bob")) | {"Mcp-Session-Id": session}
        assert httpx2.post(url, json=GREETING | {"method": "ping"}, headers=headers, timeout=90).status_code == 404


@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_a_refusal_leads_to_the_metadata(url, issuer, method):
    response = httpx2.request(method, url, timeout=90)
    address = url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")
    assert (response.status_code, response.headers["WWW-Authenticate"]) == (
        401,
        f'Bearer resource_metadata="{address}"',
    )
    metadata = httpx2.get(address, timeout=90).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (url, [issuer.url])


def test_a_rotated_key_is_picked_up(url, issuer):
    old = issuer.token(url)
    issuer.keys = [Key()]
    eventually(lambda: statuses(url, issuer.token(url)) == {200})
    assert statuses(url, old) == {401}


def test_bad_tokens_are_refused(url, issuer):
    now, header, forged = int(time.time()), {"kid": issuer.keys[-1].id}, Key()
    forged.id = header["kid"]
    tokens = {
        "expired": issuer.token(url, exp=now - 2),
        "endless": issuer.token(url, exp=None),
        "early": issuer.token(url, nbf=now + 3600),
        "unsigned": jwt.encode(issuer.claims(url), None, "none", header),
        "symmetric": jwt.encode(issuer.claims(url), str(issuer.keys[-1].published()["x"]), "HS256", header),
        "another key": issuer.token(url, forged),
        "another audience": issuer.token(f"{url}/other"),
        "no audience": issuer.token(None),
        "another issuer": issuer.token(url, iss=issuer.origin),
        "no issuer": issuer.token(url, iss=None),
        "no JWT": "open-sesame",
    }
    assert {name: statuses(url, token) for name, token in tokens.items()} == {name: {401} for name in tokens}
    assert statuses(url, issuer.token(["other", url], iat=now + 20)) == {200}


def test_on_stdio_nobody_calls_and_nothing_of_it_is_loaded(server):
    env = {"PYTHONVERBOSE": "1", "PROMPT_KIT_OAUTH_ISSUER": "unread"}
    with on_stdio(server, env=env) as client:
        assert client.text("plain") == "nobody"
    imports = {line.split("'")[1] for line in log_of(server).splitlines() if line.startswith("import '")}
    assert "__main__._runtime.serving.stdio" in imports
    assert [name for name in imports if name.endswith(("jwt", "serving.http"))] == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [([], "go with --http"), (["--http", "0"], "cannot be reached")],
)
def test_a_start_that_cannot_work_ends_with_the_reason(server, flags, words):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings = ["--oauth-issuer", f"http://127.0.0.1:{deaf.getsockname()[1]}", "--oauth-resource", RESOURCE]
        done = subprocess.run(bare(server, *flags, *settings), input="", capture_output=True, text=True, timeout=90)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False)


@pytest.fixture
def own_issuer(monkeypatch):
    """For tests that change it. Any connection but to it fails the test."""
    get = httpx2.get
    with running_issuer() as issuer:
        monkeypatch.setattr(
            httpx2,
            "get",
            lambda url, **options: get(url, **options) if url.startswith(issuer.origin) else pytest.fail(url),
        )
        yield issuer


def sign_in(issuer_url):
    return Access.read(issuer=issuer_url, resource=RESOURCE).sign_in


@pytest.mark.parametrize(
    ("issuer_url", "resource", "token", "words"),
    [
        ("https://login.test", "", "", "--oauth-resource, or set .* PROMPT_KIT_OAUTH_RESOURCE"),
        ("", RESOURCE, "", "--oauth-issuer .* or set PROMPT_KIT_OAUTH_ISSUER"),
        ("http://login.test", RESOURCE, "", "needs https"),
        ("http://localhost.login.test", RESOURCE, "", "needs https"),
        ("login.test", RESOURCE, "", "does not fit --oauth-issuer"),
        ("https://login.test", "/mcp", "", "does not fit --oauth-resource"),
        ("https://login.test", f"{RESOURCE}#top", "", "no query or fragment"),
        ("https://login.test", RESOURCE, "open-sesame", "PROMPT_KIT_TOKEN cannot go with OAuth"),
    ],
)
def test_settings_that_cannot_work_are_refused(own_issuer, monkeypatch, issuer_url, resource, token, words):
    monkeypatch.setenv("PROMPT_KIT_TOKEN", token)
    with pytest.raises(KitError, match=words):
        Access.read(issuer=issuer_url, resource=resource)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda issuer: setattr(issuer, "metadata_path", "/"), "openid-configuration answers with the status 404"),
        (lambda issuer: setattr(issuer, "metadata", []), "gives no JSON object"),
        (lambda issuer: issuer.metadata.update(issuer="https://login.test"), "names the issuer 'https://login.test'"),
        (lambda issuer: issuer.metadata.pop("jwks_uri"), "has no jwks_uri"),
        (lambda issuer: issuer.metadata.update(jwks_uri="http://login.test/keys"), "without https"),
        (lambda issuer: setattr(issuer.keys[0], "published", lambda: {"kty": "oct", "k": "c2VjcmV0"}), "has no RSA"),
    ],
)
def test_an_issuer_that_cannot_be_used_is_refused(own_issuer, change, words):
    change(own_issuer)
    with pytest.raises(KitError, match=f"(?s){words}.*Check that --oauth-issuer"):
        sign_in(own_issuer.url)


@pytest.mark.parametrize(
    ("path", "given", "metadata_path"),
    [
        ("", "/", "/.well-known/oauth-authorization-server"),
        ("/", "", "/.well-known/openid-configuration"),
        ("/a/b", "/a/b", "/.well-known/oauth-authorization-server/a/b"),
        ("/a", "/a/", "/.well-known/openid-configuration/a"),
        ("/a/", "/a/", "/a/.well-known/openid-configuration"),
    ],
)
def test_an_issuer_is_found_and_keeps_its_own_spelling(kit, path, given, metadata_path):
    with running_issuer(path, metadata_path) as issuer:
        access = Access.read(issuer=issuer.origin + given, resource=RESOURCE)
        metadata = asyncio.run(in_memory(kit, access).get("/.well-known/oauth-protected-resource/mcp")).json()
        assert metadata["authorization_servers"] == [issuer.url]
        assert asyncio.run(access.sign_in.verify_token(issuer.token(RESOURCE)))


def in_memory(kit, access, address="127.0.0.1"):
    app = App(server_for(kit, stateless=True), access)

    async def as_if_bound(scope, receive, send):
        await app(scope | {"server": (address, 80)}, receive, send)

    return httpx2.AsyncClient(transport=httpx2.ASGITransport(as_if_bound), base_url="http://localhost")


def test_sign_in_counts_as_a_token_beyond_loopback(kit, own_issuer):
    access = Access.read(["prompts.test"], False, own_issuer.url, RESOURCE)
    access.check_binding("0.0.0.0")
    assert asyncio.run(in_memory(kit, access, "192.0.2.1").post("/mcp")).status_code == 401


def test_no_auth_does_not_turn_it_off(kit, own_issuer):
    assert asyncio.run(in_memory(kit, Access.read([], True, own_issuer.url, RESOURCE)).post("/mcp")).status_code == 401


def test_each_kind_of_key_and_claim_is_read(own_issuer):
    private = rsa.generate_private_key(65537, 2048)
    own_issuer.keys += [
        Key(private, "RS256"),
        Key(private, "PS384"),
        Key(ed25519.Ed25519PrivateKey.generate(), "EdDSA"),
    ]
    verify = sign_in(own_issuer.url).verify_token
    own_issuer.keys[0].id = None
    for key, scopes in zip(own_issuer.keys, [{"scope": "a b"}, {"scp": ["a", "b"]}] * 2, strict=True):
        token = asyncio.run(verify(own_issuer.token(RESOURCE, key, client_id=None, azp="app", team="x", **scopes)))
        assert (token.subject, token.client_id, token.scopes, token.claims["team"]) == ("ada", "app", ["a", "b"], "x")


def test_a_token_for_another_audience_is_logged_once(own_issuer, capsys):
    verify = sign_in(own_issuer.url).verify_token
    assert [asyncio.run(verify(own_issuer.token("api"))) for _ in range(2)] == [None, None]
    (line,) = capsys.readouterr().err.splitlines()
    assert "aud='api'" in line and f"aud='{RESOURCE}'" in line


def test_unknown_keys_share_one_fetch_which_holds_up_nobody_else(own_issuer, monkeypatch):
    monkeypatch.setattr(oauth, "PAUSE_SECONDS", 3600)
    monkeypatch.setattr(oauth, "FETCH_SECONDS", 90)
    verify = sign_in(own_issuer.url).verify_token
    own_issuer.answering.clear()

    async def asking():
        unknown = asyncio.gather(*(verify(own_issuer.token(RESOURCE, Key())) for _ in range(20)))
        await asyncio.to_thread(eventually, lambda: own_issuer.key_fetches == 2)
        assert await verify(own_issuer.token(RESOURCE))
        assert not unknown.done()
        own_issuer.answering.set()
        return [*await unknown, *[await verify(own_issuer.token(RESOURCE, Key())) for _ in range(20)]]

    assert asyncio.run(asking()) == [None] * 40
    assert own_issuer.key_fetches == 2


def test_a_withdrawn_key_stops_working(own_issuer, monkeypatch):
    verify, token = sign_in(own_issuer.url).verify_token, own_issuer.token(RESOURCE)
    own_issuer.keys = [Key()]
    assert asyncio.run(verify(token))
    later = time.monotonic() + oauth.KEEP_SECONDS
    monkeypatch.setattr(oauth, "time", SimpleNamespace(monotonic=lambda: later))
    assert asyncio.run(verify(token)) is None


def test_an_outage_is_not_blamed_on_the_token(kit, own_issuer, monkeypatch, capsys):
    monkeypatch.setattr(oauth, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(oauth, "KEEP_SECONDS", 0)
    access = Access.read(issuer=own_issuer.url, resource=RESOURCE)
    known, expired = own_issuer.token(RESOURCE), own_issuer.token(RESOURCE, exp=1)
    own_issuer.keys.append(Key())
    own_issuer.is_down, new = True, own_issuer.token(RESOURCE)

    async def asking():
        http = in_memory(kit, access)
        for _ in range(2):
            response = await http.post("/mcp", headers=bearer(new))
            assert (response.status_code, "WWW-Authenticate" in response.headers) == (503, False)
            assert "issuer cannot be reached" in response.json()["error"]["message"]
        own_issuer.is_down = False
        assert await access.sign_in.verify_token(new)
        own_issuer.is_down = True
        assert await access.sign_in.verify_token(known)
        assert (await http.post("/mcp", headers=bearer(expired))).status_code == 401

    asyncio.run(asking())
    assert capsys.readouterr().err.count("Cannot renew the OAuth issuer's keys") == 2  # Once for each outage.


SCOPE = "api://app-id/prompts.read"


@pytest.mark.parametrize("way", ["flags", "variables"])
def test_an_audience_and_scopes_are_advertised_and_required(server, issuer, way):
    settings = {"issuer": issuer.url, "resource": RESOURCE, "audience": "app-id,api://app-id", "scope": f"{SCOPE} team"}
    if way == "flags":
        serving = on_http(server, *(f"--oauth-{name}={value}" for name, value in settings.items()))
    else:
        serving = under_uvicorn(
            server, env={f"PROMPT_KIT_OAUTH_{name.upper()}": each for name, each in settings.items()}
        )
    with serving as process:
        for audience, claims, status in [
            ("app-id", {"scp": "prompts.read team"}, 200),
            ("api://app-id", {"scp": ["team", "prompts.read"]}, 200),
            (["other", "app-id"], {"scope": f"team {SCOPE}"}, 200),
            ("app-id", {"scope": ["team"], "scp": "prompts.read"}, 200),
            ("app-id", {"scp": "prompts.read"}, 403),
            ("app-id", {"scp": "team api://other/prompts.read prompts.reader"}, 403),
            ("app-id", {}, 403),
            (RESOURCE, {"scp": "prompts.read team"}, 401),
        ]:
            assert statuses(process.url, issuer.token(audience, **claims)) == {status}, claims
        anonymous, lacking = (
            httpx2.post(process.url, headers=each, timeout=90).headers["WWW-Authenticate"]
            for each in ({}, bearer(issuer.token("app-id")))
        )
        assert f'scope="{SCOPE} team"' in anonymous and "error" not in anonymous
        assert f'scope="{SCOPE} team"' in lacking and 'error="insufficient_scope"' in lacking
        metadata = process.url.replace("/mcp", "/.well-known/oauth-protected-resource/mcp")
        assert httpx2.get(metadata, timeout=90).json()["scopes_supported"] == [SCOPE, "team"]


@pytest.mark.parametrize("scope", ["api://app-id/.default", 'a"b', "é"])
def test_a_scope_that_no_token_can_hold_is_refused(own_issuer, scope):
    with pytest.raises(KitError, match="No token holds the scope"):
        Access.read(issuer=own_issuer.url, resource=RESOURCE, scopes=[scope])


@pytest.mark.parametrize("setting", ["audiences", "scopes"])
def test_an_audience_or_a_scope_alone_does_not_leave_the_server_open(setting):
    with pytest.raises(KitError, match="needs the issuer's URL"):
        Access.read(**{setting: ["a"]})


def test_a_client_signs_in_to_a_mounted_app(kit, issuer):
    kit.add_template("hello", "Hello.")
    visits = []

    async def browse(address):
        visits.append(asyncio.create_task(asyncio.to_thread(httpx2.get, address, follow_redirects=True, timeout=90)))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/prompts/mcp"
        app = App(server_for(kit, stateless=True), Access.read(issuer=issuer.url, resource=url))
        site = uvicorn.Server(uvicorn.Config(Starlette(routes=[Mount("/prompts", app)]), log_config=None))
        (thread := threading.Thread(target=site.run, args=([listener],), daemon=True)).start()
        try:
            challenge = httpx2.post(url, timeout=90).headers["WWW-Authenticate"]
            assert httpx2.get(challenge.split('"')[1], timeout=90).json()["resource"] == url
            with signed_in(url, ERAS[0], auth=BrowserAuth("tests", open_url=browse)) as client:
                assert client.text("hello") == "Hello."
        finally:
            site.should_exit = True
            thread.join()
