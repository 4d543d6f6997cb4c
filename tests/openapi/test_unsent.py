"""A parameter becomes an argument, or the build names it."""

import pytest

from mcpgen.naming import snake_case
from tests.openapi.specs import (
    INFO,
    INTEGER,
    TEXT,
    openapi,
    operation,
    parameter,
    read,
    record,
    with_body,
)

JSON = "application/json"
OFFICE = {"name": "office", "in": "formData", "required": True, "type": "string"}
WHOLE_QUERY = {"in": "querystring", "content": {JSON: {"schema": record(q=TEXT)}}}


def body(name, schema):
    return {"name": name, "in": "body", "required": True, "schema": schema}


def swagger(*parameters):
    return {"swagger": "2.0", "info": INFO, "paths": {"/a": {"post": operation("a", *parameters)}}}


def get(*parameters, path="/a", **more):
    return openapi({path: {"get": operation("a", *parameters) | more}})


def post(*parameters):
    return openapi({"/a": {"post": with_body("a", record(x=TEXT), JSON, *parameters)}})


def header(name, value):
    return parameter(name, "header", TEXT | {"default": value})


def unsent(found):
    return [warning for warning in found.warnings if warning.code == "unsent-parameter"]


@pytest.mark.parametrize(
    ("document", "name"),
    [
        (swagger(body("shelf", TEXT), body("crates", INTEGER)), "crates"),
        (swagger(body("body", TEXT), body("body", INTEGER)), "body"),
        (swagger(OFFICE, body("dossier", record(reason=TEXT))), "dossier"),
        (post(OFFICE), "office"),
        (post(body("extra", TEXT)), "extra"),
        (get(parameter("serial", "path")), "serial"),
        (get(parameter("tab", "path"), path="/a#{tab}"), "tab"),
        (get(parameter("action"), path="/a?action=list"), "action=list"),
        (get(parameters=parameter("lone")), "lone"),
        (get("limit"), "limit"),
        (get({"in": "query", "description": "The owner."}), "a parameter"),
        (get(WHOLE_QUERY | {"name": "one"}, WHOLE_QUERY | {"name": "two"}), "two"),
        (get({"name": "all", "in": "querystring", "schema": TEXT}), "all"),
        (get(requestBody={"schema": record(x=TEXT)}), "the body"),
        (get(parameter("Host", "header")), "Host"),
        (get(header("Accept", "text/csv")), "Accept: text/csv"),
        (post(header("Content-Type", f"{JSON}; v=2")), f"Content-Type: {JSON}; v=2"),
    ],
)
def test_what_cannot_be_sent_is_named(tmp_path, document, name):
    (warning,) = unsent(read(tmp_path, document))
    assert f"never sends {name}:" in warning.message
    assert warning.location.line
    assert warning.fix


@pytest.mark.parametrize(
    "document",
    [
        get({"name": "", "in": "query"}),
        get(parameter("id", "path"), parameter("id")),
        get(header("Accept", JSON), parameter("Content-Length", "header")),
        post(header("Content-Type", f"{JSON};charset=UTF-8")),
    ],
)
def test_nothing_is_said_where_nothing_is_lost(tmp_path, document):
    assert not unsent(read(tmp_path, document))


def test_a_header_that_the_overlay_sets_is_not_lost(tmp_path):
    document = get(header("Accept", "text/csv"))
    assert not unsent(read(tmp_path, document, headers={"Accept": "text/csv"}))


def test_the_variables_of_a_query_template_are_optional_arguments(tmp_path):
    found = read(tmp_path, get(parameter("size", "path", INTEGER), path="/a{?page,size}"))
    assert found.arguments == {"page": TEXT, "size": INTEGER}
    assert found.accepts({})
    assert not unsent(found)


def test_parameters_beside_a_paths_reference_apply(tmp_path):
    paths = {"/a": {"$ref": "item.yaml", "parameters": [parameter("tenant")]}}
    found = read(tmp_path, openapi(paths), {"item.yaml": {"get": operation("a")}})
    assert list(found.arguments) == ["tenant"]


@pytest.mark.parametrize("path", ["/a/{id}", "/a/{id}{?x}"])
def test_a_parameter_that_may_not_apply_changes_no_other_argument(tmp_path, path):
    beside = [parameter("id", "path", INTEGER), parameter("tenant", "header", required=True)]
    beside += [] if "?" in path else [parameter("x", required=True)]
    paths = {path: {"$ref": "item.yaml", "parameters": beside}}
    item = {"post": with_body("a", record(x=INTEGER))}
    found = read(tmp_path, openapi(paths), {"item.yaml": item})
    assert set(found.arguments) == {"id", "x", "tenant", "query_x"}
    assert found.accepts({"id": "7", "x": 1})


@pytest.mark.parametrize(
    ("path", "name", "argument"),
    [("/a/*rest", "get_a_rest", "rest"), ("/a/{rest=b/*}", "get_a_by_rest_b", "rest=b/")],
)
def test_a_catch_all_is_named_as_it_is_written(tmp_path, path, name, argument):
    found = read(tmp_path, get(parameter("rest", "path"), path=path, operationId=""))
    assert (snake_case(found.first.name), list(found.arguments)) == (name, [argument])
    assert not unsent(found)


def test_paths_of_azures_extension_are_listed_as_skipped(tmp_path):
    found = read(tmp_path, get() | {"x-ms-paths": {"/a?op=b": {"get": operation("b")}}})
    assert [skipped.key for skipped in found.spec.skipped] == ["/a?op=b"]
