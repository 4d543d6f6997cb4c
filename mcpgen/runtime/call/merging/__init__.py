"""`merge`: reads a record, and sends it back with the caller's changes."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Protocol
from weakref import WeakValueDictionary

from ...common.errors import ToolError
from ...common.paths import get_path, with_path
from ...common.values import json_text
from ...contract.details import Merge
from ...contract.requests import Arguments, Http, Soap
from ...guards.arguments import validate
from ...guards.dispatch import Dispatcher
from ...model.backend import Call
from ...model.reply import Reply
from ...model.stages import AdmittedCall, LastCheck
from ...model.tool_call import Admission, Continuation, ToolCall
from ...system.big_replies import end_turn
from ...system.environment import Environment
from ..registry import ToolRegistry
from ..replies import Replies, read_whole
from .records import merged_request, states_etag, unusable, with_etag

_CHANGED = (
    "The record has changed since it was read, so this change was not made. "
    "Read it again before you decide."
)
_WEAK = "If it has not changed, the service refuses its own weak ETag: tell the user."
_LOCKS: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()


class _Steps(Protocol):
    """Those of a call's steps that a merge takes."""

    @property
    def registry(self) -> ToolRegistry: ...
    @property
    def environment(self) -> Environment: ...
    @property
    def dispatcher(self) -> Dispatcher: ...
    @property
    def replies(self) -> Replies: ...
    async def admit(self, tool_call: ToolCall) -> AdmittedCall: ...


@dataclass(frozen=True)
class Merger:
    steps: _Steps

    async def send(self, merge: Merge, write: AdmittedCall, check: LastCheck | None) -> Reply:
        try:
            read = await self._admitted_read(write, merge)
        except ToolError as error:
            raise _unsent(error, merge) from None
        async with _alone_with_record(write, merge):
            try:
                record, etag = await self._record(read, merge)
            except ToolError as error:
                raise _unsent(error, merge) from None
            # An error may quote what was sent, so the masks must know these values.
            write.tool_call.quoted.append(record)
            return await self._write(write, read, merge, record, etag, check)

    async def _write(
        self,
        write: AdmittedCall,
        read: AdmittedCall,
        merge: Merge,
        record: Arguments,
        etag: str | None,
        check: LastCheck | None,
    ) -> Reply:
        filled_in = await _filled_in(write, merge, record, etag)
        try:
            return await self.steps.dispatcher.send(filled_in, check)
        except ToolError as error:
            if error.details.get("status") != 412:
                raise
            details = error.details
        request = write.tool.implementation.request(write.call.arguments)
        if (
            not (etag and etag.startswith("W/"))
            or isinstance(request, Soap)
            or states_etag(request)
        ):
            raise ToolError("conflict", _CHANGED, **details)
        # A cache may pass a POST on, answer 412 all the same, and repeat its older read.
        if request.method == "POST":
            raise ToolError("conflict", f"{_CHANGED} {_WEAK}", **details)
        if not await self._is_unchanged(read, merge, record, etag):
            raise ToolError("conflict", _CHANGED, **details)
        # OData wants a weak tag as it came, but RFC 9110 matches only strong ones, which proxies
        # weaken as they compress. Nothing has changed, so the spent consent still covers this.
        try:
            return await self._write(
                replace(write, permit=None), read, merge, record, etag[2:], None
            )
        except ToolError as error:
            if error.details.get("status") == 412:
                error.message += f" {_WEAK}"
            raise

    async def _is_unchanged(
        self, read: AdmittedCall, merge: Merge, record: Arguments, etag: str
    ) -> bool:
        """A weak tag may outlast a change, and a 412 may come after the update was applied."""
        try:
            present, present_etag = await self._record(read, merge)
        except ToolError:
            return False
        names = merge.fields.get("") or record.keys() | present.keys()
        return present_etag == etag and all(present.get(name) == record.get(name) for name in names)

    async def _admitted_read(self, write: AdmittedCall, merge: Merge) -> AdmittedCall:
        tool_call = write.tool_call
        # As they were before `before_call`, which will see the read too.
        given = validate(self.steps.registry.allow(tool_call), self.steps.environment).arguments
        arguments: Arguments = {}
        for link in merge.arguments:
            value = get_path(given, link.origin)
            if link.shown_path and link.is_key and value is None:
                message = f"Give {'.'.join(link.origin)}, to say which record to change."
                raise ToolError("invalid_arguments", message)
            if link.shown_path and value is not None:
                as_text = link.text and type(value) is int
                arguments = with_path(arguments, link.shown_path, str(value) if as_text else value)
        # The caller needs the read's own role, and the update's consent covers it.
        continues = Continuation(Admission(merge.read, "read", write.admission.policy))
        read = await self.steps.admit(tool_call.follow_up(merge.read, arguments, continues))
        for link in merge.arguments:
            own = get_path(write.call.arguments, link.origin)
            if own is not None and not _is_same(own, get_path(read.call.arguments, link.path)):
                message = f"It would get another {link.path[-1]} than the update. Tell the user."
                raise ToolError("not_configured", message)
        return read

    async def _record(self, read: AdmittedCall, merge: Merge) -> tuple[Any, str | None]:
        reply = await read_whole(await self.steps.dispatcher.send(read, None))
        raw, warnings = _raw(reply, read), reply.warnings
        await self.steps.replies.read(read, reply)  # error_when and after_call may still refuse it.
        end_turn()  # No huge reply should wait for the update.
        if warnings or reply.attachments:
            raise unusable("It could not be read whole.", warnings=list(warnings) or None)
        if not isinstance(record := get_path(raw, merge.reply_path), dict):
            raise unusable("Its reply holds no record.")
        return record, reply.headers.get("ETag")


def _raw(reply: Reply, read: AdmittedCall) -> Any:
    """Safe from hooks, and with numbers as they were written. None if it is not JSON or SOAP."""
    if isinstance(read.tool.implementation.request(read.call.arguments), Soap):
        return deepcopy(reply.data)
    if reply.json_text is None:
        return None

    def refuse(constant: str) -> None:
        raise unusable(f"Its reply holds {constant}, which JSON cannot send back.")

    return json.loads(reply.json_text, parse_float=Decimal, parse_constant=refuse, strict=False)


async def _filled_in(
    write: AdmittedCall, merge: Merge, record: Arguments, etag: str | None
) -> AdmittedCall:
    tool, call, backend = write.tool, write.call, write.backend

    def completed(request: Http | Soap, own: Call) -> Http | Soap:
        if own.operation != call.operation:  # A login, made from a copy of this call.
            return request
        return with_etag(merged_request(request, record, merge), etag)

    # Not applied just once, since a session builds the request anew around its token.
    call.completed = completed
    request = tool.implementation.request(call.arguments)
    prepared = await backend.prepare(request, tool.binding(backend.binding_type), call)
    return replace(write, prepared=prepared)


@asynccontextmanager
async def _alone_with_record(write: AdmittedCall, merge: Merge) -> AsyncIterator[None]:
    """Models make calls side by side, and the second would write back what the first changed."""
    identifiers = [get_path(write.call.arguments, link.origin) for link in merge.arguments]
    lock = _LOCKS.setdefault((merge.read, json_text(identifiers)), asyncio.Lock())
    try:
        async with asyncio.timeout(write.tool.entry.limits.timeout):
            await lock.acquire()
    except TimeoutError:
        message = "Another change of this record is under way, so nothing was sent."
        raise ToolError("busy", f"{message} Try again shortly.", retry_after=1) from None
    try:
        yield
    finally:
        lock.release()


def _is_same(own: Any, other: Any) -> bool:
    """An object, such as a header, may have further fields that the overlay fixes."""
    if isinstance(own, dict) and isinstance(other, dict):
        return all(_is_same(own[key], other[key]) for key in own.keys() & other.keys())
    return str(own) == str(other)


def _unsent(error: ToolError, merge: Merge) -> ToolError:
    error.message = f"The change was not sent, since {merge.read} must come first. {error.message}"
    return error
