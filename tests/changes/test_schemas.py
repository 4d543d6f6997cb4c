"""Which changes to a schema refuse arguments that were good before."""

import pytest

from mcpgen.commands.diff.schemas import SchemaComparison

TEXT, WHOLE, NUMBER = ({"type": name} for name in ("string", "integer", "number"))
NODE = {"$ref": "#/$defs/Node"}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def choice(*names):
    """An XSD choice."""
    branches = [
        {"required": [name], "not": {"anyOf": [{"required": [n]} for n in names if n != name]}}
        for name in names
    ]
    return record(**dict.fromkeys(names, TEXT)) | {"oneOf": branches}


def variant(tag, **fields):
    return record("kind", kind={"const": tag}, **fields)


def losses(old, new, old_definitions=None, new_definitions=None):
    comparison = SchemaComparison(old_definitions or {}, new_definitions or {})
    return {(path, loss.rule or loss.kind) for path, loss in comparison.losses(old, new)}


@pytest.mark.parametrize(
    ("wide", "narrow", "path", "rule"),
    [
        (NUMBER, WHOLE, "", "type"),
        ({"type": ["string", "null"]}, TEXT, "", "type"),
        ({"type": ["string", "null"]}, {"anyOf": [TEXT, {"enum": ["a"]}]}, "", "type"),
        ({}, TEXT, "", "type"),
        ({"anyOf": [TEXT, WHOLE]}, TEXT, "", "type"),
        (TEXT, TEXT | {"enum": ["a"]}, "", "enum"),
        ({"enum": ["a", "b"]}, {"const": "a"}, "", "values"),
        ({"type": "boolean"}, {"const": True}, "", "values"),
        (TEXT, TEXT | {"pattern": "^a"}, "", "pattern"),
        (TEXT, TEXT | {"format": "date"}, "", "format"),
        (TEXT | {"maxLength": 9}, {"allOf": [TEXT, {"maxLength": 8}]}, "", "maxLength"),
        (NUMBER | {"minimum": 0}, NUMBER | {"exclusiveMinimum": 0}, "", "minimum"),
        (WHOLE, WHOLE | {"maximum": 0}, "", "maximum"),
        (NUMBER | {"multipleOf": 0.01}, NUMBER | {"multipleOf": 0.1}, "", "multipleOf"),
        ({"type": "array"}, {"type": "array", "minItems": 1}, "", "minItems"),
        ({"type": "array"}, {"type": "array", "uniqueItems": True}, "", "uniqueItems"),
        ({"items": record(a=TEXT)}, {"items": record("a", a=TEXT)}, "[].a", "required"),
        (record(a=record(b=TEXT)), record(a=record()), "a.b", "removed"),
        (record(), record() | {"additionalProperties": False}, "", "additionalProperties"),
        ({"additionalProperties": NUMBER}, {"additionalProperties": WHOLE}, "*", "type"),
        (
            {"anyOf": [variant("cat", age=NUMBER), variant("dog", age=WHOLE)]},
            {"anyOf": [variant("dog", age=WHOLE), variant("cat", age=WHOLE)]},
            "age",
            "type",
        ),
        ({"oneOf": [variant("cat"), variant("dog")]}, variant("cat"), "kind", "values"),
    ],
)
def test_narrowing_is_found_and_widening_is_not(wide, narrow, path, rule):
    assert losses(wide, narrow) == {(path, rule)}
    assert losses(narrow, wide) == set()


@pytest.mark.parametrize(
    "holding",
    [lambda value: {"enum": [value, 7]}, lambda value: {"anyOf": [{"const": value}, TEXT]}],
)
def test_zero_is_not_false(holding):
    old, new = holding(0), holding(False)
    assert losses(record(a=old), record(a=new)) == {("a", "values")}
    assert losses(NODE, NODE, {"Node": old}, {"Node": new}) == {("", "values")}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (TEXT, TEXT | {"description": "New words.", "examples": ["a"]}),
        ({"type": ["string", "null"]}, {"anyOf": [{"type": "null"}, TEXT]}),
        ({"enum": ["a", "b"]}, {"oneOf": [{"const": "b"}, {"const": "a"}]}),
        (WHOLE | {"minimum": 1}, WHOLE | {"exclusiveMinimum": 0}),
        (record("a", a=TEXT, b=TEXT), {"allOf": [record(b=TEXT), record("a", a=TEXT)]}),
    ],
)
def test_another_spelling_is_no_change(one, other):
    assert losses(one, other) == losses(other, one) == set()


def test_a_choice_may_grow_but_not_shrink():
    assert losses(choice("a", "b"), choice("a", "b", "c")) == set()
    assert ("c", "removed") in losses(choice("a", "b", "c"), choice("a", "b"))


def test_a_cycle_is_followed_once_under_any_name():
    tree = {"$ref": "#/$defs/Tree"}
    old = {"Node": record(children={"items": NODE}, label=TEXT)}
    renamed = {"Tree": record(children={"items": tree}, label=TEXT)}
    assert losses(NODE, tree, old, renamed) == set()
    renamed["Tree"]["properties"]["label"] = WHOLE
    assert losses(NODE, tree, old, renamed) == {("label", "type")}


def test_a_change_behind_more_alternatives_than_can_be_expanded():
    many = {"anyOf": [{"$ref": "#/$defs/Any"} for _ in range(270)]}
    schema = {"allOf": [many, {"anyOf": [NODE]}]}
    old, new = ({"Any": record(), "Node": record(size=size)} for size in (NUMBER, WHOLE))
    assert losses(schema, schema, old, new) == {("size", "type")}


def test_a_change_at_the_end_of_a_long_chain():
    def chain(last):
        links = {str(n): record(x={"$ref": f"#/$defs/{n + 1}"}) for n in range(1500)}
        return links | {"1500": last}

    start = {"$ref": "#/$defs/0"}
    assert losses(start, start, chain(NUMBER), chain(WHOLE)) == {(".".join("x" * 1500), "type")}
