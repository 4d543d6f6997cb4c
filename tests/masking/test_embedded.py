"""Fields are found in documents that stand inside a string, and the rest stays byte for byte."""

import csv
import html
import io
import json
import re
from urllib.parse import parse_qs, quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from mcpgen.runtime.contract.settings import Mask
from mcpgen.runtime.results.masking import Masker

MASKER = Masker(Mask(fields=("phone", "身份证")), set())

# What stands between « and » is to be masked. ‹ and › also ask for quotes around the mask.
DOCUMENTS = [
    '{ "password" :\t"«a\\"b\\\\»",  "n": 1.50 }',
    '{"phone": ‹{"home": "1}", "all": [2, 3]}›, "id": 7}',
    '[{"phone": ‹["1", "2"]›}, {"phone": ‹138›}, {"phone": null}, {"phone": ""}]',
    '{"pass\\u0077ord": "«x»", "\\u8eab\\u4efd\\u8bc1": "«1»"}',
    '{"d": "{\\"password\\": \\"«a\\\\\\"b»\\", \\"n\\": \\"\\u00e9\\"}"}',
    '{\\"password\\":\\"«x»\\"}',
    '[{"name": "password", "value": "«x»"}, {"name": "city", "value": "Oslo"}]',
    '{"Value": ‹{"a": 1}›, "note": "}", "Key": "phone"}',
    "{'password': '«x y»', 'n': None}",
    'The 5" disk said "no" to {"token": "«x»"} today',
    '{"id": 1, "password": "«cut of»',
    "<r><phone>«<home>1</home><phone>2</phone>»</phone><id>3</id></r>",
    '<r a="1"><x:Password Type="t">«a&lt;b»</x:Password></r>',
    "<r><password><![CDATA[«a</password>b»]]></password></r>",
    "<r><![CDATA[<u><password>«x»</password></u>]]></r>",
    '<r><![CDATA[{"password": "«x»"}]]></r>',
    "&lt;u&gt;&lt;password&gt;«a&amp;amp;b»&lt;/password&gt;&lt;/u&gt;",
    "<s>&amp;lt;phone&amp;gt;«1»&amp;lt;/phone&amp;gt;</s>",
    "<s>{&quot;password&quot;:&quot;«x»&quot;,&quot;a&quot;:1}</s>",
    '<s>&lt;u password="«x»" id="1"/&gt;</s>',
    '<u data="{&quot;password&quot;: &quot;«x»&quot;}"/>',
    '{"xml": "\\u003cpassword\\u003e«x»\\u003c/password\\u003e"}',
    '["<u password=\\"«x»\\"/>", "<phone>«1»<\\/phone>"]',
    '<r><field name="password">«x»</field><field name="city">Oslo</field></r>',
    "<add value='«x»' key='api_token'/><input name=password value=«x»><p>Sign in</p>",
    '<u phone="«1»" id="2"><password value="«x»"/></u>',
    "<p><value>«x»</value><name>password</name></p><p><name>city</name><value>Oslo</value></p>",
    "<dict><key>pwd</key><string>«x»</string><key>city</key><string>Oslo</string></dict>",
    "<r><id>1</id><password>«cut of»",
    "user=ann&password=«a%26b+c,d»&next=%2F",
    "user%5Bphone%5D=«1»&user%5Bname%5D=ann&phone[]=«2»&password=&a=1",
    "data=%7B%22password%22%3A+%22«x»%22%7D&a=1",
    "%7B%22%E8%BA%AB%E4%BB%BD%E8%AF%81%22%3A%22«1»%22%7D",
    "https://h.example/a?to=https%3A%2F%2Fb%3Ftoken%3D«x»%26c%3D1&access_token=«y»",
    "name=password&value=«x»",
    "Server=db;Password=«two words&more»;Initial Catalog=shop",
    "Server=db;User Id=ann;Password=«two words»",
    "a=1&amp;token=«x» was refused",
    "Server=db;Password=«a;b»;User Id=sa",
    'id,phone,note\r\n1,«138»,"a, ""b""\nc"\r\n2,"«1,2»",\r\n3,,x',
    "\ufeff身份证;姓名\n«1»;张三\n",
    "# Customers\nid\tpassword\n1\t«a b»\n2\t«c»\textra\n",
    "phone\n«1»\n«2»\n",
    "key,value\npassword,«x»\ncity,Oslo\n",
    'id,extra,url\n1,"{""password"": ""«x»""}",/a?token=«y»\n2,/b?token=«z»,kept\n',
    "<csv>id,phone\n1,«138»</csv>",
    'note\n"{""password"": ""«x»""}"\n',
    "phone\n«1,2»\n",
    '"a,b";"phone"\n1;«138»\n',
    "phone,id\n«138»,1\n«13»",
    "Dear Bob, hi\n<password>«a,b»</password>",
    "Server=db;Password='«a''b»';User Id=sa",
    "Pwd=«{a[;b}}c}»;Uid=sa",
    'Server={5" disk};Pwd=«{a":b}»;Uid=sa',
    '{"/a?token=«x»": "seen", "phone": "«1»"}',
    "Server=db;Password='«a''b»'\nLogin failed",
    "Cannot open Server=db;Password='«''ab»' in time",
    'Server=db;Password="«a""b»" \r\nLogin failed',
    "Server=db;Pwd=«{a[;b}}c d}»\nLogin failed",
    "Server=db;Password=«two words»\r\nServer=db;Password=«a b»;\nLogin failed",
    'Server=srv\\test;Password="«a;b»";Uid=sa',
    'Server=srv\\test;Pwd=«{a"b}»;Uid=sa',
    'Cannot read C:\\temp: password = "«x»"',
    'C:\\temp gave <add key="password" value="«x»"/>',
    'C:\\temp gave <password>«a"b»</password>',
    "C:\\temp gave {'csv': '\"phone\"\\n\"«1»\"\\n'}",
    'App=R&amp;D;Password="«a<b»";Uid=sa',
    '&quot;x&quot; was refused for token="«x»"',
    'App=a%20b;Password="«x»"',
    "App=a%20b;Password=«two words»;Uid=sa",
    'echo "\\nYour name: "\nPASSWORD="«#x»"\n',
    'print("Your name: ", n)\nphone = "«+47 12»"\n',
    """curl body='{"password": "«a\\"b»"}' """,
    """C:\\temp body='{"password": "«a\\"b»"}' """,
    """SET body='{\\"password\\": \\"«a\\\\\\"b»\\"}' """,
    "GET /a;token=«x» HTTP/1.1 200\nGET /b",
    'Server=db;note="a\ntoken=";phone="«1;2»"',
    "Server={srv\\test};Password=«two words»",
    "cd /x;PASSWORD=«x» ./run.sh --fast\n",
    'Password="«,x»"',
    'Password="«,x\\"»',
    "q=%7B'password'%3A'«x»'%7D&a=1",
    "q=%7B%22%5Cu8eab%5Cu4efd%5Cu8bc1%22%3A%22«1»%22%7D",
    "u%5Bcsv%5D=%22phone%22%0A%22«1»%22%0A",
    '<input @input="a < b" :class="c" name="phone" value="«,1»">',
    "<a><![CDATA[<n><![CDATA[pwd]]]]><![CDATA[></n><pwd>«x»</pwd>]]></a>",
    "<p><name> <![CDATA[pwd]]> </name><value>«x»</value></p>",
    "<r><phone>«+47 12»",
    '{"csv": "id,phone\\n1,«138»\\n"}',
]


@pytest.mark.parametrize("marked", DOCUMENTS)
def test_only_the_value_changes(marked):
    text = marked.translate(dict.fromkeys(map(ord, "«»‹›")))
    expected = re.sub("‹.*?›", '"[masked]"', re.sub("«.*?»", "[masked]", marked))
    assert MASKER.data([text]) == [expected]
    assert MASKER.message(text) == MASKER.log_line(text) == expected
    assert MASKER.data(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Send `Authorization: Bearer <token>` with each call.\nThen wait.",
        "Usage: login <user> <password> [options]",
        "Invalid password: too short, and token == other",
        "Hello, I cannot remember my old password\nThanks, Bob",
        '{"name": "How to reset your password", "value": 3}',
        '{"name": "reset-password", "content": "A page"}',
        "Reset password, then log in\nThanks, Bob\n",
        '{"name": "Phone", "total_value": 9, "marketValue": 3}',
        '{"/a?token=": 5, "/b?phone=": {"hits": 1}, "/c": 2}',
        'input("\\nYour password: ")\nprint(1)\n',
        "a=1;token=null \nServer=db;Password= \nDone",
        "Token\n=====\nHow to get one",
        '{"has_password": true, "next_token": "abc", "url": "/a?token=", "n": "100%"}',
        "https://files.example/a.pdf?sig=abc&page_token=def",
    ],
)
def test_text_that_only_speaks_of_a_secret_stays(text):
    assert MASKER.data(text) == text


@pytest.mark.parametrize("between", [";", "\n"])
def test_a_value_that_ends_in_a_backslash_does_not_uncover_the_next(between):
    shown = MASKER.data(f"Server=db;pwd='first\\'{between}token='second'")
    assert shown == "Server=db;pwd='[masked]'[masked]'"


def test_pairs_are_masked_in_parsed_data_too():
    rows = [{"name": "password", "value": "x"}, {"@name": "phone", "@id": "1", "#text": "1"}]
    assert MASKER.data([*rows, {"name": "city", "value": "Oslo"}]) == [
        {"name": "password", "value": "[masked]"},
        {"@name": "phone", "@id": "1", "#text": "[masked]"},
        {"name": "city", "value": "Oslo"},
    ]


def test_a_value_inside_an_argument_is_not_echoed_in_prose():
    arguments = {"xml": "<u><phone>13812345678</phone></u>"}
    assert MASKER.message("13812345678 is taken", arguments) == "[masked] is taken"


def test_a_document_under_too_many_layers_is_masked_whole():
    text = "<password>planted</password>"
    for _ in range(30):
        text = html.escape(text)
    assert "planted" not in MASKER.data(text)


def write_xml(fields):
    root = etree.Element("r")
    for name, value in fields.items():
        etree.SubElement(root, name).text = value
    return etree.tostring(root, encoding="unicode")


def write_csv(fields):
    out = io.StringIO()
    csv.writer(out).writerows([fields, fields.values()])
    return out.getvalue()


FORMATS = [
    (json.dumps, json.loads),
    (write_xml, lambda text: {each.tag: each.text for each in etree.fromstring(text)}),
    (
        lambda fields: etree.tostring(etree.Element("r", fields), encoding="unicode"),
        lambda text: dict(etree.fromstring(text).attrib),
    ),
    (urlencode, lambda text: {name: values[0] for name, values in parse_qs(text).items()}),
    (
        lambda fields: urlencode(fields, quote_via=quote),
        lambda text: {name: values[0] for name, values in parse_qs(text).items()},
    ),
    (write_csv, lambda text: next(csv.DictReader(io.StringIO(text, newline="")))),
]
VALUES = st.text("ab1 \"'\\<>&;,=%+{}[]:/\n号", min_size=1, max_size=8).map("v{}".format)


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(FORMATS), min_size=1, max_size=4), VALUES, VALUES)
def test_real_parsers_read_back_all_but_the_secret(layers, secret, other):
    name, text = "password", secret
    for write, _ in layers:
        name, text = "inner", write({"before": other, name: text, "after": other})
    text = MASKER.data(text)
    for _, read in reversed(layers):
        fields = read(text)
        assert (fields.pop("before"), fields.pop("after")) == (other, other)
        (text,) = fields.values()
    assert text == "[masked]"
