"""Services that send dirty replies, use other encodings, or want what their WSDL does not say."""

import base64
import codecs

import pytest
from lxml import etree

from tests.soap.wsdls import (
    NS,
    SOAP_11,
    complex_type,
    element,
    envelope,
    many,
    optional,
    sequence,
    simple_type,
    wsdl,
    xml_answer,
)
from tests.support import Upstream, build, serve

PASSWORD = 'p</Password>&"wörd-9'
ADDRESSING = "http://www.w3.org/2005/08/addressing"
OLD_ADDRESSING = "http://schemas.xmlsoap.org/ws/2004/08/addressing"
DATASET = f"""<xs:element name="tables"><xs:complexType>
  {sequence('<xs:element ref="xs:schema"/><xs:any/>')}</xs:complexType></xs:element>"""
BINARIES = [optional(name, "xs:base64Binary") for name in ("scan", "version", "passport")]
OPERATIONS = {
    "GetPart": (
        optional("code") + optional("price", "t:Price"),
        element("label") + element("stock", "xs:int"),
    ),
    "SavePart": ("", ""),
    "GetFiles": (optional("scan", "xs:base64Binary"), many("file", "t:File")),
    "GetTables": (DATASET, ""),
}
SCHEMA = complex_type("File", *BINARIES, optional("note")) + simple_type(
    "Price", "xs:decimal", '<xs:maxInclusive value="99999999999999.99"/>'
)
HEADERS = """<a:Login xmlns:a="urn:a" soap:mustUnderstand="1" tenant="${TENANT:-1}">
  <a:Password>${PASSWORD}</a:Password></a:Login><Trace>on</Trace>"""
DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>\n'
NOTICE = b"<br />\n<b>Notice</b>:  Undefined index: depot in <b>parts.php</b><br />\n"
PAGE = b"<!DOCTYPE html>\n<html><body><form>Sign in<br></form></body></html>"


def addressed(namespace):
    text = wsdl(OPERATIONS, SCHEMA, policy=f'<UsingAddressing xmlns="{namespace}"/>')
    text = text.replace('<output message="t:SavePartResponse"/>', "")
    text = text.replace('<input message="t:GetFiles"', '<input name="Ask" message="t:GetFiles"')
    text = text.replace(
        '<input message="t:GetTables"', '<input Action="urn:x" message="t:GetTables"'
    )
    for name in ("GetPart", "SavePart", "GetFiles"):
        text = text.replace(f"{NS}#{name}", "")
    return text


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def server(tmp_path_factory, upstream):
    files = {
        "parts.wsdl": wsdl(OPERATIONS, SCHEMA),
        "urn.wsdl": addressed(ADDRESSING),
        "http.wsdl": addressed(OLD_ADDRESSING).replace(NS, "http://shop.example/"),
    }
    keys = {
        "plain": {},
        "usual": {"reply_encoding": "gbk"},
        "forced": {"force_reply_encoding": "gbk", "request_encoding": "GBK"},
        "added": {"soap_headers": HEADERS, "wsse_timestamp": True},
        "stamped": {
            "auth": {"type": "wsse", "username": "a", "password": "b"},
            "wsse_timestamp": True,
        },
        "files": {"reply_files": "GetFiles"},
        "urn": {"wsdl": "urn.wsdl"},
        "http": {"wsdl": "http.wsdl"},
    }
    sources = {
        name: {
            "wsdl": "parts.wsdl",
            "url": upstream.url,
            "limits": {"rate": "9999/second"},
            "breaker": {"failures": 0},
            "tools": {operation: {"name": f"{name}_{operation}"} for operation in OPERATIONS},
        }
        | own
        for name, own in keys.items()
    }
    overlay = {"name": "parts", "prefix": "", "policy": {"write": "allow"}, "sources": sources}
    overlay["mask"] = {"fields": ["passport"]}
    built = build(tmp_path_factory.mktemp("legacy"), overlay, files)
    with serve(built, env={"PASSWORD": PASSWORD}) as session:
        yield session


@pytest.fixture(autouse=True)
def reply(upstream):
    def reply(body, content_type="text/xml; charset=utf-8", status=200):
        upstream.reset(lambda request: (status, body, {"Content-Type": content_type}))

    reply(part())
    return reply


def part(label="Hex bolt", encoding="utf-8"):
    content = f"<label>{label}</label><stock>1</stock>"
    return envelope(f'<GetPartResponse xmlns="{NS}">{content}</GetPartResponse>').encode(encoding)


def sent(upstream, path):
    return etree.fromstring(upstream.last.body).find(".//{*}" + path.replace("/", "/{*}"))


@pytest.mark.parametrize(
    ("body", "label", "warning"),
    [
        (DECLARATION + part("Hex\x1abolt"), "Hex&#x1A;bolt", "control characters"),
        (part("Hex&#x1A;bolt"), "Hex&#x1A;bolt", "control characters"),
        (codecs.BOM_UTF8 * 2 + DECLARATION + part(), "Hex bolt", "byte order marks"),
        (NOTICE + DECLARATION + part(), "Hex bolt", "Undefined index: depot"),
        (DECLARATION + NOTICE + part(), "Hex bolt", "Undefined index: depot"),
        (b"Deprecated: each()\n" + part(), "Hex bolt", "Deprecated: each()"),
        (part() + NOTICE, "Hex bolt", "Undefined index: depot"),
        (part() + b"\0\0", "Hex bolt", "was dropped"),
    ],
    ids=["raw", "reference", "boms", "notice", "between", "text", "after", "padding"],
)
def test_a_dirty_reply_is_read_with_one_warning(server, reply, body, label, warning):
    reply(body, "text/html; charset=UTF-8")
    result = server.call("plain_GetPart")
    assert result["data"] == {"label": label, "stock": 1}
    assert [warning in text for text in result["warnings"]] == [True]


def test_a_fault_behind_a_notice_is_still_a_fault(server, reply):
    fault = envelope("<e:Fault><faultstring>No such part</faultstring></e:Fault>")
    reply(NOTICE + fault.encode(), status=500)
    assert server.error("plain_GetPart")["fault"]["message"] == "No such part"


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (PAGE, "HTML page"),
        (b"<html><body>Sign in</body></html>", "HTML page"),
        (PAGE.replace(b"Sign in", part()), "HTML page"),
        (NOTICE + part()[:-20], "not well-formed"),
        (part() + part("Nut"), "not well-formed"),
        (part("螺丝", "gbk"), "force_reply_encoding"),
    ],
    ids=["page", "well-formed page", "quoted", "cut short", "two envelopes", "mislabelled"],
)
def test_what_is_not_one_whole_envelope_is_an_error(server, reply, body, cause):
    reply(body)
    assert cause in server.error("plain_GetPart")["message"]


@pytest.mark.parametrize("body", [b"Busy", envelope("<e:Fault/>").encode()], ids=["text", "fault"])
def test_a_503_after_a_write_leaves_its_outcome_unknown(server, upstream, reply, body):
    reply(body, status=503)
    assert server.error("plain_SavePart")["code"] == "outcome_unknown"
    assert len(upstream.requests) == 1


@pytest.mark.parametrize(
    ("source", "body", "content_type"),
    [
        ("usual", part("螺丝", "gbk"), "text/xml"),
        ("usual", part("螺丝"), "text/xml; charset=utf-8"),
        ("usual", DECLARATION + part("螺丝"), "text/xml"),
        ("forced", DECLARATION + part("螺丝", "gbk"), "text/xml; charset=iso-8859-1"),
    ],
    ids=["unnamed", "header", "declaration", "forced"],
)
def test_the_overlay_names_a_replys_encoding(server, reply, source, body, content_type):
    reply(body, content_type)
    assert server.call(f"{source}_GetPart") == {"data": {"label": "螺丝", "stock": 1}}


def test_a_gbk_request_loses_no_character(server, upstream):
    server.call("forced_GetPart", {"code": "螺丝📦"})
    assert upstream.last.headers["Content-Type"] == "text/xml; charset=GBK"
    assert upstream.last.body.startswith(b'<?xml version="1.0" encoding="GBK"?>')
    assert ">螺丝&#128230;<".encode("gbk") in upstream.last.body


def test_a_bound_that_no_double_holds_admits_itself(server, upstream):
    server.data("plain_GetPart", {}, meta={"mcpgen/arguments": '{"price": 99999999999999.99}'})
    assert sent(upstream, "price").text == "99999999999999.99"
    assert server.error("plain_GetPart", {"price": 10**14 + 1})["code"] == "invalid_arguments"


def test_an_added_header_holds_its_values_as_text(server, upstream, reply):
    preview = server.dry_run("added_GetPart")["data"]["body"]
    assert "<Trace>on</Trace>" in preview
    assert "wörd" not in preview
    reply(part(f"<![CDATA[{PASSWORD}]]>"))
    assert server.data("added_GetPart") == {"label": "[masked]", "stock": 1}
    login = sent(upstream, "Header/Login")
    assert dict(login.attrib) == {f"{{{SOAP_11}}}mustUnderstand": "1", "tenant": "1"}
    assert [(node.tag, node.text) for node in login] == [("{urn:a}Password", PASSWORD)]


@pytest.mark.parametrize(
    ("source", "entries"), [("added", ["Timestamp"]), ("stamped", ["Timestamp", "UsernameToken"])]
)
def test_a_timestamp_that_no_policy_asks_for(server, upstream, source, entries):
    server.call(f"{source}_GetPart")
    assert [etree.QName(node).localname for node in sent(upstream, "Security")] == entries
    assert sent(upstream, "Timestamp/Created").text < sent(upstream, "Timestamp/Expires").text


@pytest.mark.parametrize(
    ("tool", "arguments", "action"),
    [
        ("urn_GetPart", {}, "urn:shop:Shop:GetPartRequest"),
        ("urn_SavePart", {}, "urn:shop:Shop:SavePart"),
        ("urn_GetFiles", {}, "urn:shop:Shop:Ask"),
        ("urn_GetTables", {"tables": {}}, "urn:x"),
        ("http_GetPart", {}, "http://shop.example/Shop/GetPartRequest"),
    ],
)
def test_the_addressing_action(server, upstream, tool, arguments, action):
    server.call(tool, arguments)
    assert sent(upstream, "Action").text == action
    assert upstream.last.headers["SOAPAction"] == f'"{action}"'
    assert (sent(upstream, "ReplyTo/Address") is not None) == tool.startswith("http")


def test_binary_results_are_files_only_where_the_overlay_says(server, upstream):
    scan = base64.b64encode(bytes(range(256))).decode()
    row = {"scan": scan, "version": "AP8=", "passport": scan, "note": scan}
    cells = "".join(f"<{name}>{text}</{name}>" for name, text in row.items())
    body = f'<GetFilesResponse xmlns="{NS}">{f"<file>{cells}</file>" * 2}</GetFilesResponse>'
    upstream.reset(lambda request: xml_answer(envelope(body)))
    row["passport"] = "[masked]"
    assert server.data("plain_GetFiles") == [row] * 2
    result = server.raw("files_GetFiles")
    described = {"media_type": "application/octet-stream", "bytes": 256}
    assert result.structured_content["data"] == [
        row | {"scan": described | {"name": name}} for name in ("scan", "scan 2")
    ]
    assert [block.resource.blob for block in result.content[1:]] == [scan] * 2


@pytest.mark.parametrize("text", ["Meet me at noon.", "four word note here", "Data2024"])
def test_plain_text_is_not_sent_as_base64(server, upstream, text):
    assert "scan must be" in server.error("plain_GetFiles", {"scan": text})["message"]
    assert not upstream.requests


def test_a_dataset_in_microsofts_form_takes_tables_or_its_own_elements(server, upstream):
    server.call("plain_GetTables", {"tables": {"T": [{"ID": 7}]}})
    assert sent(upstream, "schema").find(".//*[@name='ID']").get("type") == "xsd:int"
    assert sent(upstream, "diffgram/NewDataSet/T/ID").text == "7"
    rows = {"{urn:schemas-microsoft-com:xml-diffgram-v1}diffgram": {"{}Set": {"T": {"ID": 8}}}}
    server.call("plain_GetTables", {"tables": {"schema": {"@id": "Set"}} | rows})
    assert sent(upstream, "diffgram/Set/T/ID").text == "8"


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"schema": {"@id": "Set"}, "diffgram": {"Set": {}}}, "diffgram"),
        ({"T": {"ID": 7}}, "tables.T"),
        ({"NewDataSet": {"T": [{"ID": 7}]}}, "tables.NewDataSet"),
        ({"schema": {"@id": "Set"}, "T": [{"ID": 7}]}, "tables.schema must be left out"),
        ({"T": [{"ID": 7}, {"ID": "8"}]}, "tables.T.ID holds values of several types"),
        ({"T": [{"ID": 7, "@before": {"ID": 6}}]}, "modified"),
        ({"T": {"columns": {"Due": "dateTime"}, "rows": [{"Due": "soon"}]}}, "tables.T[0].Due"),
        ({"T": [{"ID": [7]}]}, "tables.T"),
    ],
)
def test_a_dataset_that_would_not_arrive_whole_is_refused(server, upstream, tables, cause):
    error = server.error("plain_GetTables", {"tables": tables})
    assert (error["code"], cause in error["message"]) == ("invalid_arguments", True), error
    assert not upstream.requests
