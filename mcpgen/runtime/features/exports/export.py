"""One export: pages go to a draft of JSON Lines, which then becomes the file.

CSV is made from the draft at the end, since any row may bring a new column.
"""

import contextlib
import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from ...common.errors import ToolError
from ...contract.details import Paging
from ...contract.settings import Settings
from ...contract.sources import SqlSource
from ...model.stages import Fetched, Page
from ...model.tool import Tool
from ...model.tool_call import Admission, Continuation, ToolCall
from ...results.wanted import wanted_by
from ...system.big_replies import HUGE, off_loop_if_big
from ..jobs.run import Run
from .folder import Entry, ExportFolder, on_disk
from .json_lines import json_lines
from .rows import WHOLE, place_of_rows, rows_at
from .spreadsheet import BOM, MOST_COLUMNS, MOST_ROWS, csv_of_objects

_DATABASE_PAGE, _WEB_PAGE = 5000, 100
_DATABASE_PAGE_BYTES = 2_000_000
_MOST_WARNINGS = 5
_PAGING_ARGUMENT = re.compile(r"page|offset|cursor|skip|limit|next_?token", re.IGNORECASE)


@dataclass(frozen=True)
class Written:
    file: dict[str, Any]
    warnings: list[str]
    incomplete: str | None
    """Why the file may lack rows."""


class _Checkpoint(msgspec.Struct, kw_only=True):
    name: str
    page_size: int
    place: str | None = None
    cursor: Any = None
    pages: int = 0
    rows: int = 0
    size: int = 0
    """The bytes of the draft that hold those rows. Any after them are from a lost page."""
    columns: dict[str, None] = {}
    warnings: list[str] = []
    incomplete: str | None = None
    file_size: int | None = None
    """Set just before the file gets its name, so that a later run can recognise it."""

    @property
    def has_all_rows(self) -> bool:
        return self.pages > 0 and self.cursor is None


class Export:
    _state: _Checkpoint
    _entry: Entry

    def __init__(
        self,
        settings: Settings,
        export_folder: ExportFolder,
        run: Run,
        tool_call: ToolCall,
        tool: Tool,
        admission: Admission,
    ) -> None:
        self._export_folder = export_folder
        self._run = run
        self._tool_call = tool_call
        self._tool = tool
        self._admission = admission
        self._is_database = isinstance(settings.sources.get(tool.source), SqlSource)
        usual = _DATABASE_PAGE if self._is_database else _WEB_PAGE
        stated = settings.exports.page_size if settings.exports else None
        self._page_size = stated or max(usual, tool.entry.limits.max_items)
        self._rows_that_fit = stated or tool.entry.limits.max_items
        """How many of a database's rows make a page of modest size. At first, a plain call's."""

    async def write(self, name: str) -> Written:
        saved = msgspec.convert(await self._run.checkpoint(), _Checkpoint | None)
        await on_disk(partial(self._open, name, saved))
        try:
            if not await on_disk(self._is_published):
                await self._fetch_rows()
                await self._publish()
            described = await on_disk(self._finish)
        except BaseException as error:
            # When the server stops, or another has taken the job over, the draft is still needed.
            with contextlib.suppress(ToolError):
                has_failed = isinstance(error, Exception) and await self._run.update()
                if has_failed or self._run.job.status == "cancelled":
                    await on_disk(self._discard)
            raise
        described["rows"] = self._state.rows
        return Written(described, self._closing_warnings(), self._state.incomplete)

    @property
    def _is_csv(self) -> bool:
        return self._entry.name.lower().endswith(".csv")

    def _draft(self, kind: str = "rows") -> Path:
        # Named for this claim on the job: a process that has lost it no longer finds the file.
        return self._entry.drafts / f"{self._run.job.id}.{self._run.job.holder}.{kind}"

    def _open(self, name: str, saved: _Checkpoint | None) -> None:
        job = self._run.job
        if saved:
            self._state, self._entry = saved, self._export_folder.entry(job.user, saved.name)
            if self._is_published() or self._take_over_draft():
                return
        # A draft may have been removed, or lie on another machine. Here its name may be taken.
        self._entry = self._export_folder.create_beside(job.user, name)
        self._state = _Checkpoint(name=self._entry.name, page_size=self._page_size)
        self._draft().touch()

    def _is_published(self) -> bool:
        file = self._entry.file
        return file.exists() and file.stat().st_size == self._state.file_size

    def _take_over_draft(self) -> bool:
        draft = self._draft()
        for earlier in self._entry.drafts_of(self._run.job.id):
            if earlier.suffix == draft.suffix:
                earlier.replace(draft)
            else:
                earlier.unlink()
        if not draft.exists():
            return False
        if draft.stat().st_size < self._state.size:
            self._entry.abandon()
            return False
        os.truncate(draft, self._state.size)
        return True

    def _discard(self) -> None:
        """Spares a file of the same name that this job did not write."""
        if self._is_published():
            self._entry.remove()
        else:
            self._entry.abandon()

    async def _fetch_rows(self) -> None:
        await self._save()
        while not self._state.has_all_rows:
            await self._fetch_page()  # A call of its own, so that no page outlives its turn.
            await self._save()

    async def _fetch_page(self) -> None:
        state, arguments = self._state, self._tool_call.arguments.get("arguments") or {}
        # A web service's pages may be numbered, so their size must not change.
        size = min(state.page_size, self._rows_that_fit) if self._is_database else state.page_size
        continues = Continuation(self._admission, state.cursor, size)
        fetched = await self._run.read(self._tool_call, self._tool.name, arguments, continues)
        if isinstance(fetched.reply.data, list) and fetched.reply.data:
            width = fetched.page.size // len(fetched.reply.data) + 1
            self._rows_that_fit = max(_DATABASE_PAGE_BYTES // width, 1)
        rows = await off_loop_if_big(fetched.page.size, self._rows_of, fetched)
        fetched.reply.data = None
        page, rows = self._within_limit(fetched, rows)
        state.size = await self._append(self._draft(), state.size, self._lines(rows, page))
        state.cursor, state.incomplete = page.cursor, page.incomplete
        state.pages += 1
        state.rows += len(rows)

    async def _append(self, draft: Path, end: int, pieces: Iterator[bytes]) -> int:
        """A block at a time, so that little is held and a cancellation need not wait."""
        has_more = True
        while has_more:
            append = partial(self._export_folder.append_block, draft, end, pieces)
            end, has_more = await on_disk(append)
        return end

    def _within_limit(self, fetched: Fetched, rows: list[Any]) -> tuple[Page, list[Any]]:
        """A page that reaches `result_limit` becomes the last."""
        page, limit = fetched.page, wanted_by(fetched.admitted.tool_call).limit
        if limit is None or len(rows) < (room := limit - self._state.rows):
            return page, rows
        if len(rows) > room or page.cursor is not None:
            ending = f"The file ends after {limit} rows, as result_limit asks. More may exist."
            page = replace(page, cursor=None, incomplete=ending)
        return page, rows[:room]

    async def _save(self) -> None:
        self._run.progress = f"{self._state.rows} rows written."
        await self._run.save(self._state)

    def _rows_of(self, fetched: Fetched) -> list[Any]:
        state, page = self._state, fetched.page
        if self._is_database and page.incomplete:
            raise ToolError(
                "upstream_error",
                f"No file was written, since it would not be whole: {page.incomplete} Export it "
                "in parts. For a query or a keyless table, the user can also raise `max_rows`.",
            )
        files = ["The reply's files are not in the export."] if page.attachments else []
        state.warnings = [*dict.fromkeys([*state.warnings, *page.warnings, *files])]
        del state.warnings[_MOST_WARNINGS:]
        stated = self._tool_call.arguments.get("rows")
        state.place = state.place or stated or place_of_rows(fetched)
        return rows_at(state.place, page.data, must_exist=bool(stated) and not state.pages)

    def _lines(self, rows: list[Any], page: Page) -> Iterator[bytes]:
        records = map(self._with_columns_noted, rows) if self._is_csv else rows
        return json_lines(records, are_long=page.size > len(rows) * HUGE)

    def _with_columns_noted(self, row: Any) -> dict[str, Any]:
        record, columns = row if isinstance(row, dict) else {"value": row}, self._state.columns
        if not record.keys() <= columns.keys():
            columns.update(dict.fromkeys(record))
        if len(columns) > MOST_COLUMNS:
            message = f"The rows have more than {MOST_COLUMNS} different fields. Export as jsonl."
            raise ToolError("invalid_arguments", message)
        return record

    async def _publish(self) -> None:
        draft = self._draft("csv") if self._is_csv else self._draft()
        written = self._state.size
        if self._is_csv:
            self._run.progress = f"{self._state.rows} rows fetched; writing the CSV file."
            await on_disk(draft.touch)
            with contextlib.closing(self._drafted_lines()) as lines:
                pieces = chain([BOM], csv_of_objects(lines, self._state.columns))
                written = await self._append(draft, 0, pieces)
        self._state.file_size = written
        await self._run.save(self._state)
        if await on_disk(self._entry.file.exists):
            self._state.file_size = None
            message = f"Another file has taken the name {self._entry.name}, and was not replaced."
            raise ToolError("invalid_arguments", f"{message} Export again.")
        await on_disk(partial(draft.replace, self._entry.file))

    def _drafted_lines(self) -> Generator[bytes, None, None]:
        with self._draft().open("rb") as source:
            left = self._state.size
            while left > 0:
                if not (line := source.readline()).endswith(b"\n"):
                    raise OSError(f"{self._draft()} was cut short")
                left -= len(line)
                yield line

    def _finish(self) -> dict[str, Any]:
        for draft in list(self._entry.drafts.glob("*")):
            draft.unlink()
        return self._entry.described()

    def _closing_warnings(self) -> list[str]:
        state, tool = self._state, self._tool
        warnings = []
        is_paged = isinstance(tool.details.reply.paging, Paging)
        is_paged |= state.pages > 1 and not self._is_database
        names = () if self._is_database else tool.implementation.schema.get("properties", ())
        names = [name for name in names if name not in tool.details.reply.arguments]
        if not is_paged and (name := next(filter(_PAGING_ARGUMENT.search, names), None)):
            warnings.append(
                f"The file holds one reply and may not be whole: {tool.name} takes {name}, "
                "but has no `paging` in the overlay. Tell the user."
            )
        if state.place != WHOLE:
            if not is_paged and not self._tool_call.arguments.get("rows"):
                warnings.append(
                    f"The rows are the list at {state.place}; other fields are left out. "
                    f"With rows set to {WHOLE}, the whole reply is one row."
                )
            elif not state.rows:
                warnings.append(f"The result has no rows at {state.place}.")
        if self._is_csv and state.rows >= MOST_ROWS:
            warnings.append(f"Excel shows only the first {MOST_ROWS} lines of a file.")
        return warnings + state.warnings
