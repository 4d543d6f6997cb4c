import json

import pytest

from tests.authoring.specs import fields, openapi, replying, taking
from tests.support import ROOT, mcpgen, write_files

ORDER = fields("code", data=fields("status", "mobilePhone", lines=fields("sku"), extra={}))
SPEC = openapi(
    {
        "GET /order": {"summary": "Status and lines of a sales order", **replying(ORDER)},
        "GET /blank": {},
        "GET /pets": {"summary": "Get pets data", **taking("id", "colour", age="In years.")},
        "GET /one": "Shipping rates for a parcel, by weight and zone",
        "GET /two": "The shipping rate for parcels by zone and weight.",
        "GET /saveAll": "Stores every pending draft",
    }
)
OVERLAY = """
    name: shop
    mask:
      fields:
        - mobile_phone
        - mobile_fone
    sources:
      api:
        openapi: api.json
        url: https://shop.example
        auth: {type: bearer, token: hunter2}
        tools:
          "*":
            use_when: the user asks
          GET /order:
            select: data.statsu
          GET /blank:
            use_when: []
          GET /pets:
          GET /two:
          GET /saveAll:
"""


def lint(folder, overlay, *flags, spec=SPEC):
    write_files(folder, {"a.mcpgen.yaml": overlay, "api.json": spec})
    return mcpgen("lint", folder, *flags)


def findings(folder, overlay, code, **options):
    report = json.loads(lint(folder, overlay, "--format", "json", **options).stdout)
    return [finding for finding in report["findings"] if finding["code"] == code]


def source(**keys):
    return {"name": "shop", "sources": {"api": {"openapi": "api.json", **keys}}}


def test_each_fault_is_reported_at_its_line(tmp_path):
    result = lint(tmp_path, OVERLAY, "--format", "json")
    report = json.loads(result.stdout)
    assert result.exit_code == 1
    assert {(each["line"], each["code"]) for each in report["findings"]} == {
        (5, "unmatched-mask"),
        (10, "literal-credential"),
        (15, "unmatched-select"),
        (16, "missing-description"),
        (17, "no-trigger"),
        (18, "vague-description"),
        (18, "bare-parameter"),
        (18, "unexplained-parameter"),
        (19, "similar-tools"),
        (20, "guessed-risk"),
    }
    assert "did you mean 'status'?" in result.stdout and "hunter2" not in result.output
    assert report["servers"][0]["tokens"] > 200


def test_github_annotations_are_one_line_each(tmp_path):
    lines = lint(tmp_path / "a,b", OVERLAY, "--format", "github").stdout.splitlines()
    (line,) = [line for line in lines if "title=unmatched-select" in line]
    assert line.startswith("::error file=") and "a%2Cb/a.mcpgen.yaml,line=15," in line
    assert "%0AFix: did you mean" in line


def test_exit_codes(tmp_path):
    mild = source(include=["GET /order"])
    assert lint(tmp_path, mild).exit_code == 0
    assert lint(tmp_path, mild, "--strict").exit_code == 1
    assert lint(tmp_path, mild, "--strict", "--ignore", "no-trigger").exit_code == 0
    broken = lint(tmp_path, source(tols={}), "--format", "json")
    assert (
        broken.exit_code == 2 and json.loads(broken.stdout)["findings"][0]["code"] == "unknown-key"
    )


@pytest.mark.parametrize(
    ("select", "is_wrong"),
    [
        ("data.lines[?sku == 'a'].{s: sku} | [0].s", False),
        ("data.extra.anything", False),
        ("result || data", False),
        ("sort_by(data.lines, &sku)[].sku", False),
        ("data.lines[].skew", True),
        ("{a: code, b: cod}", True),
        ("length(rows)", True),
    ],
)
def test_select_is_followed_through_the_reply(tmp_path, select, is_wrong):
    overlay = source(tools={"GET /order": {"select": select}})
    assert bool(findings(tmp_path, overlay, "unmatched-select")) == is_wrong


def test_a_misspelt_error_rule_is_found(tmp_path):
    overlay = source(error_when="cod != `0`", error_message="data.status")
    (finding,) = findings(tmp_path, overlay, "unmatched-error-rule")
    assert "reads cod," in finding["message"] and finding["fix"] == "did you mean 'code'?"


def test_tools_that_a_verb_tells_apart_raise_no_alarm(tmp_path):
    subject = "the address filter settings of a network camera, with its ranges, masks and zones"
    spec = openapi({"GET /filter": f"Gets {subject}", "PUT /filter": f"Updates {subject}"})
    ddl = "CREATE TABLE t (id int); CREATE VIEW nicer_but_slower_film_list AS SELECT id FROM t;"
    write_files(tmp_path, {"db.sql": ddl})
    overlay = source()
    overlay["sources"]["db"] = {"sql": "db.sql"}
    report = json.loads(lint(tmp_path, overlay, "--format", "json", spec=spec).stdout)
    assert {finding["code"] for finding in report["findings"]} == {"no-trigger"}


SESSION = {"type": "session", "login": "GET /one", "token": "data.token"}
FORM = {"type": "form", "page": "/login"}


@pytest.mark.parametrize(
    ("keys", "count"),
    [
        ({"url": "https://me:pw@shop.example"}, 1),
        ({"url": "https://shop.example?api_key=abc"}, 1),
        ({"url": "https://me:${PW}@shop.example:8443/a?api_key=${KEY}&v=2"}, 0),
        ({"headers": {"X-Api-Key": "abc", "X-Tenant": "7", "Authorization": "Bearer ${T}"}}, 1),
        ({"auth": [{"type": "basic", "username": "me", "password": "${PW:-pw}"}]}, 1),
        ({"url": "http://127.0.0.1:1", "auth": {"type": "bearer", "token": "${T:-demo}"}}, 0),
        ({"auth": SESSION | {"arguments": {"user": "me", "password": "${PW}"}}}, 0),
        ({"auth": SESSION | {"arguments": {"login": {"password": 1234}}}}, 1),
        ({"auth": FORM | {"fields": {"j_username": "me", "j_password": "${PW}"}}}, 0),
        ({"auth": FORM | {"fields": {"j_username": "me", "j_password": "pw"}}}, 1),
        ({"auth": [FORM | {"fields": {"user[pass]": "pw", "pwd": "${PW:-pw}"}}]}, 2),
    ],
)
def test_literal_credentials(tmp_path, keys, count):
    assert len(findings(tmp_path, source(**keys), "literal-credential")) == count


def test_names_clash_across_servers_but_not_between_a_base_and_its_teams(tmp_path):
    base = source(include=["GET /one"]) | {"prefix": ""}
    write_files(tmp_path, {"team.mcpgen.yaml": {"extends": "a.mcpgen.yaml", "name": "team"}})
    assert findings(tmp_path, base, "name-clash") == []
    write_files(tmp_path, {"other.mcpgen.yaml": base | {"name": "other"}})
    (clash,) = findings(tmp_path, base, "name-clash")
    assert clash["file"].endswith("other.mcpgen.yaml")


def test_a_costly_listing_is_reported_unless_it_is_searched(tmp_path):
    spec = openapi({f"GET /p{n}": f"第{n}号" + "很长的说明" * 150 for n in range(20)})
    assert findings(tmp_path, source(), "large-listing", spec=spec)
    assert not findings(tmp_path, source() | {"listing": "search"}, "large-listing", spec=spec)


def test_the_example_is_clean():
    result = mcpgen("lint", ROOT / "specs", "--strict")
    assert result.exit_code == 0, result.output
