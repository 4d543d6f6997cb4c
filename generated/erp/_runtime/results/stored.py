"""Turns a page into a result within the tool's limits, and keeps the rest for `more`."""

import secrets
from dataclasses import dataclass
from typing import Any

import msgspec

from ..common.abbreviation import abbreviate, excerpt
from ..common.errors import ToolError
from ..common.values import encode_json, json_text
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
from ..system.big_replies import BIG
from .items import MOST_BYTES_PER_CHAR
from .records import ChunkedRecord, Origin, ResultRecords, WholeRecord, stored_key
from .trimming import Layout, Position, fits, may_fit, split
from .wanted import wanted_by

__all__ = ["MORE_TOOL", "Results", "stored_key"]

MORE_TOOL = "get_detailed_result"
_ID_BYTES = 8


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
        return self.start + self.layout.count


class Results:
    def __init__(self, settings: Settings, store: Store, sealer: Sealer) -> None:
        self.more_tool = builtin_name(settings.prefix, MORE_TOOL)
        self._ttl = settings.result_ttl
        self._sealer = sealer
        self.records = ResultRecords(store)
        longest_more = self._more("0" * 2 * _ID_BYTES, Position(10**12, 10**9))
        self._more_chars = len(json_text({"more": longest_more}))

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
        if max_items:
            limits = msgspec.structs.replace(limits, max_items=max_items)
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
        if page.cursor is None and (whole := _whole(page, said, limits, spare)):
            return whole
        reserved = len(json_text(notes | ending)) + spare
        room = self._room(limits, reserved)
        frame, items = split(page.data, limits.max_items, room)
        layout = Layout(frame, items, max_items=limits.max_items, room=room)
        continues = page.cursor is not None
        stored = Parts(secrets.token_hex(_ID_BYTES), layout, start, continues, incomplete)
        fields = await self._part(stored, Position(0)) | notes
        try:
            following = _NextPage(tool_call.arguments, page.cursor, admission)
            origin = Origin(
                user=tool_call.context.caller.user,
                tool=tool_call.name,
                start=start,
                reserved=reserved,
                incomplete=incomplete,
                next=await self._sealer.seal(following) if continues else None,
                reach=tool_call.reach,
                max_items=max_items,
            )
            await self.records.put(stored.id, origin, frame, items, ttl or self._ttl)
        except ToolError:
            # The reply is all the caller may ever get of a change, so its first part goes out.
            fields.pop("more", None)
            fields["incomplete"] = "The rest could not be stored. Ask for less."
        return Result(fields, page.attachments)

    def parts(self, result_id: str, record: ChunkedRecord | WholeRecord, limits: Limits) -> Parts:
        origin = record.origin
        max_items = origin.max_items or limits.max_items
        room = self._room(limits, origin.reserved)
        frame, items = (
            split(record.data, max_items, room)
            if isinstance(record, WholeRecord)
            else (record.frame, self.records.items(result_id, record))
        )
        layout = Layout(frame, items, max_items=max_items, room=room)
        return Parts(result_id, layout, origin.start, origin.next is not None, origin.incomplete)

    async def part_at(self, parts: Parts, offset: int, char: int | None) -> Result:
        if not parts.start <= offset < parts.end:
            message = f"This result holds the offsets {parts.start} to {parts.end - 1}."
            raise ToolError("invalid_arguments", f"{message} Use the arguments that `more` gave.")
        return Result(await self._part(parts, Position(offset - parts.start, char)))

    async def next_page(self, origin: Origin, tool: Tool, tool_call: ToolCall) -> ToolCall:
        """The request for the upstream's page after this one."""
        following = msgspec.convert(await self._sealer.unseal(origin.next or ""), _NextPage)
        # A record without one came from a read, whose policy can only be taken to be unchanged.
        admission = following.admission or Admission(tool.name, "read", tool.policy)
        tool_call.quoted.append(following.arguments)
        continues = Continuation(admission, following.cursor)
        return tool_call.follow_up(origin.tool, following.arguments, continues)

    def _room(self, limits: Limits, reserved: int) -> int:
        return limits.max_chars - reserved - self._more_chars

    async def _part(self, stored: Parts, position: Position) -> dict[str, Any]:
        part = await stored.layout.part(position)
        following = part.next or (Position(stored.layout.count) if stored.continues else None)
        if following is None:
            return part.fields | ({"incomplete": stored.incomplete} if stored.incomplete else {})
        absolute = Position(stored.start + following.offset, following.char)
        return {**part.fields, "more": self._more(stored.id, absolute)}

    def _more(self, result_id: str, position: Position) -> dict[str, Any]:
        char = {} if position.char is None else {"char": position.char}
        arguments = {"result_id": result_id, "offset": position.offset, **char}
        return {"tool": self.more_tool, "arguments": arguments}


def _whole(page: Page, notes: dict[str, Any], limits: Limits, spare: int) -> Result | None:
    """The page as one result, if it fits."""
    data, room = page.data, limits.max_chars - spare
    if page.size > BIG and not may_fit(data, room):
        return None
    value = {"data": data, **notes}
    encoded = encode_json(value)
    if len(encoded) > room * MOST_BYTES_PER_CHAR:
        return None
    text = encoded.decode()
    if len(text) > room or not fits(data, text, limits.max_items):
        return None
    return Result(value, page.attachments, text)
