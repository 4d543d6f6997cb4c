"""`mcpgen diff` between two builds of a server with all three kinds of source."""

import json

import pytest
import yaml

from mcpgen.changes.change import SEVERITY_OF
from tests.support import ROOT, build, mcpgen, write_files

WSDL = (ROOT / "specs/erp/orders.wsdl").read_text("utf-8")
API = """
    openapi: 3.0.3
    info: {title: Stock, version: "1"}
    paths:
      /parts:
        get:
          operationId: listParts
          parameters:
            - {name: tenant, in: query, schema: {type: string}}
            - {name: region, in: query, schema: {type: string}}
            - {name: debug, in: query, schema: {type: boolean}}
            - {name: size, in: query, schema: {type: integer, maximum: 50}}
            - {name: colour, in: query, required: true, schema: {type: string}}
            - {name: legacy, in: query, schema: {type: string}}
          responses: &ok {"200": {description: ok}}
        post:
          operationId: addPart
          requestBody:
            content: {application/json: {schema: {$ref: "#/components/schemas/Part"}}}
          responses: *ok
      /lost: {get: {operationId: getLost, responses: *ok}}
      /moved: {get: {operationId: getMoved, responses: *ok}}
      /salaries: {get: {operationId: getSalaries, responses: *ok}}
    components:
      schemas:
        Part:
          type: object
          properties:
            children: {type: array, items: {$ref: "#/components/schemas/Part"}}
            maker: {$ref: "#/components/schemas/Maker"}
        Maker:
          type: object
          properties:
            parts: {type: array, items: {$ref: "#/components/schemas/Part"}}
            country: {type: string, enum: [CN, "`<b>|DE"]}
"""
DDL = "CREATE TABLE people (id INT PRIMARY KEY, pin TEXT, fax TEXT, phone TEXT, org INT);"
OVERLAY = """
    name: shop
    prefix: ""
    mask: {fields: [phone, salary, id_card], patterns: [email]}
    roles: {clerk: {tools: [list_parts, people_get]}}
    prompts: {rules: {text: Check twice.}}
    access:
      tokens: [{token: s3cret, user: ann, roles: []}, {token: "${BOB}", user: bob}]
      oauth: {issuer: "https://id.example.com"}
    sources:
      api:
        openapi: api.yaml
        url: https://127.0.0.1:9
        tools:
          listParts:
            params: {tenant: {value: s3cret}, region: {value: north}, debug: {hidden: true}}
          getMoved: {error_when: failed}
          addPart: {scopes: [parts], require: [rules]}
          getLost: {description: Tuned.}
          getSalaries: {enabled: false}
      soap:
        wsdl: orders.wsdl
        tools: {HoldOrder: {risk: write}}
      db:
        sql: db.sql
        url: postgresql://127.0.0.1/none
        tables: {people: {hide: [pin], where: {org: 1}}}
        queries:
          ids: SELECT id FROM people WHERE org = 1
          noted: "SELECT id FROM people -- ours\\nWHERE org = 1"
          mine: {sql: "SELECT id FROM people WHERE org = :org", params: {org: {value: 1}}}
"""
# A path in the overlay and its new value, where None removes it.
OVERLAY_EDITS = {
    "listing": "search",
    "exports": True,
    "policy": {"fallback": "host"},
    "limits": {"max_items": 50, "retries": 0},
    "mask": {"fields": ["phone", "*_card", "iban"], "reveal": ["password"]},
    "roles.clerk.tools": ["list_parts", "add_part"],
    "prompts": None,
    "access.tokens": [{"token": "s3cret", "user": "ann", "roles": ["clerk"]}],
    "sources.api.tls": {"verify": False},
    "sources.api.url": "http://127.0.0.1:9",
    "sources.api.auth": {"type": "bearer", "token": "${API_TOKEN}"},
    "sources.api.tools.getMoved": None,
    "sources.db.queries.noted": "SELECT id FROM people -- ours WHERE org = 1",
    "sources.api.limits": {"rate": "20/second"},
    "sources.api.tools.listParts": {"params": {"region": {"value": "south"}}, "select": "rows"},
    "sources.api.tools.addPart": {"policy": "allow", "scopes": ["admin"]},
    "sources.api.tools.getSalaries": None,
    "sources.soap.tools.HoldOrder": {"risk": "read"},
    "sources.soap.tools.QueryOrder": {"name": "find_order"},
    "sources.soap.tools.ListOrders": {"risk": "write"},
    "sources.db.tables.people": {"lookup": ["phone"]},
    "sources.db.tools": {"people.update": {"enabled": True}, "people.count": {"enabled": False}},
    "sources.db.queries.ids": "SELECT id FROM people",
    "sources.db.queries.mine.params.org": {"type": "integer"},
    "sources.db.free_query": True,
}
SPEC_EDITS = {
    "      /lost: {get: {operationId: getLost,": "      /new: {get: {operationId: getNew,",
    "/moved:": "/v2/moved:",
    "type: integer, maximum: 50": "type: integer, maximum: 20",
    "name: colour, in: query, required: true": "name: colour, in: query",
    "name: legacy, in: query": "name: shelf, in: query, required: true",
    ', "`<b>|DE"]': "]",
    "fax TEXT": "email TEXT",
    'name="customerId" type="xs:int" minOccurs="0"': 'name="customerId" type="xs:int"',
}
# Between these two, the ids are made from whole structures, with their defaults.
STRUCTURES_BEFORE = {
    "access.oauth": None,
    "sources.api.tools.listParts.paging": {"cursor": "legacy", "size": "size", "next": "next"},
    "sources.api.tools.getLost.job": True,
    "mask.patterns": [{"regex": "A[0-9]+"}],
    "sources.soap.limits": {"timeout": 2.5},
}
STRUCTURES_AFTER = {
    "access.approvers": ["ann"],
    "access.tokens": [
        {"token": "${ANN}", "user": "ann", "claims": {"org": 1}},
        {"token": "${CY}", "user": "cy"},
    ],
    "access.credentials": {"KEY": {}},
    "sources.api.headers": {"X-Key": "${KEY}"},
    "sources.api.tools.listParts.paging": {"page": "size", "items": "rows"},
    "sources.api.tools.listParts.params.region": {"caller": "user"},
    "sources.api.tools.getMoved.job": True,
    "sources.api.breaker": {"failures": 0},
    "sources.db.max_rows": 20000,
    "sources.db.tables.people.where": {"org": {"in": [1, 2]}},
    "jobs": {"workers": 99},
    "policy": {"confirm_timeout": 900},
}
# As the first release printed them. Users' accept files hold such ids, so never record them again.
RELEASED_IDS = json.loads((ROOT / "tests/changes/released_ids.json").read_text("utf-8"))
EXPECTED = [
    ("tool-removed", "get_lost", "GET /lost is gone"),
    ("tool-removed", "people_count", "withheld"),
    ("tool-renamed", "query_order", "find_order"),
    ("argument-removed", "list_parts", "legacy"),
    ("argument-required", "list_parts", "shelf"),
    ("argument-required", "list_orders", "customerId"),
    ("argument-narrowed", "list_parts", "size: maximum was 50, is 20"),
    ("argument-narrowed", "add_part", "argument maker.country: no longer takes"),
    ("argument-narrowed", "people_list", "fax"),
    ("result-changed", "list_parts", "select"),
    ("result-changed", "get_moved", "error_when"),
    ("column-removed", "db.people", "fax"),
    ("listing-changed", "listing", "search"),
    ("roles-narrowed", "people_get", "clerk"),
    ("scope-required", "add_part", "admin"),
    ("access-narrowed", "access.tokens.bob", "gone"),
    ("variable-required", "api", "API_TOKEN"),
    ("reading-removed", "rules", "prompts"),
    ("write-exposed", "people_update", "risk write"),
    ("write-exposed", "export_result", "files"),
    ("tool-exposed", "get_salaries", "was withheld"),
    ("tool-exposed", "free_query", "own queries"),
    ("risk-lowered", "hold_order", "was write, is read"),
    ("policy-loosened", "add_part", "was confirm, is allow"),
    ("policy-loosened", "policy", "fallback"),
    ("checklist-dropped", "add_part", "checklist"),
    ("mask-dropped", "mask", "salary"),
    ("mask-dropped", "mask", "email"),
    ("mask-dropped", "mask", "password"),
    ("roles-widened", "add_part", "clerk"),
    ("scope-dropped", "add_part", "parts"),
    ("access-widened", "access.tokens.ann.roles", "new"),
    ("argument-exposed", "list_parts", "tenant was fixed"),
    ("argument-exposed", "list_parts", "debug was hidden"),
    ("argument-exposed", "mine", "org was fixed"),
    ("fixed-value-changed", "list_parts", "region"),
    ("column-exposed", "db.people", "pin"),
    ("column-exposed", "db.people", "phone can now be matched"),
    ("filter-changed", "db.people", "org is gone"),
    ("query-changed", "ids", "SELECT id FROM people"),
    ("limit-loosened", "tools", "max_items was 20, is 50"),
    ("limit-loosened", "api", "rate"),
    ("tls-loosened", "api", "certificate"),
    ("tls-loosened", "api", "from https to http"),
    ("query-changed", "noted", "SELECT id FROM people"),
    ("tool-added", "get_new", "GET /new"),
    ("operation-changed", "get_moved", "/v2/moved"),
    ("description-changed", "get_moved", "description"),
    ("risk-raised", "list_orders", "write"),
    ("policy-tightened", "list_orders", "confirm"),
    ("argument-added", "list_parts", "debug"),
    ("argument-optional", "list_parts", "colour"),
    ("column-added", "db.people", "email"),
    ("mask-added", "mask", "iban"),
    ("limit-tightened", "tools", "retries"),
    ("setting-changed", "api", "auth"),
]


def build_with(folder, overlay_edits, spec_edits):
    overlay = yaml.safe_load(OVERLAY)
    for path, value in overlay_edits.items():
        *parents, key = path.split(".")
        owner = overlay
        for parent in parents:
            owner = owner[parent]
        owner[key] = value
        if value is None:
            del owner[key]
    files = {"api.yaml": API, "orders.wsdl": WSDL, "db.sql": DDL}
    for before, after in spec_edits.items():
        (name,) = (name for name, text in files.items() if before in text)
        files[name] = files[name].replace(before, after)
    return build(folder, overlay, files, "--lenient")


def report(old, new, *flags):
    result = mcpgen("diff", old, new, "--format", "json", *flags)
    found = json.loads(result.stdout)
    assert result.exit_code == (0 if found["ok"] else 1)
    return found


def kinds(found):
    return {(change["kind"], change["subject"]) for change in found["changes"]}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    return build_with(tmp_path_factory.mktemp("old"), {}, {})


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return build_with(tmp_path_factory.mktemp("new"), OVERLAY_EDITS, SPEC_EDITS)


@pytest.fixture(scope="module")
def changes(old, new):
    return report(old, new)["changes"]


@pytest.mark.parametrize(("kind", "subject", "words"), EXPECTED)
def test_each_kind_of_change(changes, kind, subject, words):
    own = [each for each in changes if (each["kind"], each["subject"]) == (kind, subject)]
    assert any(words in each["message"] for each in own), own


def test_the_manual_lists_every_kind():
    manual = (ROOT / "docs/ci.md").read_text("utf-8")
    assert [kind for kind in SEVERITY_OF if f"`{kind}`" not in manual] == []


def test_a_wider_mask_drops_nothing_and_no_secret_is_shown(changes):
    assert not [each for each in changes if "id_card" in each["message"]]
    assert "s3cret" not in json.dumps(changes)


def test_harmless_changes_pass(old, tmp_path):
    assert mcpgen("diff", old, old).stdout == "No changes.\n"
    slower = {"sources.api.limits": {"rate": "10/second"}}
    found = report(old, build_with(tmp_path, slower, {"maximum: 50": "maximum: 99"}))
    assert found["ok"]
    assert kinds(found) == {("argument-widened", "list_parts"), ("limit-tightened", "api")}


def test_paging_changes_only_with_what_the_overlay_says(tmp_path):
    def paged(name, spec_edits, **more):
        paging = {"cursor": "legacy", "size": "size", "next": "next", **more}
        edits = {"sources.api.tools.listParts.paging": paging}
        return build_with(tmp_path / name, edits, spec_edits)

    old, wider = paged("old", {}), paged("wider", {"maximum: 50": "maximum: 99"})
    assert kinds(report(old, wider)) == {("argument-widened", "list_parts")}
    (change,) = report(old, paged("moved", {}, next="after"))["changes"]
    assert change["message"] == 'paging was {"next": "next"}, is {"next": "after"}'


def test_a_column_of_another_type(tmp_path):
    old = build_with(tmp_path / "old", {}, {"fax TEXT": "a DECIMAL(9,4), b INT, c INT"})
    new = build_with(tmp_path / "new", {}, {"fax TEXT": "a DECIMAL(9,2), b TEXT, c BIGINT"})
    changes = [each for each in report(old, new)["changes"] if each["subject"] == "db.people"]
    assert {each["message"]: each["severity"] for each in changes} == {
        "a was decimal(9,4), is decimal(9,2)": "breaking",
        "b was int, is text": "breaking",
        "c was int, is bigint": "note",
    }


def test_guards_that_go_altogether_and_servers_that_come_and_go(old, tmp_path):
    anyone = {"origins": ["https://app.example"]}
    other = build_with(tmp_path, {"name": "open", "access": anyone, "roles": None}, {})
    assert kinds(report(old, other)) == {
        ("server-renamed", "shop"),
        ("access-removed", "access"),
        ("roles-widened", "roles"),
    }
    mcpgen("build", old.parents[1] / "test.mcpgen.yaml", "-o", other.parent)
    assert kinds(report(other.parent, old.parent)) == {("server-removed", "open")}
    assert kinds(report(old, other.parent)) > {
        ("server-added", "open"),
        ("write-exposed", "add_part"),
    }


def test_accepted_changes_pass_and_others_still_fail(old, new, changes, tmp_path):
    ids = [each["id"] for each in changes if each["severity"] != "note"]
    lines = [
        "# Reviewed",
        "",
        *(f"{each}  # agreed" for each in ids),
        "shop:tool-removed:x:0123abcd",
    ]
    write_files(tmp_path, {"all": "\r\n".join(lines).encode("utf-8-sig"), "most": ids[1:]})
    found = report(old, new, "--accept", tmp_path / "all")
    assert (found["ok"], found["unused"]) == (True, ["shop:tool-removed:x:0123abcd"])
    found = report(old, new, "--accept", tmp_path / "most")
    assert not found["ok"]
    assert [each["id"] for each in found["changes"] if each["accepted"]] != []


def test_an_id_is_fixed_for_ever_and_covers_only_its_own_figures(old, changes, tmp_path):
    assert "shop:tool-removed:get_lost:c31a1c66" in [each["id"] for each in changes]
    faster = build_with(tmp_path, {"sources.api.limits": {"rate": "900/second"}}, {})
    (change,) = report(old, faster)["changes"]
    assert change["kind"] == "limit-loosened"
    assert change["id"] not in [each["id"] for each in changes]


def failing_ids(changes):
    return sorted(each["id"] for each in changes if each["severity"] != "note")


def test_ids_are_those_of_the_first_release(changes, tmp_path):
    # A read that became a write loses two arguments that the first release did not have.
    earlier = [each for each in changes if "argument result_" not in each["message"]]
    assert failing_ids(earlier) == RELEASED_IDS["edits"]
    before = build_with(tmp_path / "a", STRUCTURES_BEFORE, {"fax TEXT": "fax DECIMAL(9,4)"})
    after = build_with(tmp_path / "b", STRUCTURES_AFTER, {"fax TEXT": "fax DECIMAL(9,2)"})
    assert failing_ids(report(before, after)["changes"]) == RELEASED_IDS["structures"]


def test_a_field_without_a_judge_is_noted_and_its_value_is_not_shown(old, tmp_path):
    edits = {"sources.api.request_encoding": "gbk", "sources.soap.breaker": {"cooldown": 77}}
    found = report(old, build_with(tmp_path, edits, {}))
    assert [(each["subject"], each["severity"], each["message"]) for each in found["changes"]] == [
        ("api", "note", "its request_encoding changed"),
        ("soap", "note", "its cooldown changed"),
    ]


def test_a_resent_write_and_a_one_that_became_true(old, tmp_path):
    login = {"type": "session", "login": "getSalaries", "cookies": True, "resend_writes": True}
    edits = {"sources.api.auth": login, "sources.db.queries.mine.params.org.value": True}
    assert kinds(report(old, build_with(tmp_path, edits, {}))) >= {
        ("policy-loosened", "api"),
        ("fixed-value-changed", "mine"),
    }


def test_text_and_markdown_hold_every_id_and_keep_text_as_text(old, new, changes):
    text, markdown = (mcpgen("diff", old, new, "--format", f).stdout for f in ("text", "markdown"))
    for change in changes:
        assert (change["id"] in text and change["id"] in markdown) == (change["severity"] != "note")
    assert r"\`\<b\>\|DE" in markdown


def test_unusable_input(old, tmp_path):
    write_files(tmp_path, {"accept": "# fine\ntool-removed get_lost\n"})
    result = mcpgen("diff", old, old, "--accept", tmp_path / "accept")
    assert (result.exit_code, "accept:2: error [bad-change-id]" in result.stderr) == (2, True)
    result = mcpgen("diff", old, tmp_path)
    assert (result.exit_code, "not-a-server" in result.stderr) == (2, True)
