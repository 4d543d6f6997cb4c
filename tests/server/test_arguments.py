"""What a model gives, what it is told when that is wrong, and what is sent."""

import json

import pytest

from mcpgen.runtime.model.validation import Validator
from tests.support import build, operation, rest_spec, serve

ADDRESS = {"$ref": "#/components/schemas/Address"}
TOKEN = {"type": "string", "default": "t0p", "examples": ["t0p"]}
SCHEMAS = {
    "Token": TOKEN,
    "Address": {
        "type": "object",
        "properties": {"zipCode": {"type": "string"}, "tenant": {"type": "string"}},
    },
    "Node": {
        "type": "object",
        "properties": {"size": {"type": "integer"}, "next": {"$ref": "#/components/schemas/Node"}},
    },
}
SPEC = rest_spec(
    {
        "GET /find": operation(
            "find",
            query={"sku": "string", "count": "integer", "kind": {"enum": ["new", "used"]}},
            required=["sku"],
        ),
        "GET /odd": operation(
            "odd",
            query=dict.fromkeys(
                ["$top", "top", "page.size", "from", "库存", "confirm_token"], "string"
            ),
        ),
        "POST /pay": operation(
            "pay", body={"id": "integer", "amount": "number", "note": "string", "to": ADDRESS}
        ),
        "POST /tuned": operation(
            "tuned",
            query={"org": "integer", "debug": "boolean", "lang": "string", "appKey": "string"},
            body={"orderNo": "string", "to": ADDRESS, "stops": {"type": "array", "items": ADDRESS}},
            required=["org", "lang"],
        ),
        "POST /exact/{id}": operation(
            "exact", query={"api": "string"}, body={"Id": "string", "cap": "number", "to": ADDRESS}
        ),
        "POST /chain": operation("chain", body={"head": {"$ref": "#/components/schemas/Node"}}),
        "GET /login": operation(
            "signIn", query={"token": TOKEN, "api_key": {"$ref": "#/components/schemas/Token"}}
        ),
    },
    SCHEMAS,
)
OVERLAY = """
name: shop
prefix: ""
policy: {write: allow}
sources:
  api:
    openapi: a.json
    url: ${URL}
    headers: {X-Version: 2.10}
    tools:
      exact:
        params:
          api: {value: 1.10}
          Id: {hidden: true}
          cap: {default: 12345678901234567.89}
          to: {value: {zipCode: +10001}}
      tuned:
        use_when: [the user ships an order]
        avoid_when: the user only asks
        limits: {max_items: 7}
        params:
          orderNo: {name: order_no, description: The number., example: SO1, pattern: "^SO[0-9]+$"}
          org: {value: "${ORG}"}
          appKey: {value: "${APP_KEY}"}
          debug: {hidden: true}
          lang: {default: zh, enum: [zh, en]}
          to.zipCode: {name: zip}
          to.tenant: {caller: user}
          stops.zipCode: {name: zip}
"""


@pytest.fixture(scope="module")
def shop(tmp_path_factory, running_upstream):
    folder = build(tmp_path_factory.mktemp("arguments"), OVERLAY, {"a.json": SPEC})
    env = {
        "URL": running_upstream.url,
        "ORG": "42",
        "APP_KEY": "k3y-of-the-app",
        "MCPGEN_USER": "u1",
    }
    with serve(folder, env=env) as session:
        yield session


@pytest.mark.parametrize("arguments", [None, {}, {"sku": None}, {"count": 1}])
def test_a_missing_argument_is_named_with_advice(shop, upstream, arguments):
    error = shop.error("find", arguments)
    assert error["code"] == "invalid_arguments"
    assert "sku is missing" in error["message"]
    assert "ask the user" in error["message"]
    assert not upstream.requests


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"cuont": 1}, "cuont is no argument (did you mean count?)"),
        ({"count": "many"}, 'count is wrong: "many" is not of type "integer"'),
        ({"count": 1.5}, "count is wrong"),
        ({"count": True}, "count is wrong"),
        ({"count": "1e999999"}, "count is wrong"),
        ({"count": 9007199254740993.0}, "Give it as a string"),
        ({"kind": "usde"}, 'must be one of "new", "used"'),
        ({"sku": "x" * 5_000_000}, "larger than 4 MB"),
    ],
)
def test_a_wrong_argument_is_explained(shop, upstream, arguments, expected):
    assert expected in shop.error("find", {"sku": "a", **arguments})["message"]
    assert not upstream.requests


@pytest.mark.parametrize("blank", [None, ""])
def test_a_blank_optional_argument_is_left_out(shop, upstream, blank):
    shop.data("find", {"sku": "a", "count": blank})
    assert upstream.last.target == "/find?sku=a"


@pytest.mark.parametrize(("name", "blank"), [("note", None), ("amount", "")])
def test_a_write_is_told_of_a_blank_that_was_not_sent(shop, upstream, name, blank):
    result = shop.call("pay", {"id": 1, name: blank})
    assert upstream.last.body == b'{"id":1}'
    assert result["warnings"] == [f"{name} cannot be null or empty, so it was not sent."]


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ({"id": "9007199254740993"}, b'{"id":9007199254740993}'),
        ({"id": 1e18}, b'{"id":1000000000000000000}'),
        ({"id": 5.0}, b'{"id":5}'),
        ({"amount": "12345678901234567.890"}, b'{"amount":12345678901234567.890}'),
        ({"note": "12"}, b'{"note":"12"}'),
        ({"note": '{"k":1}'}, b'{"note":"{\\"k\\":1}"}'),
        ({"to": '{"zipCode":"007"}'}, b'{"to":{"zipCode":"007"}}'),
    ],
)
def test_text_is_converted_only_where_the_schema_wants_no_text(shop, upstream, arguments, sent):
    shop.data("pay", arguments)
    assert upstream.last.body == sent


def test_names_that_hosts_reject_get_aliases_and_go_out_unchanged(shop, upstream):
    *names, fields, limit = shop.tools()["odd"].input_schema["properties"]
    assert (fields, limit) == ("result_fields", "result_limit")
    assert names == ["top_2", "top", "page_size", "from", "ku_cun", "confirm_token_2"]
    shop.data("odd", dict(zip(names, "abcdef", strict=True)))
    expected = {"$top": "a", "top": "b", "page.size": "c", "from": "d", "库存": "e"}
    assert upstream.last.query == {**expected, "confirm_token": "f"}


def test_tuned_parameters_are_renamed_filled_and_fixed(shop, upstream):
    shop.data("tuned", {"order_no": "SO7", "to": {"zip": "1"}, "stops": [{"zip": "2"}]})
    assert upstream.last.query == {"org": "42", "appKey": "k3y-of-the-app", "lang": "zh"}
    assert upstream.last.json == {
        "orderNo": "SO7",
        "to": {"zipCode": "1", "tenant": "u1"},
        "stops": [{"zipCode": "2"}],
    }


def test_the_overlays_numbers_go_out_as_they_are_written(shop, upstream):
    shop.data("exact", {"id": "7"})
    assert (upstream.last.target, upstream.last.headers["X-Version"]) == (
        "/exact/7?api=1.10",
        "2.10",
    )
    assert upstream.last.body == b'{"to":{"zipCode":"+10001"},"cap":12345678901234567.89}'


def test_a_schemas_reference_is_never_fetched(upstream):
    with pytest.raises(ValueError, match=r"a\.json"):
        Validator({"properties": {"a": {"$ref": f"{upstream.url}/a.json"}}}, {})
    assert not upstream.requests


def test_leaving_an_object_out_does_not_shed_its_bound_field(shop, upstream):
    shop.data("tuned", {})
    assert upstream.last.json == {"to": {"tenant": "u1"}}


@pytest.mark.parametrize(
    "arguments",
    [
        {"org": 1},
        {"debug": True},
        {"orderNo": "anything"},
        {"order_no": "anything"},
        {"lang": "fr"},
        {"to": {"tenant": "u2"}},
        {"to": {"Tenant": "u2"}},
        {"to": {"zipCode": "1"}},
    ],
)
def test_what_the_overlay_fixed_cannot_be_overridden(shop, upstream, arguments):
    assert shop.error("tuned", arguments)["code"] == "invalid_arguments"
    assert not upstream.requests


def test_a_description_says_when_how_and_how_much(shop):
    tool = shop.tools()["tuned"]
    assert tool.description == (
        "Calls POST /tuned.\n"
        "Use when: the user ships an order.\n"
        "Avoid when: the user only asks.\n"
        'Arguments: lang (string), order_no (string, e.g. "SO1"), to (object), stops (array).\n'
        "Changes data. Returns at most 7 items; `more` leads to the rest."
    )
    assert "tenant" not in tool.input_schema["properties"]["to"]["properties"]
    assert "tenant" in shop.tools()["pay"].input_schema["properties"]["to"]["properties"]


def test_a_dry_run_sends_nothing_and_shows_no_secret(shop, upstream):
    preview = shop.dry_run("tuned", {"order_no": "SO7"})["data"]
    assert preview["url"] == f"{upstream.url}/tuned?org=42&lang=zh&appKey=[masked]"
    assert not upstream.requests


def test_a_credential_in_the_spec_is_not_listed(shop):
    assert "t0p" not in shop.tools()["sign_in"].model_dump_json()


def test_levels_cut_from_the_listing_can_be_described_and_are_validated(shop, upstream):
    assert "$ref" not in json.dumps(shop.tools()["chain"].input_schema)
    assert "call describe_tool" in shop.tools()["chain"].description
    for pointer in ("/properties/head/properties/next/properties/next", "/head/next/next"):
        schema = shop.data("describe_tool", {"tool": "chain", "pointer": pointer})["schema"]
        assert schema["properties"]["size"] == {"type": "integer"}
    error = shop.error("chain", {"head": {"next": {"next": {"size": "big"}}}})
    assert "head.next.next.size is wrong" in error["message"]
    error = shop.error("describe_tool", {"tool": "chain", "pointer": "/head/nxet"})
    assert "nowhere at nxet. There it has: size, next" in error["message"]


def test_an_unknown_tool_gets_a_suggestion(shop):
    error = shop.error("fnid")
    assert error["code"] == "not_found"
    assert "Did you mean find?" in error["message"]
