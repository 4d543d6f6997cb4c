"""The one way in: every call is looked up, answered, masked and audited here."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from ..errors import ToolError, outcome_unknown
from ..paging_names import POSITIONS, folded
from ..requests import Arguments
from ..values import MAX_REQUEST_BYTES, encode_json, json_safe, json_text
from .audit import Audit
from .builtin import Builtin
from .catalog import RISKS, Tool
from .hooks import SOURCE as HOOKS_SOURCE
from .masking import Masker
from .passage import Page, Passage
from .pipeline import Pipeline
from .results import Results
from .toolbox import Toolbox
from .trimming import abbreviate
from .visit import Host, Interruption, Result, Visit

Step = Callable[[Passage], Awaitable[Result]]
# These tell the model how to go on, so they are neither masked nor shortened.
_KEPT_WHOLE = ("code", "confirm_token", "approval_id", "checklist", "retry_after")
_ONE_PAGE = "Only one page of a longer list was read, so this result may not be whole."
_log = logging.getLogger("mcpgen")


class Gateway:
    def __init__(
        self,
        settings: Mapping[str, Any],
        toolbox: Toolbox,
        pipeline: Pipeline,
        results: Results,
        masker: Masker,
        audit: Audit,
    ) -> None:
        self._default_limits = settings["tool_limits"]
        self._toolbox = toolbox
        self._pipeline = pipeline
        self._results = results
        self._masker = masker
        self._audit = audit
        self.runner_for: Callable[[Passage], Step] = lambda _: self.run
        """Chooses what becomes of an admitted call. Jobs put their own choice here."""
        pipeline.outfitters.append(self._let_call_tools)

    async def call(self, name: str, arguments: Arguments | None, visit: Visit) -> Result:
        return await self.guarded(Passage(name, arguments or {}, visit), self.answer)

    async def answer(self, passage: Passage) -> Result:
        """For a built-in tool that forwards a call: set `name` and `arguments`, then call this."""
        tool = await self._admit(passage)
        if isinstance(tool, Builtin):
            return await tool.run(tool.validator.check(passage.arguments), passage)
        if passage.visit.dry_run:
            return Result({"data": self._pipeline.preview(passage)})
        return await self.runner_for(passage)(passage)

    async def run(self, passage: Passage) -> Result:
        return await self._results.present(passage, await self._pipeline.fetch(passage))

    async def guarded(self, passage: Passage, step: Step) -> Result:
        """Turns whatever goes wrong into a masked error result, and writes the audit line."""
        try:
            result = await step(passage)
        except Interruption:
            self._audit.finished(passage, "input_required", "the host was asked")
            raise
        except asyncio.CancelledError:
            status = "outcome_unknown" if passage.may_have_changed_something else "cancelled"
            self._audit.finished(passage, status, "cancelled")
            raise
        except ToolError as error:
            return self._refuse(passage, error)
        except Exception as error:
            _log.exception("%s failed in the server", passage.name)
            cause = f"The server itself failed: {type(error).__name__}: {error}."
            if passage.may_have_changed_something:
                return self._refuse(passage, outcome_unknown(cause))
            return self._refuse(passage, ToolError("upstream_error", f"{cause} Tell the user."))
        status = "dry_run" if passage.visit.dry_run else "ok"
        summary = (
            f"{len(result.text)} characters{', more stored' if 'more' in result.value else ''}"
        )
        self._audit.finished(passage, *(result.audited or (status, summary)))
        return result

    async def _admit(self, passage: Passage) -> Tool:
        if known := self._toolbox.tools.get(passage.name):
            passage.enter(known)
        tool = self._toolbox.find_callable(passage.name, passage.visit.caller)
        if len(encode_json(passage.arguments)) > MAX_REQUEST_BYTES:
            passage.arguments = {}
            raise ToolError("invalid_arguments", "The arguments are larger than 4 MB. Send less.")
        if not isinstance(tool, Builtin):
            await self._pipeline.admit(passage)
        return tool

    def _refuse(self, passage: Passage, error: ToolError) -> Result:
        fields = error.to_json()
        kept = {key: fields.pop(key) for key in _KEPT_WHOLE if key in fields}
        if isinstance(fields.get("status"), int):
            passage.http_status = fields["status"]
        masked = self._masker.message(json_safe(fields), [passage.arguments, passage.quoted])
        limits = passage.tool.limits if passage.risk else self._default_limits
        room = limits["max_chars"] - len(json_text({"error": kept}))
        problems = [f"{item['argument']}: {item['rule']}" for item in masked.pop("problems", ())]
        extra = {"argument_errors": problems} if problems else {}
        self._audit.finished(passage, error.code, masked["message"], **extra)
        return Result({"error": {"code": error.code, **abbreviate(masked, room), **kept}})

    async def _let_call_tools(self, passage: Passage) -> None:
        if passage.tool.source == HOOKS_SOURCE:
            passage.call.call_tool = partial(self._call_for, passage, [])

    async def _call_for(
        self,
        outer: Passage,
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
        visit = replace(outer.visit, host=Host(), confirmed_risk=confirmed)

        async def untrimmed(passage: Passage) -> Result:
            tool = self._toolbox.find(name, visit.caller)
            if isinstance(tool, Builtin) or RISKS.index(tool.risk) > RISKS.index(outer.tool.risk):
                message = f"{outer.name} is a {outer.risk} tool, so it may not call {name}."
                raise ToolError("forbidden", f"{message} Tell the user.")
            await self._admit(passage)
            pages = [await self._pipeline.fetch(passage)]
            while every_page and (cursor := pages[-1].cursor) is not None:
                onward = passage.follow_up(tool, passage.arguments)
                pages.append(await self._pipeline.fetch_more(onward, cursor))
            _pass_on_warnings(outer, passage, pages)
            # A walk may end on a bare list, where the other pages are objects.
            data = [pages[0].data, *(page.data for page in pages[1:] if page.data != [])]
            return Result({"data": data if every_page else data[0]})

        inner = Passage(name, json_safe(arguments), visit)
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


def _pass_on_warnings(outer: Passage, inner: Passage, pages: list[Page]) -> None:
    """Where an extra tool turns the pages itself, only the last says whether the list goes on."""
    last = pages[-1]
    warnings = [each for page in pages for each in page.warnings if each != last.incomplete]
    ending = _ONE_PAGE if last.cursor is not None else last.incomplete
    filters = sorted(item for item in inner.arguments.items() if folded(item[0]) not in POSITIONS)
    outer.inner_warnings[inner.request_id] = [f"{inner.name}: {each}" for each in warnings]
    outer.inner_warnings[f"{inner.name} {filters}"] = [f"{inner.name}: {ending}"] if ending else []
