"""A planted phone number and a planted credential must leave by no route."""

import json

import pytest

from mcpgen.runtime.contract.settings import CustomPattern, Mask
from mcpgen.runtime.results.masking import Masker
from tests.support import Upstream, build, operation, rest_spec, serve
from tests.support.serving import audit_lines, log_file

PHONE, CREDENTIAL, PASSWORD = "13812345678", "planted/credential+1", "hunter2-x"
SPEC = rest_spec(
    {
        "GET /find": operation("find", query={"text": "string", "wechat": "string"}),
        "GET /renamed": "renamed",
        "GET /broken": "broken",
        "GET /paged": operation("paged", query={"text": "string", "page": "integer"}),
        "POST /save": operation("save", body={"note": "string", "password": "string"}),
        "POST /approved": operation("approved", body={"note": "string"}),
    }
)
OVERLAY = """
name: shop
prefix: ""
mask:
  fields: [wechat, "*_card"]
  patterns: [phone]
sources:
  api:
    openapi: a.json
    url: ${URL}
    auth: {type: bearer, token: "${TOKEN}"}
    breaker: {failures: 0}
    tools:
      renamed: {select: "{handle: wechat}"}
      paged: {paging: {page: page}}
      approved: {policy: approve}
"""
HOOKS = """
def after_call(call, data):
    if call.tool == "broken":
        raise KeyError(data)
"""
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"


def echo(request):
    return {
        "auth": request.headers["Authorization"],
        "target": request.target,
        "owner": f"电话{PHONE}",
    }


def test_planted_values_appear_in_no_result_error_log_span_or_file(tmp_path, upstream):
    folder = build(tmp_path, OVERLAY, {"a.json": SPEC})
    (folder / "hooks.py").write_text(HOOKS, encoding="utf-8")
    answers = [
        echo,
        lambda request: [echo(request) | {"n": int(PHONE), PHONE: n} for n in range(50)],
        lambda request: (500, echo(request)),
        lambda request: (
            400,
            f"<p>{json.dumps(echo(request))}</p>".encode(),
            {"Content-Type": "text/html"},
        ),
    ]
    outputs = []
    with Upstream(lambda request: b"") as collector:
        env = {
            "URL": upstream.url,
            "TOKEN": CREDENTIAL,
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        }
        with serve(folder, env=env) as shop:
            for answer in answers:
                upstream.reset(answer)
                outputs += shop.pages("find", {"text": f"call {PHONE}"})
                outputs.append(shop.call("paged", {"text": PHONE}))
                outputs.append(shop.call("broken"))
            change = {"note": f"+86 {PHONE}", "password": PASSWORD}
            outputs.append(shop.dry_run("find", {"text": f"a +86 {PHONE}"}))
            outputs.append(shop.call("find", {"text": int(PHONE)}))
            outputs.append(shop.call("approved", {"note": PHONE}))
            outputs.append(asked := shop.call("save", change))
            upstream.reset(lambda request: (422, {"msg": f"bad: {request.body.decode()}"}))
            token = {"confirm_token": asked["error"]["confirm_token"]}
            meta = {"traceparent": f"00-{TRACE_ID}-00f067aa0ba902b7-01"}
            outputs.append(shop.call("save", change | token, meta=meta))
    assert upstream.last.json == change
    assert upstream.last.headers["Authorization"] == f"Bearer {CREDENTIAL}"
    assert TRACE_ID in upstream.last.headers["traceparent"]
    assert audit_lines(folder)[-1]["trace_id"] == TRACE_ID
    exported = {request.path: request.body for request in collector.requests}
    assert bytes.fromhex(TRACE_ID) in exported["/v1/traces"]
    assert b"tools/call save" in exported["/v1/traces"]
    assert b"mcpgen.tool.duration" in exported["/v1/metrics"]
    assert "KeyError" in log_file(folder).read_text(encoding="utf-8")
    places = {
        "results": json.dumps(outputs).encode(),
        "telemetry": b"".join(request.body for request in collector.requests),
        **{
            path.name: path.read_bytes()
            for path in [log_file(folder), *(tmp_path / "state").iterdir()]
        },
    }
    for planted in (PHONE, CREDENTIAL, PASSWORD):
        assert [place for place, content in places.items() if planted.encode() in content] == []


@pytest.fixture(scope="module")
def shop(tmp_path_factory, running_upstream):
    folder = build(tmp_path_factory.mktemp("masking"), OVERLAY, {"a.json": SPEC})
    with serve(folder, env={"URL": running_upstream.url, "TOKEN": CREDENTIAL}) as session:
        yield session


def test_fields_are_masked_in_any_case_and_at_any_depth(shop, upstream):
    reply = {"WeChat": "a", "rows": [{"idCard": {"no": 1}, "bank_card": None, "userPassword": "b"}]}
    kept = {"next_page_token": "abc", "has_password": True, "card": "c"}
    upstream.reset(lambda request: reply | kept)
    hidden = {"idCard": "[masked]", "bank_card": None, "userPassword": "[masked]"}
    assert shop.data("find") == {"WeChat": "[masked]", "rows": [hidden], **kept}


@pytest.mark.parametrize("listed", ["id_card", "idCard", "ID-CARD", "*Card"])
def test_each_spelling_of_a_field_covers_the_others(listed):
    masker = Masker(Mask(fields=(listed,)), set())
    reply = dict.fromkeys(["id_card", "idCard", "ID-CARD"], "1")
    assert masker.data(reply | {"id": "1"}) == dict.fromkeys(reply, "[masked]") | {"id": "1"}


def test_a_field_is_masked_inside_embedded_xml_or_json(shop, upstream):
    upstream.reset(lambda request: ['<r a="1"><x:wechat>w1</x:wechat></r>', '{"wechat": "w 2"}'])
    assert shop.data("find") == [
        '<r a="1"><x:wechat>[masked]</x:wechat></r>',
        '{"wechat": "[masked]"}',
    ]


def test_select_cannot_rename_a_field_out_of_its_mask(shop, upstream):
    upstream.reset(lambda request: {"wechat": "wx-77"})
    assert shop.data("renamed") == {"handle": "[masked]"}


def test_a_masked_argument_is_not_echoed_back_in_prose(shop, upstream):
    upstream.reset(lambda request: (400, {"msg": f"no user {request.query['wechat']}"}))
    assert shop.error("find", {"wechat": "wx-77"})["body"] == {"msg": "no user [masked]"}


def test_a_write_that_would_store_a_mask_is_refused(shop, upstream):
    assert shop.error("save", {"note": "call [masked]"})["code"] == "invalid_arguments"
    assert not upstream.requests


@pytest.mark.parametrize(
    ("pattern", "hidden", "kept"),
    [
        (
            "phone",
            [
                "138 1234 5678",
                "+86-13812345678",
                "010-62345678",
                "(0755) 8123 4567",
                "+44 20 7946 0958",
                "+1 (415) 555-0100",
                "415-555-0100",
            ],
            [
                "1700000000000",
                "2024-01-31T09:00:00+08:00",
                "0.13812345678",
                "SO2025001",
                "+1234567.89",
            ],
        ),
        (
            "id_card",
            ["11010519491231002X", "110105491231002", "A123456(7)", "A123456789", "078-05-1120"],
            ["123456789012345678", "2024-01-31"],
        ),
        (
            "card",
            [
                *("4111 1111 1111 1111", "4222222222222", "5555555555554444", "2223003122003222"),
                *("378282246310005", "3056 930902 5904", "3566002020360505", "6011111111111117"),
                *("6200000000000005", "6205500000000000004"),
            ],
            ["4111111111111112"],
        ),
        ("email", ["a.b+c@example.com.cn"], ["a@b", "@example.com"]),
        (
            "secret",
            ["ghp_" + "a" * 36, "eyJhbGciOiJI.eyJzdWIiOiIx.abc"],
            ["task-0123456789abcdefgh"],
        ),
        (CustomPattern("E[0-9]{4}"), ["E1234"], ["E12"]),
    ],
)
def test_patterns(pattern, hidden, kept):
    masker = Masker(Mask(patterns=(pattern,)), set())
    assert masker.data([f"号{text}。" for text in hidden]) == ["号[masked]。"] * len(hidden)
    assert masker.data(kept) == kept


def test_a_password_like_field_can_be_revealed():
    masker = Masker(Mask(reveal=("secret",)), set())
    assert masker.data({"secret": 1, "pwd": 2}) == {"secret": 1, "pwd": "[masked]"}
