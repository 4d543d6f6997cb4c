"""The server of benchmarks/soak.py, and the REST, SOAP and SQL upstreams behind it."""

import asyncio
import contextlib
import json
import re
import sqlite3
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from aiohttp import web

from tests.support import build
from tests.support.small_wsdl import small_wsdl
from tests.support.specs import operation, rest_spec

CALLERS = {name: f"{name}-token-0123456789abcdef" for name in ("ann", "bo", "chen", "dara", "eli")}
CAP = 4
KEPT_SECONDS = 20
TABLE_ROWS, GROUPS = 3000, 50
LIST_ROWS, LARGE_ROWS = 70, 20_000
_TIMEOUT = 0.5
_TICKET = {"ticket": "integer"}
_NUMBER = '<x:element name="ticket" type="x:int"/>'
_READS = ("read", "list", "large", "report", "missing", "broken", "late", "slow")
_FILES = {
    "shop.json": rest_spec(
        {f"GET /{name}": operation(name, query=_TICKET) for name in _READS}
        | {f"POST /{name}": operation(name, body=_TICKET) for name in ("write", "batch")}
    ),
    "stock.wsdl": small_wsdl("GetStock", _NUMBER, _NUMBER),
}
_SOAP_REPLY = (
    '<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body><t:GetStockResponse '
    'xmlns:t="urn:t" xmlns=""><ticket>{}</ticket></t:GetStockResponse></Body></Envelope>'
)


def rows_of(ticket: int, count: int, phone: str) -> list[dict[str, Any]]:
    return [{"id": at, "name": f"旺财 {ticket}-{at}", "phone": phone} for at in range(count)]


def table_row(key: int) -> dict[str, Any]:
    return {"id": key, "team": key % GROUPS, "name": f"part {key}"}


def build_server(home: Path, url: str) -> Path:
    with contextlib.closing(sqlite3.connect(home / "parts.db")) as database, database:
        database.execute("CREATE TABLE parts (id INTEGER PRIMARY KEY, team INTEGER, name TEXT)")
        rows = map(table_row, range(TABLE_ROWS))
        database.executemany("INSERT INTO parts VALUES (:id, :team, :name)", rows)
    tools = {"report": {"job": True}, "batch": {"job": True}}
    tools |= {"late": {"limits": {"timeout": _TIMEOUT}}}
    soap_tools = {"GetStock": {"name": "stock", "risk": "read"}}
    overlay = {
        "name": "soak",
        "prefix": "",
        "access": {"tokens": [{"token": f"${{{name.upper()}}}", "user": name} for name in CALLERS]},
        "mask": {"fields": ["phone"]},
        "limits": {"rate": "1000/second", "rate_per_caller": "20000/minute", "timeout": 30},
        # Short, so that the state stops growing early in the run.
        "result_ttl": KEPT_SECONDS,
        "policy": {"confirm_timeout": KEPT_SECONDS},
        "jobs": {"ttl": KEPT_SECONDS, "max_wait": KEPT_SECONDS},
        "exports": {"folder": "exports", "ttl": KEPT_SECONDS},
        "audit": {"max_megabytes": 1, "keep": 2},
        "sources": {
            "shop": {"openapi": "shop.json", "url": url, "tools": tools}
            | {"limits": {"concurrency": CAP}, "breaker": {"failures": 0}},
            "stock": {"wsdl": "stock.wsdl", "url": f"{url}/soap", "tools": soap_tools},
            "parts": {"sql": "parts.db"},
        },
    }
    return build(home, overlay, _FILES)


class Shop:
    """It works on a request to its end, also when the client has hung up."""

    def __init__(self) -> None:
        self.writes: Counter[int] = Counter()
        self.peak = 0
        self._running = 0

    @contextlib.asynccontextmanager
    async def serving(self, port: int) -> AsyncIterator[None]:
        app = web.Application()
        app.router.add_post("/soap", self._soap)
        app.router.add_route("*", "/{name}", self._rest)
        runner = web.AppRunner(app, access_log=None)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        try:
            yield
        finally:
            await runner.cleanup()

    async def _soap(self, request: web.Request) -> web.Response:
        (ticket,) = re.findall(r"ticket[^>]*>(\d+)<", await request.text())
        return web.Response(text=_SOAP_REPLY.format(ticket), content_type="text/xml")

    async def _rest(self, request: web.Request) -> web.Response:
        name, is_write = request.match_info["name"], request.method == "POST"
        ticket = int((await request.json() if is_write else request.query)["ticket"])
        if is_write:
            self.writes[ticket] += 1
        self._running += 1
        self.peak = max(self.peak, self._running)
        await asyncio.sleep(_TIMEOUT + 0.3 if name in ("late", "slow") else ticket % 10 / 1000)
        self._running -= 1
        count = {"list": LIST_ROWS, "large": LARGE_ROWS}.get(name)
        data = rows_of(ticket, count, "13800138000") if count else {"ticket": ticket}
        status = {"missing": 404, "broken": 502}.get(name, 200)
        return web.json_response(text=json.dumps(data, ensure_ascii=False), status=status)
