"""Which credentials reach the service."""

import itertools
import time
from urllib.parse import parse_qsl

import pytest

from mcpgen.runtime.backends.web.failures import failure
from mcpgen.runtime.backends.web.secrets import MAX_SECRETS
from mcpgen.runtime.common.errors import UpstreamDown
from tests.support import Upstream

BEARER = {"type": "bearer", "token": "${SHOP_TOKEN}"}
SCHEMES = {
    "a": BEARER,
    "b": {"type": "api_key", "name": "X-Key", "in": "header", "value": "${SHOP_KEY}"},
}


def test_the_configured_token_replaces_any_other(client, upstream, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "B")
    client(auth=BEARER).send(own_headers={"authorization": "Bearer A"})
    assert upstream.last.headers.get_all("Authorization") == ["Bearer B"]


def test_every_entry_of_a_list_is_sent_and_registered(client, upstream):
    shop = client(
        auth=[
            {"type": "basic", "username": "张三", "password": "p:ss"},
            {"type": "api_key", "in": "query", "name": "api key", "value": "a+b/c"},
            {"type": "api_key", "in": "cookie", "name": "sid", "value": "ours"},
        ],
        headers={"X-Tenant": "${TENANT:-north}", "X-App-Secret": "hush"},
    )
    shop.send("/x?q=1&api%20key=theirs", own_headers={"Cookie": "sid=theirs; lang=zh"})
    assert upstream.last.target == "/x?q=1&api%20key=a%2Bb%2Fc"
    assert upstream.last.headers["Authorization"] == "Basic 5byg5LiJOnA6c3M="
    assert upstream.last.headers["Cookie"] == "sid=ours; lang=zh"
    assert upstream.last.headers["X-Tenant"] == "north"
    assert shop.secrets == {"p:ss", "5byg5LiJOnA6c3M=", "a+b/c", "a%2Bb%2Fc", "ours", "hush"}


def test_an_unset_variable_is_named_and_can_be_filled_in_later(client, upstream, tmp_path):
    shop = client(auth=BEARER)
    assert shop.error().details == {"variable": "SHOP_TOKEN"}
    (tmp_path / "shop.env").write_text("SHOP_TOKEN=late\n")
    shop.send()
    assert upstream.last.headers["Authorization"] == "Bearer late"


@pytest.mark.parametrize(
    ("security", "variables", "sent"),
    [
        ([["a"], ["b"]], {"SHOP_TOKEN": "t", "SHOP_KEY": "k"}, ("Bearer t", "k")),
        (None, {"SHOP_KEY": "k"}, (None, None)),
        ([["a"], ["b"]], {"SHOP_KEY": "k"}, (None, "k")),
        ([["a", "b"]], {"SHOP_TOKEN": "t", "SHOP_KEY": "k"}, ("Bearer t", "k")),
        ([], {"SHOP_TOKEN": "t"}, (None, None)),
        ([[], ["a"]], {"SHOP_TOKEN": "t"}, ("Bearer t", None)),
        ([[], ["a"]], {}, (None, None)),
    ],
)
def test_the_specs_security_picks_the_credentials(client, upstream, security, variables, sent):
    client(spec_auth=SCHEMES).send(binding={"security": security}, variables=variables)
    assert (upstream.last.headers["Authorization"], upstream.last.headers["X-Key"]) == sent


@pytest.mark.parametrize(
    ("security", "names"),
    [([["a"], ["b"]], "SHOP_TOKEN, or SHOP_KEY"), ([["a", "b"]], "SHOP_TOKEN and SHOP_KEY")],
)
def test_missing_alternatives_are_named(client, security, names):
    error = client(spec_auth=SCHEMES).error(binding={"security": security})
    assert error.code == "not_configured"
    assert names in error.message


def test_of_two_credentials_for_one_header_the_first_is_sent(client, upstream, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "t")
    monkeypatch.setenv("SHOP_KEY", "k")
    schemes = {**SCHEMES, "c": {"type": "basic", "username": "ann", "password": "p"}}
    client(spec_auth=schemes).send(binding={"security": [["a"], ["c"], ["b"]]})
    assert [upstream.last.headers[name] for name in ("Authorization", "X-Key")] == ["Bearer t", "k"]


def test_a_callers_credential_never_travels_beside_the_servers(client, upstream, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "the-servers")
    shop = client(spec_auth=SCHEMES)
    shop.send(binding={"security": [["a"], ["b"]]}, variables={"SHOP_KEY": "k"})
    assert [upstream.last.headers[name] for name in ("Authorization", "X-Key")] == [None, "k"]


BARE = {"type": "api_key", "name": "Authorization", "value": "bare-key"}


@pytest.mark.parametrize("status", [401, 403])
@pytest.mark.parametrize(
    ("keys", "security", "advice"),
    [
        ({}, None, "sent no credentials. Ask the user to give source shop an `auth`"),
        (
            {"spec_auth": SCHEMES},
            [["a"], []],
            "sent no credentials. Ask the user to set SHOP_TOKEN",
        ),
        ({"auth": BARE}, [], "sent no credentials. The spec asks for none"),
        ({"auth": BARE}, None, "put `Token` and a space before it"),
    ],
)
def test_a_refusal_says_what_the_request_lacked(client, upstream, status, keys, security, advice):
    upstream.reset(lambda request: (status, b"", {"WWW-Authenticate": "Token"}))
    assert advice in failure(client(**keys).send(binding={"security": security}), None).message


@pytest.mark.parametrize(
    "keys", [{"auth": BARE | {"name": "X-Own"}}, {"headers": {"X-App-Token": "wrong"}}]
)
def test_a_refusal_of_credentials_that_were_sent_says_so(client, upstream, keys):
    upstream.reset(lambda request: (401, b""))
    assert "refused the server's credentials" in failure(client(**keys).send(), None).message


def test_an_open_operation_gets_none_of_the_overlays_credentials(client, upstream):
    client(auth=BEARER).send(binding={"security": []})
    assert "Authorization" not in upstream.last.headers


def test_registered_secrets_stay_bounded(client, upstream):
    shop = client(auth=[BEARER, {"type": "api_key", "value": "constant"}])
    shop.secrets.add("a database's password")
    for number in range(MAX_SECRETS + 20):
        shop.send(variables={"SHOP_TOKEN": f"token-{number}"})
    assert len(shop.secrets) == MAX_SECRETS + 1
    assert {"constant", "a database's password", f"token-{number}"} <= shop.secrets


@pytest.fixture
def oauth(other):
    """An `auth` entry, with `other` as its token service."""
    numbers = itertools.count(1)
    other.reset(lambda request: {"access_token": f"token-{next(numbers)}", "expires_in": 60})
    client = {"client_id": "app one", "client_secret": "${SECRET:-s+1}"}
    return {"type": "oauth2", "token_url": f"{other.url}/token", **client}


def tokens(upstream):
    return [request.headers["Authorization"].split("-")[1] for request in upstream.requests]


def test_the_token_request(client, other, oauth):
    shop = client(auth={**oauth, "scopes": ["a", "b"], "params": {"audience": "erp"}})
    shop.send()
    assert other.last.body == b"grant_type=client_credentials&scope=a+b&audience=erp"
    assert other.last.headers["Authorization"] == "Basic YXBwK29uZTpzJTJCMQ=="  # app+one:s%2B1
    assert {"s+1", "token-1"} <= shop.secrets
    client(auth={**oauth, "client_auth": "body"}).send()
    assert dict(parse_qsl(other.last.body.decode()))["client_secret"] == "s+1"
    assert "Authorization" not in other.last.headers


def test_a_key_given_as_a_user_name_and_a_password_in_the_form_are_secrets(client, oauth):
    basic = {"type": "basic", "username": "key-12345", "password": ""}
    shop = client(auth=[basic, {**oauth, "params": {"password": "hunter22", "audience": "erp"}}])
    shop.send()
    assert {"key-12345", "hunter22", "erp"} & shop.secrets == {"key-12345", "hunter22"}


def test_a_token_is_renewed_early_and_once(client, upstream, oauth, monkeypatch):
    shop, now = client(auth=oauth), time.time
    shop.together(10)
    monkeypatch.setattr(time, "time", lambda: now() + 30)
    shop.send()
    monkeypatch.setattr(time, "time", lambda: now() + 50)
    shop.together(10)
    assert tokens(upstream) == ["1"] * 11 + ["2"] * 10


def test_a_revoked_token_is_replaced(client, upstream, oauth):
    shop = client(auth=oauth)
    shop.send()
    upstream.reset(lambda request: (401 if "-1" in request.headers["Authorization"] else 200, {}))
    assert shop.send().status == 200
    assert tokens(upstream) == ["1", "2"]


def test_a_write_that_meets_a_revoked_token_is_left_to_its_caller(client, upstream, oauth):
    shop = client(auth=oauth)
    shop.send()
    upstream.reset(lambda request: (401 if "-1" in request.headers["Authorization"] else 200, {}))
    assert "did not make the change" in shop.error(method="POST").message
    assert tokens(upstream) == ["1"]
    assert shop.send(method="POST").status == 200


def test_a_write_is_not_repeated_when_a_new_token_is_refused(client, upstream, oauth):
    upstream.reset(lambda request: (401, {}))
    assert client(auth=oauth).send(method="POST").status == 401
    assert len(upstream.requests) == 1


def test_callers_never_share_a_token(client, upstream, oauth):
    shop = client(auth=oauth)
    for variables in ({"SECRET": "ann"}, {"SECRET": "bo"}, {}, {"SECRET": "ann"}):
        shop.send(variables=variables)
    assert tokens(upstream) == ["1", "2", "3", "1"]


def test_a_wrong_secret_is_tried_once_for_all_waiting_calls(client, other, oauth):
    other.reset(lambda request: (401, {"error": "invalid_client"}))
    errors = client(auth=oauth).together(8)
    assert {(error.code, error.details["body"]["error"]) for error in errors} == {
        ("not_configured", "invalid_client")
    }
    assert len(other.requests) == 1


def test_a_lost_token_request_leaves_the_write_unsent(client, other, oauth):
    other.reset(lambda request: Upstream.DROP)
    shop = client(auth=oauth)
    assert type(shop.error(method="POST")) is UpstreamDown
    assert not shop.call.sent


@pytest.mark.parametrize(("relative", "path"), [("token", "/v2/token"), ("/token", "/token")])
def test_a_relative_token_url(client, other, oauth, relative, path):
    client(f"{other.url}/v2", auth={**oauth, "token_url": relative}).send("/a/b")
    assert [request.path for request in other.requests] == [path, "/v2/a/b"]
