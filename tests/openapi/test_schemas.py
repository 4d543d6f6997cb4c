"""Schemas keep their meaning on the way from a spec to a tool."""

import pytest

from tests.openapi.specs import (
    FILE,
    INTEGER,
    TEXT,
    array,
    openapi,
    operation,
    read,
    record,
    ref,
    with_body,
)

READ_ONLY = INTEGER | {"readOnly": True}
CLOSED = {"additionalProperties": False}


@pytest.fixture
def body(tmp_path):
    return lambda schema, **schemas: read(
        tmp_path, openapi({"/x": {"post": with_body("x", schema)}}, schemas)
    )


@pytest.mark.parametrize(
    ("written", "converted"),
    [
        (TEXT | {"nullable": True}, {"type": ["string", "null"]}),
        (
            TEXT | {"x-nullable": True, "enum": ["a", "a"]},
            {"type": ["string", "null"], "enum": ["a", None]},
        ),
        ({"minimum": 5, "exclusiveMinimum": True}, {"exclusiveMinimum": 5}),
        ({"maximum": "5", "exclusiveMaximum": False}, {"maximum": 5}),
        ({"exclusiveMinimum": 5, "multipleOf": 0}, {"exclusiveMinimum": 5}),
        ({"type": "Long", "default": "1", "example": "many"}, INTEGER | {"default": 1}),
        (INTEGER | {"enum": ["1", 2]}, INTEGER | {"enum": [1, 2]}),
        (TEXT | {"enum": [1, True]}, TEXT | {"enum": ["1", "true"]}),
        ({"type": "ref", "maxLength": -1, "enum": []}, {}),
        (array(TEXT) | {"enum": ["a"]}, array(TEXT | {"enum": ["a"]})),
        ({"items": [TEXT, INTEGER]}, array({"anyOf": [TEXT, INTEGER]})),
        ({"oneOf": [TEXT, TEXT | {"maxLength": 3}]}, {"anyOf": [TEXT, TEXT | {"maxLength": 3}]}),
        ({"properties": {"a": TEXT | {"required": True}}}, record("a", a=TEXT)),
        ({"example": {"$ref": "nowhere.json"}}, {"examples": [{"$ref": "nowhere.json"}]}),
        (record(**{"$ref": TEXT}), record(**{"$ref": TEXT})),
        ({"pattern": r"^[\w-.]+$"}, {"pattern": r"^[\w\-.]+$"}),
        ({"pattern": "/^a$/i"}, {"pattern": "(?i)^a$"}),
        ({"not": {"enum": ["a"]}}, {"not": {"enum": ["a"]}}),
        ({"not": {"pattern": "["}}, {}),
    ],
)
def test_keywords(body, written, converted):
    assert body(record(value=written)).arguments["value"] == converted


def test_a_pattern_that_does_not_compile_is_dropped_with_a_warning(body):
    result = body(record(code=TEXT | {"pattern": "[a-"}))
    assert result.arguments["code"] == TEXT
    (warning,) = [found for found in result.warnings if found.code == "bad-pattern"]
    lines = warning.location.file.read_text(encoding="utf-8").splitlines()
    assert "[a-" in lines[warning.location.line - 1]


def test_an_unquoted_number_keeps_its_spelling_where_text_is_meant(tmp_path):
    spec = """
        openapi: 3.0.3
        info: {title: Shop, version: "1"}
        paths:
          /x:
            get:
              parameters:
                - {name: v, in: query, schema: {type: string, enum: [1.10, 1e3], default: 1.10}}
                - {name: tel, in: query, schema: {type: string}, example: +8613800138000}
                - {name: n, in: query, schema: {type: number, minimum: .5, enum: [1.10]}}
    """
    assert read(tmp_path, spec).arguments == {
        "v": TEXT | {"enum": ["1.10", "1e3"], "default": "1.10"},
        "tel": TEXT | {"examples": ["+8613800138000"]},
        "n": {"type": "number", "minimum": 0.5, "enum": [1.1]},
    }


def test_yaml_scalars_stay_text(tmp_path):
    spec = """
        openapi: 3.0.3
        info: {title: Shop, version: "1"}
        paths:
          /x:
            get:
              parameters:
                - {name: a, in: query, schema: {enum: [NO, on, 2024-01-31]}}
              responses:
                200:
                  description: Fine.
                  content: {application/json: {schema: {properties: {id: {}}}}}
    """
    result = read(tmp_path, spec)
    assert result.arguments["a"] == {"enum": ["NO", "on", "2024-01-31"]}
    assert (result.first.reply_fields, result.warnings) == (("id",), [])


def test_read_only_fields_leave_at_every_depth(body):
    result = body(
        {"allOf": [ref("Base"), {"required": ["id", "name"]}]},
        Base=record(id=ref("Id"), name=TEXT, line=record("at", at=READ_ONLY, n=INTEGER)),
        Id=READ_ONLY,
    )
    assert result.arguments == {"name": TEXT, "line": record(n=INTEGER)}
    assert result.first.schema["required"] == ["name"]


def test_all_of_parts_that_forbid_each_others_fields(body):
    result = body(
        record(dog=ref("Dog")),
        Pet=record("name", name=TEXT) | CLOSED,
        Dog={"allOf": [ref("Pet"), record(bark=INTEGER, name={"maxLength": 3})]} | CLOSED,
    )
    assert result.accepts({"dog": {"name": "Rex", "bark": 1}})
    for dog in ({"bark": 1}, {"name": "Rexford"}, {"name": 1}, {"name": "Rex", "other": 1}):
        assert not result.accepts({"dog": dog})


def test_cycles_are_validated_to_any_depth_and_only_reached_schemas_are_kept(body):
    parent = {"allOf": [ref("Node"), record(depth=INTEGER)], "nullable": True}
    result = body(
        ref("Node"),
        Node=record(name=TEXT, children=array(ref("Node")), parent=parent),
        Unused=TEXT,
    )
    assert sorted(result.spec.definitions) == ["Node", "Node_2"]
    assert result.accepts({"children": [{"children": [{"parent": None}]}]})
    assert not result.accepts({"children": [{"parent": {"parent": {"depth": "x"}}}]})


def test_schemas_that_are_only_each_other(body):
    result = body(
        record(a=ref("A"), c=ref("C")),
        A=ref("B"),
        B={"allOf": [ref("A")]},
        C={"oneOf": [ref("D"), TEXT]},
        D={"oneOf": [ref("C"), INTEGER]},
    )
    assert result.accepts({"a": [1], "c": 1})


def test_a_long_chain_of_references(body):
    chain = {f"S{at}": record(next=ref(f"S{at + 1}")) for at in range(1200)}
    assert len(body(ref("S0"), **chain, S1200=TEXT).spec.definitions) == 1200


def test_a_root_union_becomes_top_level_arguments(body):
    mapping = {"cat": "#/components/schemas/Cat", "dog": "Dog"}
    result = body(
        ref("Pet"),
        Pet=record("name", name=TEXT)
        | {
            "oneOf": [ref("Cat"), ref("Dog")],
            "discriminator": {"propertyName": "kind", "mapping": mapping},
        },
        Cat={"allOf": [ref("Pet"), record("lives", kind=TEXT, lives=INTEGER, age=INTEGER)]},
        Dog={"allOf": [ref("Pet"), record(kind=TEXT, age=TEXT)]},
    )
    assert result.arguments == {
        "name": TEXT,
        "kind": TEXT | {"enum": ["cat", "dog"]},
        "lives": INTEGER | {"description": "Only for: kind cat."},
        "age": {"anyOf": [INTEGER, TEXT]},
    }
    assert result.first.schema["required"] == ["name", "kind"]


def test_a_nested_discriminator_selects_its_subtype(body):
    discriminator = {"propertyName": "kind", "mapping": {"card": "Card"}}
    result = body(
        record(payment=ref("Payment")),
        Payment=record("kind", kind=TEXT) | {"discriminator": discriminator},
        Card={"allOf": [ref("Payment"), record("last4", last4=TEXT)]},
        Cash={"allOf": [ref("Payment"), record(change=INTEGER)]},
    )
    assert result.accepts({"payment": {"kind": "card", "last4": "4242"}})
    assert result.accepts({"payment": {"kind": "Cash", "change": 1}})
    assert not result.accepts({"payment": {"kind": "card"}})


def test_a_discriminator_without_a_mapping_only_suggests_values(body):
    result = body(
        ref("Payment"),
        Payment=record(kind=TEXT) | {"discriminator": "kind"},
        Card={"allOf": [ref("Payment"), record(last4=TEXT)]},
    )
    assert result.arguments["kind"] == TEXT | {"examples": ["Card", "Payment"]}


@pytest.mark.parametrize(
    "schema", [array(TEXT), {"type": "object"}, {"oneOf": [record(a=TEXT), array(TEXT)]}, {}]
)
def test_any_other_body_is_one_argument(body, schema):
    assert body(schema).first.schema["required"] == ["body"]


def test_chinese_and_odd_schema_names(body):
    result = body(
        record(a=ref("%E8%AE%A2%E5%8D%95"), b=ref("Page«订单»"), c=ref("入库/出库")),
        **{"订单": INTEGER, "Page«订单»": TEXT, "入库/出库": {"type": "boolean"}},
    )
    assert result.accepts({"a": 1, "b": "x", "c": True})
    assert not any(result.accepts({name: []}) for name in "abc")
    assert all(name.isascii() for name in result.spec.definitions)


def test_reply_fields_leave_out_list_levels(tmp_path):
    content = {"application/json": {"schema": record(rows=array(ref("Row")), ok={})}}
    fetch = operation("x", responses={"200": {"description": "", "content": content}})
    result = read(tmp_path, openapi({"/x": {"get": fetch}}, {"Row": record(id=INTEGER)}))
    assert result.first.reply_fields == ("rows", "ok", "rows.id")
    assert result.spec.definitions == {}


@pytest.mark.parametrize(
    ("schema", "offered", "kind", "sent"),
    [
        (record(a=TEXT), "application/xml application/*+json text/json", "json", "text/json"),
        (
            record(a=TEXT),
            "application/json-patch+json application/json",
            "json",
            "application/json",
        ),
        (record(a=TEXT), "application/*+json", "json", "application/json"),
        (array(record()), "application/json application/json-patch+json", "json", "-patch+json"),
        (array(TEXT), "application/hal+json text/uri-list", "text", "text/uri-list"),
        (TEXT, "*/*", "text", "text/plain"),
        (FILE, "*/*", "binary", "application/octet-stream"),
        (TEXT, "application/xml", "text", "application/xml"),
        (record(a=FILE), "application/x-www-form-urlencoded", "multipart", "multipart/form-data"),
    ],
)
def test_the_choice_of_media_type(tmp_path, schema, offered, kind, sent):
    content = {name: {"schema": schema} for name in offered.split()}
    change = operation("x", requestBody={"content": content})
    binding = read(tmp_path, openapi({"/x": {"patch": change}})).first.binding.body
    assert binding.kind == kind
    assert binding.media_type.endswith(sent)


@pytest.mark.parametrize(
    "fields",
    [
        {"file": TEXT, "note": TEXT},
        {"file": {"anyOf": [FILE, {"type": "null"}]}, "note": TEXT | {"format": "byte"}},
        {"file": {"contentMediaType": "image/png"}},
    ],
)
def test_ways_to_declare_an_upload(tmp_path, fields):
    upload = with_body("x", record(**fields), "multipart/form-data")
    assert read(tmp_path, openapi({"/x": {"post": upload}})).first.binding.body.files == ("file",)
