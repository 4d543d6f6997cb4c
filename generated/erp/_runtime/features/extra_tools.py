"""The tools that hooks.py adds, and the calls that they make."""

import inspect
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ..call.builtin import Builtin
from ..call.hooks import SOURCE, logged_cause
from ..call.reporting import Reporter
from ..call.steps import Steps
from ..common.consent_arguments import with_consent_arguments
from ..common.errors import ToolError, outcome_unknown
from ..common.listed_schema import list_schema
from ..common.roles import roles_with
from ..common.values import json_safe
from ..common.web.paging_names import POSITIONS, folded
from ..contract.base import RISKS
from ..contract.catalog import ToolEntry
from ..contract.details import ToolDetails
from ..contract.requests import Arguments
from ..contract.settings import Settings
from ..model.backend import Admitted, Call
from ..model.context import Host, Result
from ..model.extra_tools import ExtraTool
from ..model.reply import Reply
from ..model.stages import Page, Validated
from ..model.tool import Implementation, Tool
from ..model.tool_call import ToolCall
from ..system.big_replies import as_json_data
from ..system.threads import run_blocking

_ONE_PAGE = "Only one page of a longer list was read, so this result may not be whole."


def as_tool(extra: ExtraTool, settings: Settings) -> Tool:
    policy = settings.policy.for_risk(extra.risk)
    entry = ToolEntry(
        name=extra.name,
        source=SOURCE,
        operation=extra.name,
        risk=extra.risk,
        enabled=policy != "deny",
        policy=policy,
        roles=tuple(roles_with(extra.name, extra.risk, settings.roles)),
        limits=settings.tool_limits,
        description=extra.description,
        input_schema=with_consent_arguments(list_schema(extra.schema, {}).schema, policy),
    )
    details = ToolDetails[Any](purpose=extra.description)
    implementation = Implementation(schema=extra.schema, request=lambda _: extra, details=details)
    return Tool(entry, lambda: implementation)


@dataclass(frozen=True)
class _PreparedCall:
    extra: ExtraTool
    call: Call

    def preview(self) -> dict[str, Any]:
        return {"tool": self.extra.name, "arguments": json_safe(self.call.arguments)}


class ExtraToolBackend:
    binding_type = dict
    linger = 0.0

    async def prepare(self, request: ExtraTool, binding: Any, call: Call) -> _PreparedCall:
        return _PreparedCall(request, call)

    async def send(self, admitted: Admitted[_PreparedCall]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        function = prepared.extra.function
        call.sent = True
        try:
            if inspect.iscoroutinefunction(function):
                value = await function(call)
            else:
                value = await run_blocking(partial(function, call))
            return Reply(await as_json_data(value, has_deadline=True))
        except ToolError:
            raise
        except (Exception, SystemExit) as error:
            cause = logged_cause(prepared.extra.name, error)
            if call.risk != "read":  # Only its own code knows how far it came.
                raise outcome_unknown(cause) from error
            raise ToolError("hook_error", f"{cause} Tell the user.") from error

    async def check(self, probe: Admitted[None] | None = None) -> str:
        return "runs in the server itself"

    async def close(self) -> None:
        pass


class ToolCaller:
    """`call.call_tool` for one call of an extra tool: masked, untrimmed data, or a ToolError."""

    def __init__(self, steps: Steps, reporter: Reporter, outer: Validated) -> None:
        self._steps = steps
        self._reporter = reporter
        self._outer = outer.tool_call
        self._tool = outer.tool
        self._writes: list[str] = []

    async def __call__(self, name: str, arguments: Arguments, *, every_page: bool = False) -> Any:
        confirmed = self._tool.risk if self._outer.consent else "read"
        call_context = replace(self._outer.context, host=Host(), confirmed_risk=confirmed)
        inner = ToolCall(name, json_safe(arguments), call_context)
        result = await self._reporter.answer(inner, partial(self._fetch, every_page))
        if result.is_error:
            error = ToolError(**result.value["error"])
            if self._writes:  # Its "nothing was sent" would be read as the extra tool's.
                error.message = (
                    f"{self._tool.name} stopped at {name}, after it had made changes with "
                    f"{', '.join(self._writes)}: do not repeat those. {name} said: {error.message}"
                )
            raise error
        if inner.tool and inner.tool.risk != "read":
            self._writes.append(name)
        return result.value["data"]

    async def _fetch(self, every_page: bool, inner: ToolCall) -> Result:
        steps, own = self._steps, self._tool
        tool = steps.registry.find(inner.name, inner.context.caller)
        if isinstance(tool, Builtin) or RISKS.index(tool.risk) > RISKS.index(own.risk):
            message = f"{own.name} is a {own.risk} tool, so it may not call {tool.name}."
            raise ToolError("forbidden", f"{message} Tell the user.")
        admitted = await steps.admit(inner)
        pages = [(await steps.fetch(admitted)).page]
        while every_page and (cursor := pages[-1].cursor) is not None:
            pages.append((await steps.fetch(await steps.admit(admitted.at(cursor)))).page)
        _pass_on_warnings(self._outer, inner, pages)
        # A walk may end on a bare list, where the other pages are objects.
        data = [pages[0].data, *(page.data for page in pages[1:] if page.data != [])]
        return Result({"data": data if every_page else data[0]})


def _pass_on_warnings(outer: ToolCall, inner: ToolCall, pages: list[Page]) -> None:
    """Where an extra tool turns the pages itself, only the last says whether the list goes on."""
    last = pages[-1]
    warnings = [each for page in pages for each in page.warnings if each != last.incomplete]
    ending = _ONE_PAGE if last.cursor is not None else last.incomplete
    filters = sorted(item for item in inner.arguments.items() if folded(item[0]) not in POSITIONS)
    outer.inner_warnings[inner.request_id] = [f"{inner.name}: {each}" for each in warnings]
    outer.inner_warnings[f"{inner.name} {filters}"] = [f"{inner.name}: {ending}"] if ending else []
