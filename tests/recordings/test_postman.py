"""Postman collections."""

import json
from pathlib import Path

import pytest

from tests.authoring.steps import build_register_and_call, written
from tests.recordings.recorded import body_fields, init, parameters, reply_schema, routes
from tests.support.upstream import Upstream

pytestmark = pytest.mark.usefixtures("project")
KEYS = {
    "2.0": {"key": "X-Shop-Key", "value": "{{key}}"},
    "2.1": [{"key": "key", "value": "X-Shop-Key"}, {"key": "value", "value": "{{key}}"}],
}
RAW = '{\n // How many\n "qty": {{qty}}, "link": "http://a/b", "ref": {{unset}}, "by": "{{user}}"}'


def collection(version):
    read = {
        "name": "1. Get order",
        "request": {
            "url": {
                "host": ["{{base}}"],
                "path": ["{{version}}", "orders", ":orderNo"],
                "query": [
                    {"key": "depth", "value": "2", "disabled": True, "description": "Levels"}
                ],
                "variable": [{"key": "orderNo", "value": "SO77001"}],
            },
            "description": "One order. Ask zelda or z@corp.example; opensesame opens SO77001.",
        },
        "response": [
            {"code": 200, "body": '{"total": 1.5}'},
            {"code": 404, "body": '{"error": "none"}'},
        ],
    }
    add = {
        "method": "POST",
        "url": "{{base}}/v1/carts/{{user}}",
        "body": {"mode": "raw", "raw": RAW},
    }
    health = {"url": "{{base}}/health", "auth": {"type": "noauth"}}
    items = [
        {"name": "Orders", "item": [read, {"name": "Add to cart", "request": add}]},
        {"name": "Health", "request": health},
        {"name": "Short", "request": "{{base}}/v1/stock?agent=007"},
        {"name": "Unfinished", "request": {"url": ""}},
    ]
    variables = [{"key": "version", "value": "v1"}, {"key": "qty", "value": 2}]
    auth = {"type": "apikey", "apikey": KEYS[version]}
    return json.dumps(
        {"info": {"name": "Shop"}, "item": items, "auth": auth, "variable": variables}
    )


@pytest.mark.parametrize("version", KEYS)
def test_a_collection_and_its_environment_give_a_working_server(version):
    with Upstream() as service:
        values = {"base": f"{service.url}/api", "key": "opensesame", "user": "zelda"}
        listed = [{"key": key, "value": value, "enabled": True} for key, value in values.items()]
        listed.append({"key": "version", "value": "v9", "enabled": False})
        Path("test.json").write_text(json.dumps({"values": listed}), "utf-16")
        spec, output = init(collection(version), "--environment", "test.json")
        arguments = {"orderNo": "007"}
        build_register_and_call("shop", "shop_get_order", arguments, SHOP_API_KEY="new-key")
    assert service.last.target == "/api/v1/orders/007"
    assert service.last.headers["X-Shop-Key"] == "new-key"
    assert len(routes(spec)) == 4
    assert "'Unfinished' is left out" in output
    read = spec["paths"]["/api/v1/orders/{orderNo}"]["get"]
    assert (read["tags"], parameters(read)) == (
        ["Orders"],
        {"orderNo": "string", "depth": "integer"},
    )
    assert read["description"].startswith("One order.")
    assert list(reply_schema(read)["properties"]) == ["total"]
    fields = body_fields(spec["paths"]["/api/v1/carts/{user}"]["post"])[1]
    assert fields == {"qty": "integer", "link": "string", "ref": None, "by": "string"}
    assert "security" not in spec["paths"]["/api/health"]["get"]
    assert [each for each in ("zelda", "corp.", "opensesame", "77001") if each in written()] == []


def test_without_its_environment_the_address_is_a_variable():
    spec, output = init(json.dumps({"collection": json.loads(collection("2.1"))}))
    assert "GET /v1/stock" in routes(spec)
    assert "url: ${SHOP_URL}" in written()
    assert "SHOP_URL" in output


def test_a_variable_s_private_value_is_in_no_name_path_or_description():
    values = {"apiKey": "sk9f8e7d6c5b4a3", "token": "opens/esame"}
    values |= {"username": "zelda.lee", "realName": "张三"}
    request = {
        "url": "http://127.0.0.1:9/feed/{{token}}",
        "description": "As zelda.lee: 张三的订单",
    }
    document = {
        "item": [{"name": "Feed", "request": request}],
        "auth": {"type": "apikey", "apikey": {"key": "{{apiKey}}"}},
        "variable": [{"key": key, "value": value} for key, value in values.items()],
    }
    spec, output = init(json.dumps(document))
    assert spec["paths"]["/feed/{token}"]["get"]["description"] == "As …: …的订单"
    assert "looks like a secret" in output
    assert [each for each in values.values() if each in (written() + output).lower()] == []
