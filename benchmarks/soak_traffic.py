"""The errands of benchmarks/soak.py. Each has a ticket of its own, and checks its answers."""

import asyncio
import contextlib
import itertools
import json
import random
import time
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

import aiohttp
import soak_shop as shop

Result = dict[str, Any]
MIX = {
    "rest": 300,
    "soap": 120,
    "sql_row": 120,
    "sql_pages": 30,
    "more": 70,
    "write": 100,
    "unconfirmed": 20,
    "read_job": 40,
    "write_job": 40,
    "export": 20,
    "error": 75,
    "timeout": 15,
    "cancellation": 15,
    "list_tools": 33,
    "large": 2,
}
"""How many of each there are in every 1,000 errands."""
LEGACY, MODERN = "2025-11-25", "2026-07-28"
_ERRANDS_PER_SESSION = 10
_MOST_SESSIONS = 3
_ONE_SESSION_LEFT_OPEN_IN = 100
_META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


class WrongAnswer(Exception):
    pass


def expect(found: Any, wanted: Any) -> None:
    if found != wanted:
        raise WrongAnswer(f"{str(found)[:300]} in place of {str(wanted)[:100]}")


class Session:
    """One caller's connections, and in the legacy era its session."""

    def __init__(self, traffic: "Traffic", era: str, token: str) -> None:
        self._traffic, self._era = traffic, era
        self._http = aiohttp.ClientSession()
        self._headers = {
            "Accept": "application/json, text/event-stream",
            "Authorization": f"Bearer {token}",
            "Mcp-Protocol-Version": era,
        }
        self._ids = itertools.count(1)

    async def open(self) -> None:
        if self._era == LEGACY:
            hello = {"protocolVersion": LEGACY, "clientInfo": {"name": "soak", "version": "1"}}
            await self.request("initialize", hello | {"capabilities": {}})
            await self._post({"method": "notifications/initialized"})

    async def close(self, *, says_so: bool) -> None:
        async with self._http:
            if self._era == LEGACY and says_so:
                async with self._http.delete(self._traffic.url, headers=self._headers) as response:
                    response.raise_for_status()

    async def request(self, method: str, params: Result, request_id: int = 0) -> Result:
        params = params | ({"_meta": _META} if self._era == MODERN else {})
        message = {"id": request_id or next(self._ids), "method": method, "params": params}
        if "result" not in (answer := await self._post(message)):
            raise WrongAnswer(f"no result: {answer}")
        result: Result = answer["result"]
        return result

    async def call(self, tool: str, arguments: Result, request_id: int = 0) -> Result:
        self._traffic.calls += 1
        params = {"name": tool, "arguments": arguments}
        result: Result = (await self.request("tools/call", params, request_id))["structuredContent"]
        return result

    async def cancelled(self, tool: str, arguments: Result) -> None:
        request_id = next(self._ids)
        call = asyncio.create_task(self.call(tool, arguments, request_id))
        await asyncio.sleep(0.2)
        if self._era == LEGACY:
            params = {"requestId": request_id}
            await self._post({"method": "notifications/cancelled", "params": params})
        call.cancel()
        await asyncio.gather(call, return_exceptions=True)

    async def confirmed(self, tool: str, arguments: Result) -> Result:
        token = (await self.call(tool, arguments))["error"]["confirm_token"]
        return await self.call(tool, arguments | {"confirm_token": token})

    async def items(self, tool: str, arguments: Result, most_pages: int = 100) -> list[Any]:
        items: list[Any] = []
        for _ in range(most_pages):
            result = await self.call(tool, arguments)
            expect(result.get("error"), None)
            items += result["data"]
            if "more" not in result:
                break
            tool, arguments = result["more"]["tool"], result["more"]["arguments"]
        return items

    async def outcome(self, accepted: Result) -> Any:
        job = await self.call("get_job", {"job_id": accepted["data"]["job_id"], "wait": 20})
        return job["data"].get("result", job)

    async def _post(self, message: Result) -> Result:
        headers = self._headers | {"Mcp-Method": message["method"]}
        if name := message.get("params", {}).get("name"):
            headers["Mcp-Name"] = name
        body = {"jsonrpc": "2.0", **message}
        async with self._http.post(self._traffic.url, json=body, headers=headers) as response:
            response.raise_for_status()
            text = await response.text()
        if session := response.headers.get("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        lines = (line.removeprefix("data:").strip() for line in reversed(text.split("\n")))
        answer: Result = json.loads(next((line for line in lines if line.startswith("{")), "{}"))
        return answer


class Traffic:
    def __init__(self, url: str, seed: int) -> None:
        self.url = url
        self.calls = self.errands = self.sessions = 0
        self.written: set[int] = set()
        self.wrong: list[str] = []
        self._dice = random.Random(seed)
        self._kinds = [kind for kind, count in MIX.items() for _ in range(count)]
        # The same order in every round, so that one part of the run is like another.
        self._dice.shuffle(self._kinds)

    async def run(self, seconds: float, rate: float) -> None:
        """Starts `rate` errands a second, or fewer on a machine that cannot keep up."""
        end, room = time.monotonic() + seconds, asyncio.Semaphore(_MOST_SESSIONS)
        async with asyncio.TaskGroup() as group:
            for first in itertools.count(0, _ERRANDS_PER_SESSION):
                await room.acquire()
                if time.monotonic() >= end:
                    break
                visit = group.create_task(self._visit(first, 1 / rate))
                visit.add_done_callback(lambda _: room.release())
                await asyncio.sleep(_ERRANDS_PER_SESSION / rate)

    async def _visit(self, first: int, pause: float) -> None:
        self.sessions += 1
        says_so = self.sessions % _ONE_SESSION_LEFT_OPEN_IN != 0
        era, token = self._dice.choice((LEGACY, MODERN)), self._dice.choice(
            [*shop.CALLERS.values()]
        )
        session = Session(self, era, token)
        async with self._checked("session", first), contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(session.close, says_so=says_so)
            await session.open()
            async with asyncio.TaskGroup() as group:
                for ticket in range(first, first + _ERRANDS_PER_SESSION):
                    group.create_task(self._errand(session, ticket))
                    await asyncio.sleep(pause)

    @contextlib.asynccontextmanager
    async def _checked(self, kind: str, ticket: int) -> AsyncIterator[None]:
        try:
            yield
        except Exception as error:
            self.wrong.append(f"{kind} {ticket}: {error!r}")

    async def _errand(self, session: Session, ticket: int) -> None:
        kind = self._kinds[ticket % len(self._kinds)]
        self.errands += 1
        async with self._checked(kind, ticket):
            await self._do(kind, session, ticket)

    async def _do(self, kind: str, session: Session, ticket: int) -> None:
        own, team = {"ticket": ticket}, ticket % shop.GROUPS
        members = [shop.table_row(key) for key in range(team, shop.TABLE_ROWS, shop.GROUPS)]

        async def code_of(tool: str, arguments: Result) -> Any:
            result = await session.call(tool, arguments)
            return result.get("error", {}).get("code", result)

        match kind:
            case "rest":
                expect(await session.call("read", own), {"data": own})
            case "soap":
                expect(await session.call("stock", own), {"data": ticket})
            case "sql_row":
                key = ticket % shop.TABLE_ROWS
                expect(await session.call("parts_get", {"id": key}), {"data": shop.table_row(key)})
            case "sql_pages":
                expect(await session.items("parts_list", {"where": {"team": team}}), members)
            case "more":
                wanted = shop.rows_of(ticket, shop.LIST_ROWS, "[masked]")
                expect(await session.items("list", own), wanted)
            case "large":
                expect(await session.items("large", own, 3), shop.rows_of(ticket, 60, "[masked]"))
            case "write":
                self.written.add(ticket)
                expect(await session.confirmed("write", own), {"data": own})
            case "unconfirmed":
                expect(await code_of("write", own), "confirmation_required")
            case "read_job":
                expect(await session.outcome(await session.call("report", own)), own)
            case "write_job":
                self.written.add(ticket)
                expect(await session.outcome(await session.confirmed("batch", own)), own)
            case "export":
                export = {"tool": "parts_list", "arguments": {"where": {"team": team}}}
                accepted = await session.call("export_result", export | {"name": f"{ticket}.jsonl"})
                lines = Path((await session.outcome(accepted))["path"]).read_bytes().splitlines()
                expect([json.loads(line) for line in lines], members)
            case "error":
                tool, arguments, code = (
                    ("missing", own, "not_found"),
                    ("broken", own, "unavailable"),
                    ("read", {"ticket": "one"}, "invalid_arguments"),
                )[ticket % 3]
                expect(await code_of(tool, arguments), code)
            case "timeout":
                # It may spend its time in the queue. A starved server may see the reply first.
                if (code := await code_of("late", own)) not in ("busy", {"data": own}):
                    expect(code, "timeout")
            case "cancellation":
                await session.cancelled("slow", own)
            case "list_tools":
                tools = (await session.request("tools/list", {}))["tools"]
                expect("parts_get" in [tool["name"] for tool in tools], True)
