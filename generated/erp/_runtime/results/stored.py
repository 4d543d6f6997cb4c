"""Turns a page into a result within the tool's limits, and keeps the rest for `more`."""

import asyncio
import secrets
from dataclasses import dataclass
from typing import Any

import msgspec

from ..common.abbreviation import abbreviate, excerpt
from ..common.errors import ToolError
from ..common.values import json_text
from ..contract.limits import Limits
from ..contract.names import builtin_name
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.context import Result
from ..model.stages import Fetched, Page
from ..model.tool import Tool
from ..model.tool_call import Admission, Continuation, ToolCall
from ..state import Store
from ..state.sealing import Sealer
from .trimming import Layout, Position, fits
from .wanted import wanted_by

KIND = "result"
MORE_TOOL = "get_detailed_result"
_ID_BYTES = 8
_LARGE_CHARS = 200_000


class ResultRecord(msgspec.Struct, frozen=True, kw_only=True):
    """A page in the store."""

    user: str
    tool: str
    start: int
    reserved: int
    """The characters that each part leaves free."""
    chars: int
    data: Any
    incomplete: str | None = None
    next: str | None
    """A sealed `_NextPage`."""
    reach: str = ""
    """The `ToolCall.reach` of the call that it answered."""
    max_items: int | None = None
    """From `result_limit`, in place of the tool's own."""


class _NextPage(msgspec.Struct, frozen=True):
    arguments: Arguments
    cursor: Any
    admission: Admission | None = None
    """The first records of this format have none."""


@dataclass(frozen=True)
class Parts:
    """A stored page, laid out."""

    id: str
    layout: Layout
    start: int
    """The number of items on the upstream's earlier pages."""
    continues: bool
    incomplete: str | None
    """What the last part says in place of `more`."""

    @property
    def end(self) -> int:
        return self.start + len(self.layout)


class Results:
    def __init__(self, settings: Settings, store: Store, sealer: Sealer) -> None:
        self.more_tool = builtin_name(settings.prefix, MORE_TOOL)
        self._ttl = settings.result_ttl
        self._store = store
        self._sealer = sealer
        self._latest: Parts | None = None

    async def present(
        self, fetched: Fetched, start: int = 0, *, spare: int = 0, ttl: float | None = None
    ) -> Result:
        """`spare` characters stay free for a wrapper. `ttl` replaces the overlay's `result_ttl`."""
        admitted = fetched.admitted
        return await self.trim(
            admitted.tool_call,
            fetched.page,
            admitted.tool.entry.limits,
            admission=admitted.admission,
            start=start,
            spare=spare,
            ttl=ttl,
        )

    async def trim(
        self,
        tool_call: ToolCall,
        page: Page,
        limits: Limits,
        *,
        admission: Admission | None = None,
        start: int = 0,
        spare: int = 0,
        ttl: float | None = None,
    ) -> Result:
        """As `present`, also for data that the server has made itself."""
        max_items = wanted_by(tool_call).max_items
        limits = _with_max_items(limits, max_items)
        notes: dict[str, Any] = {"warnings": list(page.warnings)} if page.warnings else {}
        notes = abbreviate(notes, limits.max_chars // 5) if notes else notes
        if page.headers:
            notes["headers"] = abbreviate(dict(page.headers), limits.max_chars // 10)
        if page.etag and len(page.etag) <= limits.max_chars // 5:
            notes["etag"] = page.etag
        incomplete = page.incomplete and excerpt(page.incomplete, limits.max_chars // 5, 60)
        ending = {"incomplete": incomplete} if incomplete else {}
        # A result in one part need not say it twice.
        said = notes if page.incomplete in page.warnings else notes | ending
        whole = Result({"data": page.data, **said}, page.attachments)
        is_short = len(whole.text) + spare <= limits.max_chars
        if page.cursor is None and is_short and fits(page.data, limits.max_items):
            return whole
        reserved = len(json_text(notes | ending)) + spare
        layout = await self._layout(limits, page.data, reserved, len(whole.text))
        continues = page.cursor is not None
        stored = Parts(secrets.token_hex(_ID_BYTES), layout, start, continues, incomplete)
        fields = self._part(stored, Position(0)) | notes
        try:
            following = _NextPage(tool_call.arguments, page.cursor, admission)
            record = ResultRecord(
                user=tool_call.context.caller.user,
                tool=tool_call.name,
                start=start,
                reserved=reserved,
                chars=len(whole.text),
                data=page.data,
                incomplete=incomplete,
                next=await self._sealer.seal(following) if continues else None,
                reach=tool_call.reach,
                max_items=max_items,
            )
            key, value = stored_key(record.user, stored.id), msgspec.structs.asdict(record)
            await self._store.put(KIND, key, value, ttl or self._ttl, bulky=True)
        except ToolError:
            # The reply is all the caller may ever get of a change, so its first part goes out.
            fields.pop("more", None)
            fields["incomplete"] = "The rest could not be stored. Ask for less."
        return Result(fields, page.attachments)

    async def record(self, user: str, result_id: str) -> ResultRecord:
        stored = await self._store.get(KIND, stored_key(user, result_id))
        record = None if stored is None else msgspec.convert(stored, ResultRecord)
        if record is None or record.user != user:
            message = "No such result is stored; it may have expired."
            raise ToolError("not_found", f"{message} If it came from a read, make that call again.")
        return record

    async def parts(self, result_id: str, record: ResultRecord, limits: Limits) -> Parts:
        # Laying out a large reply takes longer than the rest of the call.
        if self._latest is None or self._latest.id != result_id:
            limits = _with_max_items(limits, record.max_items)
            layout = await self._layout(limits, record.data, record.reserved, record.chars)
            continues = record.next is not None
            self._latest = Parts(result_id, layout, record.start, continues, record.incomplete)
        return self._latest

    def part_at(self, parts: Parts, offset: int, char: int | None) -> Result:
        if not parts.start <= offset < parts.end:
            message = f"This result holds the offsets {parts.start} to {parts.end - 1}."
            raise ToolError("invalid_arguments", f"{message} Use the arguments that `more` gave.")
        return Result(self._part(parts, Position(offset - parts.start, char)))

    async def next_page(self, record: ResultRecord, tool: Tool, tool_call: ToolCall) -> ToolCall:
        """The request for the upstream's page after this one."""
        following = msgspec.convert(await self._sealer.unseal(record.next or ""), _NextPage)
        # A record without one came from a read, whose policy can only be taken to be unchanged.
        admission = following.admission or Admission(tool.name, "read", tool.policy)
        tool_call.quoted.append(following.arguments)
        continues = Continuation(admission, following.cursor)
        return tool_call.follow_up(record.tool, following.arguments, continues)

    async def _layout(self, limits: Limits, data: Any, reserved: int, chars: int) -> Layout:
        longest_more = self._more("0" * 2 * _ID_BYTES, Position(10**12, 10**9))
        room = limits.max_chars - reserved - len(json_text({"more": longest_more}))

        def lay_out() -> Layout:
            return Layout(data, max_items=limits.max_items, room=room)

        return await asyncio.to_thread(lay_out) if chars > _LARGE_CHARS else lay_out()

    def _part(self, stored: Parts, position: Position) -> dict[str, Any]:
        part = stored.layout.part(position)
        following = part.next or (Position(len(stored.layout)) if stored.continues else None)
        if following is None:
            return part.fields | ({"incomplete": stored.incomplete} if stored.incomplete else {})
        absolute = Position(stored.start + following.offset, following.char)
        return {**part.fields, "more": self._more(stored.id, absolute)}

    def _more(self, result_id: str, position: Position) -> dict[str, Any]:
        char = {} if position.char is None else {"char": position.char}
        arguments = {"result_id": result_id, "offset": position.offset, **char}
        return {"tool": self.more_tool, "arguments": arguments}


def _with_max_items(limits: Limits, max_items: int | None) -> Limits:
    return msgspec.structs.replace(limits, max_items=max_items) if max_items else limits


def stored_key(user: str, record_id: str) -> str:
    """Keys name their owner, so that one caller's records can be listed without reading any."""
    return f"{user}/{record_id}"
