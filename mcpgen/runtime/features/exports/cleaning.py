"""Removes stored results and files: when their caller asks, and when their time is up."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from functools import partial

from ...call.builtin import Builtin
from ...common.abbreviation import abbreviate
from ...common.errors import ToolError
from ...contract.requests import Arguments
from ...contract.settings import Settings
from ...model.context import Result
from ...model.tool_call import ToolCall
from ...results.records import ResultRecords
from ..jobs.store import JobStore, id_in, keys_of
from .folder import Entry, ExportFolder, on_disk
from .names import checked_name

_FIRST_SWEEP_SECONDS = 1
_SWEEP_SECONDS = 600
_PROPERTIES = {
    "what": {
        "type": "string",
        "enum": ["results", "files", "all"],
        "description": "results: what `more` leads to. files: exports and reports.",
    },
    "name": {"type": "string", "description": "Of the files, removes only this one."},
}
_log = logging.getLogger("mcpgen")


def clean_up_tool(
    settings: Settings, export_folder: ExportFolder, records: ResultRecords, job_store: JobStore
) -> Builtin:
    def removable(user: str, name: str | None, open_jobs: list[str]) -> list[Entry]:
        return [
            entry
            for entry in export_folder.entries(user)
            if name in (None, entry.name) and not any(map(entry.drafts_of, open_jobs))
        ]

    async def clean_up(arguments: Arguments, tool_call: ToolCall) -> Result:
        user, what = tool_call.context.caller.user, arguments["what"]
        name = checked_name(arguments["name"]) if arguments.get("name") else None
        results = await records.count(user) if what != "files" else 0
        entries: list[Entry] = []
        if what != "results":
            open_jobs = list(map(id_in, keys_of(user, await job_store.open_keys())))
            entries = await on_disk(partial(removable, user, name, open_jobs))
            if name and not entries:
                message = f"This caller has no file named {name}, or it is still being exported."
                raise ToolError("not_found", message)
        kept: list[str] = []
        if not tool_call.context.dry_run:
            if what != "files":
                await records.remove(user)
            kept = await on_disk(partial(_remove, entries))
        data = {"results_removed": results, "files_removed": len(entries) - len(kept)}
        warning = f"Not removed, perhaps because another program has them open: {', '.join(kept)}"
        room = settings.tool_limits.max_chars // 2
        return Result({"data": data} | (abbreviate({"warnings": [warning]}, room) if kept else {}))

    return Builtin(
        settings,
        "clean_up",
        "Removes this caller's stored results, or their exported files and reports. Remove files "
        "only if the user no longer needs them. An export that is still running is left alone.",
        _PROPERTIES,
        clean_up,
        required=("what",),
        risk="danger",
    )


def _remove(entries: list[Entry]) -> list[str]:
    """Gives the names of those that stay, as a file that is open in Excel does on Windows."""
    kept = []
    for entry in entries:
        try:
            entry.remove()
        except OSError:
            kept.append(entry.name)
    return kept


@contextlib.asynccontextmanager
async def sweeping(export_folder: ExportFolder, ttl: float) -> AsyncIterator[None]:
    async def sweep() -> None:
        # Soon at first, since a desktop host's server may not live long.
        pause: float = _FIRST_SWEEP_SECONDS
        while True:
            await asyncio.sleep(min(pause, ttl))
            pause = _SWEEP_SECONDS
            try:
                await on_disk(export_folder.remove_expired)
            except ToolError as error:
                _log.warning("Cannot remove expired exports: %s", error.message)

    sweeper = asyncio.create_task(sweep())
    try:
        yield
    finally:
        sweeper.cancel()
