"""A server with a REST, a SOAP and a PostgreSQL source, none of which need exist."""

from tests.support import build, operation, rest_spec
from tests.support.small_wsdl import small_wsdl

SECRETS = ("hunter2", "eyJhbGci0iJIUzI1NiJ9x8Kq2LmN4", "xoxb-12-34", "s3cr3t", "opensesame")


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def record(**fields):
    typed = {name: {"type": own} if isinstance(own, str) else own for name, own in fields.items()}
    return {"type": "object", "properties": typed}


def answering(described, **media):
    content = {"application/json": media}
    return described | {"responses": {"200": {"description": "Yes.", "content": content}}}


ORDERS = {"type": "array", "items": ref("Order")}
SCHEMAS = {
    "Order": record(
        id={"type": "integer", "example": 40},
        state={"enum": ["open", "held"]},
        placed={"type": "string", "format": "date"},
        phone="string",
        parent={"allOf": [ref("Order")]},
    ),
    "Grant": record(value={"type": "string", "example": SECRETS[4]}),
    "Unused": record(neverOffered="string"),
}
PAGES = {
    "by_page": ({"page": "page"}, {"rows": ORDERS}),
    "by_total": ({"page": "page", "total": "n"}, {"rows": ORDERS, "n": {"example": 900}}),
    "by_offset": ({"offset": "offset"}, {"rows": ORDERS, "hasMore": "boolean"}),
    "by_cursor": ({"cursor": "cursor", "next": "on"}, {"rows": ORDERS, "on": "string"}),
    "by_size": (None, {"rows": ORDERS}),
    "by_link": (None, {"rows": ORDERS, "next": {"example": "/x?page=2"}, "count": {"example": 70}}),
}
POSITIONS = {"page": "integer", "offset": "integer", "cursor": "string"}
ACCOUNT = {
    "name": "Ann",
    "password": SECRETS[0],
    "note": SECRETS[1],
    "bot": SECRETS[2],
    "link": f"https://example.com/a?sig={SECRETS[3]}",
}
REST = rest_spec(
    {
        "GET /orders/{orderId}": answering(operation("order"), schema=ref("Order")),
        "POST /orders": answering(
            operation("place", body={"state": "string"}), schema=ref("Order")
        ),
        "PUT /orders/{orderId}": answering(
            operation("amend", body={"state": "string", "placed": "string"}), schema=ref("Order")
        ),
        "POST /refunds": answering(operation("refund"), schema=record(id="integer")),
        "GET /account": answering(operation("account"), example=ACCOUNT),
        "GET /grant": answering(operation("grant"), schema=record(access_token=ref("Grant"))),
        "GET /coded": answering(
            operation("coded"), schema=record(code="integer", data=ref("Order"))
        ),
        "GET /report": answering(operation("report"), schema=record(id="string")),
        "GET /report/{id}": answering(operation("poll"), schema=record(state="string")),
        "GET /vague": operation("vague", query={"tenant": "string"}),
        "GET /unused": answering(operation("unused"), schema=ref("Unused")),
        "POST /login": "login",
        **{
            f"GET /{name}": answering(operation(name, query=POSITIONS), schema=record(**fields))
            for name, (_, fields) in PAGES.items()
        },
    },
    SCHEMAS,
)
WSDL = small_wsdl(
    "GetParcels",
    '<x:element name="city" type="x:string" minOccurs="0"/>',
    """<x:element name="parcel" maxOccurs="unbounded"><x:complexType><x:sequence>
       <x:element name="city" type="x:string"/><x:element name="price" type="x:decimal"/>
       <x:element name="size"><x:simpleType><x:restriction base="x:string">
       <x:enumeration value="S"/><x:enumeration value="L"/></x:restriction></x:simpleType>
       </x:element></x:sequence></x:complexType></x:element>""",
)
TABLES = """
    CREATE TYPE level AS ENUM ('gold', 'tin');
    CREATE TABLE tenants (id integer PRIMARY KEY);
    CREATE TABLE customers (
        id serial PRIMARY KEY, tenant integer NOT NULL REFERENCES tenants, owner text,
        name varchar(4) NOT NULL, level level, kind smallint, spend numeric(8, 2), tags text[],
        since timestamptz NOT NULL DEFAULT now(), pin text);
    CREATE TABLE public.notes (
        id serial PRIMARY KEY, customer integer REFERENCES customers, text text);
    CREATE TABLE old.notes (id uuid PRIMARY KEY);
"""
HOOKS = """
import os
from _runtime import tool

@tool(risk="read")
async def both(call):
    return [os.environ.get("MCPGEN_MOCK"), await call.call_tool("order", {"orderId": "5"})]
"""


def build_shop(folder, url):
    poll = {"poll": "poll", "arguments": {"id": "reply.id"}, "done_when": "state == 'done'"}
    tools = {
        **{name: {"paging": paging} for name, (paging, _) in PAGES.items() if paging},
        "coded": {"error_when": "code != `0`", "select": "data"},
        "report": {"job": poll},
        "amend": {"merge": "order", "policy": "allow"},
        "by_size": {"limits": {"max_items": 2}},
        "refund": {"policy": "approve"},
        "vague": {"params": {"tenant": {"value": "${UNSET_TENANT}"}}},
        "unused": {"enabled": False},
    }
    where = {"tenant": 42, "owner": {"caller": "user"}, "spend": {"gt": 100}}
    columns = {"kind": {"values": {"7": "shop", "9": "agent"}}}
    queries = {
        "names": {
            "sql": "SELECT name FROM customers WHERE id = :id",
            "params": {"id": {"type": "integer"}},
        },
        "months": {"sql": "SELECT date_trunc('month', since) AS month FROM customers"},
        "close_year": {"sql": "CALL close_year()"},
    }
    sources = {
        "api": {
            "openapi": "api.json",
            "url": url,
            "auth": {"type": "session", "login": "login", "token": "ok"},
            "tools": tools,
        },
        "post": {
            "wsdl": "post.wsdl",
            "url": "${UNSET_URL}",
            "tools": {
                "GetParcels": {
                    "params": {
                        "city": {"name": "town", "pattern": "^[A-Z0-9]+$", "example": "OSL09"}
                    }
                }
            },
        },
        "db": {
            "sql": "db.sql",
            "dialect": "postgres",
            "url": "postgresql://me:${UNSET_PASSWORD}@127.0.0.1:9/shop",
            "tables": {"customers": {"where": where, "hide": ["pin"], "columns": columns}},
            "queries": queries,
            "free_query": True,
            "tools": {
                "customers.create": {"enabled": True},
                "public.notes.create": {"enabled": True, "name": "add_note"},
            },
        },
    }
    overlay = {
        "name": "shop",
        "prefix": "",
        "listing": "all",
        "mask": {"fields": ["phone"]},
        "state": "${SHOP_REDIS:-}",
        "audit": {"file": str(folder / "real-audit.jsonl")},
        "exports": {"folder": "real-exports"},
        "sources": sources,
    }
    server = build(folder, overlay, {"api.json": REST, "post.wsdl": WSDL, "db.sql": TABLES})
    (server / "hooks.py").write_text(HOOKS, "utf-8")
    return server
