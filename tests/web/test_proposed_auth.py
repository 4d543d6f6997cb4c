"""The `auth` that `init` writes, and what it says of each variable."""

import pytest

from mcpgen.documents import load_document
from tests.support import mcpgen, operation, rest_spec, write_files

ACCOUNT = {"username": "${SHOP_USERNAME}", "password": "${SHOP_PASSWORD}"}
TOKEN = {"application/json": {"schema": {"properties": {"token": {"type": "string"}}}}}
SESSION = {"type": "session", "login": "POST /login", "arguments": ACCOUNT}
COOKIE = {"type": "apiKey", "in": "cookie", "name": "sid"}


def init(folder, scheme, *flags):
    """The source's `auth`, and what was printed."""
    login = operation("login", body=dict.fromkeys(ACCOUNT, "string"))
    login["responses"] = {
        "200": {"description": "ok", "content": {} if scheme == COOKIE else TOKEN}
    }
    spec = rest_spec({"GET /items": "items", "POST /login": login}) | {"security": [{"own": []}]}
    write_files(folder, {"a.json": spec | {"components": {"securitySchemes": {"own": scheme}}}})
    overlay = folder / "shop.mcpgen.yaml"
    result = mcpgen("init", folder / "a.json", "-o", overlay, *flags)
    assert result.exit_code == 0, result.output
    return load_document(overlay).data["sources"]["shop"].get("auth"), result.output


@pytest.mark.parametrize(
    ("scheme", "line"),
    [
        ({"type": "http", "scheme": "bearer"}, "SHOP_TOKEN: the token alone, without the word"),
        ({"type": "http", "scheme": "basic"}, "SHOP_PASSWORD: the account's password"),
        ({"type": "apiKey", "in": "header", "name": "Authorization"}, "with any first word"),
        (COOKIE, "SHOP_API_KEY: the value of the cookie sid"),
    ],
)
def test_a_scheme_that_serves_as_it_is_has_its_variables_explained(tmp_path, scheme, line):
    auth, said = init(tmp_path, scheme)
    assert auth is None
    assert line in said


@pytest.mark.parametrize(
    ("scheme", "keys"),
    [
        (COOKIE, {"cookies": True}),
        (COOKIE | {"in": "query"}, {"token": "token", "in": "query", "name": "sid"}),
    ],
)
def test_a_login_fills_the_schemes_place(tmp_path, scheme, keys):
    auth, said = init(tmp_path, scheme, "--login")
    assert auth == SESSION | keys
    assert "SHOP_PASSWORD: the `password` for the login" in said


@pytest.mark.parametrize("scheme", ["ntlm", "Negotiate"])
def test_a_windows_scheme_becomes_ntlm(tmp_path, scheme):
    auth, said = init(tmp_path, {"type": "http", "scheme": scheme})
    assert auth == {"type": "ntlm", **ACCOUNT}
    assert "SHOP_USERNAME: the account's user name, as DOMAIN\\name" in said
