"""The one way in: every call is looked up, answered, masked and audited here."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..common.abbreviation import abbreviate
from ..common.errors import ToolError, outcome_unknown
from ..common.paging_names import POSITIONS, folded
from ..common.values import MAX_REQUEST_BYTES, encode_json, json_safe, json_text
from ..contract.base import RISKS
from ..contract.requests import Arguments
from ..model.context import CallContext, Host, Interruption, Result
from ..model.tool import Tool
from ..model.tool_call import Page, ToolCall
from ..results.masking import Masker
from ..results.stored import Results
from .audit import Audit
from .builtin import Builtin
from .hooks import SOURCE as HOOKS_SOURCE
from .pipeline import Pipeline
from .registry import ToolRegistry

Step = Callable[[ToolCall], Awaitable[Result]]
# These tell the model how to go on, so they are neither masked nor shortened.
_KEPT_WHOLE = ("code", "confirm_token", "approval_id", "checklist", "retry_after")
_ONE_PAGE = "Only one page of a longer list was read, so this result may not be whole."
_log = logging.getLogger("mcpgen")


class Gateway:
    def __init__(
        self,
        settings: Mapping[str, Any],
        registry: ToolRegistry,
        pipeline: Pipeline,
        results: Results,
        masker: Masker,
        audit: Audit,
    ) -> None:
        self._default_limits = settings["tool_limits"]
        self._registry = registry
        self._pipeline = pipeline
        self._results = results
        self._masker = masker
        self._audit = audit
        self.runner_for: Callable[[ToolCall], Step] = lambda _: self.run
        """Chooses what becomes of an admitted call. Jobs put their own choice here."""
        pipeline.outfitters.append(self._let_call_tools)

    async def call(
        self, name: str, arguments: Arguments | None, call_context: CallContext
    ) -> Result:
        return await self.guarded(ToolCall(name, arguments or {}, call_context), self.answer)

    async def answer(self, tool_call: ToolCall) -> Result:
        """For a built-in tool that forwards a call: set `name` and `arguments`, then call this."""
        tool = await self._admit(tool_call)
        if isinstance(tool, Builtin):
            return await tool.run(tool.validator.check(tool_call.arguments), tool_call)
        if tool_call.context.dry_run:
            return Result({"data": self._pipeline.preview(tool_call)})
        return await self.runner_for(tool_call)(tool_call)

    async def run(self, tool_call: ToolCall) -> Result:
        return await self._results.present(tool_call, await self._pipeline.fetch(tool_call))

    async def guarded(self, tool_call: ToolCall, step: Step) -> Result:
        """Turns whatever goes wrong into a masked error result, and writes the audit line."""
        try:
            result = await step(tool_call)
        except Interruption:
            self._audit.finished(tool_call, "input_required", "the host was asked")
            raise
        except asyncio.CancelledError:
            status = "outcome_unknown" if tool_call.may_have_changed_something else "cancelled"
            self._audit.finished(tool_call, status, "cancelled")
            raise
        except ToolError as error:
            return self._refuse(tool_call, error)
        except Exception as error:
            _log.exception("%s failed in the server", tool_call.name)
            cause = f"The server itself failed: {type(error).__name__}: {error}."
            if tool_call.may_have_changed_something:
                return self._refuse(tool_call, outcome_unknown(cause))
            return self._refuse(tool_call, ToolError("upstream_error", f"{cause} Tell the user."))
        status = "dry_run" if tool_call.context.dry_run else "ok"
        summary = (
            f"{len(result.text)} characters{', more stored' if 'more' in result.value else ''}"
        )
        self._audit.finished(tool_call, *(result.audited or (status, summary)))
        return result

    async def _admit(self, tool_call: ToolCall) -> Tool:
        if known := self._registry.tools.get(tool_call.name):
            tool_call.enter(known)
        tool = self._registry.find_callable(tool_call.name, tool_call.context.caller)
        if len(encode_json(tool_call.arguments)) > MAX_REQUEST_BYTES:
            tool_call.arguments = {}
            raise ToolError("invalid_arguments", "The arguments are larger than 4 MB. Send less.")
        if not isinstance(tool, Builtin):
            await self._pipeline.admit(tool_call)
        return tool

    def _refuse(self, tool_call: ToolCall, error: ToolError) -> Result:
        fields = error.to_json()
        kept = {key: fields.pop(key) for key in _KEPT_WHOLE if key in fields}
        if isinstance(fields.get("status"), int):
            tool_call.http_status = fields["status"]
        masked = self._masker.message(json_safe(fields), [tool_call.arguments, tool_call.quoted])
        limits = tool_call.tool.limits if tool_call.risk else self._default_limits
        room = limits["max_chars"] - len(json_text({"error": kept}))
        problems = [f"{item['argument']}: {item['rule']}" for item in masked.pop("problems", ())]
        extra = {"argument_errors": problems} if problems else {}
        self._audit.finished(tool_call, error.code, masked["message"], **extra)
        return Result({"error": {"code": error.code, **abbreviate(masked, room), **kept}})

    async def _let_call_tools(self, tool_call: ToolCall) -> None:
        if tool_call.tool.source == HOOKS_SOURCE:
            tool_call.call.call_tool = partial(self._call_for, tool_call, [])

    async def _call_for(
        self,
        outer: ToolCall,
        writes: list[str],
        name: str,
        arguments: Arguments,
        *,
        every_page: bool = False,
    ) -> Any:
        """An extra tool's call to another. It gets masked, untrimmed data, or a ToolError.

        `writes` gathers the changes that it has made so far.
        """
        confirmed = outer.tool.risk if outer.consent else "read"
        call_context = replace(outer.context, host=Host(), confirmed_risk=confirmed)

        async def untrimmed(tool_call: ToolCall) -> Result:
            tool = self._registry.find(name, call_context.caller)
            if isinstance(tool, Builtin) or RISKS.index(tool.risk) > RISKS.index(outer.tool.risk):
                message = f"{outer.name} is a {outer.risk} tool, so it may not call {name}."
                raise ToolError("forbidden", f"{message} Tell the user.")
            await self._admit(tool_call)
            pages = [await self._pipeline.fetch(tool_call)]
            while every_page and (cursor := pages[-1].cursor) is not None:
                onward = tool_call.follow_up(tool, tool_call.arguments)
                pages.append(await self._pipeline.fetch_more(onward, cursor))
            _pass_on_warnings(outer, tool_call, pages)
            # A walk may end on a bare list, where the other pages are objects.
            data = [pages[0].data, *(page.data for page in pages[1:] if page.data != [])]
            return Result({"data": data if every_page else data[0]})

        inner = ToolCall(name, json_safe(arguments), call_context)
        result = await self.guarded(inner, untrimmed)
        if result.is_error:
            error = ToolError(**result.value["error"])
            if writes:  # Its "nothing was sent" would be read as the extra tool's.
                error.message = (
                    f"{outer.name} stopped at {name}, after it had made changes with "
                    f"{', '.join(writes)}: do not repeat those. {name} said: {error.message}"
                )
            raise error
        if inner.risk != "read":
            writes.append(name)
        return result.value["data"]


def _pass_on_warnings(outer: ToolCall, inner: ToolCall, pages: list[Page]) -> None:
    """Where an extra tool turns the pages itself, only the last says whether the list goes on."""
    last = pages[-1]
    warnings = [each for page in pages for each in page.warnings if each != last.incomplete]
    ending = _ONE_PAGE if last.cursor is not None else last.incomplete
    filters = sorted(item for item in inner.arguments.items() if folded(item[0]) not in POSITIONS)
    outer.inner_warnings[inner.request_id] = [f"{inner.name}: {each}" for each in warnings]
    outer.inner_warnings[f"{inner.name} {filters}"] = [f"{inner.name}: {ending}"] if ending else []
