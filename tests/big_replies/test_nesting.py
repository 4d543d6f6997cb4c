"""At every depth, a reply or an argument ends in the right result or in a refusal that says why."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import Upstream, build, connect, operation, rest_spec, serve, serve_http
from tests.support.databases import postgres
from tests.support.serving import audit_lines
from tests.support.small_wsdl import small_wsdl

pytestmark = pytest.mark.slow

LIMIT = 200
# Around the depth that one result may have, the limit, pydantic's and Python's own.
ALLOWED = (100, 148, 149, 150, 151, 197, 199, 200)
TOO_DEEP = (201, 256, 499, 990, 5000)
JSON, XML = {"Content-Type": "application/json"}, {"Content-Type": "text/xml"}
SECRET, MASKED = "hunter2-hunter2", "[masked]"
ENVELOPE = (
    '<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body>{}</e:Body>'
    "</e:Envelope>"
)
RESPONSE = ENVELOPE.format('<t:GetTreeResponse xmlns:t="urn:t">{}</t:GetTreeResponse>')
FAULT = ENVELOPE.format(
    "<e:Fault><faultcode>e:Server</faultcode><faultstring>No</faultstring>"
    "<detail>{}</detail></e:Fault>"
)
READS = ("plain", "selected", "as_text", "parsed", "hooked", "later", "failing", "paged")
SPEC = rest_spec({f"GET /{name}": operation(name, query={"page": "integer"}) for name in READS})
OVERLAY = """
name: deep
prefix: ""
listing: all
exports: true
mask: {patterns: [email]}
limits: {rate: 100000/second}
sources:
  api:
    openapi: a.json
    url: ${URL}
    tools:
      selected: {select: "[@][0]"}
      as_text: {select: "to_string(@)"}
      parsed: {parse: true}
      later: {job: true}
      failing: {error_when: "`true`"}
      paged: {paging: {page: page, has_more: "`false`"}}
  soap: {wsdl: a.wsdl, url: "${URL}", breaker: {failures: 1000}}
  db: {sql: a.db}
"""
HOOKS = """
def after_call(call, data):
    return data if call.tool == "hooked" else None
"""


def in_objects(depth, password):
    return '{"a":' * (depth - 1) + f'{{"password":"{password}"}}' + "}" * (depth - 1)


def in_lists(depth, password):
    return "[" * (depth - 1) + f'{{"password":"{password}"}}' + "]" * (depth - 1)


def in_elements(depth, beside=""):
    """`depth` counts the innermost element too. With `beside`, each level is also a list."""
    return f"{beside}<a>" * (depth - 1) + f"<password>{SECRET}</password>" + "</a>" * (depth - 1)


def of_elements(depth, beside=""):
    opening, closing = ('{"a":["",', "]}") if beside else ('{"a":', "}")
    return opening * (depth - 1) + f'{{"password":"{MASKED}"}}' + closing * (depth - 1)


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as running:
        yield running


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    home = tmp_path_factory.mktemp("nesting")
    with closing(sqlite3.connect(home / "a.db")) as database, database:
        database.execute("CREATE TABLE trees (id INTEGER PRIMARY KEY, tree JSON)")
        rows = [(depth, in_objects(depth, SECRET)) for depth in (*ALLOWED, *TOO_DEEP)]
        database.executemany("INSERT INTO trees VALUES (?, ?)", rows)
    wsdl = small_wsdl("GetTree", "", '<x:any minOccurs="0" maxOccurs="unbounded"/>')
    server = build(home, OVERLAY, {"a.json": SPEC, "a.wsdl": wsdl})
    (server / "hooks.py").write_text(HOOKS)
    return server


@pytest.fixture(scope="module", params=["stdio", "http"])
def deep(request, folder, upstream):
    env = {"URL": upstream.url}
    if request.param == "stdio":
        with serve(folder, "legacy", env) as session:
            yield session
    else:
        with serve_http(folder, env=env) as process, connect(process.url) as session:
            yield session


def answer_with(upstream, text, headers=JSON, status=200):
    upstream.reset(lambda request: (status, text.encode(), headers))


def whole_text(session, first):
    """The JSON of a result's data. A deep item comes as an excerpt, and then as its text."""
    assert "error" not in first, first
    results = [first]
    while more := results[-1].get("more"):
        results.append(session.call(more["tool"], more["arguments"]))
    text = "".join(result["data"] for result in results if "text" in result)
    frames = [result["data"] for result in results if "text" not in result]
    item = json.loads(text) if text and results[-1]["text"]["format"] == "json" else text
    whole = with_last_item(frames[-1], item, *frames[:-1]) if text else first["data"]
    return json.dumps(whole, separators=(",", ":"))


def with_last_item(frame, item, before=None):
    if isinstance(frame, dict):
        ((key, inner),) = frame.items()
        return {key: with_last_item(inner, item, before and before[key])}
    return [*(before or []), item] if isinstance(frame, list) else item


def finished(session, started):
    result = session.call("get_job", {"job_id": started["job_id"], "wait": 50})
    assert result["data"]["status"] == "completed", result
    return result


@pytest.mark.parametrize("nested", [in_objects, in_lists])
@pytest.mark.parametrize("tool", ["plain", "selected", "hooked", "paged"])
def test_json_within_the_limit_comes_whole_and_masked(deep, upstream, folder, tool, nested):
    for depth in ALLOWED:
        answer_with(upstream, nested(depth, SECRET))
        assert whole_text(deep, deep.call(tool)) == nested(depth, MASKED), depth
    assert SECRET not in str(audit_lines(folder))


def test_select_and_result_fields_reach_the_last_level(deep, upstream):
    answer_with(upstream, in_objects(LIMIT, SECRET))
    assert deep.data("as_text") == in_objects(LIMIT, MASKED)
    answer_with(upstream, in_lists(LIMIT, SECRET))
    for name in ("password", "other"):
        result = deep.call("paged", {"result_fields": [name]})
        expected = in_lists(LIMIT, MASKED)
        emptied = expected.replace(f'"password":"{MASKED}"', "")
        assert whole_text(deep, result) == (expected if name == "password" else emptied)


@pytest.mark.parametrize("nested", [in_objects, in_lists])
def test_json_beyond_the_limit_is_refused(deep, upstream, nested):
    for depth in TOO_DEEP:
        answer_with(upstream, nested(depth, SECRET))
        assert "nests more than 200 levels" in deep.error("plain")["message"]


@pytest.mark.parametrize("nested", [in_objects, in_lists])
def test_a_deep_error_body_is_cut_short(deep, upstream, nested):
    for depth in (*ALLOWED, *TOO_DEEP):
        answer_with(upstream, nested(depth, SECRET), status=404)
        error = deep.error("plain")
        assert (error["code"], error["status"]) == ("not_found", 404), depth
        assert SECRET not in str(error)
    for depth in ALLOWED:
        answer_with(upstream, nested(depth, SECRET))
        error = deep.error("failing")
        assert error["message"] == "The service reported a failure."
        assert SECRET not in str(error)


def test_json_inside_text_is_parsed_or_stays_masked_text(deep, upstream):
    for depth in (*ALLOWED, *TOO_DEEP):
        answer_with(upstream, json.dumps({"d": in_objects(depth, SECRET)}))
        as_text = json.dumps({"d": in_objects(depth, MASKED)}, separators=(",", ":"))
        assert whole_text(deep, deep.call("plain")) == as_text
        expected = f'{{"d":{in_objects(depth, MASKED)}}}' if depth < LIMIT else as_text
        assert whole_text(deep, deep.call("parsed")) == expected, depth


@pytest.mark.parametrize("beside", ["", "<a/>"])
@pytest.mark.parametrize("tool", ["plain", "hooked", "paged"])
def test_xml_is_data_or_masked_text(deep, upstream, tool, beside):
    for depth in (*ALLOWED, *TOO_DEEP[:-1]):
        text = f"<root>{in_elements(depth - 1, beside)}</root>"
        answer_with(upstream, text, XML)
        result = deep.call(tool)
        if depth <= LIMIT:
            assert whole_text(deep, result) == of_elements(depth - 1, beside), depth
        else:
            assert whole_text(deep, result) == json.dumps(text.replace(SECRET, MASKED))
            assert "200 levels deep" in result["warnings"][0]


@pytest.mark.parametrize("beside", ["", "<a/>"])
def test_soap_is_data_or_refused(deep, upstream, beside):
    for depth in (*ALLOWED, *TOO_DEEP):
        answer_with(upstream, RESPONSE.format(in_elements(depth - 3, beside)), XML)
        result = deep.call("get_tree")
        if depth <= LIMIT:
            assert whole_text(deep, result) == of_elements(depth - 3, beside), depth
        else:
            assert "200 levels deep" in result["error"]["message"], depth


@pytest.mark.parametrize("beside", ["", "<a/>"])
def test_a_deep_fault_is_cut_short(deep, upstream, beside):
    for depth in ALLOWED:
        answer_with(upstream, FAULT.format(in_elements(depth - 4, beside)), XML, 500)
        error = deep.error("get_tree")
        assert "SOAP fault (Server): No" in error["message"], depth
        assert SECRET not in str(error)


@pytest.mark.parametrize("tool", ["plain", "hooked", "parsed", "failing", "get_tree"])
def test_mixed_content_is_three_times_as_deep_as_its_elements(deep, upstream, tool):
    for depth in (100, 160, 170, LIMIT - 4):
        elements = in_elements(depth, "and ")
        answer_with(upstream, RESPONSE.format(f"<a>{elements}</a>"), XML)
        result = deep.call(tool)
        if "error" in result:
            reason = "reported a failure" if tool == "failing" else "more than 200 levels"
            assert reason in result["error"]["message"], depth
            assert depth > 100 or tool == "failing"
        else:
            text = whole_text(deep, result) if tool == "get_tree" else str(deep.pages(tool))
            assert text.count("and ") >= depth - 1 and MASKED in text and SECRET not in text


def row(depth):
    tree = in_objects(depth, MASKED)
    return f'{{"id":{depth},"tree":{tree if depth <= LIMIT else json.dumps(tree)}}}'


def test_a_json_column_is_data_or_masked_text(deep):
    for depth in (*ALLOWED, *TOO_DEEP):
        assert whole_text(deep, deep.call("trees_get", {"id": depth})) == row(depth)
        listed = deep.call("trees_list", {"where": {"id": depth}})
        if depth < TOO_DEEP[-1]:  # That one is also too long for one result.
            assert whole_text(deep, listed) == f"[{row(depth)}]"


def test_postgres_gives_a_json_column_as_sqlite_does(tmp_path):
    ddl = "CREATE TABLE trees (id int PRIMARY KEY, tree json);"
    source = {"sql": "a.sql", "dialect": "postgres", "url": "${URL}"}
    folder = build(tmp_path, {"name": "db", "sources": {"db": source}}, {"a.sql": ddl})
    with postgres() as database, serve(folder, env={"URL": database.url}) as session:
        database.run(ddl)
        for depth in (LIMIT, LIMIT + 1, 5000):
            database.run(f"INSERT INTO trees VALUES ({depth}, '{in_objects(depth, SECRET)}')")
            assert whole_text(session, session.call("db_trees_get", {"id": depth})) == row(depth)


def replies(depth):
    """A reply's text and media type, and the JSON that it must become."""
    yield in_objects(depth, SECRET), JSON, in_objects(depth, MASKED)
    yield f"<r>{in_elements(depth - 1, '<a/>')}</r>", XML, of_elements(depth - 1, "<a/>")


@pytest.mark.parametrize("depth", [149, 150, LIMIT])
def test_a_job_gives_a_deep_result(deep, upstream, depth):
    for text, headers, expected in replies(depth):
        answer_with(upstream, text, headers)
        result = finished(deep, deep.data("later"))
        assert whole_text(deep, result | {"data": result["data"]["result"]}) == expected


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_an_export_writes_a_deep_row(deep, upstream, kind):
    for text, headers, expected in replies(LIMIT):
        answer_with(upstream, text, headers)
        started = deep.data("export_result", {"tool": "plain", "format": kind, "rows": "@"})
        written = Path(finished(deep, started)["data"]["result"]["path"]).read_text("utf-8-sig")
        assert MASKED in written and SECRET not in written
        assert kind == "csv" or written.strip() == expected
