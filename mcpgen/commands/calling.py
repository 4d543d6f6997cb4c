"""Talks to a generated server as a host would: in its own process, over MCP."""

import asyncio
import os
import sys
import tempfile
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import mcp_types as types
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from ..diagnostics import Location, unusable
from ..folder import ServerFolder
from ..runtime.common.values import parse_json
from ..runtime.contract.job_status import OPEN
from ..runtime.contract.names import ARGUMENTS_TEXT, DRY_RUN, LOG_VARIABLE, RISK, builtin_name

T = TypeVar("T")
Confirm = Callable[[str], bool]
ShowLog = Callable[[str], None]
_MOCK_CODE = "_runtime/features/mock"


def with_client(
    server: ServerFolder,
    work: Callable[[Client], Awaitable[T]],
    confirm: Confirm | None = None,
    show_log: ShowLog | None = None,
    *,
    mock: bool = False,
) -> T:
    """Without `confirm`, the client is one that cannot ask its user.

    `show_log` gets the server's debug log once the server has ended.
    """

    async def answer(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
        assert confirm
        agreed = await asyncio.to_thread(confirm, params.message)
        return (
            types.ElicitResult(action="accept", content={})
            if agreed
            else types.ElicitResult(action="decline")
        )

    env = {**os.environ, LOG_VARIABLE: "debug"} if show_log else dict(os.environ)
    if mock and not (server.path / _MOCK_CODE).is_dir():
        message = "this server has no mock, since an earlier mcpgen built it"
        raise unusable("no-mock", message, Location(server.path), "run `mcpgen build` again")
    args = [str(server.script), *(["--mock"] if mock else [])]
    command = StdioServerParameters(command=sys.executable, args=args, env=env)
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:

        async def run() -> T:
            transport = stdio_client(command, errlog=log)
            async with Client(
                transport, elicitation_callback=answer if confirm else None
            ) as client:
                return await work(client)

        try:
            return asyncio.run(run())
        except Exception as error:
            log.seek(0)
            last_words = log.read().strip().splitlines()[-1:] or [repr(error)]
            message = f"the server stopped: {last_words[0]}"
            fix = f"run `mcpgen doctor {server.path}`"
            raise unusable("server-failed", message, Location(server.script), fix) from error
        finally:
            if show_log:
                log.seek(0)
                show_log(log.read())


def list_tools(server: ServerFolder) -> list[types.Tool]:
    async def listing(client: Client) -> list[types.Tool]:
        return (await client.list_tools()).tools

    return with_client(server, listing)


def risk_of(listed: dict[str, Any]) -> str:
    hints = listed["annotations"]
    # A server from an earlier build has no `_meta`, and calls only `danger` destructive.
    hinted = "read" if hints["readOnlyHint"] else "danger" if hints["destructiveHint"] else "write"
    return str(listed.get("_meta", {}).get(RISK, hinted))


def call_tool(
    server: ServerFolder,
    tool: str,
    arguments: str,
    *,
    dry_run: bool,
    confirm: Confirm | None,
    show_log: ShowLog | None = None,
    mock: bool = False,
) -> types.CallToolResult:
    """`arguments` is a JSON object. It travels as text, since the SDK would round its numbers."""
    name = _full_name(server, tool)
    meta: Any = {ARGUMENTS_TEXT: arguments, DRY_RUN: dry_run}
    poll = builtin_name(server.settings.prefix, "get_job")

    async def call(client: Client) -> types.CallToolResult:
        result = await client.call_tool(name, parse_json(arguments), meta=meta)
        # The server ends with this command, and would cut the job off.
        while (job := job_in(server, result)) and job["status"] in OPEN:
            result = await client.call_tool(poll, {"job_id": job["job_id"], "wait": 20})
        return result

    return with_client(server, call, confirm, show_log, mock=mock)


def hint_for(server: ServerFolder, tool: str, result: types.CallToolResult) -> str:
    """What the person at the terminal can do about an error, which is worded for a model."""
    error = (result.structured_content or {}).get("error", {})
    entries = {entry.name: entry for entry in server.catalog.tools}
    entry = entries.get(_full_name(server, tool))
    if error.get("code") == "confirmation_required":
        advice = "To confirm it, run the command again with --yes."
        return "\n\n".join(filter(None, [error.get("review"), error.get("checklist"), advice]))
    if error.get("code") == "approval_required" and error.get("review"):
        return str(error["review"])
    if error and entry and entry.withheld:
        return f"{entry.name} is withheld: {entry.withheld}."
    return ""


def _full_name(server: ServerFolder, tool: str) -> str:
    prefixed = builtin_name(server.settings.prefix, tool)
    names = {entry.name for entry in server.catalog.tools}
    return prefixed if tool not in names and prefixed in names else tool


def job_in(server: ServerFolder, result: types.CallToolResult) -> dict[str, Any] | None:
    data = (result.structured_content or {}).get("data")
    if not server.settings.jobs or not isinstance(data, dict):
        return None
    return data if data.keys() >= {"job_id", "status"} and data.keys() & {"poll", "tool"} else None
