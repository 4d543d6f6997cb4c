"""Seeded properties of naming, the encoders, trimming and listed schemas."""

import ast
import asyncio
import json
import re
import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from mcpgen import naming
from mcpgen.building.render.encoders import (
    json_file,
    markdown_text,
    toml_string,
)
from mcpgen.overlay.tool_names import NameRequest, assign_names
from mcpgen.runtime.common.abbreviation import abbreviate
from mcpgen.runtime.common.listed_schema import list_schema
from mcpgen.runtime.common.values import json_text
from mcpgen.runtime.results.trimming import Layout, Position, split
from tests.support import build, operation, rest_spec

pytestmark = pytest.mark.slow

AWKWARD = [
    '"""',
    "'''",
    "\\",
    "\n",
    "\r",
    "{{ 1 }}",
    "{% x %}",
    "\x00",
    "\u2028",
    "库存",
    "`",
    "|",
    "<b>",
    "#",
]
texts = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=8).map("".join)
values = st.recursive(
    st.none()
    | st.integers(-99, 99)
    | texts
    | st.builds(lambda text, n: text * n, texts, st.integers(0, 300)),
    lambda inner: st.lists(inner, max_size=12) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=40,
)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("getHTTPStatusByIDs", "get_http_status_by_ids"),
        ("repos/list-for-org", "repos_list_for_org"),
        ("查询库存", "cha_xun_ku_cun"),
        ("créerOAuth2Token", "creer_o_auth2_token"),
    ],
)
def test_snake_case(text, name):
    assert naming.snake_case(text) == name


@given(st.lists(texts | st.sampled_from(["a", "A", "a_2", "x" * 70, "x" * 71]), max_size=10), texts)
def test_tool_names_are_valid_unique_and_stay_when_others_come(words, title):
    server = naming.server_name(title) or "service"
    requests = [NameRequest(str(at), text, None) for at, text in enumerate(words)]
    old = assign_names(requests[3:], server=server, prefix=server, pins={})
    pins = {request.pin_key: name for request, name in zip(requests[3:], old, strict=True)}
    names = assign_names(requests, server=server, prefix=server, pins=pins)
    assert len(server) <= 13
    assert (len(set(names)), names[3:]) == (len(words), old)
    assert all(re.fullmatch(r"[a-z0-9_]{1,64}", f"mcp__{server}__{name}") for name in names)


@given(texts)
@example("class")
def test_python_and_argument_names_are_valid(text):
    assert ast.parse(f"def {naming.python_name(text)}(): ...").body
    assert naming.is_host_safe_argument(naming.unique(naming.argument_alias(text), ()))


@given(texts)
def test_text_stays_text_in_toml_and_markdown(text):
    assert tomllib.loads(f"a = {toml_string(text)}") == {"a": text}
    (inline,) = MarkdownIt().parseInline(markdown_text(text))
    assert {token.type for token in inline.children} <= {"text"}


@given(values, st.integers(0, 6))
def test_json_files_hold_their_value(value, depth):
    assert json.loads(json_file(value, depth=depth)) == value


def test_awkward_spec_text_builds_into_plain_functions(tmp_path):
    text = "".join(AWKWARD) + "import os"
    spec = rest_spec({"GET /a\"'": operation(text, summary=text, tags=[text])})
    folder = build(
        tmp_path,
        {"name": "shop", "description": text, "sources": {"api": {"openapi": "a.json"}}},
        {"a.json": spec},
    )
    (module,) = (path for path in (folder / "tools").glob("*.py") if path.stem != "__init__")
    kinds = [type(node) for node in ast.parse(module.read_bytes()).body]
    assert kinds == [ast.Expr, ast.ImportFrom, ast.FunctionDef]
    assert text in json.loads((folder / "catalog.json").read_bytes())["tools"][0]["description"]


def joined(whole, part):
    if isinstance(whole, dict):
        return {key: joined(whole[key], part[key]) for key in whole}
    return whole + part if isinstance(whole, list) else whole


@given(
    st.lists(values, min_size=1, max_size=30),
    st.sampled_from([(), ("a",), ("a", "b")]),
    st.integers(1, 20),
    st.integers(700, 3000),
)
def test_trimming_gives_every_item_once_within_the_limits(items, path, max_items, room):
    data = items
    for key in reversed(path):
        data = {key: data, "total": len(items)}
    layout, position, found, text = (
        Layout(*split(data, max_items, room), max_items=max_items, room=room),
        Position(0),
        [],
        "",
    )
    while position is not None:
        part = asyncio.run(layout.part(position))
        assert len(json_text(part.fields)) <= room
        page, position = part.fields["data"], part.next
        if span := part.fields.get("text"):
            text += page
            if span["to"] == span["of"]:
                found.append(text if span["format"] == "text" else json.loads(text))
                text = ""
        elif "excerpt" not in part.fields:
            for key in path:
                assert page["total"] == len(items)
                page = page[key]
            assert 0 < len(page) <= max_items
            found += page
    assert found == items


def test_several_long_lists_in_one_wrapper_are_all_paged():
    data = {"a": list(range(25)), "b": {"c": list(range(30))}, "n": 1}
    layout = Layout(*split(data, 20, 5000), max_items=20, room=5000)
    first, second, third = (asyncio.run(layout.part(Position(at))) for at in (0, 20, 40))
    assert joined(joined(first.fields, second.fields), third.fields) == {"data": data}
    assert third.next is None


@given(values, texts)
def test_an_error_is_shortened_to_fit(body, message):
    assert len(json_text(abbreviate({"message": message * 50, "body": body}, 700))) <= 700


references = st.sampled_from([{"$ref": f"#/$defs/{name}"} for name in "AB"])
leaves = references | st.sampled_from(
    [
        {},
        True,
        {"type": "array"},
        {"enum": [1, 1, "a"]},
        {"const": "x"},
        {"type": "string", "description": "长" * 900},
        {"enum": list(range(2000))},
    ]
)


def objects(inner):
    fields = st.dictionaries(st.text("abc", min_size=1), inner, max_size=8)
    return st.builds(lambda properties: {"type": "object", "properties": properties}, fields)


schemas = st.recursive(
    leaves,
    lambda inner: objects(inner)
    | st.builds(lambda items: {"type": "array", "items": items}, inner)
    | st.dictionaries(
        st.sampled_from(["oneOf", "allOf"]), st.lists(inner, min_size=1, max_size=3), min_size=1
    ),
    max_leaves=25,
)


def nodes(schema):
    yield schema
    children = [
        *schema.get("properties", {}).values(),
        *schema.get("anyOf", ()),
        *schema.get("allOf", ()),
    ]
    for child in [*children, *filter(None, [schema.get("items")])]:
        yield from nodes(child)


@given(objects(schemas), schemas, schemas, st.sampled_from([600, 12_000]))
def test_a_listed_schema_is_safe_for_every_host(root, first, second, limit):
    listed = list_schema(
        root | {"oneOf": [{"required": ["a"]}]}, {"A": first, "B": second}, limit
    ).schema
    assert len(json.dumps(listed, ensure_ascii=False)) <= limit
    assert listed["type"] == "object"
    assert not listed.keys() & {"oneOf", "anyOf", "allOf"}
    for node in nodes(listed):
        assert "$ref" not in node
        assert "items" in node or "array" not in node.get("type", ())
        assert len(node.get("enum", ())) == len(set(node.get("enum", ())))
        assert all(
            child.keys() & {"type", "anyOf", "allOf"}
            for child in node.get("properties", {}).values()
        )
