"""A spec's security schemes are served from variables, and are never arguments."""

import pytest

from tests.openapi.specs import INFO, openapi, operation, parameter, read
from tests.support import build, mcpgen, serve, write_files

SCHEMES = {
    "jwt": {"type": "http", "scheme": "Bearer"},
    "key": {"type": "apiKey", "in": "query", "name": "key"},
    "app": {"type": "apiKey", "in": "header", "name": "X-App"},
    "login": {"type": "http", "scheme": "basic"},
    "client": {
        "type": "oauth2",
        "flows": {"clientCredentials": {"tokenUrl": "/token", "scopes": {"read": "", "all": ""}}},
    },
    "digest": {"type": "http", "scheme": "digest"},
}
OPERATIONS = {
    "inherited": operation("inherited", parameter("Authorization", "header")),
    "either": operation("either", security=[{"login": []}, {"key": []}]),
    "both": operation("both", parameter("x-app", "header"), security=[{"key": [], "app": []}]),
    "public": operation("public", security=[]),
    "unset": operation("unset", security=[{"login": []}]),
    "client": operation("client", security=[{"client": ["read"]}]),
}


def secured(operations, **more):
    paths = {f"/{name}": {"get": found} for name, found in operations.items()}
    return openapi(paths, components={"securitySchemes": SCHEMES}, **more)


def test_each_operation_sends_what_it_needs(tmp_path, upstream):
    spec = secured(OPERATIONS, security=[{"jwt": []}])
    sources = {"shop": {"openapi": "shop.json", "url": upstream.url}}
    folder = build(
        tmp_path, {"name": "shop", "prefix": "", "sources": sources}, {"shop.json": spec}
    )
    names = ("TOKEN", "API_KEY", "APP_API_KEY", "CLIENT_ID", "CLIENT_SECRET")
    upstream.reset(lambda request: {"access_token": "issued-token", "token_type": "Bearer"})
    with serve(folder, env={f"SHOP_{name}": f"my-{name}" for name in names}) as server:
        for name in OPERATIONS:
            arguments = server.tools()[name].input_schema["properties"]
            assert arguments.keys() <= {"result_fields", "result_limit"}
        for name in ("inherited", "either", "both", "public", "client"):
            server.data(name)
        error = server.error("unset")
    assert [
        (request.target, request.headers["Authorization"], request.headers["X-App"])
        for request in upstream.requests
        if request.method == "GET"
    ] == [
        ("/inherited", "Bearer my-TOKEN", None),
        ("/either?key=my-API_KEY", None, None),
        ("/both?key=my-API_KEY", None, "my-APP_API_KEY"),
        ("/public", None, None),
        ("/client", "Bearer issued-token", None),
    ]
    (token_request,) = [request for request in upstream.requests if request.method == "POST"]
    assert (token_request.target, b"scope=read" in token_request.body) == ("/token", True)
    assert error["code"] == "not_configured"
    assert "SHOP_USERNAME" in error["message"]


@pytest.mark.parametrize(
    ("required", "security"), [(True, [["Authorization"]]), (False, [["Authorization"], []])]
)
def test_an_authorization_parameter_counts_as_a_scheme(tmp_path, required, security):
    header = parameter("authorization", "header", required=required)
    result = read(tmp_path, openapi({"/x": {"get": operation("x", header)}}))
    assert (result.arguments, result.first.binding.security) == ({}, tuple(map(tuple, security)))
    assert result.spec.auth["Authorization"].value == "${SHOP_AUTHORIZATION}"


def test_a_scheme_that_nothing_applies_is_sent_if_it_is_set(tmp_path):
    schemes = {"securityDefinitions": {"login": {"type": "basic"}}}
    paths = {"/x": {"get": operation("x")}}
    result = read(tmp_path, {"swagger": "2.0", "info": INFO, "paths": paths} | schemes)
    assert result.first.binding.security == (("login",), ())


def built(tmp_path, spec, **keys):
    """What the build prints, on one line."""
    overlay = {"name": "shop", "sources": {"shop": {"openapi": "shop.json", **keys}}}
    write_files(tmp_path, {"shop.mcpgen.yaml": overlay, "shop.json": spec})
    result = mcpgen("build", tmp_path / "shop.mcpgen.yaml", "-o", tmp_path / "out")
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


def test_the_build_says_when_each_credential_is_sent(tmp_path):
    security = [{"login": []}, {"jwt": []}, {"app": []}]
    operations = {"x": operation("x"), "public": OPERATIONS["public"]}
    said = built(tmp_path, secured(operations, security=security))
    assert "SHOP_APP_API_KEY: sent in the header X-App with 1 of 2 tools" in said
    assert (
        "SHOP_TOKEN: sent in the header Authorization with 1 of 2 tools; "
        "not if you set SHOP_PASSWORD and SHOP_USERNAME"
    ) in said


def test_the_build_counts_operations_that_state_no_security(tmp_path):
    operations = {"x": operation("x", security=[{"jwt": []}]), "y": operation("y")}
    assert "not sent with 1 of its 2 tools" in built(tmp_path, secured(operations))


BEARER = {"type": "bearer", "token": "${TOKEN}"}
ACCOUNT = {"username": "ann", "password": "${PASSWORD}"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"auth": {"type": "wsse", **ACCOUNT}}, "an OpenAPI source sends none"),
        ({"auth": [{"type": "basic", **ACCOUNT}, BEARER]}, "`auth: basic` is not sent"),
        ({"auth": BEARER, "headers": {"authorization": "${OWN}"}}, "`headers` is not sent"),
        ({"auth": BEARER}, "not sent with 1 of its 6 tools"),
    ],
)
def test_the_build_names_an_overlays_credential_that_is_not_sent(tmp_path, keys, said):
    assert said in built(tmp_path, secured(OPERATIONS, security=[{"jwt": []}]), **keys)


@pytest.mark.parametrize("value", ["key-12345", "Token key-12345"])
def test_a_key_gets_the_prefix_that_its_scheme_describes(tmp_path, upstream, value):
    scheme = {"type": "apiKey", "in": "header", "name": "Authorization"}
    scheme["description"] = 'Token-based authentication with required prefix "Token"'
    spec = openapi({"/x": {"get": operation("x")}}, components={"securitySchemes": {"t": scheme}})
    sources = {"shop": {"openapi": "shop.json", "url": upstream.url}}
    folder = build(tmp_path, {"name": "shop", "sources": sources}, {"shop.json": spec})
    with serve(folder, env={"SHOP_AUTHORIZATION": value}) as server:
        server.data("shop_x")
    assert upstream.last.headers["Authorization"] == "Token key-12345"


def test_an_unsupported_scheme_warns(tmp_path):
    result = read(tmp_path, secured({"x": operation("x", security=[{"digest": []}])}))
    assert [warning.code for warning in result.warnings] == ["unusable-security"]
    assert result.spec.auth is None


def test_the_overlays_credentials_replace_the_specs(tmp_path):
    auth = {"type": "api_key", "in": "query", "name": "KEY", "value": "${KEY}"}
    declared = (parameter("key"), parameter("X-Tenant", "header"), parameter("q"))
    operations = {"x": operation("x", *declared), "public": OPERATIONS["public"]}
    spec = secured(operations, security=[{"jwt": []}])
    result = read(tmp_path, spec, auth=auth, headers={"x-tenant": "7"})
    assert (list(result.arguments), result.spec.auth) == (["q"], None)
    assert [found.binding.security for found in result.spec.operations] == [None, ()]


def test_empty_security_everywhere_does_not_turn_the_overlays_credentials_off(tmp_path):
    spec = openapi({"/x": {"get": OPERATIONS["public"]}})
    result = read(tmp_path, spec, auth={"type": "bearer", "token": "${TOKEN}"})
    assert result.first.binding.security is None
