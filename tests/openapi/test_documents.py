"""Whole specs: split, patched, slightly invalid or broken."""

import csv

import pytest

from mcpgen.diagnostics import InputError
from tests.openapi.specs import (
    INFO,
    INTEGER,
    TEXT,
    openapi,
    operation,
    parameter,
    read,
    read_file,
    record,
    ref,
    validator,
    with_body,
)
from tests.support import CORPUS, needs_corpus, write_files

PLAIN = {"/x": {"get": operation("x")}}
HEAD = 'openapi: 3.0.3\ninfo: {title: Shop, version: "1"}\n'


def refusal(folder, document, files=None, **config):
    with pytest.raises(InputError) as caught:
        read(folder, document, files, **config)
    finding = caught.value.findings[0]
    return finding.code, finding.location.file.name, finding.location.line


def test_references_across_files(tmp_path):
    create = with_body("create", {"$ref": "../common%20parts/订单.json"})
    files = {
        "paths/create.yaml": create | {"description": {"$ref": "../texts.yaml#/create"}},
        "texts.yaml": "create: Makes an order.",
        "common parts/订单.json": record(customer={"$ref": "./people.yaml#/Customer"}),
        "common parts/people.yaml": {
            "Customer": record(home={"$ref": "#/Address"}, last={"$ref": "订单.json"}),
            "Address": record(zip={"$ref": "../shop.yaml#/components/schemas/Zip"}),
        },
    }
    spec = openapi({"/orders": {"post": {"$ref": "paths/create.yaml"}}}, {"Zip": INTEGER})
    result = read(tmp_path, spec, files)
    assert result.first.description == "Makes an order."
    assert result.accepts({"customer": {"last": {"customer": {"home": {"zip": 1}}}}})
    assert not result.accepts({"customer": {"last": {"customer": {"home": {"zip": "x"}}}}})
    assert sorted(result.spec.inputs) == sorted(tmp_path / name for name in [*files, "shop.yaml"])


def test_a_remote_reference_is_not_fetched(tmp_path, upstream):
    schema = record(a={"$ref": f"{upstream.url}/a.json"}, b=ref("Custmer"))
    result = read(tmp_path, openapi({"/x": {"post": with_body("x", schema)}}, {"Customer": TEXT}))
    assert result.arguments == {"a": {}, "b": {}}
    assert [warning.code for warning in result.warnings] == ["broken-reference"] * 2
    assert result.warnings[1].fix == "did you mean 'Customer'?"
    assert upstream.requests == []


def test_operations_that_cannot_be_offered_are_skipped_with_their_reason(tmp_path):
    paths = PLAIN | {
        "/a": {"get": operation("a", {"$ref": "#/nowhere"}), "put": "todo", "trace": {}},
        "/b": {"$ref": "#/paths/~1b"},
        "/c": {"get": operation("c", parameter("a b", "header"))},
    }
    result = read(tmp_path, openapi(paths))
    assert list(result.operations) == ["x"]
    assert {item.key: item.reason for item in result.spec.skipped} == {
        "GET /a": "the reference #/nowhere leads nowhere",
        "PUT /a": "the operation is not a mapping",
        "TRACE /a": "the method TRACE is never sent",
        "/b": "the reference #/paths/~1b leads only to itself",
        "GET /c": "HTTP allows no header named 'a b'",
    }


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("title: notes", ("not-openapi", "shop.yaml", 1)),
        ("- a list", ("not-openapi", "shop.yaml", 1)),
        ("info: {}\nopenapi: 4.0.0", ("unsupported-version", "shop.yaml", 2)),
        ("swaggerVersion: '1.2'", ("unsupported-version", "shop.yaml", 1)),
        (HEAD + "paths: {}", ("nothing-callable", "shop.yaml", 3)),
        (HEAD + "paths:\n /a:\n  get:\n   $ref: '#/no'", ("nothing-callable", "shop.yaml", 6)),
        (HEAD + "paths:\n $ref: '#/no'", ("broken-reference", "shop.yaml", 4)),
        (HEAD + "paths:\n /a:\n  $ref: gone.yaml", ("missing-file", "shop.yaml", 5)),
        (HEAD + "paths:\n /a:\n  $ref: bad.json", ("bad-syntax", "bad.json", 2)),
    ],
)
def test_a_broken_spec_gets_its_file_and_line(tmp_path, document, expected):
    assert refusal(tmp_path, document, {"bad.json": '{"get":\n}'}) == expected


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_a_path_that_stands_twice_is_reported(tmp_path, suffix):
    text = '{"openapi": "3.0.3", "paths": {\n"/a": {"get": {}},\n"/a": {"put": {}}}}'
    write_files(tmp_path, {f"shop.{suffix}": text})
    warning = read_file(tmp_path / f"shop.{suffix}").warnings[0]
    assert (warning.code, warning.location.line) == ("repeated-path", 3)


def test_breaking_the_standard_only_warns_and_briefly(tmp_path):
    paths = {f"/{name}": {"get": operation(name, deprecated="no")} for name in "abcde"}
    result = read(tmp_path, openapi(paths))
    assert len(result.operations) == 5
    assert [warning.code for warning in result.warnings] == ["nonstandard-spec"] * 3
    assert result.warnings[2].message.endswith('"boolean" (and at least 2 more)')


@pytest.mark.parametrize(
    ("written", "declared", "path", "arguments"),
    [
        ("pets/{id}", [], "/pets/{id}", ["id"]),
        ("/pets", [parameter("id", "path"), parameter("")], "/pets", []),
        ("/pets/{petId}", [parameter("petid", "path")], "/pets/{petId}", ["petId"]),
        ("/pets/{id:[0-9]{3}}{?page}", [parameter("page")], "/pets/{id}", ["id", "page"]),
        ("/pets/:id/a:b", [parameter("id", "path")], "/pets/{id}/a:b", ["id"]),
        ("/pets?do=list&q={q}", [parameter("q")], "/pets?do=list", ["q"]),
        (
            "/{id}",
            [parameter("id"), parameter("id", "header")],
            "/{id}",
            ["id", "query_id", "header_id"],
        ),
    ],
)
def test_paths_as_frameworks_write_them(tmp_path, written, declared, path, arguments):
    result = read(tmp_path, openapi({written: {"get": operation("x", *declared)}}))
    assert (result.first.key, result.first.request.literals) == (f"GET {written}", ("GET", path))
    assert list(result.arguments) == arguments


@pytest.mark.parametrize(
    ("root", "url"),
    [
        ({}, "${SHOP_URL}"),
        ({"servers": [{"url": "/v3"}]}, "${SHOP_URL}"),
        ({"servers": [{"url": "/v3"}, {"url": "//shop.test/v3"}]}, "https://shop.test/v3"),
        ({"servers": [{"url": "https://shop.test/${HOME}"}]}, "${SHOP_URL}"),
        ({"host": "localhost:__PORT__"}, "${SHOP_URL}"),
        ({"host": "shop.test:8080", "basePath": "v1"}, "http://shop.test:8080/v1"),
        ({"host": "shop.test", "schemes": ["http", "https"]}, "https://shop.test/"),
    ],
)
def test_the_address(tmp_path, root, url):
    version = {"swagger": "2.0"} if "host" in root else {"openapi": "3.0.3"}
    assert read(tmp_path, version | {"info": INFO, "paths": PLAIN} | root).spec.url == url


def test_patches(tmp_path):
    spec = HEAD + """paths:
  /a:
    get: &shared
      parameters: [{name: p, in: query}, {name: q, in: query}, {name: r, in: query}]
  /b: {get: *shared}
  /c: {get: {}}
"""
    actions = [
        {"target": "$.paths['/a'].get", "update": {"operationId": "first", "summary": "Old."}},
        {"target": "$.paths['/a'].get.summary", "update": "New."},
        {"target": "$.paths['/a'].get.parameters[?@.name != 'q']", "remove": True},
        {"target": "$.paths['/a'].get.parameters", "update": parameter("s")},
        {"target": "$.paths['/c'].get", "copy": "$.paths['/b'].get"},
        {"target": "$.paths['/gone']", "remove": True},
    ]
    files = {"fix.yaml": {"overlay": "1.1.0", "actions": actions}}
    result = read(tmp_path, spec, files, patches="fix.yaml")
    assert (result.first.name, result.first.summary) == ("first", "New.")
    assert [list(found.schema["properties"]) for found in result.spec.operations] == [
        ["q", "s"],
        ["p", "q", "r"],
        ["p", "q", "r"],
    ]
    assert result.warnings[0].code == "unused-patch"
    assert tmp_path / "fix.yaml" in result.spec.inputs


@pytest.mark.parametrize(
    ("patch", "line"),
    [
        ("name: other", 1),
        ("actions:\n- remove: true\n  target: $.paths[", 3),
        ("actions:\n- target: $.info\n  update: text", 3),
        ("actions:\n- target: $.info", 2),
        ("actions:\n- target: $\n  remove: true", 2),
    ],
)
def test_a_broken_patch_gets_its_line(tmp_path, patch, line):
    found = refusal(tmp_path, openapi(PLAIN), {"fix.yaml": patch}, patches="fix.yaml")
    assert found == ("bad-patch", "fix.yaml", line)


@needs_corpus
@pytest.mark.slow
def test_every_operation_of_the_corpus_is_offered_with_a_schema_that_compiles():
    with (CORPUS / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = [row for row in csv.DictReader(manifest, delimiter="\t") if row["kind"] == "openapi"]
    assert rows
    for row in rows:
        if row["count"] == "0":
            with pytest.raises(InputError, match="nothing-callable"):
                read_file(CORPUS / row["file"])
            continue
        spec = read_file(CORPUS / row["file"]).spec
        assert (len(spec.operations), spec.skipped) == (int(row["count"]), ()), row["file"]
        validator({"anyOf": [found.schema for found in spec.operations]}, spec)
