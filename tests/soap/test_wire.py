"""The exact XML that a generated server sends, and the exact values that it reads."""

import base64
import hashlib
import re
import threading

import pytest
from lxml import etree

from benchmarks.xsd_check import envelope_checker
from tests.soap.shop import ODD_NS, PASSWORD, build_shop
from tests.soap.wsdls import (
    ENCODING,
    NS,
    SOAP_11,
    SOAP_12,
    XSD,
    XSI,
    envelope,
    optional,
    sequence,
    xml_answer,
)
from tests.support import Upstream, serve


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("wire")


@pytest.fixture(scope="module")
def server(folder, upstream):
    with serve(build_shop(folder, upstream.url), env={"PASSWORD": PASSWORD}) as session:
        yield session


@pytest.fixture(scope="module")
def check(server, folder):
    return envelope_checker(folder / "shop.wsdl")


@pytest.fixture(autouse=True)
def answer(upstream):
    """Sets the reply to an operation. Until then, each gets a fault."""

    def answer(operation, content, header=""):
        body = f'<{operation}Response xmlns="{NS}">{content}</{operation}Response>'
        upstream.reset(lambda request: xml_answer(envelope(body, header)))

    upstream.reset(lambda request: xml_answer(envelope("<e:Fault/>"), 500))
    return answer


def sent_inside(upstream, operation):
    text = upstream.last.body.decode()
    return re.search(f"<n1:{operation}[^>]*>(.*)</n1:{operation}>", text, re.DOTALL)[1]


def test_soap_11_is_preferred_and_sent_exactly(server, upstream, answer):
    answer("GetNote", "")
    preview = server.dry_run("get_note", {"note": "a"})["data"]
    assert not upstream.requests
    server.data("get_note", {"note": "a"})
    expected = (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        f'<soap:Envelope xmlns:soap="{SOAP_11}" xmlns:n1="{NS}"><soap:Body>'
        "<n1:GetNote><n1:note>a</n1:note></n1:GetNote></soap:Body></soap:Envelope>"
    )
    headers = {"Content-Type": "text/xml; charset=utf-8", "SOAPAction": '"urn:shop#GetNote"'}
    assert upstream.last.body.decode() == expected
    assert {name: upstream.last.headers[name] for name in headers} == headers
    assert (preview["method"], preview["headers"], preview["body"]) == ("POST", headers, expected)


def test_soap_12_puts_the_action_in_the_content_type(server, upstream):
    server.call("newer", {"note": "a"})
    content_type = 'application/soap+xml; charset=utf-8; action="urn:shop#GetNote"'
    assert upstream.last.headers["Content-Type"] == content_type
    assert "SOAPAction" not in upstream.last.headers
    assert etree.fromstring(upstream.last.body).tag == f"{{{SOAP_12}}}Envelope"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"ids": {"int": [4, 7]}}, "<ids><int>4</int><int>7</int></ids>"),
        ({"note": None}, '<note xsi:nil="true"/>'),
        ({"note": ""}, "<note></note>"),
        ({"note": " <a>&]]>\r\n库 "}, "<note> &lt;a&gt;&amp;]]&gt;&#13;\n库 </note>"),
        ({"amount": 1e-07}, "<amount>0.0000001</amount>"),
        ({"amount": "19.90"}, "<amount>19.90</amount>"),
        ({"amount": "1" * 40 + ".10"}, f"<amount>{'1' * 40}.10</amount>"),
        ({"serial": "9007199254740993"}, "<serial>9007199254740993</serial>"),
        ({"paid": False, "count": 0}, "<count>0</count><paid>false</paid>"),
        ({"day": "2024-02-29+08:00"}, "<day>2024-02-29+08:00</day>"),
        ({"moment": "2024-01-31T09:00:00.1234567"}, "<moment>2024-01-31T09:00:00.1234567</moment>"),
        ({"fee": "0.010"}, "<fee>0.010</fee>"),
        ({"rate": "-1.2500"}, "<rate>-1.2500</rate>"),
        ({"anything": 2**63}, f'<anything xsi:type="xsd:integer">{2**63}</anything>'),
        ({"file": "AP8="}, "<file>AP8=</file>"),
        ({"status": "01", "zip": "00501"}, "<status>01</status><zip>00501</zip>"),
        ({"sizes": [4, 7]}, "<sizes>4 7</sizes>"),
        (
            {"price": {"value": "9.50", "currency": 'a"\n'}},
            '<price currency="a&quot;&#10;" version="2">9.50</price>',
        ),
        (
            {"payment": {"last4": "0042", "payer": "A", "xsi_type": "Card"}},
            '<payment xsi:type="n1:Card"><payer>A</payer><last4>0042</last4></payment>',
        ),
        (
            {"record": {"Name": "A", "type": "Account", "Tag": [1, None]}},
            '<record><type>Account</type><Name>A</Name><Tag>1</Tag><Tag xsi:nil="true"/></record>',
        ),
        (
            {"script": {"items": [{"add": 1}, {"drop": 1}, {"add": 2}]}},
            "<script><add>1</add><drop>1</drop><add>2</add></script>",
        ),
        ({"anything": True}, '<anything xsi:type="xsd:boolean">true</anything>'),
        ({"ming_cheng": "螺丝"}, "<名称>螺丝</名称>"),
    ],
)
def test_values_are_sent_unchanged(server, upstream, check, arguments, expected):
    server.call("get_values", arguments)
    assert sent_inside(upstream, "GetValues") == re.sub("<(/?)", r"<\1n1:", expected)
    assert check(upstream.last.body.decode()) == []


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("get_values", {"ids": [4, 7]}, "ids"),
        ("get_values", {"paid": "False"}, "paid"),
        ("get_values", {"count": 2**31}, "count"),
        ("get_values", {"day": "2023-02-29"}, "day must be a date such as 2024-01-31"),
        ("get_values", {"moment": "31/01/2024"}, "moment must be a date and time"),
        ("get_values", {"file": "not base64!"}, "file must be .*base64"),
        ("get_values", {"note": "a\x00b"}, "note cannot be written as XML"),
        ("get_values", {"status": "shut"}, "status"),
        ("get_values", {"fee": "0.009"}, "fee"),
        ("get_values", {"rate": "0.125"}, "rate must have at most 2 decimal places"),
        ("get_values", {"rate": "12.25"}, "rate must have at most 3 digits"),
        ("get_values", {"rate": 1000}, "rate must have at most 3 digits"),
        ("get_values", {"code": "ABC"}, "code"),
        ("get_values", {"payment": {"payer": "A"}}, "xsi_type"),
        ("get_values", {"record": {"type": "A", "a><b": 1}}, "record.a><b"),
        ("get_note", {}, "note is missing"),
        ("get_contact", {"email": "a", "phone": "b"}, "email.*phone"),
        ("get_contact", {"email": "a", "city": "b"}, "email.*city"),
        ("get_contact", {}, "email.*phone.*street"),
    ],
)
def test_what_cannot_be_sent_exactly_is_refused(server, upstream, tool, arguments, named):
    error = server.error(tool, arguments)
    assert error["code"] == "invalid_arguments"
    assert re.search(named, error["message"]), error
    assert not upstream.requests


@pytest.mark.parametrize(
    "arguments", [{"email": "a"}, {"phone": "b"}, {"street": "c"}, {"street": "c", "city": "d"}]
)
def test_each_branch_of_a_choice(server, upstream, check, arguments):
    server.call("get_contact", arguments)
    expected = "".join(f"<n1:{name}>{text}</n1:{name}>" for name, text in arguments.items())
    assert sent_inside(upstream, "GetContact") == expected
    assert check(upstream.last.body.decode()) == []


def test_a_branch_of_a_choice_can_be_renamed(server, upstream):
    server.call("renamed", {"mail": "a"})
    assert sent_inside(upstream, "GetContact") == "<n1:email>a</n1:email>"
    assert server.error("renamed", {"mail": "a", "phone": "b"})["code"] == "invalid_arguments"


def test_an_overlay_can_fix_a_header_field(server, upstream):
    assert "wörd" not in server.dry_run("fixed")["data"]["body"]
    server.call("fixed")
    assert texts(upstream.last)["id"] == PASSWORD


def test_a_session_token_moves_from_a_replys_header_to_the_requests(server, upstream, answer):
    answer("GetValues", "", "<t:Session><t:id>token-4711</t:id></t:Session>")
    server.call("held")
    assert [texts(request).get("id") for request in upstream.requests] == [None, "token-4711"]


def test_more_follows_the_services_own_pages(server, upstream):
    def page(request):
        notes = {"1": "ab", "2": "c"}.get(texts(request)["page"], "")
        content = "".join(f"<t:note>{note}</t:note>" for note in notes)
        return xml_answer(envelope(f"<t:ListNotesResponse>{content}</t:ListNotesResponse>"))

    upstream.reset(page)
    assert [note for result in server.pages("paged") for note in result["data"]] == list("abc")


def test_the_schema_check_finds_a_wrong_body(check):
    assert "phone" in check(envelope("<t:GetContact><t:email/><t:phone/></t:GetContact>"))[0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<ids><int>4</int></ids>", {"ids": {"int": [4]}}),
        ("<zip>00501</zip>", {"zip": "00501"}),
        ("<record><type>A</type><type>A</type></record>", {"record": {"type": "A"}}),
        ('<price currency="CNY" xsi:nil="1"/>', {"price": {"currency": "CNY", "value": None}}),
        ("<ids/>", {"ids": {"int": []}}),
        ('<note xsi:nil="true"/>', {"note": None}),
        ("<note> a<!-- b -->&#13;<![CDATA[<c>]]> </note>", {"note": " a\r<c> "}),
        ("<amount> 9.50 </amount><paid>0</paid>", {"amount": "9.50", "paid": False}),
        ("<serial>9007199254740993</serial>", {"serial": "9007199254740993"}),
        ("<count>+07</count><ratio>.5E1</ratio>", {"count": 7, "ratio": 5}),
        ("<ratio>0.10000000000000000001</ratio>", {"ratio": "0.10000000000000000001"}),
        ("<ratio>-INF</ratio>", {"ratio": "-INF"}),
        ("<day>2024-01-31+08:00</day>", {"day": "2024-01-31+08:00"}),
        ("<moment>0001-01-01T00:00:00.1234567</moment>", {"moment": "0001-01-01T00:00:00.1234567"}),
        ("<file>AP\n8=</file><sizes> 4 7</sizes>", {"file": "AP8=", "sizes": [4, 7]}),
        ('<price currency="CNY">9.50</price>', {"price": {"currency": "CNY", "value": "9.50"}}),
        (
            '<payment xsi:type="t:Card"><last4>0042</last4></payment>',
            {"payment": {"xsi_type": "Card", "last4": "0042"}},
        ),
        (
            '<record><type>A</type><Tag a="1">x</Tag><Tag>007</Tag></record>',
            {"record": {"type": "A", "Tag": [{"@a": "1", "#text": "x"}, "007"]}},
        ),
        (
            "<script><add>1</add><drop>1</drop><drop>2</drop><add>2</add></script>",
            {"script": {"items": [{"add": 1}, {"drop": 1}, {"drop": 2}, {"add": 2}]}},
        ),
        ('<anything xsi:type="xs:int">4</anything>', {"anything": 4}),
        ("<anything>a<b>c</b>d</anything>", {"anything": {"#content": ["a", {"b": "c"}, "d"]}}),
        ('<count xmlns="">1</count><note>b</note>', {"count": 1, "note": "b"}),
    ],
)
def test_reply_values_are_kept(server, answer, content, expected):
    answer("GetValues", content)
    assert server.call("get_values") == {"data": expected}


@pytest.mark.parametrize(
    ("content", "expected", "warning"),
    [
        ("<count>abc</count>", {"count": "abc"}, "count should be an integer"),
        ("<paid>Y</paid>", {"paid": "Y"}, "paid should be a boolean"),
        ("<new>1</new><count>2</count>", {"new": "1", "count": 2}, "new is not in"),
        ("<count>1</count><count>2</count>", {"count": [1, 2]}, "count should appear once"),
        ("<anything><a/><b/><a/></anything>", {"anything": {"a": ["", ""], "b": ""}}, "order"),
        ("<note><b>1</b></note>", {"note": {"b": "1"}}, "note has more than"),
    ],
)
def test_what_does_not_fit_is_kept_with_a_warning(server, answer, content, expected, warning):
    answer("GetValues", content)
    result = server.call("get_values")
    assert result["data"] == expected
    assert warning in result["warnings"][0]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("<result><int>4</int></result>", [4]),
        ("<result/>", []),
        ("", None),
        ("<result><int>4</int><total>1</total></result>", {"int": [4], "total": "1"}),
    ],
)
def test_a_sole_wrapper_is_removed_unless_that_loses_something(server, answer, content, expected):
    answer("GetNote", content)
    assert server.data("get_note", {"note": None}) == expected


def dataset(rows, rest=""):
    def table(name, *columns):
        content = f"<xs:complexType>{sequence(*columns)}</xs:complexType>"
        return f'<xs:element name="{name}">{content}</xs:element>'

    tables = table("Orders", optional("ID", "xs:int"), optional("Order_x0020_No"))
    tables += table("Lines", optional("ID", "xs:int"))
    return (
        '<tables><xs:schema><xs:element name="NewDataSet"><xs:complexType>'
        f"<xs:choice>{tables}</xs:choice></xs:complexType></xs:element></xs:schema>"
        '<d:diffgram xmlns:d="urn:schemas-microsoft-com:xml-diffgram-v1">'
        f'<NewDataSet xmlns="">{rows}</NewDataSet>{rest}</d:diffgram></tables>'
    )


@pytest.mark.parametrize(
    ("cells", "row"),
    [
        ("<ID>7</ID><Order_x0020_No>007</Order_x0020_No>", {"ID": 7, "Order No": "007"}),
        ('<Order_x0020_No xml:space="preserve"> </Order_x0020_No>', {"ID": None, "Order No": " "}),
    ],
)
def test_a_dataset_is_its_tables_rows(server, answer, cells, row):
    answer("GetValues", dataset(f'<Orders d:id="Orders1">{cells}</Orders>'))
    assert server.call("get_values") == {"data": {"tables": {"Orders": [row], "Lines": []}}}


def test_a_dataset_with_more_than_rows_is_kept_whole(server, answer):
    answer("GetValues", dataset("<Lines/>", '<d:errors><Lines d:Error="late"/></d:errors>'))
    assert server.data("get_values")["tables"]["diffgram"]["errors"]["Lines"] == {"@Error": "late"}


def test_a_hidden_column_is_not_dropped(server, answer):
    row = '<Lines xmlns:m="urn:schemas-microsoft-com:xml-msdata" m:hiddenCost="4"/>'
    answer("GetValues", dataset(row))
    rows = server.data("get_values")["tables"]["diffgram"]["NewDataSet"]
    assert rows == {"Lines": {"@hiddenCost": "4"}}


def test_soap_headers_go_both_ways(server, upstream, answer, check):
    answer("GetSession", "<result>ok</result>", "<t:Session><t:id>2</t:id></t:Session>")
    assert server.data("get_session", {"soap_headers": {"Session": {"id": "1"}}}) == "ok"
    sent = upstream.last.body.decode()
    assert "<soap:Header><n1:Session><n1:id>1</n1:id></n1:Session></soap:Header>" in sent
    assert check(sent) == []
    assert server.data("shown") == {"result": "ok", "headers": {"Session": {"id": "2"}}}


@pytest.mark.parametrize("status", [200, 500])
def test_a_fault_is_an_answer_with_its_detail(server, upstream, status):
    fault = """<e:Fault><faultcode>e:Client</faultcode><faultstring>库存不足</faultstring>
      <detail><t:Stock><t:left>3</t:left></t:Stock></detail></e:Fault>"""
    upstream.reset(lambda request: xml_answer(envelope(fault), status))
    error = server.error("get_values")
    assert (error["code"], error["status"]) == ("upstream_error", status)
    detail = {"Stock": {"left": "3"}}
    assert error["fault"] == {"code": "Client", "message": "库存不足", "detail": detail}
    assert "库存不足" in error["message"]
    assert len(upstream.requests) == 1


def test_a_soap_12_fault_has_its_subcodes(server, upstream):
    fault = """<e:Fault><e:Code><e:Value>e:Sender</e:Value><e:Subcode><e:Value>t:Late</e:Value>
      </e:Subcode></e:Code><e:Reason><e:Text>Too late</e:Text></e:Reason></e:Fault>"""
    upstream.reset(lambda request: xml_answer(envelope(fault, soap=SOAP_12), 400))
    expected = {"code": "Sender", "subcodes": ["Late"], "message": "Too late"}
    assert server.error("newer", {"note": "a"})["fault"] == expected


def test_an_html_401_is_reported_as_401(server, upstream):
    upstream.reset(lambda request: (401, b"<html>Denied<br></html>", {"Content-Type": "text/html"}))
    error = server.error("get_values")
    assert (error["status"], error["body"]) == (401, "<html>Denied<br></html>")


@pytest.mark.parametrize(
    "body", ["<html/>", envelope("<a>")[:-9], '<!DOCTYPE a [<!ENTITY b "c">]>' + envelope("&b;")]
)
def test_an_unreadable_reply_to_a_write_leaves_its_outcome_unknown(server, upstream, answer, body):
    upstream.reset(lambda request: xml_answer(body))
    assert server.error("save_note", {"note": "a"})["code"] == "outcome_unknown"
    assert len(upstream.requests) == 1
    upstream.reset(lambda request: (202, b""))
    assert server.data("save_note", {"note": "a"}) == {"status": 202}


def test_a_stalled_service_times_out(server, upstream):
    release = threading.Event()
    upstream.reset(lambda request: release.wait(30))
    try:
        assert server.error("stalled", {"note": "a"})["code"] == "outcome_unknown"
    finally:
        release.set()


def test_a_namespace_need_not_be_a_uri(server, upstream):
    body = envelope("<t:GetNoteResponse><t:result><t:int>4</t:int></t:result></t:GetNoteResponse>")
    upstream.reset(lambda request: xml_answer(body.replace(NS, ODD_NS)))
    result = server.call("odd", {"note": "a"})
    assert f'xmlns:n1="{ODD_NS}"><soap:Body><n1:GetNote>' in upstream.last.body.decode()
    assert result == {"data": [4]}


def test_a_gbk_reply(server, upstream):
    body = envelope("<t:GetValuesResponse><t:note>库存</t:note></t:GetValuesResponse>")
    upstream.reset(
        lambda request: (200, body.encode("gbk"), {"Content-Type": "text/xml;charset=GBK"})
    )
    assert server.data("get_values") == {"note": "库存"}


def test_mtom_parts_come_back_as_base64(server, upstream):
    content = b"\r\n" + bytes(range(256)) + b"\n\r"
    include = '<Include xmlns="http://www.w3.org/2004/08/xop/include" href="cid:a%40b"/>'
    root = envelope(f"<t:GetValuesResponse><t:file>{include}</t:file></t:GetValuesResponse>")
    body = b"--x\r\nContent-ID: <a@b>\r\nContent-Transfer-Encoding: binary\r\n\r\n" + content
    body += f"\r\n--x\r\nContent-ID: <root>\r\n\r\n{root}\r\n--x--".encode()
    headers = {"Content-Type": 'multipart/related; boundary="x"; start="<root>"'}
    upstream.reset(lambda request: (200, body, headers))
    assert server.data("get_values") == {"file": base64.b64encode(content).decode()}


def test_an_encoded_request(server, upstream):
    server.call("get_tree", {"ids": [4, 7], "note": None})
    assert upstream.last.body.decode().partition("\n")[2] == (
        f'<soap:Envelope xmlns:soap="{SOAP_11}" xmlns:n1="{NS}" xmlns:xsi="{XSI}" '
        f'xmlns:xsd="{XSD}" xmlns:enc="{ENCODING}"><soap:Body>'
        f'<n1:GetTree soap:encodingStyle="{ENCODING}">'
        '<ids xsi:type="n1:Ints" enc:arrayType="xsd:int[2]">'
        '<item xsi:type="xsd:int">4</item><item xsi:type="xsd:int">7</item></ids>'
        '<note xsi:nil="true"/></n1:GetTree></soap:Body></soap:Envelope>'
    )


def test_an_array_with_two_dimensions(server, upstream):
    upstream.reset(lambda request: (200, request.body.replace(b"grid", b"return")))
    grid = [[1, 2, 3], [4, 5, 6]]
    assert server.data("get_grid", {"grid": grid}) == grid
    assert b'enc:arrayType="xsd:int[2,3]"' in upstream.last.body
    assert "equally long" in server.error("get_grid", {"grid": [[1], []]})["message"]


def tree_reply(server, upstream, references):
    items = '<x enc:arrayType="t:Node[2]"><i href="#n0"/><i href="#n0"/></x>'
    body = f"<t:GetTreeResponse>{items}</t:GetTreeResponse>{references}"
    upstream.reset(lambda request: xml_answer(envelope(body)))
    return server.call("get_tree", {"ids": [], "note": "a"})


def test_multiref_replies_are_resolved(server, upstream):
    references = """<multiRef id="n0" enc:root="0" xsi:type="t:Node"><size href="#n1"/></multiRef>
      <multiRef id="n1" xsi:type="enc:long">12</multiRef>"""
    assert tree_reply(server, upstream, references) == {"data": [{"size": 12, "next": []}] * 2}


def test_a_circular_reference_is_cut_with_a_warning(server, upstream):
    result = tree_reply(server, upstream, '<multiRef id="n0"><next href="#n0"/></multiRef>')
    assert result["data"][0] == {"next": [{"@href": "#n0"}]}
    assert "contains it" in result["warnings"][0]


def test_references_cannot_expand_without_bound(server, upstream):
    links = [f'<next href="#n{level + 1}"/>' * 2 for level in range(40)]
    links.append(f"<size>{'1' * 100_000}</size>")
    references = "".join(f'<multiRef id="n{n}">{link}</multiRef>' for n, link in enumerate(links))
    assert "32 MB" in tree_reply(server, upstream, references)["error"]["message"]


def texts(request):
    return {etree.QName(node).localname: node.text for node in etree.XML(request.body).iter()}


def test_a_username_token_in_text_stays_out_of_the_preview(server, upstream):
    assert "Security" not in server.dry_run("text")["data"]["body"]
    server.call("text")
    sent = texts(upstream.last)
    assert (sent["Username"], sent["Password"]) == ("zoë", PASSWORD)
    assert b'#PasswordText"' in upstream.last.body
    assert "Timestamp" not in sent


def test_each_attempt_has_its_own_nonce_and_what_the_policy_demands(server, upstream):
    upstream.reset(lambda request: (503, b""))
    server.error("digest")
    first, second = map(texts, upstream.requests)
    for sent in (first, second):
        mixed = base64.b64decode(sent["Nonce"]) + sent["Created"].encode() + PASSWORD.encode()
        assert base64.b64decode(sent["Password"]) == hashlib.sha1(mixed).digest()
        assert sent["Created"] < sent["Expires"]
        assert (sent["Action"], sent["To"].rstrip("/")) == ("urn:shop#GetNote", upstream.url)
    assert first["Nonce"] != second["Nonce"]
    assert first["MessageID"] != second["MessageID"]
