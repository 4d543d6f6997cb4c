"""`diff` takes a function of the first release and today's for the same request."""

import ast

import pytest

from mcpgen.commands.diff.placement import placement_of

FORM = {"kind": "form", "media_type": "application/x-www-form-urlencoded"}
OLD_REST = {
    "parameters": {
        "id": {"name": "id", "in": "path"},
        "query_id": {"name": "id", "in": "query"},
        "X-Trace": {"name": "X-Trace", "in": "header"},
    },
    "body": FORM | {"fields": {"body_id": "id"}, "needs": ["body_id"], "others": "other_fields"},
}
NEW_REST = {
    "styles": {"query": {"id": {"explode": False}}},
    "renamed": {"query": {"id": "query_id"}},
    "body": FORM | {"renamed": {"id": "body_id"}, "needs": ["id"], "others": "other_fields"},
    "reply": {"data": True},
}
NEW_CALL = """Http("PUT", "/{id}", path={"id": id}, query={"id": query_id},
    headers={"X-Trace": x_trace}, body=OpenObject({"id": body_id}, other_fields))"""


def placement(code, binding, parameters=None):
    return placement_of(ast.parse(code, mode="eval").body, binding, parameters or {})


@pytest.mark.parametrize(("header", "is_same"), [("X-Trace", True), ("X-Other", False)])
def test_a_rest_request_is_compared_across_both_forms(header, is_same):
    old = placement('Http("PUT", "/{id}", arguments)', OLD_REST)
    new = placement(NEW_CALL.replace("X-Trace", header), NEW_REST, {"X-Trace": "x_trace"})
    assert (old == new) is is_same


def test_a_query_is_the_same_without_defaults_and_with_derived_facts():
    old = placement('Query("SELECT 1", arguments)', {"params": {}, "shape": "select"})
    assert old == placement(
        'Query("SELECT 1")', {"shape": "select", "columns_met": {"0": ["t", "a"]}}
    )
