"""Turns a page into a result within the tool's limits, and keeps the rest for `more`."""

import asyncio
import secrets
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ..call.builtin import Builtin
from ..call.pipeline import Pipeline
from ..call.registry import ToolRegistry
from ..common.abbreviation import abbreviate, excerpt
from ..common.errors import ToolError
from ..common.values import json_text
from ..contract.requests import Arguments
from ..model.context import Result
from ..model.tool import Tool
from ..model.tool_call import Page, ToolCall
from ..state import Store
from ..state.sealing import Sealer
from .trimming import Layout, Position, fits

KIND = "result"
_ID_BYTES = 8
_LARGE_CHARS = 200_000
_PROPERTIES = {
    "result_id": {"type": "string", "description": "From `more` in the earlier result."},
    "offset": {"type": "integer", "minimum": 0, "description": "The number of items to skip."},
    "char": {"type": "integer", "minimum": 0, "description": "The place in one long item's text."},
}


@dataclass(frozen=True)
class _Stored:
    id: str
    layout: Layout
    start: int
    """The number of items on the upstream's earlier pages."""
    continues: bool
    incomplete: str | None
    """What the last part says in place of `more`."""


class Results:
    def __init__(
        self,
        settings: Mapping[str, Any],
        registry: ToolRegistry,
        pipeline: Pipeline,
        store: Store,
        sealer: Sealer,
    ) -> None:
        self._ttl = settings["result_ttl"]
        self._registry = registry
        self._pipeline = pipeline
        self._store = store
        self._sealer = sealer
        self._latest: _Stored | None = None
        self.tool = Builtin(
            settings,
            "get_detailed_result",
            "Gets the next part of a result that was cut short. Pass the arguments that its "
            "`more` gives, exactly. It never repeats a change.",
            _PROPERTIES,
            self._continue,
            required=("result_id",),
        )

    async def present(
        self,
        tool_call: ToolCall,
        page: Page,
        start: int = 0,
        *,
        spare: int = 0,
        ttl: float | None = None,
    ) -> Result:
        """`spare` characters stay free for a wrapper. `ttl` replaces the overlay's `result_ttl`."""
        limits = tool_call.tool.limits
        notes: dict[str, Any] = {"warnings": list(page.warnings)} if page.warnings else {}
        notes = abbreviate(notes, limits["max_chars"] // 5) if notes else notes
        if page.headers:
            notes["headers"] = abbreviate(dict(page.headers), limits["max_chars"] // 10)
        incomplete = page.incomplete and excerpt(page.incomplete, limits["max_chars"] // 5, 60)
        ending = {"incomplete": incomplete} if incomplete else {}
        # A result in one part need not say it twice.
        said = notes if page.incomplete in page.warnings else notes | ending
        whole = Result({"data": page.data, **said}, page.attachments)
        is_short = len(whole.text) + spare <= limits["max_chars"]
        if page.cursor is None and is_short and fits(page.data, limits["max_items"]):
            return whole
        reserved = len(json_text(notes | ending)) + spare
        layout = await self._layout(tool_call.tool, page.data, reserved, len(whole.text))
        continues = page.cursor is not None
        stored = _Stored(secrets.token_hex(_ID_BYTES), layout, start, continues, incomplete)
        fields = self._part(stored, Position(0)) | notes
        try:
            await self._keep(stored, tool_call, page, reserved, len(whole.text), ttl or self._ttl)
        except ToolError:
            # The reply is all the caller may ever get of a change, so its first part goes out.
            fields.pop("more", None)
            fields["incomplete"] = "The rest could not be stored. Ask for less."
        return Result(fields, page.attachments)

    async def _keep(
        self,
        stored: _Stored,
        tool_call: ToolCall,
        page: Page,
        reserved: int,
        chars: int,
        ttl: float,
    ) -> None:
        following = {"arguments": tool_call.arguments, "cursor": page.cursor}
        record = {
            "user": tool_call.context.caller.user,
            "tool": tool_call.name,
            "start": stored.start,
            "reserved": reserved,
            "chars": chars,
            "data": page.data,
            "incomplete": stored.incomplete,
            "next": await self._sealer.seal(following) if stored.continues else None,
        }
        key = stored_key(tool_call.context.caller.user, stored.id)
        await self._store.put(KIND, key, record, ttl, bulky=True)

    async def _continue(self, arguments: Arguments, tool_call: ToolCall) -> Result:
        caller, result_id = tool_call.context.caller, arguments["result_id"]
        record = await self._store.get(KIND, stored_key(caller.user, result_id))
        if record is None or record["user"] != caller.user:
            message = "No such result is stored; it may have expired."
            raise ToolError("not_found", f"{message} If it came from a read, make that call again.")
        tool = self._registry.find_callable(record["tool"], caller)
        # Laying out a large reply takes longer than the rest of the call.
        if self._latest is None or self._latest.id != result_id:
            layout = await self._layout(tool, record["data"], record["reserved"], record["chars"])
            continues, incomplete = record["next"] is not None, record.get("incomplete")
            self._latest = _Stored(result_id, layout, record["start"], continues, incomplete)
        stored = self._latest
        offset = arguments.get("offset", stored.start) - stored.start
        if offset == len(stored.layout) and stored.continues:
            following = await self._sealer.unseal(record["next"])
            onward = tool_call.follow_up(tool, following["arguments"])
            tool_call.quoted.append(onward.arguments)
            page = await self._pipeline.fetch_more(onward, following["cursor"])
            return await self.present(onward, page, stored.start + offset)
        if not 0 <= offset < len(stored.layout):
            last = stored.start + len(stored.layout) - 1
            message = f"This result holds the offsets {stored.start} to {last}."
            raise ToolError("invalid_arguments", f"{message} Use the arguments that `more` gave.")
        return Result(self._part(stored, Position(offset, arguments.get("char"))))

    async def _layout(self, tool: Tool, data: Any, reserved: int, chars: int) -> Layout:
        longest_more = self._more("0" * 2 * _ID_BYTES, Position(10**12, 10**9))
        room = tool.limits["max_chars"] - reserved - len(json_text({"more": longest_more}))

        def lay_out() -> Layout:
            return Layout(data, max_items=tool.limits["max_items"], room=room)

        return await asyncio.to_thread(lay_out) if chars > _LARGE_CHARS else lay_out()

    def _part(self, stored: _Stored, position: Position) -> dict[str, Any]:
        part = stored.layout.part(position)
        following = part.next or (Position(len(stored.layout)) if stored.continues else None)
        if following is None:
            return part.fields | ({"incomplete": stored.incomplete} if stored.incomplete else {})
        absolute = Position(stored.start + following.offset, following.char)
        return {**part.fields, "more": self._more(stored.id, absolute)}

    def _more(self, result_id: str, position: Position) -> dict[str, Any]:
        char = {} if position.char is None else {"char": position.char}
        arguments = {"result_id": result_id, "offset": position.offset, **char}
        return {"tool": self.tool.name, "arguments": arguments}


def stored_key(user: str, record_id: str) -> str:
    """Keys name their owner, so that one caller's records can be listed without reading any."""
    return f"{user}/{record_id}"
