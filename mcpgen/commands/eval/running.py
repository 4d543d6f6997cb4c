"""Asks which tool answers each request, and calls none of them."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...diagnostics import InputError, Location, unusable
from ...folder import ServerFolder
from ...runtime.common.values import json_text
from ...runtime.contract.names import DRY_RUN, builtin_name
from .chat_model import ChatModel, ToolCall, as_object
from .scoring import Outcome, by_ranking
from .tasks import Task, load_tasks

_MOST_TURNS = 8


def offline(server: ServerFolder, path: Path) -> list[Outcome]:
    tasks = _tasks(server, path, {})
    if outcomes := by_ranking(tasks, server.offered, server.settings.prefix):
        return outcomes
    message = "every task expects no tool, which only a model can get right"
    raise unusable("bad-tasks", message, Location(path), "give --endpoint and --model")


def with_model(server: ServerFolder, path: Path, model: ChatModel) -> list[Outcome]:
    # The MCP client takes a while to import, and the offline score does without it.
    from ..calling import with_client

    async def run(client: Any) -> list[Outcome] | InputError:
        listed = (await client.list_tools()).tools
        try:
            if not listed:
                fix = "set MCPGEN_ROLE to one of its roles"
                raise unusable("no-tools", "the server lists no tool", Location(server.path), fix)
            tasks = _tasks(server, path, {tool.name: None for tool in listed})
            conversations = _Conversations(server, client, listed, model)
            return [await conversations.outcome(task) for task in tasks]
        except InputError as error:
            # Raised inside the client, it would pass for a failure of the server.
            return error

    result = with_client(server, run)
    if isinstance(result, InputError):
        raise result
    return result


def _tasks(server: ServerFolder, path: Path, others: dict[str, None]) -> list[Task]:
    own = {tool.name: list(tool.input_schema["properties"]) for tool in server.offered}
    return load_tasks(path, {**others, **own}, server.settings.prefix)


class _Conversations:
    def __init__(
        self, server: ServerFolder, client: Any, listed: Sequence[Any], model: ChatModel
    ) -> None:
        self._client, self._model = client, model
        prefix = server.settings.prefix
        self._lookups = {builtin_name(prefix, name) for name in ("search_tools", "describe_tool")}
        self._callers = {builtin_name(prefix, f"call_{kind}_tool") for kind in ("read", "write")}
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

    async def outcome(self, task: Task) -> Outcome:
        """The model's first choice of a tool that is no lookup."""
        messages: list[Any] = [self._system, {"role": "user", "content": task.request}]
        for _ in range(_MOST_TURNS):
            message, calls = await asyncio.to_thread(self._model.ask, messages, self._tools)
            chosen = [self._chosen(task, call) for call in calls if call.name not in self._lookups]
            if chosen:
                return max(chosen, key=lambda each: (each.passed, each.is_right_tool))
            if not calls:
                break
            messages.append(message)
            messages += [await self._look_up(call) for call in calls]
        return Outcome(task, None, {})

    def _chosen(self, task: Task, call: ToolCall) -> Outcome:
        if call.name not in self._callers:
            return Outcome(task, call.name, call.arguments)
        name = str(call.arguments.get("tool", call.name))
        return Outcome(task, name, as_object(call.arguments.get("arguments")))

    async def _look_up(self, call: ToolCall) -> dict[str, Any]:
        # As a dry run, so that the audit file does not count it as use.
        result = await self._client.call_tool(call.name, call.arguments, meta={DRY_RUN: True})
        content = json_text(result.structured_content)
        return {"role": "tool", "tool_call_id": call.id, "content": content}
