"""`diff` on a role's rows, a transaction's checks, `parse` and `merge`."""

import copy
import json

import pytest

from tests.support import build, mcpgen, operation, rest_spec

FILES = {
    "db.sql": "CREATE TABLE people (id INT PRIMARY KEY, region TEXT, pay INT);",
    "api.json": rest_spec(
        {
            "GET /person": operation("getPerson", query={"id": "string"}),
            "PUT /person": operation("putPerson", query={"id": "string"}, body={"name": "string"}),
        }
    ),
}
LIMITS = {"db.people": {"where": {"region": "east"}, "hide": ["pay"]}}
STEP = {"sql": "UPDATE people SET region = 'x' WHERE id = 1", "expect_rows": 1}
OVERLAY = {
    "name": "hr",
    "prefix": "",
    "roles": {"east": {"tools": ["people_list"], "tables": LIMITS}, "all": {"tools": ["*"]}},
    "sources": {
        "db": {"sql": "db.sql", "dialect": "postgres", "queries": {"move": {"steps": [STEP]}}},
        "api": {"openapi": "api.json", "tools": {"putPerson": {"merge": "getPerson"}}},
    },
}


def built(folder, path=(), value=None):
    overlay = holder = copy.deepcopy(OVERLAY)
    for key in path[:-1]:
        holder = holder[key]
    if path:
        holder[path[-1]] = value
    return build(folder, overlay, FILES)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return built(tmp_path_factory.mktemp("old"))


ROLE = ("roles", "east", "tables")


@pytest.mark.parametrize(
    ("path", "value", "kind", "words"),
    [
        ((*ROLE, "db.people", "hide"), [], "roles-widened", "no longer kept from people.pay"),
        ((*ROLE, "db.people", "where"), {"region": "west"}, "roles-widened", "people by region"),
        (ROLE, None, "roles-widened", "no longer kept to the tables that it may list"),
        (("roles", "all", "tables"), LIMITS, "roles-narrowed", "all is now kept from people.pay"),
        (
            ("sources", "db", "queries", "move", "steps"),
            [{"sql": STEP["sql"]}],
            "query-changed",
            "expect_rows were [1], are [null]",
        ),
        (("sources", "api", "tools"), {}, "merge-dropped", "may be cleared"),
        (("sources", "api", "tools", "getPerson"), {"parse": True}, "result-changed", "parse"),
    ],
)
def test_the_change_fails(old, tmp_path, path, value, kind, words):
    result = mcpgen("diff", old, built(tmp_path, path, value), "--format", "json")
    found = [each for each in json.loads(result.stdout)["changes"] if each["kind"] == kind]
    assert result.exit_code == 1
    assert any(words in each["message"] for each in found), result.stdout
    assert "west" not in result.stdout
