"""Saving credentials for a service that has a login page."""

from urllib.parse import parse_qsl

import pytest

from tests.access.team import TOKENS, Team
from tests.support import Upstream, build, rest_spec, serve_http

GOOD = "the-right-password"
HTML = {"Content-Type": "text/html"}
FORM = b'<form method="post"><input name="user"><input type="password" name="password"></form>'
OVERLAY = {
    "name": "depot",
    "access": {
        "tokens": [{"token": TOKENS["ann"], "user": "ann"}],
        "credentials": {"LOGIN": {"secret": False}, "PASSWORD": {}},
    },
    "sources": {
        "stock": {
            "openapi": "stock.json",
            "url": "${UPSTREAM}",
            "auth": {
                "type": "form",
                "page": "/login",
                "fields": {"user": "${LOGIN}", "password": "${PASSWORD}"},
            },
        }
    },
}


def answer(request):
    if request.path != "/login":
        return {"count": 3}
    if dict(parse_qsl(request.body.decode())).get("password") == GOOD:
        return 302, b"", {"Location": "/", "Set-Cookie": "session=0123456789abcdef"}
    return 200, FORM, HTML


@pytest.fixture(scope="module")
def depot(tmp_path_factory):
    files = {"stock.json": rest_spec({"GET /stock": "getStock"})}
    folder = build(tmp_path_factory.mktemp("depot"), OVERLAY, files)
    with Upstream(answer) as upstream, serve_http(folder, env={"UPSTREAM": upstream.url}) as server:
        yield Team(server.url, folder), upstream


def save(team, password):
    with team.signed_in("ann") as http:
        fields = {"$LOGIN": "ann", "$PASSWORD": password}
        return team.submit(http, "/credentials", do="save", **fields).text


def test_a_mistyped_password_is_refused_and_not_saved(depot):
    team, upstream = depot
    upstream.reset(answer)
    team.forget("ann")
    said = save(team, "mistyped")
    assert "stock refused these credentials" in said and "Not entered" in said
    assert "Saving tries them at the service first" in said
    assert "Saved. You can go back" in save(team, GOOD)
    assert team.call("ann", "depot_get_stock") == {"data": {"count": 3}}


def test_a_login_page_that_is_down_refuses_nothing(depot):
    team, upstream = depot
    upstream.reset(lambda _: (200, b"<html>Maintenance</html>", HTML))
    team.forget("ann")
    assert "Saved, but the server could not check" in save(team, "typed-during-maintenance")
