"""The steps between a model's arguments and a masked reply."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from ..common.errors import CredentialsRejected, ToolError
from ..common.values import json_safe
from ..guards.arguments import to_spec_arguments
from ..guards.consent import Consent, split_consent
from ..guards.dispatch import Dispatcher
from ..guards.masked_arguments import masked_refusal
from ..model.backend import Backend, Call, NextLink, Reply
from ..model.tool_call import Page, ToolCall
from ..results.expressions import check_reported_failure, evaluate
from ..results.extras import with_extras
from ..results.masking import Masker, holds_mask
from ..results.paging.contents import Contents
from ..results.paging.cursor import Cursor
from ..results.paging.links import held_arguments
from ..results.paging.lists import without_items
from ..results.paging.numbering import Offsets, first_page_number, offsets_of
from ..results.paging.pager import Pager
from ..results.paging.walk import Step, Walk, stop
from ..state import Store
from ..system.environment import Environment
from .audit import Audit
from .hooks import Hooks, run_hook

_LONGEST_WAIT_TO_LOOK = 2
_WRONG_OFFSETS = {
    Offsets.PAGES: "the service's offset counts pages. Ask the user to change `offset` to `page`",
    Offsets.FROM_ONE: "the service's offset counts from 1. Ask the user to set `first: 1`",
}


class Pipeline:
    def __init__(
        self,
        settings: Mapping[str, Any],
        *,
        backend_of: Callable[[str], Awaitable[Backend]],
        store: Store,
        environment: Environment,
        masker: Masker,
        audit: Audit,
        hooks: Hooks,
    ) -> None:
        self._backend_of = backend_of
        self._environment = environment
        self._masker = masker
        self._audit = audit
        self._hooks = hooks
        self._pager = Pager(settings)
        self.consent = Consent(settings["policy"], store, self.preview)
        self.dispatcher = Dispatcher(settings, store)
        self.outfitters: list[Callable[[ToolCall], Awaitable[None]]] = []
        """Each adds something to `tool_call.call`, such as the caller's own credentials."""
        self.on_rejection: list[Callable[[ToolCall, ToolError], Awaitable[None]]] = []
        """Each hears when an upstream refuses a call's credentials, and may raise another error."""

    async def admit(self, tool_call: ToolCall) -> None:
        """Prepares a model's call and obtains consent for it. Nothing is sent."""
        tool_call.arguments, given = split_consent(tool_call.arguments)
        await self.prepare(tool_call)
        if not tool_call.context.dry_run:
            await self.consent.obtain(tool_call, given)

    async def prepare(self, tool_call: ToolCall, cursor: Any = None) -> None:
        tool, call_context = tool_call.tool, tool_call.context
        implementation = tool.implementation
        arguments = tool.validator.check(tool_call.arguments)
        if tool.risk != "read" and holds_mask(arguments):
            raise masked_refusal(implementation.request(arguments))
        if implementation.rules:
            rules = implementation.rules
            arguments = to_spec_arguments(arguments, rules, call_context.caller, self._environment)
            tool_call.quoted.append(arguments)
        walk = tool_call.walk = self._pager.walk(tool, cursor)
        if walk:
            arguments = walk.aim(arguments)
        call = tool_call.call = Call(
            tool=tool.name,
            risk=tool.risk,
            caller=call_context.caller,
            arguments=arguments,
            operation=tool.entry.operation,
            binding=implementation.binding,
            max_items=tool.limits["max_items"],
            cursor=cursor,
            headers=dict(call_context.trace_headers),
        )
        for outfit in self.outfitters:
            await outfit(tool_call)
        if self._hooks.before_call:
            # A copy, since a confirmation is bound to the arguments as the model gave them.
            call.arguments = deepcopy(arguments)
            await run_hook(self._hooks.before_call, call)
        if walk and walk.cursor and walk.cursor.link:
            held = held_arguments(implementation.rules, arguments, call.arguments)
            call.next_link = NextLink(walk.cursor.link, held)
        if self._hooks.before_send:
            call.before_send = partial(run_hook, self._hooks.before_send, call)
        backend = await self._backend_of(tool.source)
        binding = msgspec.convert(implementation.binding, backend.binding_type)
        request = implementation.request(call.arguments)
        tool_call.prepared = await backend.prepare(request, binding, call)

    def preview(self, tool_call: ToolCall) -> dict[str, Any]:
        shown = json_safe(tool_call.prepared.preview())
        masked: dict[str, Any] = self._masker.message(
            shown, [tool_call.arguments, tool_call.quoted]
        )
        return masked

    async def fetch(self, tool_call: ToolCall) -> Page:
        """Sends a prepared call. Consent is not checked here, but in `admit`."""
        reply = await self._send(tool_call)
        try:
            return await self._page(tool_call, reply)
        except ToolError as error:
            if tool_call.risk != "read":
                error.message += " The change itself was made: do not repeat it."
            raise

    async def fetch_more(self, tool_call: ToolCall, cursor: Any) -> Page:
        """The next page of a read."""
        if tool_call.risk != "read":  # The server was built anew since the first page.
            message = f"{tool_call.name} is no longer a read, so nothing more was sent."
            raise ToolError("forbidden", f"{message} Tell the user.")
        await self.prepare(tool_call, cursor)
        walk = tool_call.walk
        try:
            return await self.fetch(tool_call)
        except ToolError as error:
            if not (walk and walk.cursor):
                raise
            if error.code == "not_found":
                step = await walk.after_not_found(walk.cursor, partial(self._look, tool_call))
            elif hasattr(tool_call, "reply") and error is tool_call.reply.failure:
                step = stop(f"the next page could not be read. {error.message}")
            else:
                raise
        return Page([], incomplete=self._masker.message(step.incomplete, tool_call.arguments))

    async def _send(self, tool_call: ToolCall) -> Reply:
        if tool_call.risk != "read":
            tool_call.before_sending.append(partial(self._audit.sending, tool_call))
        try:
            reply = await self.dispatcher.send(
                tool_call, await self._backend_of(tool_call.tool.source)
            )
        except CredentialsRejected as error:
            for tell in self.on_rejection:
                await tell(tool_call, error)
            raise
        tool_call.reply, tool_call.http_status = reply, reply.status
        check_reported_failure(tool_call.tool.implementation.reply, reply)
        if reply.failure:
            raise reply.failure
        return reply

    async def _page(self, tool_call: ToolCall, reply: Reply) -> Page:
        select = tool_call.tool.implementation.reply.get("select")
        data = await self._reshaped(tool_call, reply)
        cursor, step = reply.cursor if tool_call.risk == "read" else None, Step()
        if walk := tool_call.walk:
            contents = _contents(tool_call, data)
            if walk.assumes_first and (
                first := await self._settle_first(tool_call, walk, contents)
            ):
                return first
            step = await self._step(tool_call, walk, contents)
            cursor = step.cursor.to_json() if step.cursor else None
        # Masked first, since `select` can rename a field, and again, since it can make one.
        data = self._masker.data(data)
        if select and (step.keeps_items or not isinstance(data, str)):
            data = self._masker.data(evaluate(select, data))
        warnings = [*reply.warnings, *_ignored_blanks(tool_call), *filter(None, [step.warning])]
        warnings += dict.fromkeys(chain.from_iterable(tool_call.inner_warnings.values()))
        incomplete = step.incomplete or reply.incomplete
        if warnings or incomplete:
            warnings, incomplete = self._masker.message([warnings, incomplete], tool_call.arguments)
        if not step.keeps_items:
            return Page(without_items(data), (), tuple(warnings), cursor, incomplete)
        page = Page(data, reply.attachments, tuple(warnings), cursor, incomplete)
        return with_extras(page, reply, self._masker, tool_call.tool.limits["max_chars"])

    async def _reshaped(self, tool_call: ToolCall, reply: Reply) -> Any:
        if not self._hooks.after_call:
            return reply.data
        reshaped = await run_hook(self._hooks.after_call, tool_call.call, reply.data)
        return json_safe(reply.data if reshaped is None else reshaped)

    async def _step(self, tool_call: ToolCall, walk: Walk, page: Contents) -> Step:
        look = partial(self._look, tool_call)
        if walk.doubts_offset(page):
            offsets = await offsets_of(page, walk.position, look)
            if offsets in _WRONG_OFFSETS:
                return stop(f"{_WRONG_OFFSETS[offsets]} in the tool's `paging`.")
            if offsets is Offsets.USABLE:
                self._pager.trust_offset(tool_call.tool)
        return await walk.after(page, look)

    async def _settle_first(
        self, tool_call: ToolCall, walk: Walk, page_one: Contents
    ) -> Page | None:
        """Page 0, if the service turns out to have one."""
        number = await first_page_number(page_one, partial(self._look, tool_call))
        walk.doubts_first = number is None
        # Where every page is empty, either numbering looks the same.
        if number == 0 or (number == 1 and page_one.items):
            self._pager.learn_first_page(tool_call.tool, number)
        if number != 0:
            return None
        await self.prepare(tool_call)
        tool_call.before_sending = []  # They have run.
        return await self.fetch(tool_call)

    async def _look(
        self, tool_call: ToolCall, cursor: Cursor, waits: bool = True
    ) -> Contents | ToolError:
        other = tool_call.follow_up(tool_call.tool, tool_call.arguments)
        try:
            await self.prepare(other, cursor.to_json())
            return _contents(other, await self._reshaped(other, await self._send(other)))
        except ToolError as error:
            pause = error.details.get("retry_after") or 1
            if error.code != "rate_limited" or not waits or pause > _LONGEST_WAIT_TO_LOOK:
                return error
        await asyncio.sleep(pause)
        return await self._look(tool_call, cursor, waits=False)


def _contents(tool_call: ToolCall, reshaped: Any) -> Contents:
    select = tool_call.tool.implementation.reply.get("select")
    options, cursor = (
        (tool_call.walk.options, tool_call.walk.cursor) if tool_call.walk else (None, None)
    )
    views = [tool_call.reply.data, reshaped]
    if select and options and not isinstance(reshaped, str):
        views.append(evaluate(select, reshaped))
    return Contents(tool_call.reply, views, options, cursor)


def _ignored_blanks(tool_call: ToolCall) -> list[str]:
    """Whoever writes null in a change may mean "clear this", and must learn that it was not."""
    if tool_call.risk == "read":
        return []
    return [
        f"{name} cannot be null or empty, so it was not sent."
        for name, value in tool_call.arguments.items()
        if tool_call.tool.validator.is_blank(name, value)
    ]
