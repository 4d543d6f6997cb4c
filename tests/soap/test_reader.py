"""What a build makes of WSDLs: awkward ones, broken ones and ones saved another way."""

import json
import re

import jsonschema_rs
import pytest

from mcpgen.sources.wsdl.xsd.patterns import translate
from tests.soap.wsdls import (
    NS,
    PREFIXES,
    complex_type,
    derived_type,
    element,
    optional,
    simple_type,
    wsdl,
)
from tests.support import Upstream, build, mcpgen, serve, write_files

PLAIN = wsdl({"GetStock": (element("库存"), "")})
ITEM = {"GetItem": (element("item", "t:Item"), "")}


def overlay(**keys):
    return {"name": "shop", "prefix": "", "sources": {"shop": {"wsdl": "shop.wsdl", **keys}}}


def tools(folder, text, files=None, **keys):
    server = build(folder, overlay(**keys), {"shop.wsdl": text, **(files or {})})
    catalog = json.loads((server / "catalog.json").read_text(encoding="utf-8"))
    return {tool["operation"]: tool for tool in catalog["tools"]}


def item_fields(folder, schema, files=None, **keys):
    tool = tools(folder, wsdl(ITEM, schema), files, **keys)["GetItem"]
    return tool["inputSchema"]["properties"]["item"]["properties"]


def run(folder, text, **keys):
    write_files(folder, {"shop.mcpgen.yaml": overlay(**keys), "shop.wsdl": text})
    result = mcpgen("build", folder / "shop.mcpgen.yaml", "-o", folder / "out")
    return result.exit_code, " ".join(result.output.split())


def schema_file(content, namespace=""):
    target = namespace and f'targetNamespace="{namespace}"'
    return f"<xs:schema {PREFIXES} {target}>{content}</xs:schema>"


def test_facets_and_documentation_reach_the_tool(tmp_path):
    note = "<xs:annotation><xs:documentation>{}</xs:documentation></xs:annotation>".format
    schema = (
        simple_type("Size", "xs:int", '<xs:minInclusive value="1"/><xs:maxExclusive value="9"/>')
        + simple_type("Text", "xs:string", '<xs:maxLength value="4"/>')
        + simple_type(
            "Unit", "t:Text", f'<xs:enumeration value="kg">{note("千克")}</xs:enumeration>'
        )
        + complex_type(
            "Item",
            f'<xs:element name="size" type="t:Size">{note("How  many.")}</xs:element>',
            optional("unit", "t:Unit", nillable="true"),
            attributes='<xs:attribute name="size"/><xs:attribute ref="xml:lang"/>',
        )
    )
    fields = item_fields(tmp_path, schema)
    assert list(fields) == ["size", "unit", "size_attribute", "lang"]
    assert fields["size"].items() >= {"minimum": 1, "exclusiveMaximum": 9}.items()
    assert fields["size"]["description"] == "How many."
    assert fields["unit"].items() >= {"enum": ["kg", None], "maxLength": 4}.items()
    assert fields["unit"]["description"] == "kg: 千克"


def test_includes_imports_and_groups(tmp_path):
    schema = """<xs:include schemaLocation="my%20types\\a.xsd"/>
      <xs:import namespace="urn:b" schemaLocation="http://localhost/s?xsd=2"/>
      <xs:import namespace="urn:c" schemaLocation="http://localhost/c.xsd"/>
      <xs:import namespace="http://schemas.xmlsoap.org/soap/encoding/"
        schemaLocation="http://schemas.xmlsoap.org/soap/encoding/"/>
      <xs:import namespace="http://www.w3.org/XML/1998/namespace"
        schemaLocation="http://www.w3.org/2001/xml.xsd"/>"""
    references = '<xs:group ref="More"/><xs:element ref="b:b" xmlns:b="urn:b"/>'
    references += '<xs:element ref="c:c" xmlns:c="urn:c"/>'
    files = {
        "my types/a.xsd": schema_file(
            '<xs:include schemaLocation="a.xsd"/>'
            f'<xs:group name="More"><xs:sequence>{element("a", "enc:int")}</xs:sequence></xs:group>'
            + complex_type("Item", references)
        ),
        "b.xsd": schema_file(element("b", "xs:boolean"), "urn:b"),
        "c.xsd": schema_file(element("c", "xs:decimal"), "urn:c"),
    }
    fields = item_fields(tmp_path, schema, files, imports={"http://localhost/s?xsd=2": "b.xsd"})
    types = {name: field["type"] for name, field in fields.items()}
    assert types == {"a": "integer", "b": "boolean", "c": "number"}


def test_a_redefined_type_extends_its_original(tmp_path):
    schema = f'<xs:redefine schemaLocation="a.xsd">{derived_type("Item", "t:Item", element("b"))}'
    files = {"a.xsd": schema_file(complex_type("Item", element("a")), NS)}
    assert list(item_fields(tmp_path, schema + "</xs:redefine>", files)) == ["a", "b"]


def test_substitutes_and_repeated_names_get_keys_of_their_own(tmp_path):
    schema = element("shape", abstract="true")
    schema += element("ring", substitutionGroup="t:shape")
    schema += '<xs:element name="cube" substitutionGroup="t:shape"/>'
    schema += complex_type("Item", element("a"), '<xs:element ref="t:shape"/>', element("a"))
    fields = item_fields(tmp_path, schema)
    assert list(fields) == ["a", "ring", "cube", "a_2"]
    assert fields["ring"]["description"] == "Give exactly one of: ring, cube."


def test_a_base_type_names_the_types_that_may_replace_it(tmp_path):
    schema = complex_type("Item") + derived_type("Book", "t:Item") + derived_type("Atlas", "t:Book")
    item = tools(tmp_path, wsdl(ITEM, schema))["GetItem"]["inputSchema"]["properties"]["item"]
    assert item["description"] == "Its xsi_type may be one of: Book, Atlas."


def test_overloaded_operations_each_get_a_tool(tmp_path):
    operations = {"Find": ({"a": "xs:int"}, {}), "Other": ({"a": "xs:int", "b": "xs:int"}, {})}
    text = wsdl(operations, style="rpc").replace('operation name="Other"', 'operation name="Find"')
    found = tools(tmp_path, text)
    arguments = {key: list(tool["inputSchema"]["properties"]) for key, tool in found.items()}
    assert arguments == {"Find": ["a"], "Find_2": ["a", "b"]}


def test_services_keep_their_own_paths_under_a_new_origin(tmp_path):
    second = """<service name="Backup"><port name="B" binding="t:s11">
      <s11:address location="http://localhost/backup?v=2"/></port></service></definitions>"""
    text = wsdl({"GetAll": ("", "")}).replace("</definitions>", second)
    assert list(tools(tmp_path / "one", text, service="Backup")) == ["GetAll"]
    assert list(tools(tmp_path / "same", text.replace("backup?v=2", "shop"))) == ["GetAll"]
    with Upstream(lambda request: (202, b"")) as upstream:
        with serve(build(tmp_path, overlay(url=upstream.url), {"shop.wsdl": text})) as server:
            server.data("shop_service_get_all")
            server.data("backup_get_all")
        assert [request.target for request in upstream.requests] == ["/shop", "/backup?v=2"]


@pytest.mark.parametrize("address", ["REPLACE_WITH_ACTUAL_URL", "http://localhost/${HOME}"])
def test_without_a_usable_address_a_variable_is_named(tmp_path, address):
    code, output = run(tmp_path, PLAIN.replace("http://localhost/shop", address))
    assert code == 0
    assert "SHOP_URL" in output
    assert "HOME" not in output


@pytest.mark.parametrize(
    ("saved", "keys"),
    [
        (PLAIN.encode("utf-8-sig"), {}),
        (PLAIN.encode("utf-16"), {}),
        (PLAIN.replace("UTF-8", "UTF-16").encode("utf-16"), {}),
        (PLAIN.replace("UTF-8", "utf-16").encode(), {}),
        (PLAIN.replace("UTF-8", "GB2312").encode("gbk"), {}),
        (PLAIN.encode("gbk"), {"encoding": "gbk"}),
        (("\n " + PLAIN).replace("\n", "\r\n").replace('" ', '"\t').encode(), {}),
    ],
    ids=["bom", "resaved", "utf-16", "stale-declaration", "gb2312", "named", "spacing"],
)
def test_a_file_saved_another_way_gives_the_same_tools(tmp_path, saved, keys):
    assert tools(tmp_path / "é 副本", saved, **keys) == tools(tmp_path / "plain", PLAIN)


def doubling_groups(levels, content):
    groups = "".join(
        f'<xs:group name="g{n}"><xs:sequence>'
        + (f'<xs:group ref="t:g{n + 1}"/>' * 2 if n < levels else content * 50)
        + "</xs:sequence></xs:group>"
        for n in range(levels + 1)
    )
    return wsdl(ITEM, groups + complex_type("Item", '<xs:group ref="t:g0"/>'))


def entity(definition):
    declared = PLAIN.replace("?>", f"?><!DOCTYPE definitions [<!ENTITY e {definition}>]>")
    return declared.replace("About", "&e;")


BROKEN = {
    "wsdl-2": '<description xmlns="http://www.w3.org/ns/wsdl"/>',
    "not-wsdl": "<html><body>Sign in</body></html>",
    "nothing-callable": re.sub("<binding.*</service>", "", PLAIN, flags=re.DOTALL),
    "nothing-callable .*jms": PLAIN.replace("soap/http", "soap/jms"),
    r"shop.wsdl:6: .*missing-import.* gone.xsd": wsdl(
        ITEM, '<xs:include schemaLocation="gone.xsd"/>'
    ),
    r"shop.wsdl:\d+: .*bad-syntax": PLAIN[:-30],
    "bad-syntax": "",
    "bad-syntax ": "Service Unavailable",
    "bad-encoding.*encoding: gbk": PLAIN.encode("gbk"),
    "xml-entity": entity('"text"'),
    "xml-entity ": entity('SYSTEM "shop.mcpgen.yaml"'),
    "too-deep": wsdl(ITEM, "<a>" * 210 + "</a>" * 210),
    "too-deep ": wsdl(ITEM, "<a>" * 5000 + "</a>" * 5000),
    "too-large": doubling_groups(40, "<xs:any/>"),
    "too-large ": doubling_groups(8, element("a")),
    "circular-definition": wsdl(ITEM, derived_type("Item", "t:Item")),
}


@pytest.mark.parametrize("expected", BROKEN)
def test_an_unusable_wsdl_gets_a_named_cause(tmp_path, expected):
    code, output = run(tmp_path, BROKEN[expected])
    assert code == 2
    assert re.search(expected, output.replace("]", "")), output


def test_an_unknown_port_gets_a_suggestion(tmp_path):
    code, output = run(tmp_path, PLAIN, port="Shop1")
    assert code == 2
    assert re.search("unknown-port.*did you mean 'Shop1[12]'", output)


def policy(content):
    return f'<p:Policy xmlns:p="http://www.w3.org/ns/ws-policy">{content}</p:Policy>'


CONVERSATION = """<TransportBinding/><EndorsingSupportingTokens><p:Policy><SecureConversationToken/>
  </p:Policy></EndorsingSupportingTokens>"""


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (CONVERSATION, "unsupported-policy.*WS-SecureConversation"),
        ("<AsymmetricBinding/>", "unsupported-policy.*signed or encrypted"),
        ("<RMAssertion/><NtlmAuthentication/>", "ReliableMessaging and Windows authentication"),
        ("<SupportingTokens><UsernameToken/></SupportingTokens>", "missing-wsse"),
        ('<SymmetricBinding p:Optional="true"><X509Token/></SymmetricBinding>', None),
        (f"<p:ExactlyOne><p:All>{CONVERSATION}</p:All><p:All/></p:ExactlyOne>", None),
    ],
)
def test_a_policy_that_calls_would_not_meet_warns(tmp_path, content, warning):
    code, output = run(tmp_path, wsdl({"GetAll": ("", "")}, policy=policy(content)))
    assert code == 0
    assert re.search(warning, output) if warning else "asks for" not in output


def test_a_port_that_can_be_called_is_preferred(tmp_path):
    binding = '<binding name="s11" type="t:Shop">'
    text = PLAIN.replace(binding, binding + policy(CONVERSATION))
    assert "asks for" not in run(tmp_path / "any", text)[1]
    assert "asks for" in run(tmp_path / "named", text, port="Shop11")[1]


@pytest.mark.parametrize("xml", ["<a>", "Tenant: 1", "<a:b/>"])
def test_added_headers_must_be_xml(tmp_path, xml):
    code, output = run(tmp_path, PLAIN, soap_headers=xml)
    assert code == 2
    assert "soap_headers cannot be read" in output


def test_the_variables_of_added_headers_are_named(tmp_path):
    assert "TENANT" in run(tmp_path, PLAIN, soap_headers="<a>${TENANT}</a>")[1]


def test_flaws_that_leave_the_rest_usable_only_warn(tmp_path):
    schema = simple_type("Code", "xs:string", r'<xs:pattern value="\p{IsOgham}"/>')
    schema += complex_type("Item", element("code", "t:Code"), element("other", "t:Gone"))
    text = wsdl(ITEM | {"GetLost": ("", "")}, schema).replace('"t:GetLost"/><o', '"t:None"/><o')
    code, output = run(tmp_path, text.replace('xmlns="http://schemas.xmlsoap.org/wsdl/"', ""))
    assert code == 0
    for finding in ("dropped-pattern", "undefined-type", "wsdl-namespace", "t:None is not defined"):
        assert finding in output


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        ("a|bc", "bc", "abc"),
        (r"\w+", "库存1", "a b"),
        (r"\i\c*", "_a-1", "1a"),
        ("[a-z-[aeiou]]+", "xyz", "xa"),
        (r"[\w\-]+\-[^\S]", "库-a- ", "a-b"),
        (r"[\W1]", "1", "a"),
        (r"\p{IsBasicLatin}+", "a~", "é"),
        (r"\P{IsBasicLatin}", "é", "a"),
        ("a$b^", "a$b^", "ab"),
        (r"^\d{2}$", "12", "123"),
        ("[a&&b]", "&", "c"),
    ],
)
def test_xsd_patterns_keep_their_meaning(pattern, good, bad):
    validator = jsonschema_rs.validator_for({"pattern": translate([pattern])})
    assert validator.is_valid(good)
    assert not validator.is_valid(bad)
