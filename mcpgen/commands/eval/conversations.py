"""A model's conversation with a server, for one task."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Executor
from typing import Any

from ...folder import ServerFolder
from ...runtime.common.values import json_text
from ...runtime.contract.names import ARGUMENTS_TEXT, DRY_RUN, MOCK_TRIAL, builtin_name
from .chat_model import ChatModel, ToolCall, as_object
from .scoring import Outcome
from .tasks import Task
from .whole_tasks import MadeCall, WholeOutcome

_MOST_TURNS = 8
_TURNS_PER_CALL = 4


class Conversations:
    def __init__(
        self,
        server: ServerFolder,
        client: Any,
        listed: Sequence[Any],
        model: ChatModel,
        threads: Executor,
    ) -> None:
        self._client, self._model, self._threads = client, model, threads
        prefix = server.settings.prefix
        self._search = builtin_name(prefix, "search_tools")
        self._lookups = {self._search, builtin_name(prefix, "describe_tool")}
        self._callers = {builtin_name(prefix, f"call_{kind}_tool") for kind in ("read", "write")}
        self._writes = {tool.name for tool in server.catalog.tools if tool.risk != "read"}
        self._writes |= {tool.name for tool in listed if not tool.annotations.read_only_hint}
        self._writes -= self._callers
        about = f"You can use the tools of {server.name}. {server.settings.description}"
        self._system = {"role": "system", "content": about.strip()}
        self._tools = [
            {
                "type": "function",
                "function": {
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.input_schema,
                },
            }
            for tool in listed
        ]

    async def first_choice(self, task: Task) -> Outcome:
        """The model's first choice of a tool that is no lookup."""
        messages: list[Any] = [self._system, {"role": "user", "content": task.request}]
        for _ in range(_MOST_TURNS):
            calls = await self._ask(messages)
            chosen = [
                Outcome(task, *self._meant(call))
                for call in calls
                if call.name not in self._lookups
            ]
            if chosen:
                return max(chosen, key=lambda each: (each.passed, each.is_right_tool))
            if not calls:
                break
            for call in calls:
                # As a dry run, so that the audit file does not count it as use.
                await self._answer(call, messages, {DRY_RUN: True})
        return Outcome(task, None, {})

    async def whole(self, task: Task, trial: str) -> WholeOutcome:
        """Runs every call on the mock, until the model answers the user."""
        messages: list[Any] = [self._system, {"role": "user", "content": task.request}]
        made: list[MadeCall] = []
        for _ in range(_MOST_TURNS + _TURNS_PER_CALL * len(task.calls)):
            if not (calls := await self._ask(messages)):
                return WholeOutcome(task, made, has_ended=True)
            for call in calls:
                # A search keeps no state, so all trials share one index.
                meta = {DRY_RUN: True} if call.name == self._search else {MOCK_TRIAL: trial}
                error = await self._answer(call, messages, meta)
                tool, arguments = self._meant(call)
                made.append(MadeCall(tool, arguments, tool in self._writes, error))
        return WholeOutcome(task, made, has_ended=False)

    async def _ask(self, messages: list[Any]) -> list[ToolCall]:
        message, calls = await asyncio.get_running_loop().run_in_executor(
            self._threads, self._model.ask, messages, self._tools
        )
        messages.append(message)
        return calls

    def _meant(self, call: ToolCall) -> tuple[str, dict[str, Any]]:
        if call.name not in self._callers:
            return call.name, call.arguments
        return str(call.arguments.get("tool", call.name)), as_object(
            call.arguments.get("arguments")
        )

    async def _answer(
        self, call: ToolCall, messages: list[Any], meta: dict[str, Any]
    ) -> str | None:
        """Adds the result to the messages, and returns its error's code."""
        meta = {ARGUMENTS_TEXT: json_text(call.arguments), **meta}
        result = await self._client.call_tool(call.name, call.arguments, meta=meta)
        content = result.content[0].text
        messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
        return str(result.structured_content["error"]["code"]) if result.is_error else None
