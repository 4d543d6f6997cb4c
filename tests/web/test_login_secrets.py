"""What a sign-in sends is scrubbed where the service repeats it, unless it only names the user."""

import pytest

from tests.support import Upstream, build, rest_spec, serve

SECRET = {"user_pin": "SHOP_PIN", "loginCode": "SHOP_SECOND", "answer": "MAILSHOP_ANSWER"}
PUBLIC = {"j_username": "SHOP_WHO", "who": "SHOP_USER_ID", "company_code": "SHOP_FIRM"}
VALUES = {name: f"value-{number}-4821" for number, name in enumerate(SECRET | PUBLIC)}
INPUTS = "".join(f"<input name={name}>" for name in VALUES)
SITE = {
    "/login": (
        200,
        f"<form method=post action=/in>{INPUTS}</form>".encode(),
        {"Content-Type": "text/html"},
    ),
    "/in": (200, {}, {"Set-Cookie": "sid=1"}),
    "/profile": {"said": list(VALUES.values())},
    "/broken": (400, {"said": list(VALUES.values())}),
}


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    variables = SECRET | PUBLIC
    fields = {name: f"${{{variable}}}" for name, variable in variables.items()}
    spec = rest_spec({"GET /profile": "profile", "GET /broken": "broken"})
    with Upstream(lambda request: SITE[request.path]) as site:
        auth = {"type": "form", "page": "/login", "fields": fields}
        source = {"openapi": "a.json", "url": site.url, "auth": auth}
        overlay = {"name": "shop", "prefix": "", "sources": {"shop": source}}
        folder = build(tmp_path_factory.mktemp("login"), overlay, {"a.json": spec})
        with serve(folder, env={variables[name]: VALUES[name] for name in VALUES}) as session:
            yield session


def test_only_fields_that_end_in_a_public_word_are_shown(shop):
    expected = {"said": ["[masked]" if name in SECRET else VALUES[name] for name in VALUES]}
    assert shop.data("profile") == expected
    assert shop.error("broken")["body"] == expected


def test_a_secret_variable_in_the_services_path_is_scrubbed(tmp_path):
    with Upstream(lambda request: {"path": request.path}) as site:
        source = {"openapi": "a.json", "url": site.url + "/${SHOP_PATH_TOKEN}/${SHOP_SITE}"}
        overlay = {"name": "shop", "prefix": "", "sources": {"shop": source}}
        folder = build(tmp_path, overlay, {"a.json": rest_spec({"GET /profile": "profile"})})
        with serve(folder, env={"SHOP_PATH_TOKEN": "key-48211", "SHOP_SITE": "north-east"}) as shop:
            assert "key-48211" not in str(shop.dry_run("profile"))
            assert shop.data("profile") == {"path": "/[masked]/north-east/profile"}
