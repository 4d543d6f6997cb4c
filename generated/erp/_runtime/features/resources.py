"""Prompts and resources: the overlay's texts, and each table's schema."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from ..call.reporting import Reporter
from ..call.steps import Steps
from ..common.errors import ToolError
from ..common.values import json_text
from ..contract.settings import Prompt, Settings
from ..model.caller import Caller
from ..model.context import CallContext, Result
from ..model.tool_call import ToolCall


@dataclass(frozen=True)
class Resource:
    uri: str
    name: str
    media_type: str
    title: str | None = None
    description: str | None = None
    text: str | None = None
    call: tuple[str, dict[str, Any]] | None = None
    """The tool call that gives its content, if it has no text of its own."""


class PromptsAndResources:
    def __init__(self, settings: Settings, steps: Steps, reporter: Reporter) -> None:
        self._settings = settings
        self._registry = steps.registry
        self._steps = steps
        self._reporter = reporter

    def prompts(self, caller: Caller) -> Mapping[str, Prompt]:
        return self._settings.prompts if self._registry.listing(caller) else {}

    def prompt_text(self, name: str, arguments: Mapping[str, str], caller: Caller) -> str:
        prompt = self.prompts(caller).get(name)
        if prompt is None:
            raise ToolError("not_found", f"There is no prompt named {name}.")
        if missing := [each for each in prompt.arguments if each not in arguments]:
            raise ToolError("invalid_arguments", f"The prompt needs {', '.join(missing)}.")
        values = {f"{{{each}}}": arguments[each] for each in prompt.arguments}
        # In one pass, so that a value that looks like a placeholder stays text.
        return re.sub(r"\{[^{}]+\}", lambda found: values.get(found[0], found[0]), prompt.text)

    def resources(self, caller: Caller) -> list[Resource]:
        if not self._registry.listing(caller):
            return []
        root = f"mcpgen://{self._settings.name.lower()}"
        resources = [
            Resource(
                f"{root}/resources/{quote(name)}",
                name,
                each.media_type,
                each.title,
                each.description,
                each.text,
            )
            for name, each in self._settings.resources.items()
        ]
        tools = self._registry.operations(caller)
        describers = {tool.source: tool for tool in tools if tool.entry.describes_tables}
        tables = ((tool.source, tool.entry.table) for tool in tools)
        for source, table in dict.fromkeys(tables):
            describer = describers.get(source)
            if table and describer and self._registry.describes(describer, table, caller):
                uri = f"{root}/tables/{quote(source)}/{quote(table, safe='')}"
                description = f"The columns and keys of the table {table} in {source}."
                call = (describer.name, {"tables": [table]})
                resources.append(
                    Resource(uri, table, "application/json", None, description, call=call)
                )
        return resources

    async def read(self, uri: str, call_context: CallContext) -> tuple[Resource, str]:
        resource = next(
            (each for each in self.resources(call_context.caller) if each.uri == uri), None
        )
        if resource is None:
            raise ToolError("not_found", f"There is no resource {uri}.")
        if resource.call is None:
            return resource, resource.text or ""
        result = await self._reporter.answer(ToolCall(*resource.call, call_context), self._whole)
        if result.is_error:
            raise ToolError(**result.value["error"])
        return resource, json_text(result.value["data"])

    async def _whole(self, tool_call: ToolCall) -> Result:
        """A resource has no `more`, so it is not trimmed."""
        fetched = await self._steps.fetch(await self._steps.admit(tool_call))
        return Result({"data": fetched.page.data})
