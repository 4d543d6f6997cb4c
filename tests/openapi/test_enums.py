"""An enum keeps the meaning that its generator gave it."""

import pytest

from tests.openapi.specs import INTEGER, TEXT, array, openapi, operation, parameter, record, ref
from tests.support import build, serve

STATE = INTEGER | {"enum": [1, 2]}
PLAIN = "(1 = Open; 2 = Paid)"
ENTRIES = [{"value": 2, "name": "Paid"}, {"value": 1, "name": "Open"}]
LABELLED = {
    "nswag": (STATE | {"x-enumNames": ["Open", "Paid"]}, PLAIN),
    "azure": (STATE | {"x-ms-enum": {"name": "State", "values": ENTRIES}}, PLAIN),
    "apifox": (STATE | {"x-apifox-enum": ENTRIES}, PLAIN),
    "redoc": (STATE | {"x-enumDescriptions": {"1": "Open", "2": "Paid"}}, PLAIN),
    "nullable": (INTEGER | {"enum": [1, 2, None], "x-enumNames": ["Open", "Paid"]}, PLAIN),
    "swag": (
        STATE | {"x-enum-varnames": ["Open", "Paid"], "x-enum-comments": {"Paid": "已付"}},
        "(1 = Open; 2 = Paid: 已付)",
    ),
    "echo": (TEXT | {"enum": ["on_hold", "p"], "x-enumNames": ["OnHold", "Paid"]}, "(p = Paid)"),
    "uneven": (STATE | {"x-enumNames": ["Paid"]}, None),
}
SCHEMAS = {
    "State": LABELLED["nswag"][0],
    "Rights": INTEGER
    | {"enum": [1, 2, 4], "x-enumNames": ["Read", "Write", "Share"], "x-enumFlags": True},
    "Days": TEXT | {"enum": ["mon", "tue"], "x-ms-enum-flags": {"isFlags": True}},
}


@pytest.fixture(scope="module")
def server(service, tmp_path_factory):
    content = {"application/json": {"schema": array(record(state=ref("State"), may=ref("Rights")))}}
    find = operation(
        "find",
        *(parameter(name, schema=schema) for name, (schema, _) in LABELLED.items()),
        parameter("state", schema=ref("State"), description="Only these."),
        parameter("narrowed", schema={"allOf": [ref("State"), {"enum": [2]}]}),
        parameter("rights", schema=ref("Rights")),
        parameter("days", schema=ref("Days")),
        responses={"200": {"description": "Fine.", "content": content}},
    )
    sources = {"shop": {"openapi": "shop.json", "url": service.url}}
    files = {"shop.json": openapi({"/orders": {"get": find}}, SCHEMAS)}
    overlay = {"name": "shop", "prefix": "", "sources": sources}
    with serve(build(tmp_path_factory.mktemp("enums"), overlay, files)) as session:
        yield session


@pytest.mark.parametrize(
    ("name", "description"),
    [
        *((name, description) for name, (_, description) in LABELLED.items()),
        ("state", f"Only these. {PLAIN}"),
        ("narrowed", "(2 = Paid)"),
        ("rights", "(Flags: 1 = Read; 2 = Write; 4 = Share. For several, add them up.)"),
        ("days", "(Flags: mon; tue. For several, join them with commas.)"),
    ],
)
def test_a_model_reads_what_the_values_mean(server, name, description):
    assert server.tools()["find"].input_schema["properties"][name].get("description") == description


def test_the_numbers_in_a_result_are_explained(server):
    legend = "state: 1 = Open, 2 = Paid; may: a sum of 1 = Read, 2 = Write, 4 = Share."
    assert f"In the result, {legend}" in server.tools()["find"].description


def test_flags_combine(server, upstream):
    server.data("find", {"rights": 5, "days": "mon, tue"})
    assert upstream.last.query == {"rights": "5", "days": "mon, tue"}


@pytest.mark.parametrize("arguments", [{"rights": 8}, {"days": "mon,wed"}, {"state": 3}])
def test_other_values_are_still_refused(server, arguments):
    assert server.error("find", arguments)["code"] == "invalid_arguments"
