"""Replies that are unusual but mean something, and ones whose reading would have no end."""

import base64

import pytest

from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.common.soap.datasets import DIFFGRAM
from mcpgen.runtime.common.web.xml import parse_xml, read_document
from mcpgen.runtime.common.web.xml_repairs import STEP
from tests.fuzz.reply_targets import read_soap
from tests.soap.wsdls import envelope

INCLUDE = '<x:Include xmlns:x="http://www.w3.org/2004/08/xop/include" href="cid:{}"/>'.format
MULTIPART = "multipart/related; boundary=p"


def wrapped(content, before=""):
    return envelope(f"{before}<t:GetResponse>{content}</t:GetResponse>").encode()


def read(operation, content, before=""):
    return read_soap(operation, "text/xml", wrapped(content, before))


def with_parts(photo, *parts):
    root = b"\r\n" + wrapped(f"<result><photo>{photo}</photo></result>")
    return b"".join(b"--p\r\n%s\r\n" % part for part in (root, *parts)) + b"--p--"


def test_a_referred_element_may_stand_before_the_result():
    before = '<multiRef id="a"><count>7</count></multiRef>'
    assert read("encoded", '<result href="#a"/>', before).data == {"count": 7}


def test_a_result_that_is_referred_back_to_stays_the_result():
    entries = (
        '<t:GetResponse id="r"><result><count>7</count></result></t:GetResponse>'
        '<multiRef id="unused"><owner href="#r"/></multiRef>'
    )
    assert read_soap("encoded", "text/xml", envelope(entries).encode()).data == {"count": 7}


def test_an_independent_element_of_soap_12_is_no_part_of_the_result():
    marks = 'xmlns:n="http://www.w3.org/2003/05/soap-encoding"'
    before = f'<multiRef {marks} n:id="a"><count>7</count></multiRef>'
    assert read("encoded", f'<result {marks} n:ref="a"/>', before).data == {"count": 7}


@pytest.mark.parametrize(
    ("content", "data", "warning"),
    [
        ("<parts>Out of memory</parts>", {"parts": "Out of memory"}, "should be a list"),
        ('<parts enc:arrayType="t:Struct[3]"><i/></parts>', {"parts": [{}]}, "fewer than"),
        ('<name href="#a"/><due id="a">1</due><price id="a">2</price>', None, "several elements"),
    ],
)
def test_what_may_be_lost_draws_a_warning(content, data, warning):
    reply = read("encoded", f"<result>{content}</result>")
    assert warning in reply.warnings[0]
    assert data is None or reply.data == data


def test_a_long_run_of_digits_that_is_no_number_is_given_as_text():
    text = "1" * 500_000 + "x"
    assert read("literal", f"<result><price>{text}</price></result>").data["price"] == text


def test_datasets_inside_each_other_are_read_once():
    inner = "end"
    for _ in range(40):
        inner = f'<d:diffgram xmlns:d="{DIFFGRAM}"><S><T><a>{inner}</a><a/></T></S></d:diffgram>'
    data = read("dataset", f"<result>{inner}</result>").data
    for _ in range(40):
        data = data["diffgram"]["S"]["T"]["a"][0]
    assert data == "end"


def numbered(form, count):
    return "".join(map(form.format, range(count)))


WIDE_TABLE = (
    '<xs:schema><xs:element name="S"><xs:complexType><xs:choice><xs:element name="T">'
    "<xs:complexType><xs:sequence>{}</xs:sequence></xs:complexType></xs:element></xs:choice>"
    '</xs:complexType></xs:element></xs:schema><d:diffgram xmlns:d="{}"><S>{}</S></d:diffgram>'
).format(numbered('<xs:element name="c{}"/>', 5000), DIFFGRAM, "<T/>" * 5000)
REFUSED = {
    "1000 attributes": "<a {}/>".format(numbered('a{}="" ', 1001)),
    "1000 namespaces": '<a xsi:type="xs:int" {}/>'.format(numbered('xmlns:p{}="u:p" ', 1001)),
    "a namespace of 1000": f'<a xmlns="u:{"a" * 1000}"/>',
    "200 levels": f'<a enc:arrayType="xs:int[{"1," * 250}1]"><i>1</i></a>',
    "empty cells expand": WIDE_TABLE,
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_reply_that_would_blow_up_is_refused(cause):
    with pytest.raises(ToolError, match=cause):
        read("dataset", f"<result>{REFUSED[cause]}</result>")


@pytest.mark.parametrize("media_type", [b"message/rfc822", b"message/delivery-status"])
def test_an_attached_e_mail_keeps_its_bytes(media_type):
    mail = b"Subject: Order\r\n\r\nSee you.\r\n"
    part = b"Content-ID: <a>\r\nContent-Type: %s\r\n\r\n%s" % (media_type, mail)
    reply = read_soap("literal", MULTIPART, with_parts(INCLUDE("a"), part))
    assert base64.b64decode(reply.data["photo"]) == mail


@pytest.mark.parametrize(
    ("photo", "part", "cause"),
    [
        (INCLUDE("a"), b"Content-Transfer-Encoding: base64\r\n\r\nQUJ*D", "base64"),
        (INCLUDE("a"), b"Content-Type: a/b; name*=a; name*0=b\r\n\r\n1", "twice"),
        (INCLUDE("a") + INCLUDE("b"), b"\r\n1", "holds more"),
    ],
)
def test_parts_that_have_no_one_meaning_are_refused(photo, part, cause):
    body = with_parts(photo, b"Content-ID: <a>\r\n" + part, b"Content-ID: <b>\r\n\r\n2")
    with pytest.raises(ToolError, match=cause):
        read_soap("literal", MULTIPART, body)


@pytest.mark.parametrize("charset", ["idna", "punycode"])
def test_a_codec_that_is_no_charset_is_refused(charset):
    with pytest.raises(ToolError, match="no known encoding"):
        read_soap("literal", f"text/xml; charset={charset}", wrapped(""))


@pytest.mark.parametrize(
    "data",
    ['<?xml version="1.0" encoding="utf-16"?><a>镕</a>'.encode(), "<a>镕</a>".encode("utf-32")],
)
def test_an_encoding_that_the_bytes_make_certain(data):
    assert parse_xml(data).text == "镕"


@pytest.mark.parametrize("shift", range(3, 24, 4))
def test_a_character_is_whole_where_one_step_meets_the_next(shift):
    before = "a" * (STEP - shift)
    data = f"<a>{before}镕镕&#xD83D;&#xDE00;<![CDATA[&#1;]]>&#2;</a>".encode("gbk")
    assert parse_xml(data, "gbk").text == f"{before}镕镕😀&#1;&#2;"


def test_warnings_about_order_are_few():
    rows = numbered("<r><a{0}/><b/><a{0}/></r>", 50)
    warnings = []
    read_document(f"<all>{rows}</all>".encode(), None, warnings.append)
    assert len(warnings) == 10
