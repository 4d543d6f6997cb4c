"""A team's server, and plain HTTP ways to talk to it."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass

import httpx2
from mcp.client.oauth import BearerAuth

from tests.support import connect, operation, rest_spec

from .issuer import PAGE_CLIENT, PAGE_SECRET

TOKENS = {user: f"{user}-token-0123456789abcdef" for user in ("ann", "bob", "boss", "guest")}
APP_ORIGIN = "http://127.0.0.1:6274"
SERVERS_OWN_KEY = "the-servers-own-key"
FILES = {
    "shop.json": rest_spec(
        {
            "GET /items": operation("listItems", query={"region": "string"}),
            "GET /regional": operation("listRegional", query={"region": "string"}),
            "GET /payroll": "readPayroll",
            "POST /refunds": operation("refund", body={"note": "string"}),
            "POST /orders": operation("addOrder", body={"note": "string"}),
        }
    ),
    "mail.json": rest_spec(
        {"GET /inbox": "readInbox", "POST /send": operation("sendMail", body={"to": "string"})}
    ),
}
OVERLAY = {
    "name": "team",
    "title": "Shop & Mail",
    "mask": {"patterns": ["phone"]},
    "roles": {"staff": {"tools": ["*"]}, "visitor": {"tools": ["team_list_items"]}},
    "prompts": {"refunds": {"text": "1. The goods are back.\n2. <b>金额</b> matches the order."}},
    "state": "${STATE:-}",
    "access": {
        "tokens": [
            {"token": "${ANN}", "user": "ann", "roles": "staff", "claims": {"region": "华东"}},
            {"token": "${BOB}", "user": "bob", "roles": ["staff"]},
            {"token": "${BOSS}", "user": "boss", "roles": ["staff"]},
            {"token": "${GUEST}", "user": "guest", "roles": ["visitor"]},
            {"token": "${NOT_SET}", "user": "newcomer", "roles": ["staff"]},
        ],
        "oauth": {
            "issuer": "${ISSUER}",
            "scopes": ["mcp"],
            "roles_claim": "groups",
            "roles": {"Shop Staff": ["staff"], "Leads": ["staff", "lead"], "Guests": "visitor"},
            "client_id": PAGE_CLIENT,
            "client_secret": "${PAGE_SECRET}",
        },
        "approvers": {"users": ["boss"], "roles": ["lead"]},
        "credentials": {
            "MAIL_USER": {"label": "Mailbox", "secret": False},
            "MAIL_KEY": {"label": "Mail key", "description": "Under Settings <i>API</i>."},
        },
        "origins": [APP_ORIGIN + "/"],
        "hosts": ["mcp.test"],
    },
    "sources": {
        "shop": {
            "openapi": "shop.json",
            "url": "${UPSTREAM}",
            "limits": {"timeout": "long"},
            "tools": {
                "listRegional": {"params": {"region": {"caller": "claims.region"}}},
                "readPayroll": {"scopes": ["payroll:read"]},
                "refund": {"policy": "approve", "require": ["refunds"], "scopes": ["refund"]},
            },
        },
        "mail": {
            "openapi": "mail.json",
            "url": "${UPSTREAM}",
            "headers": {"X-Mailbox": "${MAIL_USER}", "X-Mail": "${MAIL_KEY}"},
        },
    },
}


def variables(upstream, issuer):
    return {
        **{user.upper(): token for user, token in TOKENS.items()},
        "UPSTREAM": upstream.url,
        "ISSUER": issuer.issuer,
        "PAGE_SECRET": PAGE_SECRET,
        "MAIL_USER": "server",
        "MAIL_KEY": SERVERS_OWN_KEY,
    }


def bearer(user_or_token):
    return {"Authorization": f"Bearer {TOKENS.get(user_or_token, user_or_token)}"}


def message(method, request_id=1, **params):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}


def events(lines):
    """Each event of a stream as (id, data)."""
    fields = {}
    for line in lines:
        if line:
            name, _, value = line.partition(":")
            fields[name] = value.strip()
        elif "data" in fields:
            yield fields.get("id"), json.loads(fields["data"] or "null")
            fields = {}


def new_http(**options):
    # Plain HTTP on loopback: loading the system's certificates would take most of the time.
    return httpx2.Client(verify=False, trust_env=False, timeout=30, **options)


@dataclass
class Team:
    url: str
    folder: object = None

    def at(self, route):
        return self.url.removesuffix("/mcp") + route

    def get(self, route, **options):
        with new_http() as http:
            return http.get(self.at(route), **options)

    def connect(self, user, era="modern", **options):
        return connect(self.url, era, auth=BearerAuth(TOKENS.get(user, user)), **options)

    def post(self, headers, method="tools/list", **params):
        """One request in the modern era."""
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        }
        routing = {"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": method}
        routing |= {"Mcp-Name": params["name"]} if "name" in params else {}
        with new_http(headers=routing) as http:
            return http.post(self.url, headers=headers, json=message(method, **params, _meta=meta))

    def call(self, user, tool, arguments=None):
        response = self.post(bearer(user), "tools/call", name=tool, arguments=arguments or {})
        return response.json()["result"]["structuredContent"]

    @contextmanager
    def legacy_session(self, user, version="2025-11-25"):
        """An HTTP client whose headers name a new session."""
        with new_http(headers=bearer(user)) as http:
            client = {"name": "test", "version": "1"}
            hello = message(
                "initialize", protocolVersion=version, capabilities={}, clientInfo=client
            )
            session = http.post(self.url, json=hello).headers["Mcp-Session-Id"]
            http.headers.update({"Mcp-Session-Id": session, "Mcp-Protocol-Version": version})
            http.post(self.url, json={"jsonrpc": "2.0", "method": "notifications/initialized"})
            yield http

    @contextmanager
    def signed_in(self, user):
        """An HTTP client with a page session, that names its origin as a browser does."""
        with new_http(headers={"Origin": re.match(r"\w+://[^/]+", self.url)[0]}) as http:
            response = http.post(self.at("/sign-in"), data={"token": TOKENS.get(user, user)})
            assert response.status_code == 303, response.text
            yield http

    def submit(self, http, route, **fields):
        csrf = re.search(r'name="csrf" value="(\w+)"', http.get(self.at(route)).text)[1]
        return http.post(self.at(route), data={"csrf": csrf, **fields}, follow_redirects=True)

    def enter(self, user, mailbox, key, do="save_unchecked"):
        with self.signed_in(user) as http:
            fields = {"$MAIL_USER": mailbox, "$MAIL_KEY": key}
            return self.submit(http, "/credentials", do=do, **fields)

    def forget(self, user):
        with self.signed_in(user) as http:
            return self.submit(http, "/credentials", do="forget")
