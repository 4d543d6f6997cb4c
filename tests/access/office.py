"""A server whose pages have something to show: a table, a service with a login, and requests."""

import sqlite3
from contextlib import closing, contextmanager

from tests.support import Upstream, build, operation, rest_spec, serve_http
from tests.support.browser import sign_in

from .team import TOKENS, Team

PASSWORDS = ("the-old-password", "the-new-password")
DDL = "CREATE TABLE customers (id INTEGER PRIMARY KEY, name TEXT, credit INTEGER, phone TEXT);"
ROW = "INSERT INTO customers VALUES (7, '华东机电', 50000, '13800138000');"
FILES = {
    "crm.sql": DDL,
    "shop.json": rest_spec(
        {
            "POST /refunds": operation(
                "refund", body={"order": "string", "amount": "number", "note": "string"}
            ),
            "DELETE /orders": "wipeOrders",
        }
    ),
    "stock.json": rest_spec(
        {
            "POST /login": operation("login", body={"username": "string", "password": "string"}),
            "GET /stock": "getStock",
        }
    ),
}
REFUND = {
    "description": "Refund an order",
    "policy": "approve",
    "require": ["refunds"],
    "params": {
        "order": {"description": "Order number"},
        "amount": {"description": "Amount in yuan"},
        "note": {"description": "Why"},
    },
}
OVERLAY = {
    "name": "office",
    "title": "Sales office",
    "prefix": "",
    "mask": {"fields": ["phone"]},
    "prompts": {"refunds": {"text": "1. The goods are back.\n2. The amount matches the order."}},
    "access": {
        "tokens": [{"token": TOKENS[user], "user": user} for user in TOKENS],
        "approvers": ["boss", "bob"],
        "credentials": {
            "LOGIN": {"label": "User name", "secret": False},
            "PASSWORD": {"label": "Password", "description": "The one for the warehouse portal."},
        },
    },
    "sources": {
        "shop": {"openapi": "shop.json", "url": "${UPSTREAM}", "tools": {"refund": REFUND}},
        "crm": {
            "sql": "crm.sql",
            "dialect": "sqlite",
            "url": "sqlite:///${CRM}",
            "tools": {
                "customers.update": {
                    "name": "change_customer",
                    "description": "Change a customer",
                    "policy": "approve",
                    "enabled": True,
                }
            },
        },
        "warehouse": {
            "openapi": "stock.json",
            "url": "${UPSTREAM}",
            "tools": {"getStock": {"description": "Show **what is in stock**, by `sku`."}},
            "auth": {
                "type": "session",
                "login": "login",
                "arguments": {"username": "${LOGIN}", "password": "${PASSWORD}"},
                "token": "token",
            },
        },
    },
}


def answer(request):
    if request.path != "/login":
        return {"count": 3}
    password = request.json["password"]
    return {"token": f"session-for-{password}"} if password in PASSWORDS else (401, {})


class Office(Team):
    def ask(self, user, **arguments):
        return self.call(user, "refund", arguments)["error"]

    def open(self, page, route, user):
        page.goto(self.at(route))
        sign_in(page, TOKENS[user])


@contextmanager
def running_office(place):
    folder, database = build(place, OVERLAY, FILES), place / "crm.db"
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(DDL + ROW)
    with Upstream(answer) as upstream:
        env = {"UPSTREAM": upstream.url, "CRM": str(database)}
        with serve_http(folder, env=env) as server:
            office = Office(server.url, folder)
            office.upstream = upstream
            yield office
