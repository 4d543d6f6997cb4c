"""Follows an upstream that is asynchronous itself: one submit, then polls until it is done."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote, urlsplit

from ...common.errors import ToolError, outcome_unknown
from ...common.paths import with_path
from ...contract.names import LINK_ROOTS
from ...contract.requests import Arguments
from ...model.tool import Tool
from ...model.tool_call import Page, ToolCall
from ...results.expressions import evaluate, is_true
from .run import Run, may_pass

_FIRST_PAUSE = 0.5


def is_polled_job(tool: Tool) -> bool:
    return isinstance(tool.raw_entry.get("job"), dict)


async def submit_and_poll(run: Run, tool_call: ToolCall, poll: Tool) -> Page:
    options = tool_call.tool.raw_entry["job"]
    submitted = await run.checkpoint()
    if submitted is None:
        await run.send(tool_call)
        arguments = _linked_arguments(options, tool_call)
        submitted = {"arguments": arguments, "give_up_at": time.time() + options["timeout"]}
        await run.save(submitted)
    pause = _FIRST_PAUSE
    while True:
        await asyncio.sleep(min(pause, options["every"]))
        pause = min(pause * 2, options["every"])
        # Even after the time is up, as after a long stop of the server, one poll is made.
        if page := await _poll(run, tool_call, poll, submitted["arguments"]):
            return page
        if time.time() > submitted["give_up_at"]:
            cause = f"it was not done after {options['timeout']:g} s."
            raise _lost_track(tool_call, ToolError("timeout", cause), submitted["arguments"])


async def _poll(run: Run, tool_call: ToolCall, poll: Tool, arguments: Arguments) -> Page | None:
    options = tool_call.tool.raw_entry["job"]
    try:
        polled, page = await run.read(tool_call, poll, arguments)
        # The reply as it came, since masks and `select` may hide what the conditions look at.
        found = {
            key: evaluate(options[key], polled.reply.data)
            for key in ("failed_when", "done_when")
            if key in options
        }
    except ToolError as error:
        if may_pass(error):
            return None
        raise _lost_track(tool_call, error, arguments) from error
    if is_true(found.get("failed_when")):
        raise ToolError("upstream_error", "The service says the work failed.", body=page.data)
    if not is_true(found["done_when"]):
        run.progress = "The service has accepted the work and is not done yet."
        return None
    if page.cursor is None:
        return page
    warning = f"This is only the first page of {poll.name}."
    return replace(page, cursor=None, warnings=(*page.warnings, warning))


def _linked_arguments(options: Mapping[str, Any], tool_call: ToolCall) -> Arguments:
    reply = tool_call.reply
    headers = {name.lower(): value for name, value in reply.headers.items()}
    location = headers.get("operation-location") or headers.get("location") or ""
    location_id = unquote(urlsplit(location).path.rstrip("/").rpartition("/")[2]) or None
    given = (reply.data, tool_call.arguments, headers, location_id)
    roots = dict(zip(LINK_ROOTS, given, strict=True))
    arguments: Arguments = {}
    for link in options["arguments"]:
        try:
            value = evaluate(link["from"], roots)
            if value is None:
                message = f"its answer has nothing at {link['from']}."
                raise ToolError("upstream_error", message, body=reply.data)
        except ToolError as error:
            raise _lost_track(tool_call, error, None) from error
        as_text = link["text"] and type(value) is int
        arguments = with_path(arguments, link["path"], str(value) if as_text else value)
    return arguments


def _lost_track(tool_call: ToolCall, error: ToolError, arguments: Arguments | None) -> ToolError:
    cause = f"The service accepted the work, but it cannot be followed to its end: {error.message}"
    details = error.details | {"poll_arguments": arguments}
    if tool_call.risk == "read":
        return ToolError(error.code, cause, **details)
    return outcome_unknown(cause, **details)
