"""What a model is told of the fields that it leaves out of a change."""

import pytest

from tests.support import build, operation, rest_spec, serve
from tests.support.small_wsdl import small_wsdl

PERSON = {"name": "string", "phone": "string"}
SPEC = rest_spec(
    {
        "PUT /people/{id}": operation("replace", body=PERSON),
        "PATCH /people/{id}": operation("amend", body=PERSON),
        "POST /people/update": operation("updatePerson", body=PERSON),
        "POST /people": operation("add", body=PERSON),
        "PUT /people/{id}/star": operation("star"),
    }
)
WSDL = small_wsdl(
    "UpdateCard",
    """<x:element name="card"><x:complexType><x:sequence>
         <x:element name="name" type="x:string" minOccurs="0"/>
         <x:element name="phone" type="x:string" minOccurs="0"/>
       </x:sequence></x:complexType></x:element>""",
)
OVERLAY = """
name: crm
prefix: ""
policy: {write: allow}
sources:
  api: {openapi: a.json}
  cards: {wsdl: a.wsdl}
  db:
    sql: a.sql
    tools: {staff.update: {enabled: true}}
"""
TABLE = "CREATE TABLE staff (id INTEGER PRIMARY KEY, phone TEXT);"
MASKED = {"phone": "[masked]"}


@pytest.fixture(scope="module")
def crm(tmp_path_factory):
    files = {"a.json": SPEC, "a.wsdl": WSDL, "a.sql": TABLE}
    with serve(build(tmp_path_factory.mktemp("updates"), OVERLAY, files)) as session:
        yield session


def test_a_whole_object_update_says_that_it_may_clear_fields(crm):
    warned = {name for name, tool in crm.tools().items() if "may be cleared" in tool.description}
    assert warned == {"replace", "update_person", "update_card"}


@pytest.mark.parametrize(
    ("tool", "arguments", "is_partial"),
    [
        ("replace", {"id": "1", **MASKED}, False),
        ("update_person", MASKED, False),
        ("update_card", {"card": MASKED}, False),
        ("amend", {"id": "1", **MASKED}, True),
        ("staff_update", {"id": 1, **MASKED}, True),
    ],
)
def test_leaving_a_masked_field_out_is_advised_only_where_it_stays(
    crm, tool, arguments, is_partial
):
    message = crm.error(tool, arguments)["message"]
    assert ("Leave it out" in message, "may be cleared" in message) == (is_partial, not is_partial)
