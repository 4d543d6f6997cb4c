"""The steps between a model's arguments and a masked reply."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from copy import deepcopy
from functools import partial
from itertools import chain
from typing import Any

from ..backend import Backend, Call, NextLink, Reply
from ..environment import Environment
from ..errors import CredentialsRejected, ToolError
from ..state import Store
from ..values import json_safe
from .arguments import to_spec_arguments
from .audit import Audit
from .consent import Consent, split_consent
from .dispatch import Dispatcher
from .extras import with_extras
from .hooks import Hooks, run_hook
from .masked_arguments import masked_refusal
from .masking import Masker, holds_mask
from .paging.contents import Contents
from .paging.cursor import Cursor
from .paging.links import held_arguments
from .paging.lists import without_items
from .paging.numbering import Offsets, first_page_number, offsets_of
from .paging.pager import Pager
from .paging.walk import Step, Walk, stop
from .passage import Page, Passage
from .shaping import check_reported_failure, evaluate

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
        self.outfitters: list[Callable[[Passage], Awaitable[None]]] = []
        """Each adds something to `passage.call`, such as the caller's own credentials."""
        self.on_rejection: list[Callable[[Passage, ToolError], Awaitable[None]]] = []
        """Each hears when an upstream refuses a call's credentials, and may raise another error."""

    async def admit(self, passage: Passage) -> None:
        """Prepares a model's call and obtains consent for it. Nothing is sent."""
        passage.arguments, given = split_consent(passage.arguments)
        await self.prepare(passage)
        if not passage.visit.dry_run:
            await self.consent.obtain(passage, given)

    async def prepare(self, passage: Passage, cursor: Any = None) -> None:
        tool, visit = passage.tool, passage.visit
        implementation = tool.implementation
        arguments = tool.validator.check(passage.arguments)
        if tool.risk != "read" and holds_mask(arguments):
            raise masked_refusal(implementation.request(arguments))
        if implementation.rules:
            rules = implementation.rules
            arguments = to_spec_arguments(arguments, rules, visit.caller, self._environment)
            passage.quoted.append(arguments)
        walk = passage.walk = self._pager.walk(tool, cursor)
        if walk:
            arguments = walk.aim(arguments)
        call = passage.call = Call(
            tool=tool.name,
            risk=tool.risk,
            caller=visit.caller,
            arguments=arguments,
            binding=implementation.binding,
            max_items=tool.limits["max_items"],
            cursor=cursor,
            headers=dict(visit.trace_headers),
        )
        for outfit in self.outfitters:
            await outfit(passage)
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
        passage.prepared = await backend.prepare(implementation.request(call.arguments), call)

    def preview(self, passage: Passage) -> dict[str, Any]:
        shown = json_safe(passage.prepared.preview())
        masked: dict[str, Any] = self._masker.message(shown, [passage.arguments, passage.quoted])
        return masked

    async def fetch(self, passage: Passage) -> Page:
        """Sends a prepared call. Consent is not checked here, but in `admit`."""
        reply = await self._send(passage)
        try:
            return await self._page(passage, reply)
        except ToolError as error:
            if passage.risk != "read":
                error.message += " The change itself was made: do not repeat it."
            raise

    async def fetch_more(self, passage: Passage, cursor: Any) -> Page:
        """The next page of a read."""
        if passage.risk != "read":  # The server was built anew since the first page.
            message = f"{passage.name} is no longer a read, so nothing more was sent."
            raise ToolError("forbidden", f"{message} Tell the user.")
        await self.prepare(passage, cursor)
        walk = passage.walk
        try:
            return await self.fetch(passage)
        except ToolError as error:
            if not (walk and walk.cursor):
                raise
            if error.code == "not_found":
                step = await walk.after_not_found(walk.cursor, partial(self._look, passage))
            elif hasattr(passage, "reply") and error is passage.reply.failure:
                step = stop(f"the next page could not be read. {error.message}")
            else:
                raise
        return Page([], incomplete=self._masker.message(step.incomplete, passage.arguments))

    async def _send(self, passage: Passage) -> Reply:
        if passage.risk != "read":
            passage.before_sending.append(partial(self._audit.sending, passage))
        try:
            reply = await self.dispatcher.send(passage, await self._backend_of(passage.tool.source))
        except CredentialsRejected as error:
            for tell in self.on_rejection:
                await tell(passage, error)
            raise
        passage.reply, passage.http_status = reply, reply.status
        check_reported_failure(passage.tool.implementation.reply, reply)
        if reply.failure:
            raise reply.failure
        return reply

    async def _page(self, passage: Passage, reply: Reply) -> Page:
        select = passage.tool.implementation.reply.get("select")
        data = await self._reshaped(passage, reply)
        cursor, step = reply.cursor if passage.risk == "read" else None, Step()
        if walk := passage.walk:
            contents = _contents(passage, data)
            if walk.assumes_first and (first := await self._settle_first(passage, walk, contents)):
                return first
            step = await self._step(passage, walk, contents)
            cursor = step.cursor.to_json() if step.cursor else None
        # Masked first, since `select` can rename a field, and again, since it can make one.
        data = self._masker.data(data)
        if select and (step.keeps_items or not isinstance(data, str)):
            data = self._masker.data(evaluate(select, data))
        warnings = [*reply.warnings, *_ignored_blanks(passage), *filter(None, [step.warning])]
        warnings += dict.fromkeys(chain.from_iterable(passage.inner_warnings.values()))
        incomplete = step.incomplete or reply.incomplete
        if warnings or incomplete:
            warnings, incomplete = self._masker.message([warnings, incomplete], passage.arguments)
        if not step.keeps_items:
            return Page(without_items(data), (), tuple(warnings), cursor, incomplete)
        page = Page(data, reply.attachments, tuple(warnings), cursor, incomplete)
        return with_extras(page, reply, self._masker, passage.tool.limits["max_chars"])

    async def _reshaped(self, passage: Passage, reply: Reply) -> Any:
        if not self._hooks.after_call:
            return reply.data
        reshaped = await run_hook(self._hooks.after_call, passage.call, reply.data)
        return json_safe(reply.data if reshaped is None else reshaped)

    async def _step(self, passage: Passage, walk: Walk, page: Contents) -> Step:
        look = partial(self._look, passage)
        if walk.doubts_offset(page):
            offsets = await offsets_of(page, walk.position, look)
            if offsets in _WRONG_OFFSETS:
                return stop(f"{_WRONG_OFFSETS[offsets]} in the tool's `paging`.")
            if offsets is Offsets.USABLE:
                self._pager.trust_offset(passage.tool)
        return await walk.after(page, look)

    async def _settle_first(self, passage: Passage, walk: Walk, page_one: Contents) -> Page | None:
        """Page 0, if the service turns out to have one."""
        number = await first_page_number(page_one, partial(self._look, passage))
        walk.doubts_first = number is None
        # Where every page is empty, either numbering looks the same.
        if number == 0 or (number == 1 and page_one.items):
            self._pager.learn_first_page(passage.tool, number)
        if number != 0:
            return None
        await self.prepare(passage)
        passage.before_sending = []  # They have run.
        return await self.fetch(passage)

    async def _look(
        self, passage: Passage, cursor: Cursor, waits: bool = True
    ) -> Contents | ToolError:
        other = passage.follow_up(passage.tool, passage.arguments)
        try:
            await self.prepare(other, cursor.to_json())
            return _contents(other, await self._reshaped(other, await self._send(other)))
        except ToolError as error:
            pause = error.details.get("retry_after") or 1
            if error.code != "rate_limited" or not waits or pause > _LONGEST_WAIT_TO_LOOK:
                return error
        await asyncio.sleep(pause)
        return await self._look(passage, cursor, waits=False)


def _contents(passage: Passage, reshaped: Any) -> Contents:
    select = passage.tool.implementation.reply.get("select")
    options, cursor = (passage.walk.options, passage.walk.cursor) if passage.walk else (None, None)
    views = [passage.reply.data, reshaped]
    if select and options and not isinstance(reshaped, str):
        views.append(evaluate(select, reshaped))
    return Contents(passage.reply, views, options, cursor)


def _ignored_blanks(passage: Passage) -> list[str]:
    """Whoever writes null in a change may mean "clear this", and must learn that it was not."""
    if passage.risk == "read":
        return []
    return [
        f"{name} cannot be null or empty, so it was not sent."
        for name, value in passage.arguments.items()
        if passage.tool.validator.is_blank(name, value)
    ]
