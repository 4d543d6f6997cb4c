"""Two stateless replicas on one Redis, behind nginx and under a path, with a search listing."""

from contextlib import ExitStack

import pytest

from tests.support import ERAS, build, serve_http
from tests.support.nginx import nginx
from tests.support.redis import redis_server
from tests.support.serving import free_port, wait_until

from .team import FILES, OVERLAY, TOKENS, Team, bearer, new_http, variables


@pytest.fixture(scope="module")
def redis():
    with redis_server(()) as running:
        yield running


@pytest.fixture(scope="module")
def proxied(tmp_path_factory, shop, issuer, redis):
    folder = build(tmp_path_factory.mktemp("proxied"), OVERLAY | {"listing": "search"}, FILES)
    port, *ports = (free_port() for _ in range(3))
    team = Team(f"http://127.0.0.1:{port}/tools/team/mcp", folder)
    env = variables(shop, issuer) | {"STATE": redis.url, "MCPGEN_SECRET_KEY": "shared" * 6}
    with ExitStack() as stack:
        flags = ("--stateless", "--public-url", team.url)
        stack.enter_context(serve_http(folder, *flags, env=env, port=ports[0]))
        env |= {"MCPGEN_PUBLIC_URL": team.at("/"), "GUEST": "the-guests-token-is-replaced"}
        team.replica = stack.enter_context(serve_http(folder, flags[0], env=env, port=ports[1])).url
        stack.enter_context(nginx(ports, "/tools/team", port))
        yield team


@pytest.mark.parametrize("era", ERAS)
def test_any_replica_answers_and_a_token_confirms_once(proxied, upstream, era):
    order = {"tool": "team_add_order", "arguments": {"note": era}}
    with proxied.connect("ann", era) as session:
        token = session.error("team_call_write_tool", order)["confirm_token"]
        order["arguments"]["confirm_token"] = token
        session.data("team_call_write_tool", order)
        assert session.error("team_call_write_tool", order)["code"] == "confirmation_required"
    assert len(upstream.requests) == 1


def test_tokens_and_metadata_name_the_public_url(proxied, issuer):
    link = (
        proxied.post({}).headers["WWW-Authenticate"].split('resource_metadata="')[1].split('"')[0]
    )
    assert link == proxied.at("/.well-known/oauth-protected-resource/mcp")
    with new_http() as http:
        assert {http.get(link).json()["resource"] for _ in range(2)} == {proxied.url}
    assert proxied.post(bearer(issuer.token(proxied.url))).status_code == 200
    assert proxied.post(bearer(issuer.token(proxied.replica))).status_code == 401


def test_a_proxy_may_leave_its_path_on(proxied):
    direct = Team(proxied.replica.replace("/mcp", "/tools/team/mcp"))
    assert direct.post(bearer("ann")).status_code == 200
    route = "/.well-known/oauth-protected-resource/tools/team/mcp"
    assert Team(proxied.replica).get(route).json()["resource"] == proxied.url


@pytest.mark.parametrize(
    ("caller", "tool", "scope"),
    [("read", "team_read_payroll", "payroll:read"), ("write", "team_refund", "refund")],
)
def test_a_tool_called_through_search_mode_steps_up(proxied, issuer, caller, tool, scope):
    name, headers = f"team_call_{caller}_tool", bearer(issuer.token(proxied.url))
    response = proxied.post(headers, "tools/call", name=name, arguments={"tool": tool})
    assert response.status_code == 403
    assert f'scope="mcp {scope}"' in response.headers["WWW-Authenticate"]


def test_the_pages_work_across_replicas(proxied, upstream):
    inbox = {"tool": "team_read_inbox"}
    link = proxied.call("ann", "team_call_read_tool", inbox)["error"]["url"]
    assert link.startswith(proxied.at("/credentials/"))
    with new_http(follow_redirects=True) as http:
        landed = http.get(proxied.at("/sign-in/oauth?next=/credentials"))
    assert (landed.status_code, landed.url) == (200, proxied.at("/credentials"))
    saved = proxied.enter("ann", "box", "key-for-all-replicas", "save")
    upstream.reset()
    assert (saved.url, saved.status_code) == (proxied.at("/credentials?saved"), 200)
    assert 'action="/tools/team/credentials"' in saved.text
    for _ in range(2):
        proxied.call("ann", "team_call_read_tool", inbox)
    assert [sent.headers["X-Mail"] for sent in upstream.requests] == ["key-for-all-replicas"] * 2


def test_a_page_session_ends_with_its_token(proxied):
    """Only one replica still has the guest's token, and nginx asks each in turn."""
    with new_http(headers={"Origin": proxied.url.partition("/tools")[0]}) as http:
        for _ in range(2):
            http.post(proxied.at("/sign-in"), data={"token": TOKENS["guest"]})
        assert {http.get(proxied.at("/credentials")).status_code for _ in range(2)} == {200, 401}


def test_readiness_follows_the_store_and_health_does_not(proxied, redis):
    assert [proxied.get("/readyz").status_code for _ in range(2)] == [200, 200]
    with redis.down():
        assert proxied.get("/readyz").status_code == 503
        assert proxied.get("/readyz?store=once").status_code == 200
        assert proxied.get("/healthz").status_code == 200
    wait_until(lambda: proxied.get("/readyz").status_code == 200)
