"""What a model gets for each kind of reply."""

import base64
import time

import pytest

from tests.openapi.specs import TEXT, openapi, operation, record
from tests.support import build, serve

JSON = "application/json"
NAME = '{"name": "库存"}'


@pytest.fixture(scope="module")
def server(service, tmp_path_factory):
    content = {name: {"schema": record(name=TEXT)} for name in ("application/xml", JSON)}
    fetch = operation("fetch", responses={"200": {"description": "Fine.", "content": content}})
    files = {
        "shop.json": openapi({"/thing": {"get": fetch, "head": operation("peek")}}),
        "legacy.json": openapi(
            {"/thing": {"get": operation("legacy")}, "/hasty": {"get": operation("hasty")}}
        ),
    }
    sources = {
        "shop": {"openapi": "shop.json", "url": service.url},
        "legacy": {"openapi": "legacy.json", "url": service.url, "reply_encoding": "gbk"},
    }
    sources["legacy"]["tools"] = {"hasty": {"limits": {"timeout": "fast"}}}
    overlay = {"name": "shop", "prefix": "", "limits": {"retries": 0}, "sources": sources}
    # As on Windows: a space and an accent in the path, and streams that are not UTF-8.
    folder = build(tmp_path_factory.mktemp("replies") / "Zoë's Tools", overlay, files)
    with serve(folder, env={"PYTHONIOENCODING": "cp1252"}) as session:
        yield session


def answer(upstream, body, media_type=None, status=200, **headers):
    headers |= {"Content-Type": media_type} if media_type else {}
    upstream.reset(lambda request: (status, body, headers))


@pytest.mark.parametrize(
    ("media_type", "body", "data"),
    [
        (JSON, b'{"name": null, "unlisted": 1}', {"name": None, "unlisted": 1}),
        (JSON, b"[9007199254740993, 0.1]", ["9007199254740993", 0.1]),
        (JSON, b"null", None),
        (JSON, NAME.encode("utf-8-sig"), {"name": "库存"}),
        (JSON, NAME.encode("utf-16"), {"name": "库存"}),
        (f"{JSON}; charset=utf-8", NAME.encode("utf-8-sig"), {"name": "库存"}),
        (f"{JSON};charset=GB2312", '"镕"'.encode("gbk"), "镕"),
        (f"{JSON}; charset=unheard-of", NAME.encode(), {"name": "库存"}),
        ("application/hal+json", NAME.encode(), {"name": "库存"}),
        ("text/html", NAME.encode(), {"name": "库存"}),
        (None, NAME.encode(), {"name": "库存"}),
        ("application/octet-stream", b'{"password": 1}', {"password": "[masked]"}),
        ("application/x-ndjson", b'{"a":1}\n{"a":2}\n', [{"a": 1}, {"a": 2}]),
        ("text/plain", b"007", "007"),
        ("text/plain", b"[INFO] started", "[INFO] started"),
        ("text/csv; charset=iso-8859-1", b"Zo\xeb,1\r\n", "Zoë,1\r\n"),
        ("application/xml", b"<r>&#xd83d;&#xdce6;&#55357;&#56550;</r>", "📦📦"),
        ("application/xml", b'<r id="1"><a>x</a><a>y</a></r>', {"@id": "1", "a": ["x", "y"]}),
        (
            "text/xml",
            '<?xml version="1.0" encoding="GBK"?><r><a>库</a></r>'.encode("gbk"),
            {"a": "库"},
        ),
    ],
)
def test_data(server, upstream, media_type, body, data):
    answer(upstream, body, media_type)
    assert server.call("fetch") == {"data": data}


def test_json_is_asked_for_where_the_spec_offers_it(server, upstream):
    server.data("fetch")
    assert upstream.last.headers["Accept"] == JSON


def test_a_reply_in_an_unnamed_encoding(server, upstream):
    answer(upstream, NAME.encode("gbk"), JSON)
    assert server.data("legacy") == {"name": "库存"}
    assert "reply_encoding" in server.call("fetch")["warnings"][0]


@pytest.mark.parametrize("media_type", [JSON, "application/xml"])
def test_a_mislabelled_reply_is_text_with_a_warning(server, upstream, media_type):
    answer(upstream, b"saved", media_type)
    result = server.call("fetch")
    assert result["data"] == "saved"
    assert "as text" in result["warnings"][0]


def test_replies_without_a_body(server, upstream):
    answer(upstream, b"", status=204)
    assert server.data("fetch") == {"status": 204}
    answer(upstream, b"", status=201, Location="/thing/7")
    assert server.data("fetch") == {"status": 201, "location": "/thing/7"}
    answer(upstream, b"abc", "text/csv")
    assert server.data("peek") == {"status": 200, "content_type": "text/csv", "content_length": "3"}


def test_an_image(server, upstream):
    answer(upstream, b"\x89PNG\r\n", "image/png;charset=UTF-8")
    image = server.raw("fetch").content[1]
    assert (image.type, image.mime_type) == ("image", "image/png")
    assert base64.b64decode(image.data) == b"\x89PNG\r\n"


def test_a_file(server, upstream):
    disposition = {"Content-Disposition": "attachment; filename*=UTF-8''%E6%8A%A5.pdf"}
    answer(upstream, b"%PDF\xff", "application/pdf", **disposition)
    result = server.raw("fetch")
    described = {"media_type": "application/pdf", "bytes": 5, "name": "报.pdf"}
    assert result.structured_content == {"data": described}
    resource = result.content[1].resource
    assert (resource.mime_type, base64.b64decode(resource.blob)) == ("application/pdf", b"%PDF\xff")


def test_a_large_reply(server, upstream):
    upstream.reset(lambda request: [{"id": number} for number in range(20_000)])
    assert server.data("fetch")[:2] == [{"id": 0}, {"id": 1}]


@pytest.mark.parametrize(
    ("status", "code"),
    [(400, "upstream_error"), (404, "not_found"), (429, "rate_limited"), (503, "unavailable")],
)
def test_failures(server, upstream, status, code):
    answer(upstream, b'{"why": "no"}', JSON, status)
    error = server.error("fetch")
    assert (error["code"], error["status"], error["body"]) == (code, status, {"why": "no"})


def test_a_failures_body_is_bounded(server, upstream):
    answer(upstream, b"<p>x" * 100_000, "text/html", 404)
    assert server.error("fetch")["body"] == "<p>x" * 499 + "<p>…"


def test_a_deeply_nested_failure_still_arrives(server, upstream):
    answer(upstream, b"[" * 199 + b"]" * 199, JSON, 400)
    assert server.error("fetch")["status"] == 400


@pytest.mark.parametrize(("sent", "name"), [("%E5%BA%93.pdf", "库.pdf"), ("5%20.pdf", "5%20.pdf")])
def test_a_percent_encoded_file_name(server, upstream, sent, name):
    answer(upstream, b"x", "application/pdf", **{"Content-Disposition": f"a; filename={sent}"})
    assert server.data("fetch")["name"] == name


def test_no_tool_promises_a_shape_that_a_host_would_check(server):
    assert {tool.output_schema for tool in server.tools().values()} == {None}


def test_a_slow_endpoint_answers_within_its_own_timeout(server, upstream):
    upstream.reset(lambda request: time.sleep(2.2) or "late")
    hasty, patient = server.parallel([("hasty", {}), ("fetch", {})])
    assert (hasty["error"]["code"], patient) == ("timeout", {"data": "late"})


def test_a_reply_that_nests_too_deep(server, upstream):
    answer(upstream, b"[" * 5000 + b"]" * 5000, JSON)
    assert "200 levels" in server.error("fetch")["message"]
