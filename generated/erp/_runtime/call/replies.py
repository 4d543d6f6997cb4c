"""Turns a backend's reply into a page that may leave the server."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from ..common.errors import ToolError
from ..common.values import json_safe
from ..model.reply import Reply
from ..model.stages import AdmittedCall, Answered, Fetched, Page, Paged
from ..results.expressions import check_reported_failure, evaluate
from ..results.extras import with_extras
from ..results.masking import Masker
from ..results.paging.lists import without_items
from ..results.wanted import wanted_by
from ..system.threads import run_blocking
from .hooks import Hooks

_CHANGED_TOTALS = "The server's hooks.py changed these totals, so some may be missing."


@dataclass(frozen=True)
class Replies:
    hooks: Hooks
    masker: Masker

    async def read(self, admitted: AdmittedCall, reply: Reply) -> Answered:
        admitted.tool_call.http_status = reply.status
        admitted.tool_call.change = reply.change
        if admitted.tool.details.reply.parse and not reply.failure:
            from ..results.parsing import parsed

            parse = partial(parsed, reply.data, self.masker.covers_field)
            reply.data, warnings = await run_blocking(parse)
            reply.warnings += warnings
        check_reported_failure(admitted.tool.details.reply, reply)
        if reply.failure:
            reply.failure.is_in_reply = True
            raise reply.failure
        if not self.hooks.after_call:
            return Answered(admitted, reply, reply.data)
        totals = deepcopy(reply.data) if _holds_totals(admitted, reply.data) else None
        try:
            reshaped = await self.hooks.after_call(admitted.call, reply.data)
        except ToolError as error:
            _note_change(admitted, error)
            raise
        data = json_safe(reply.data if reshaped is None else reshaped)
        if totals is not None and data != json_safe(totals):
            reply.warnings += (_CHANGED_TOTALS,)
        return Answered(admitted, reply, data)

    def mask(self, paged: Paged) -> Fetched:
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
            page = Page(data, reply.attachments, tuple(warnings), paged.cursor, incomplete)
            page = with_extras(page, reply, self.masker, admitted.tool.entry.limits.max_chars)
        else:
            page = Page(without_items(data), (), tuple(warnings), paged.cursor, incomplete)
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
        data = self.masker.data(answered.data, token)
        if not select or (isinstance(data, str) and not keeps_items):
            return data
        try:
            return self.masker.data(evaluate(select, data), token)
        except ToolError as error:
            _note_change(answered.admitted, error)
            raise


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
