"""Runs a file's tasks: by the search ranking, or with a model. No upstream is ever called."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ...diagnostics import InputError, Location, unusable
from ...folder import ServerFolder
from .chat_model import ChatModel
from .conversations import Conversations
from .scoring import Outcome, Score, by_ranking
from .tasks import Task, has_whole_tasks, load_tasks
from .whole_tasks import WholeOutcome


def offline(server: ServerFolder, path: Path) -> Score:
    tasks = _tasks(server, path, {})
    single = [task for task in tasks if not task.is_whole]
    if outcomes := by_ranking(single, server.offered, server.settings.prefix):
        return Score(outcomes, None, left_out=len(tasks) - len(single))
    message = "every task expects no tool or has `calls`, which only a model can get right"
    raise unusable("bad-tasks", message, Location(path), "give --endpoint and --model")


def with_model(server: ServerFolder, path: Path, model: ChatModel, parallel: int) -> Score:
    # The MCP client takes a while to import, and the offline score does without it.
    from ..calling import with_client

    async def score(client: Any) -> Score:
        if not (listed := (await client.list_tools()).tools):
            fix = "set MCPGEN_ROLE to one of its roles"
            raise unusable("no-tools", "the server lists no tool", Location(server.path), fix)
        tasks = _tasks(server, path, {tool.name: None for tool in listed})
        conversations = Conversations(server, client, listed, model, threads)
        firsts: list[Outcome] = [
            await conversations.first_choice(task) for task in tasks if not task.is_whole
        ]
        whole = await _in_lanes(conversations, [task for task in tasks if task.is_whole], parallel)
        return Score(firsts, model.name, whole)

    async def run(client: Any) -> Score | InputError:
        try:
            return await score(client)
        except InputError as error:
            # Raised inside the client, it would pass for a failure of the server.
            return error

    with ThreadPoolExecutor(parallel) as threads:
        if has_whole_tasks(path):
            # The user agrees to everything, so that only the model's own choices are scored.
            result = with_client(server, run, lambda _: True, mock=True)
        else:
            result = with_client(server, run)
    if isinstance(result, InputError):
        raise result
    return result


async def _in_lanes(
    conversations: Conversations, tasks: list[Task], lanes: int
) -> list[WholeOutcome]:
    outcomes: dict[int, WholeOutcome] = {}
    waiting = enumerate(tasks)

    async def run_lane(lane: int) -> None:
        for at, task in waiting:
            outcomes[at] = await conversations.whole(task, f"{lane}/{at}")

    running = [asyncio.create_task(run_lane(lane)) for lane in range(lanes)]
    try:
        await asyncio.gather(*running)
    finally:
        for each in running:
            each.cancel()
        await asyncio.gather(*running, return_exceptions=True)
    return [outcomes[at] for at in range(len(tasks))]


def _tasks(server: ServerFolder, path: Path, others: dict[str, None]) -> list[Task]:
    own = {tool.name: list(tool.input_schema["properties"]) for tool in server.offered}
    return load_tasks(path, {**others, **own}, server.settings.prefix)
