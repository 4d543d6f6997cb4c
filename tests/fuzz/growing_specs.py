"""Specs of any size, each of which grows in one way."""

import json
from collections.abc import Callable

from tests.recordings.recorded import entry, har
from tests.soap.wsdls import complex_type, derived_type, element, simple_type, wsdl

_TEXT = {"type": "string"}
_QUERY = {"in": "query", "schema": _TEXT}
_TABLE = "CREATE TABLE t (id int PRIMARY KEY, a text);\n"
_ITEM = {"GetItem": (element("item", "t:Item"), element("item", "t:Item"))}


def _each(template: str, count: int, between: str = "\n") -> str:
    """`#` stands for a number, and `@` for the one before it."""
    numbered = (template.replace("#", str(n + 1)).replace("@", str(n)) for n in range(count))
    return between.join(numbered)


def _openapi(paths: dict, schemas: dict | None = None) -> str:
    info, components = {"title": "A", "version": "1"}, {"schemas": schemas or {}}
    document = {"openapi": "3.0.3", "info": info, "paths": paths, "components": components}
    return json.dumps(document, indent=1)


def _ref(name: str) -> dict:
    return {"$ref": f"#/components/schemas/{name}"}


def _post(schema: dict, **more: object) -> dict:
    content = {"content": {"application/json": {"schema": schema}}}
    replies = {"200": {"description": "It.", **content}}
    return {"post": {"requestBody": content, "responses": replies, **more}}


def _paths(count: int, item: Callable[[int], dict], schemas: dict | None = None) -> str:
    return _openapi({f"/a{n}": item(n) for n in range(count)}, schemas)


def _fields(count: int, schema: Callable[[int], dict] = lambda _: _TEXT) -> dict:
    return {"properties": {f"f{n}": schema(n) for n in range(count)}}


def _schemas(count: int, schema: dict) -> dict:
    return {f"S{n}": schema for n in range(count)}


def _mapping(count: int) -> dict:
    return {f"s{n}": f"S{n}" for n in range(count)}


GROWING: dict[str, Callable[[int], str]] = {
    "tables.sql": lambda n: _each("CREATE TABLE t# (id int PRIMARY KEY, a int REFERENCES t@);", n),
    "columns.sql": lambda n: f"CREATE TABLE t (id int PRIMARY KEY, {_each('c# int', n, ',')});",
    "computed.sql": lambda n: f"CREATE TABLE t (c0 int, {_each('c# int AS (c@)', n, ',')});",
    "added.sql": lambda n: _TABLE
    + _each("ALTER TABLE t ADD c# int CHECK (c# IN (1, 2)); COMMENT ON COLUMN t.c# IS 'a';", n),
    "views.sql": lambda n: _TABLE + _each("CREATE VIEW v# AS SELECT a FROM t;", n),
    "wide-view.sql": lambda n: f"CREATE TABLE t ({_each('c# int', n, ',')});"
    f"CREATE VIEW v AS SELECT {_each('c#', n, ',')} FROM t;",
    "routines.sql": lambda n: _TABLE
    + _each("CREATE FUNCTION f#(a int) RETURNS int AS $$ $$ LANGUAGE plpgsql;", n),
    "embedded.sql": lambda n: _each("DO $$ BEGIN CREATE TABLE t# (a jsonb); END $$;", n),
    "skipped.sql": lambda n: _TABLE + _each("CREATE TABLE t# ();", n),
    "operations.json": lambda n: _paths(n, lambda at: _post(_fields(2), operationId=f"add{at}")),
    "same-name.json": lambda n: _paths(n, lambda _: _post(_TEXT, operationId="add")),
    "tags.json": lambda n: _paths(n, lambda at: _post(_TEXT, tags=[f"t{at}"])),
    "parameters.json": lambda n: _openapi(
        {"/a": _post(_TEXT, parameters=[_QUERY | {"name": f"p{at}"} for at in range(n)])}
    ),
    "fields.json": lambda n: _openapi({"/a": _post(_fields(n))}),
    "schemas.json": lambda n: _openapi(
        {"/a": _post(_fields(n, lambda at: _ref(f"S{at}")))}, _schemas(n, _fields(1))
    ),
    "subtypes.json": lambda n: _openapi(
        {"/a": _post(_ref("Base"))},
        {"Base": {"discriminator": {"propertyName": "f0"}, **_fields(1)}}
        | _schemas(n, {"allOf": [_ref("Base")]}),
    ),
    "mapping.json": lambda n: _openapi(
        {"/a": _post(_ref("Base"))},
        {"Base": {"discriminator": {"propertyName": "a", "mapping": _mapping(n)}}}
        | {f"S{at}": {"properties": {f"f{at}": _TEXT}} for at in range(n)},
    ),
    "enum.json": lambda n: _openapi(
        {"/a": _post({"allOf": [{"enum": [f"v{at}" for at in range(n * 5)]}] * 2})}
    ),
    "broken.json": lambda n: _paths(n, lambda at: _post(_ref(f"T{at}")), _schemas(n, _TEXT)),
    "operations.wsdl": lambda n: wsdl({f"Get{at}": (element("a"), "") for at in range(n)}),
    "elements.wsdl": lambda n: wsdl(_ITEM, complex_type("Item", _each(element("e#"), n))),
    "same-name.wsdl": lambda n: wsdl(_ITEM, complex_type("Item", element("e") * n)),
    "choice.wsdl": lambda n: wsdl(
        _ITEM, complex_type("Item", f"<xs:choice>{_each(element('e#'), n)}</xs:choice>")
    ),
    "types.wsdl": lambda n: wsdl(
        _ITEM,
        complex_type("Item", _each(element("e#", "t:T#"), n))
        + _each(complex_type("T#", element("a")), n),
    ),
    "subtypes.wsdl": lambda n: wsdl(
        _ITEM, complex_type("Item", element("a")) + _each(derived_type("T#", "t:Item"), n)
    ),
    "substitutes.wsdl": lambda n: wsdl(
        _ITEM,
        complex_type("Item", '<xs:element ref="t:head"/>')
        + element("head")
        + _each(element("e#", substitutionGroup="t:head"), n),
    ),
    "enum.wsdl": lambda n: wsdl(
        _ITEM, simple_type("Item", "xs:string", _each('<xs:enumeration value="v#"/>', n * 5))
    ),
    "calls.txt": lambda n: _each("curl http://127.0.0.1:9/a/#?q=value#", n),
    "routes.har": lambda n: har(
        *(
            entry(f"/{''.join(chr(97 + int(d)) for d in str(at))}s", {"name": f"value{at}"})
            for at in range(n)
        )
    ),
}
