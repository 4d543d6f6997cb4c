"""Turns a backend's reply into a page that may leave the server."""

import asyncio
from collections.abc import Awaitable, Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from ..common.errors import ToolError
from ..common.values import json_safe
from ..contract.details import ReplyRules
from ..model.reply import Reply
from ..model.stages import AdmittedCall, Answered, Fetched, Page, Paged
from ..results.expressions import check_reported_failure, evaluate
from ..results.extras import with_extras
from ..results.masking import Masker
from ..results.paging.lists import without_items
from ..results.wanted import wanted_by
from ..system.big_replies import (
    HUGE,
    as_json_data,
    end_turn,
    must_wait,
    off_loop_if_big,
    size_of,
    take_turn,
)
from ..system.threads import run_blocking
from .hooks import Hooks

_CHANGED_TOTALS = "The server's hooks.py changed these totals, so some may be missing."


@dataclass(frozen=True)
class Replies:
    hooks: Hooks
    masker: Masker

    async def read(self, admitted: AdmittedCall, reply: Reply) -> Answered:
        """A huge reply takes its turn here, and the caller must end it."""
        if _measured(reply) > HUGE:
            if reply.unread and must_wait():
                await run_blocking(reply.unread.compress)  # Many may be waiting.
            await take_turn()
            reply = await read_whole(reply)
        reply.json_text = None  # Only a merge needs it, and has read it by now.
        admitted.tool_call.http_status = reply.status
        admitted.tool_call.change = reply.change
        rules = admitted.tool.details.reply
        if rules.parse or rules.error_when:
            await off_loop_if_big(reply.size, self._apply, rules, reply)
        if reply.failure:
            reply.failure.is_in_reply = True
            raise reply.failure
        if not (hook := self.hooks.after_call):
            return Answered(admitted, reply, reply.data)
        return Answered(admitted, reply, await _reshaped(hook, admitted, reply))

    async def mask(self, paged: Paged) -> Fetched:
        size = paged.answered.reply.size if paged.answered else 0
        if size > HUGE:
            await take_turn()  # Again, if paging has sent other requests.
        return await off_loop_if_big(size, self._masked, paged)

    def _apply(self, rules: ReplyRules, reply: Reply) -> None:
        if rules.parse and not reply.failure:
            from ..results.parsing import parsed

            reply.data, warnings = parsed(reply.data, self.masker.covers_field)
            reply.warnings += warnings
        check_reported_failure(rules, reply)

    def _masked(self, paged: Paged) -> Fetched:
        admitted, answered, step = paged.admitted, paged.answered, paged.step
        tool_call = admitted.tool_call
        if answered is None:
            incomplete = self.masker.message(step.incomplete, tool_call.arguments)
            return Fetched(admitted, Reply([]), Page([], incomplete=incomplete))
        token = step.cursor.position if step.cursor else None
        reply, data = answered.reply, self._selected(answered, step.keeps_items, token)
        warnings = [*reply.warnings, *_ignored_blanks(admitted), *filter(None, [step.warning])]
        warnings += dict.fromkeys(chain.from_iterable(tool_call.inner_warnings.values()))
        if step.keeps_items and (names := wanted_by(tool_call).fields):
            from ..results.fields import with_fields

            data, unmatched = with_fields(data, names, is_paged=_is_paged(paged))
            warnings += unmatched
        incomplete = step.incomplete or reply.incomplete
        if warnings or incomplete:
            warnings, incomplete = self.masker.message([warnings, incomplete], tool_call.arguments)
        if step.keeps_items:
            page = Page(
                data, reply.attachments, tuple(warnings), paged.cursor, incomplete, size=reply.size
            )
            page = with_extras(page, reply, self.masker, admitted.tool.entry.limits.max_chars)
        else:
            page = Page(
                without_items(data), (), tuple(warnings), paged.cursor, incomplete, size=reply.size
            )
        if admitted.tool.details.merge:
            page = self._without_quotes(page, tool_call.quoted)
        return Fetched(admitted, reply, page)

    def _without_quotes(self, page: Page, sent: Any) -> Page:
        """A merged update sends masked values that its caller has never seen."""
        shown = [page.data, list(page.warnings), dict(page.headers)]
        data, warnings, headers = self.masker.message(shown, sent)
        return replace(page, data=data, warnings=tuple(warnings), headers=headers)

    def _selected(self, answered: Answered, keeps_items: bool, token: Any) -> Any:
        """Masked first, since `select` can rename a field, and again, since it can make one."""
        select = answered.admitted.tool.details.reply.select
        mask = partial(self.masker.data, cursor=token, is_huge=answered.reply.size > HUGE)
        data = mask(answered.reply.named(answered.data), is_last_use=not _is_read_later(answered))
        if not select or (isinstance(data, str) and not keeps_items):
            return data
        try:
            return mask(evaluate(select, data))
        except ToolError as error:
            _note_change(answered.admitted, error)
            raise


async def read_whole(reply: Reply) -> Reply:
    """The reply with its data, if its backend has left it unread."""
    if reply.unread is None:
        return reply
    whole = await off_loop_if_big(reply.size, reply.unread.reply)
    whole.size = reply.size
    return whole


def _measured(reply: Reply) -> int:
    reply.size = reply.size or size_of(reply.data)
    return reply.size


async def _reshaped(
    hook: Callable[..., Awaitable[Any]], admitted: AdmittedCall, reply: Reply
) -> Any:
    """What `after_call` makes of the data."""
    totals = deepcopy(reply.data) if _holds_totals(admitted, reply.data) else None
    # A hook that waits may do so for any time, so it gives up its turn.
    on_waiting = asyncio.get_running_loop().call_soon(end_turn)
    try:
        reshaped = await hook(admitted.call, reply.data)
    except ToolError as error:
        _note_change(admitted, error)
        raise
    finally:
        on_waiting.cancel()
    data = await as_json_data(reply.data if reshaped is None else reshaped)
    reply.size = max(reply.size, size_of(data))
    if totals is not None and data != json_safe(totals):
        reply.warnings += (_CHANGED_TOTALS,)
    return data


def _is_read_later(answered: Answered) -> bool:
    """Whether the unmasked data is still needed: to mask the extras, or to judge a job's poll."""
    reply, admitted = answered.reply, answered.admitted
    may_be_poll = admitted.admission.tool != admitted.tool.name or admitted.tool.entry.job
    return bool(reply.etag or reply.shown_headers or reply.file or may_be_poll)


def _holds_totals(admitted: AdmittedCall, data: Any) -> bool:
    """A hook may have been written for `{"count": n}` alone."""
    entry = admitted.tool.entry
    is_plain = isinstance(data, dict) and data.keys() == {"count"}
    return entry.operation == f"{entry.table}.count" and not is_plain


def _is_paged(paged: Paged) -> bool:
    request = paged.admitted.page
    return paged.cursor is not None or bool(request and (request.cursor or request.options))


def _note_change(admitted: AdmittedCall, error: ToolError) -> None:
    if admitted.tool.risk != "read":
        error.message += " The change itself was made: do not repeat it."


def _ignored_blanks(admitted: AdmittedCall) -> list[str]:
    """Whoever writes null in a change may mean "clear this", and must learn that it was not."""
    if admitted.tool.risk == "read":
        return []
    return [
        f"{name} cannot be null or empty, so it was not sent."
        for name, value in admitted.tool_call.arguments.items()
        if admitted.tool.validator.is_blank(name, value)
    ]
