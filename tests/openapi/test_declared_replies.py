"""Replies against what the spec declares: pages, files and headers, and what decoding loses."""

import base64
import json

import pytest

from tests.openapi.specs import FILE, INFO, TEXT, array, openapi, operation, record
from tests.support import build, serve

JSON, XML, BINARY = "application/json", "application/xml", "application/octet-stream"
LOGIN = b"""<!DOCTYPE html>
<html><head><title>Sign in</title><script>var nonce = 1</script></head>
<body><form method="post"><input name="pass" type="password"></form></body></html>"""
TICKETS = array(record(id=TEXT))
PRICES = b'{ "price": 1.10 }\n'
DOWNLOAD = {"Content-Disposition": "attachment; filename=a.json"}


def answering(name, content, **more):
    content = {media_type: {"schema": schema} for media_type, schema in content.items()}
    return operation(name, responses={"200": {"description": "Fine.", "content": content, **more}})


HEADERS = (
    "X-Ticket-Id",
    "X-Next-Token",
    "X-Token",
    "Set-Cookie",
    "Content-Type",
    "X-Owner",
    "X-Ssn",
)
READS = [
    answering("tickets", {JSON: TICKETS}),
    answering("vague", {"*/*": TICKETS}),
    answering("feed", {XML: TICKETS}),
    answering("report", {"application/pdf": FILE}),
    answering("page", {JSON: TICKETS, "text/html": TEXT}),
    answering("download", {BINARY: FILE}),
    answering("chosen", {BINARY: FILE}),
    answering("either", {JSON: TICKETS, BINARY: FILE}),
    operation("unstated"),
]
PATHS = {f"/{read['operationId']}": {"get": read} for read in READS} | {
    "/new": {"post": answering("create", {JSON: TICKETS}, headers={name: {} for name in HEADERS})}
}


def old(name, schema, **more):
    responses = {"200": {"description": "Fine.", "schema": schema}}
    return {f"/{name}": {"get": operation(name, responses=responses, **more)}}


SWAGGER = {
    "swagger": "2.0",
    "info": INFO,
    "produces": [JSON, "text/html"],
    "paths": old("old_list", TICKETS) | old("old_page", TEXT) | old("old_file", {"type": "file"}),
}
SESSION = {
    "/login": {"post": answering("login", {JSON: TICKETS})},
    "/mine": {"get": answering("mine", {JSON: TICKETS})},
}


@pytest.fixture(scope="module")
def server(service, tmp_path_factory):
    session = {"type": "session", "login": "login", "cookies": True}
    sources = {
        "shop": {"openapi": "shop.json", "tools": {"chosen": {"select": "price"}}},
        "old": {"openapi": "old.json"},
        "gbk": {"openapi": "gbk.json", "force_reply_encoding": "gbk"},
        "own": {"openapi": "own.json", "auth": session | {"expired_when": "contains(@, 'Sign')"}},
    }
    overlay = {
        "name": "shop",
        "prefix": "",
        "listing": "all",
        "policy": {"write": "allow"},
        "mask": {"patterns": ["email"], "fields": ["ssn"]},
        "sources": {name: source | {"url": service.url} for name, source in sources.items()},
    }
    files = {"shop.json": openapi(PATHS), "old.json": SWAGGER, "own.json": openapi(SESSION)}
    files["gbk.json"] = SWAGGER | {"paths": old("forced", TICKETS)}
    with serve(build(tmp_path_factory.mktemp("declared"), overlay, files)) as running:
        yield running


@pytest.fixture
def fetch(server, upstream):
    """The result and the files that a call gets for this reply."""

    def fetched(tool, body, media_type, headers=None, status=200):
        headers = {"Content-Type": media_type, **(headers or {})}
        upstream.reset(lambda request: (status, body, headers))
        first, *blocks = server.raw(tool).content
        return json.loads(first.text), [base64.b64decode(each.resource.blob) for each in blocks]

    return fetched


@pytest.mark.parametrize(
    ("tool", "body", "media_type", "promised"),
    [
        ("tickets", LOGIN, "text/html", "JSON"),
        ("tickets", b"\xef\xbb\xbf<!-- sso -->\n" + LOGIN, JSON, "JSON"),
        ("tickets", b"<script>go()</script>Sign in", "text/html", "JSON"),
        ("vague", LOGIN, "text/html", "JSON"),
        ("old_list", LOGIN, "text/html", "JSON"),
        ("feed", b"<html><title>Sign in</title></html>", "application/xhtml+xml", "XML"),
        ("report", LOGIN, "text/html", "a file"),
    ],
)
def test_a_page_in_place_of_the_answer_is_an_error(fetch, tool, body, media_type, promised):
    error = fetch(tool, body, media_type)[0]["error"]
    assert (error["code"], error["status"], error["body"]) == ("upstream_error", 200, "Sign in")
    assert f"an HTML page in place of {promised}" in error["message"]


def test_after_a_write_its_outcome_is_unknown(fetch, upstream):
    error = fetch("create", LOGIN, "text/html")[0]["error"]
    assert (error["code"], len(upstream.requests)) == ("outcome_unknown", 1)
    assert "may or may not" in error["message"]
    assert "was made" not in error["message"]


@pytest.mark.parametrize("tool", ["page", "old_page"])
def test_a_declared_page_is_a_result(fetch, tool):
    assert fetch(tool, LOGIN, "text/html")[0] == {"data": LOGIN.decode()}


@pytest.mark.parametrize("tool", ["unstated", "download"])
def test_a_page_that_may_be_the_answer_has_a_warning(fetch, tool):
    result, _ = fetch(tool, LOGIN, "text/html")
    assert result["data"] == LOGIN.decode()
    assert "HTML page" in result["warnings"][0]


def test_xml_that_is_labelled_html_is_no_page(fetch):
    assert fetch("feed", b"<tickets/>", "text/html")[0] == {"data": "<tickets/>"}


def test_a_session_still_reads_pages(server, upstream):
    page = (200, LOGIN, {"Content-Type": "text/html", "Set-Cookie": "id=1"})
    answers = iter([page, page, page, [7]])
    upstream.reset(lambda request: next(answers))
    assert server.data("mine") == [7]
    assert [request.path for request in upstream.requests] == ["/login", "/mine"] * 2


@pytest.mark.parametrize(
    ("tool", "body", "media_type", "headers"),
    [
        ("download", PRICES, BINARY, {}),
        ("download", b'{"a": 1, "a": 2}', BINARY, {}),
        ("download", b"", BINARY, {}),
        ("download", PRICES, JSON, DOWNLOAD),
        ("download", b"<a><!-- b --></a>", XML, DOWNLOAD),
        ("download", "库".encode("gbk"), "text/csv", {}),
        ("old_file", PRICES, BINARY, {}),
        ("either", PRICES, JSON, DOWNLOAD),
    ],
)
def test_a_file_comes_back_byte_for_byte(fetch, tool, body, media_type, headers):
    described = {"media_type": media_type, "bytes": len(body)}
    described |= {"name": "a.json"} if headers else {}
    assert fetch(tool, body, media_type, headers) == ({"data": described}, [body])


def test_a_text_file_is_not_parsed(fetch):
    assert fetch("download", PRICES, "text/plain") == ({"data": PRICES.decode()}, [])
    marked = b"\xef\xbb\xbfa,b"
    assert fetch("download", marked, "text/csv") == ({"data": "a,b"}, [marked])


def test_json_that_only_the_spec_calls_a_file_stays_data(fetch):
    assert fetch("download", PRICES, JSON) == ({"data": {"price": 1.1}}, [PRICES])
    assert fetch("either", PRICES, JSON) == ({"data": {"price": 1.1}}, [])
    result, files = fetch("download", json.dumps(["x" * 900] * 200).encode(), JSON)
    assert (files, result["data"][0]) == ([], "x" * 900)
    assert "not byte for byte" in result["warnings"][0]


@pytest.mark.parametrize(
    ("tool", "body", "media_type"),
    [
        ("download", b'{"password": "hidden"}', BINARY),
        ("download", b'{"pass\\u0077ord": "hidden"}', JSON),
        ("download", b'{"password": "hidden"}', "text/plain"),
        ("download", b'{"a": {"password": "hidden"}, "a": 1}', JSON),
        ("download", b"<a><password>hidden</password></a>", XML),
        ("download", b"<a>1<!-- hidden@example.com --></a>", XML),
        ("download", b"\xef\xbb\xbfhidden@example.com", "text/csv"),
        ("chosen", b'{"price": 1, "cost": "hidden"}', BINARY),
    ],
)
def test_a_file_lets_nothing_hidden_out(fetch, tool, body, media_type):
    result, files = fetch(tool, body, media_type, DOWNLOAD)
    assert not files
    assert "hidden" not in json.dumps(result)
    assert "not byte for byte" in result["warnings"][-1]


@pytest.mark.parametrize(
    ("body", "media_type", "data", "warning"),
    [
        (b'{"id": 1, "at": "1:2", "id": 2}', JSON, {"id": 2, "at": "1:2"}, "shown: id."),
        (b'{"id": 1, "id": "\\u003a"}', "text/plain", {"id": ":"}, "shown: id."),
        (b'{"a":1,"a":2}\n{"a":1,"a":3}', "application/jsonl", [{"a": 2}, {"a": 3}], "shown: a."),
        (b"{}\nbroken", "application/jsonl", "{}\nbroken", "as text"),
        (b'"\\ud83d"', JSON, "\\ud83d", "half of a character"),
        (b'"\xff"', f"{JSON}; charset=utf-8", "\ufffd", "`force_reply_encoding`"),
        (b"<r><a>1</a><b>2</b><a>3</a></r>", XML, {"a": ["1", "3"], "b": "2"}, "order"),
        (b"<r>1<!-- estimated --></r>", XML, "1", "comments"),
        (b"<r>a\x1a</r>", XML, "a&#x1A;", "control characters"),
        (b"<error>7</error>", XML, "7", "<error>"),
        (b"<denied/>", XML, "", "<denied>"),
    ],
)
def test_what_decoding_loses_has_a_warning(fetch, body, media_type, data, warning):
    result, _ = fetch("tickets", body, media_type)
    (said,) = result["warnings"]
    assert result["data"] == data
    assert warning in said


@pytest.mark.parametrize(
    ("body", "media_type"),
    [(b'{"a": 1, "a": 1, "b": "\\ud83d\\ude00"}', JSON), (b"<r><![CDATA[<!-- a -->]]></r>", XML)],
)
def test_there_is_no_warning_where_nothing_is_lost(fetch, body, media_type):
    assert list(fetch("tickets", body, media_type)[0]) == ["data"]


@pytest.mark.parametrize(
    ("text", "media_type"),
    [('"库存"', JSON), ('<?xml version="1.0" encoding="UTF-8"?><r>库存</r>', XML)],
)
def test_the_overlay_overrides_a_wrong_label(fetch, text, media_type):
    result, _ = fetch("forced", text.encode("gbk"), f"{media_type}; charset=ISO-8859-1")
    assert result == {"data": "库存"}


@pytest.mark.parametrize(
    ("body", "headers", "data", "shown"),
    [
        (b"", {"X-Ticket-Id": "T-881"}, {"status": 201}, {"x-ticket-id": "T-881"}),
        (b"{}", {"Location": "/tickets/881"}, {}, {"location": "/tickets/881"}),
        (b"", {"Location": "/tickets/881"}, {"status": 201, "location": "/tickets/881"}, None),
        (b"[]", {"X-Next-Token": "b"}, [], {"x-next-token": "b"}),
        (b"[]", {"X-Owner": "ann@example.com"}, [], {"x-owner": "[masked]"}),
        (b"[]", {"X-Ssn": "078-05"}, [], {"x-ssn": "[masked]"}),
        (
            b'{"ssn": "078-05"}',
            {"Location": "/078-05"},
            {"ssn": "[masked]"},
            {"location": "/[masked]"},
        ),
        (b"[]", {"X-Token": "a", "Set-Cookie": "a=b", "X-Undeclared": "c"}, [], None),
    ],
)
def test_headers_stand_beside_the_data(fetch, body, headers, data, shown):
    result, _ = fetch("create", body, JSON, headers, 201)
    assert (result["data"], result.get("headers")) == (data, shown)
