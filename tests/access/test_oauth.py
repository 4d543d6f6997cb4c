"""The server as an OAuth resource server."""

import time

import jwt
import pytest
from mcp.client.oauth import InMemoryOAuthStore, OAuthApp

from tests.support import ERAS, build, connect, serve_http
from tests.support.serving import audit_lines, log_file, wait_until

from .issuer import rsa_key
from .team import FILES, Team, bearer, new_http

CLIENT_DOCUMENT = "https://127.0.0.1/client.json"


async def sign_in(auth, challenge):
    request = await auth.start_authorization(challenge)
    with new_http() as browser:
        await auth.finish_authorization(browser.get(request.url).headers["Location"])


@pytest.mark.parametrize("era", ERAS)
def test_the_sdk_client_discovers_signs_in_and_steps_up(team, issuer, upstream, era):
    app = OAuthApp(
        "test",
        store=InMemoryOAuthStore(),
        redirect_uri="http://127.0.0.1/{issuer_hash}/callback",
        client_metadata_url=CLIENT_DOCUMENT,
        authorization_handler=sign_in,
    )
    earlier = len(issuer.asked("/authorize"))
    with connect(team.url, era, auth=app.auth(team.url, user_id="olga")) as session:
        session.data("team_list_items")
        session.data("team_read_payroll")
    first, second = (request.query for request in issuer.asked("/authorize")[earlier:])
    assert (first["client_id"], first["resource"]) == (CLIENT_DOCUMENT, team.url)
    assert (first["scope"], second["scope"]) == ("mcp", "mcp payroll:read")
    assert [request.path for request in upstream.requests] == ["/items", "/payroll"]
    assert not any("Authorization" in request.headers for request in upstream.requests)
    assert [(line["user"], line["status"]) for line in audit_lines(team.folder)[-2:]] == [
        ("olga", "forbidden"),
        ("olga", "ok"),
    ]
    assert "eyJ" not in log_file(team.folder).read_text(encoding="utf-8")


def test_the_metadata_names_the_resource_and_its_issuer(team, issuer):
    route = "/.well-known/oauth-protected-resource/mcp"
    assert f'resource_metadata="{team.at(route)}"' in team.post({}).headers["WWW-Authenticate"]
    metadata = team.get(route).json()
    assert (metadata["resource"], metadata["authorization_servers"]) == (team.url, [issuer.issuer])


def test_bad_tokens_get_401(team, issuer, upstream):
    claims = jwt.decode(issuer.token(team.url), options={"verify_signature": False})
    tokens = {
        "forged": issuer.token(team.url, key=rsa_key()),
        "expired": issuer.token(team.url, exp=time.time() - 1),
        "without expiry": issuer.token(team.url, exp=None),
        "not yet good": issuer.token(team.url, nbf=time.time() + 300),
        "for another server": issuer.token(team.at("/other")),
        "for no server": issuer.token(None),
        "of another issuer": issuer.token(team.url, iss=issuer.url),
        "of nobody": issuer.token(team.url, sub=None),
        "unsigned": jwt.encode(claims, None, "none", {"kid": "first"}),
        "symmetric": jwt.encode(claims, "k" * 32, "HS256", {"kid": "first"}),
        "garbled": "e30.e30.e30",
    }
    for flaw, token in tokens.items():
        response = team.post(bearer(token), "tools/call", name="team_list_items")
        assert response.status_code == 401, flaw
        assert 'error="invalid_token"' in response.headers["WWW-Authenticate"]
    assert upstream.requests == []


def test_a_remembered_token_still_expires(team, issuer):
    expiry = int(time.time()) + 2
    headers = bearer(issuer.token(team.url, exp=expiry))
    assert team.post(headers).status_code == 200 or time.time() >= expiry
    wait_until(lambda: time.time() > expiry)
    assert team.post(headers).status_code == 401


def test_a_new_key_is_fetched_and_unknown_ones_do_not_flood_the_issuer(team, issuer):
    assert team.post(bearer(issuer.token(team.url))).status_code == 200
    issuer.add_key("second")
    assert team.post(bearer(issuer.token(team.url, "second"))).status_code == 200
    fetched = len(issuer.asked("/keys"))
    for number in range(10):
        token = issuer.token(team.url, f"made-up-{number}", issuer.keys["second"])
        assert team.post(bearer(token)).status_code == 401
    assert len(issuer.asked("/keys")) - fetched < 3


@pytest.mark.parametrize(
    ("groups", "lists_payroll", "lists_items"),
    [("Shop Staff", True, True), (["Guests", "x"], False, True), (["staff"], False, False)],
)
def test_a_claim_gives_roles(team, issuer, groups, lists_payroll, lists_items):
    listing = team.post(bearer(issuer.token(team.url, groups=groups))).json()["result"]["tools"]
    names = {tool["name"] for tool in listing}
    assert ("team_read_payroll" in names, "team_list_items" in names) == (
        lists_payroll,
        lists_items,
    )


def test_missing_scopes_get_403_with_all_that_is_needed(team, issuer, upstream):
    token = issuer.token(team.url, scope=None, scp=["mcp", "refund"])
    response = team.post(bearer(token), "tools/call", name="team_read_payroll")
    assert response.status_code == 403
    challenge = response.headers["WWW-Authenticate"]
    assert 'error="insufficient_scope"' in challenge
    assert 'scope="mcp payroll:read refund"' in challenge
    assert team.post(bearer(issuer.token(team.url, scope="refund"))).status_code == 403
    assert upstream.requests == []


def test_no_step_up_is_offered_for_a_tool_outside_the_role(team, issuer):
    token = issuer.token(team.url, groups=["Guests"])
    assert team.call(token, "team_read_payroll")["error"]["code"] == "forbidden"


def test_a_scope_counts_as_those_that_it_implies(tmp_path, issuer, upstream):
    """Entra wants to be asked for the full name, and puts the bare one in the token."""
    implied = {"mcp": "api://shop/mcp", "admin": ["mcp", "pay"], "pay": ["payroll:read", "admin"]}
    oauth = {"issuer": issuer.issuer, "scopes": ["api://shop/mcp"], "implied_scopes": implied}
    tools = {"readPayroll": {"scopes": ["payroll:read"]}}
    source = {"openapi": "shop.json", "url": upstream.url, "tools": tools}
    overlay = {"name": "team", "access": {"oauth": oauth}, "sources": {"shop": source}}
    with serve_http(build(tmp_path, overlay, FILES)) as server:
        team = Team(server.url)
        assert 'scope="api://shop/mcp"' in team.post({}).headers["WWW-Authenticate"]

        def status(scope, tool):
            token = issuer.token(team.url, scope=None, scp=scope)
            return team.post(bearer(token), "tools/call", name=tool).status_code

        assert [status(scope, "team_list_items") for scope in ("mcp", "other")] == [200, 403]
        assert [status(scope, "team_read_payroll") for scope in ("admin", "mcp")] == [200, 403]
    assert [request.path for request in upstream.requests] == ["/items", "/payroll"]
