"""What exports add to a server: tools, the work of their jobs, and the sweeping of old files."""

from contextlib import AbstractAsyncContextManager
from pathlib import Path

from ...call.builtin import Builtin
from ...call.steps import Steps
from ...common.abbreviation import abbreviate
from ...common.places import state_folder
from ...contract.names import builtin_name
from ...contract.settings import ExportSettings, Settings
from ...model.context import Result
from ...model.tool_call import Admission, ToolCall
from ...results.masking import Masker
from ...results.records import ResultRecords
from ...state import Store
from ..jobs.queue import JobQueue, Work
from ..jobs.run import Run
from .cleaning import clean_up_tool, sweeping
from .export import Export
from .export_tool import NAME, export_tool
from .folder import ExportFolder


class Exports:
    def __init__(
        self, settings: Settings, options: ExportSettings, folder: Path, steps: Steps, store: Store
    ) -> None:
        self._settings = settings
        self._options = options
        self._steps = steps
        self._records = ResultRecords(store)
        state = state_folder(settings.name)
        # A package has no overlay beside it, and its own folder is no place for lasting files.
        start = folder / settings.overlay_folder if settings.overlay_folder else state
        self._folder = ExportFolder(
            settings.name, options, start, state / "exports", steps.environment
        )
        self.work: dict[str, Work] = {builtin_name(settings.prefix, NAME): self._export}

    def tools(self, queue: JobQueue, masker: Masker) -> list[Builtin]:
        settings, folder = self._settings, self._folder
        tools = [export_tool(settings, self._steps, queue)]
        if self._options.reports:
            from .reports import report_tool

            tools.append(report_tool(settings, folder, masker))
        return [*tools, clean_up_tool(settings, folder, self._records, queue.job_store)]

    def sweeping(self) -> AbstractAsyncContextManager[None]:
        return sweeping(self._folder, self._options.ttl)

    async def _export(self, run: Run, tool_call: ToolCall, admission: Admission) -> Result:
        tool = self._steps.registry.tools[admission.tool]
        export = Export(self._settings, self._folder, run, tool_call, tool, admission)
        written = await export.write(tool_call.arguments["name"])
        notes = {"warnings": written.warnings, "incomplete": written.incomplete}
        notes = {key: note for key, note in notes.items() if note}
        room = self._settings.tool_limits.max_chars // 3
        return Result({"data": written.file} | abbreviate(notes, room))
