"""What `build` and `diff` notice in the fields of replies, and in a SOAP contract."""

import json

import pytest

from tests.support import ROOT, build, mcpgen, write_files

WSDL = (ROOT / "specs/erp/orders.wsdl").read_text("utf-8")
PERSON = "id name phone address.street"


def spec(fields):
    root = {"type": "object", "properties": {}}
    for path in fields.split():
        node = root
        for name in path.split("."):
            node = node.setdefault("properties", {}).setdefault(name, {})
    replies = {"200": {"description": "ok", "content": {"application/json": {"schema": root}}}}
    paths = {"/person": {"get": {"operationId": "getPerson", "responses": replies}}}
    return {"openapi": "3.0.3", "info": {"title": "People", "version": "1"}, "paths": paths}


def overlay(masks, **source):
    source = {**source, "url": "http://127.0.0.1:9"}
    return {"name": "hr", "prefix": "", "mask": {"fields": masks}, "sources": {"api": source}}


def people(folder, fields=PERSON, masks=("phone", "address")):
    return build(folder, overlay(masks, openapi="a.json"), {"a.json": spec(fields)})


def orders(folder, before="", after="", **keys):
    assert before in WSDL
    return build(
        folder, overlay([], wsdl="a.wsdl", **keys), {"a.wsdl": WSDL.replace(before, after)}
    )


def changes(old, new):
    result = mcpgen("diff", old, new, "--format", "json")
    found = json.loads(result.stdout)["changes"]
    assert result.exit_code == any(each["severity"] != "note" for each in found)
    return {(each["kind"], each["subject"], each["message"]) for each in found}


def kinds(old, new):
    return {kind for kind, _, _ in changes(old, new)} - {"description-changed"}


@pytest.fixture(scope="module")
def old_people(tmp_path_factory):
    return people(tmp_path_factory.mktemp("people"))


@pytest.fixture(scope="module")
def old_orders(tmp_path_factory):
    return orders(tmp_path_factory.mktemp("orders"))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ("id name mobile address.street", "lost the masked phone and shows mobile in clear"),
        ("id name phone home.street", "lost the masked address and shows home in clear"),
    ],
)
def test_a_rename_that_uncovers_a_masked_field_fails(old_people, tmp_path, fields, words):
    found = changes(old_people, people(tmp_path, fields))
    (message,) = (message for kind, _, message in found if kind == "field-uncovered")
    assert words in message


@pytest.mark.parametrize(
    ("fields", "masks", "expected"),
    [
        (f"{PERSON} age", ["phone", "address"], {"field-added"}),
        ("id name address.street", ["phone", "address"], {"result-changed"}),
        (
            "id name mobile address.street",
            ["phone", "mobile", "address"],
            {"result-changed", "field-added", "mask-added"},
        ),
    ],
)
def test_other_changes_of_a_reply_uncover_nothing(old_people, tmp_path, fields, masks, expected):
    assert kinds(old_people, people(tmp_path, fields, masks)) == expected


def test_a_removed_rule_is_reported_once(old_people, tmp_path):
    assert changes(old_people, people(tmp_path, masks=["address"])) == {
        ("mask-dropped", "mask", "the field phone is no longer masked")
    }


def test_a_glob_that_only_looks_as_wide_is_caught_by_its_field(tmp_path):
    old = people(tmp_path / "old", "id work_phone", ["*phone"])
    new = people(tmp_path / "new", "id work_phone", ["?phone"])
    message = "work_phone in its reply is no longer masked"
    assert ("mask-dropped", "get_person", message) in changes(old, new)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            '"quantity" type="xs:int"',
            '"quantity" type="xs:decimal"',
            ("result-changed", "query_order", "order.lines.quantity was a number, is text"),
        ),
        (
            '"progress" type="xs:string"',
            '"progress" type="xs:string" maxOccurs="3"',
            ("result-changed", "query_order", "order.progress was one value, is a list"),
        ),
        (
            '<xs:element name="progress" type="xs:string"/>',
            "",
            ("result-changed", "list_orders", "its reply lost progress"),
        ),
        (
            'elementFormDefault="qualified"',
            "",
            ("operation-changed", "hold_order", "its envelope changed"),
        ),
        (
            'HoldOrder"/>\n      <input>',
            'Cancel"/>\n      <input>',
            ("write-exposed", "hold_order", "its SOAP action is now"),
        ),
    ],
)
def test_a_change_of_a_soap_contract(old_orders, tmp_path, before, after, expected):
    found = changes(old_orders, orders(tmp_path, before, after))
    assert any(each[:2] == expected[:2] and expected[2] in each[2] for each in found), found


def test_reply_headers_change_a_results_shape(old_orders, tmp_path):
    found = changes(old_orders, orders(tmp_path, reply_headers="QueryOrder"))
    assert {subject for kind, subject, _ in found if kind == "result-changed"} == {"query_order"}


@pytest.mark.parametrize(("is_declared", "severity"), [(True, "warning"), (False, "note")])
def test_a_mask_that_matches_nothing_is_named_at_build(tmp_path, is_declared, severity):
    document = spec(PERSON)
    if not is_declared:
        document["paths"]["/other"] = {"get": {"responses": {"200": {"description": "ok"}}}}
    files = {"a.mcpgen.yaml": overlay(["phone", "adress"], openapi="a.json"), "a.json": document}
    write_files(tmp_path, files)
    result = mcpgen("build", tmp_path, "-o", tmp_path / "out", "--strict")
    assert f"{severity} [unmatched-mask]" in result.output
    assert "did you mean 'address'?" in result.output and "'phone'" not in result.output
    assert result.exit_code == is_declared
