"""Statuses as errors, and XML as JSON."""

import time
from email.utils import formatdate

import pytest
from multidict import CIMultiDict, CIMultiDictProxy

from mcpgen.runtime.backends.web.failures import failure
from mcpgen.runtime.backends.web.messages import WebResponse
from mcpgen.runtime.common.errors import AnswerLost, CredentialsRejected, ToolError
from mcpgen.runtime.common.web.xml import parse_xml, xml_to_json


def failed(status, body=None, headers=()):
    response = WebResponse(status, CIMultiDictProxy(CIMultiDict(headers)), b"", "", None)
    return failure(response, body)


@pytest.mark.parametrize(
    ("status", "kind", "code"),
    [
        (400, ToolError, "upstream_error"),
        (401, CredentialsRejected, "upstream_error"),
        (404, ToolError, "not_found"),
        (429, ToolError, "rate_limited"),
        (500, ToolError, "upstream_error"),
        (502, AnswerLost, "unavailable"),
        (503, AnswerLost, "unavailable"),
        (504, AnswerLost, "unavailable"),
    ],
)
def test_a_status_has_its_kind(status, kind, code):
    error = failed(status, {"why": "原因"})
    assert (type(error), error.code) == (kind, code)
    assert error.details == {"status": status, "body": {"why": "原因"}}


@pytest.mark.parametrize("status", [429, 503])
def test_retry_after_is_passed_on(status, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_700_000_000)
    dates = [formatdate(1_700_000_000 + seconds, usegmt=True) for seconds in (90, -90)]
    waits = [
        failed(status, headers={"Retry-After": text}).details.get("retry_after")
        for text in ["7", "0.2", *dates, "soon", "inf", "nan", ""]
    ]
    assert waits == [7, 1, 90, 0, None, None, None, None]


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (
            {"bank": {"no": [1]}, "trace": "错" * 9000, "rest": 1},
            {"bank": {"no": [1]}, "trace": "错" * 1975 + "…", "…": "…"},
        ),
        ([7] * 9000, [7] * 1000 + ["…"]),
        ("错" * 1990 + "138 0013 8000", "错" * 1990 + "…"),
        ("错" * 1980 + " the key s3cr3t-of-the-app", "错" * 1980 + " the key …"),
    ],
    ids=["object", "list", "phone", "credential"],
)
def test_a_long_body_is_cut_so_that_masks_still_find_their_values(body, kept):
    assert failed(500, body).details["body"] == kept


@pytest.mark.parametrize(
    ("data", "charset"),
    [
        ("\r\n<?xml version='1.0'?><a>镕</a>".encode(), None),
        ("<a>镕</a>".encode("gbk"), "GBK"),
        ("<?xml version='1.0' encoding='GB2312'?><a>镕</a>".encode("gbk"), None),
        ("<?xml version='1.0' encoding='utf-8'?><a>镕</a>".encode("gbk"), "gb2312"),
        ("<?xml version='1.0' encoding='utf-16'?><a>镕</a>".encode(), "utf-8"),
        ("<a>镕</a>".encode("utf-16"), "utf-8"),
        ("<a>镕</a>".encode("utf-16-le"), "utf-16le"),
        ("<a>镕</a>".encode("utf-8-sig"), "iso-8859-1"),
    ],
)
def test_xml_in_any_encoding(data, charset):
    assert parse_xml(data, charset).text == "镕"


@pytest.mark.parametrize(
    ("data", "charset", "cause"),
    [
        (b'<!DOCTYPE a [<!ENTITY e "text">]><a b="&e;">&e;</a>', None, "entities"),
        (b'<!DOCTYPE a SYSTEM "absent.dtd"><a>&e;</a>', None, "entities"),
        pytest.param(b"<a>" * 201 + b"</a>" * 201, None, "200 levels", id="deep"),
        (b"<a><b></a>", None, "not well-formed"),
        (b"", None, "not well-formed"),
        (b"OK", None, "not well-formed"),
        (b"<a>\xff</a>", None, "not well-formed"),
        pytest.param(b"<a>" + b'<b xmlns="a b"/>' * 150 + b"<c>", None, "not well", id="cut short"),
        (b"<a/>", "klingon", "klingon"),
    ],
)
def test_unusable_xml_is_refused(data, charset, cause):
    with pytest.raises(ValueError, match=cause):
        parse_xml(data, charset)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("<a> 007<!-- c --><![CDATA[<]]> </a>", " 007< "),
        ("<a>\n <b>1</b>\n <c/>\n <b>2</b>\n</a>", {"b": ["1", "2"], "c": ""}),
        ('<a unit="kg">9.50</a>', {"@unit": "kg", "#text": "9.50"}),
        ('<a xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/>', None),
        ('<a xmlns="My 服务"><b>1</b></a>', {"b": "1"}),
        ("<a>x<b>y</b> z</a>", {"#content": ["x", {"b": "y"}, " z"]}),
        (
            '<a xmlns:n="urn:n"><n:id>1</n:id><id>2</id><n:b>3</n:b></a>',
            {"{urn:n}id": "1", "id": "2", "b": "3"},
        ),
    ],
)
def test_xml_as_json(text, value):
    assert xml_to_json(parse_xml(text.encode(), None)) == value


def test_a_control_code_that_xml_forbids_is_kept_as_its_reference():
    data = b'<R k="&#0;">a&#x1A;&#11;b&#xA;&#13;&#x41;<![CDATA[&#x1A;]]></R>'
    assert xml_to_json(parse_xml(data)) == {"@k": "&#0;", "#text": "a&#x1A;&#11;b\n\rA&#x1A;"}
