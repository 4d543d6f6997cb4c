"""write_report: a model's own text, in numbered chunks, of which none is written twice."""

import asyncio
import csv
import hashlib
import os
from functools import partial
from itertools import chain
from typing import Any

import msgspec

from ...call.builtin import Builtin
from ...common.errors import ToolError
from ...common.values import MAX_REPLY_BYTES
from ...contract.requests import Arguments
from ...contract.settings import Settings
from ...model.context import Result
from ...model.tool_call import ToolCall
from ...results.masking import Masker
from .folder import Entry, ExportFolder, on_disk
from .names import checked_name
from .spreadsheet import BOM, csv_of_texts

# None that a double click would run.
_SUFFIXES = (".md", ".txt", ".csv", ".json", ".jsonl")
_PROPERTIES = {
    "name": {"type": "string", "description": f"A file name ending in {', '.join(_SUFFIXES)}."},
    "text": {"type": "string", "description": "This chunk, with its own line ends."},
    "chunk": {"type": "integer", "minimum": 1, "description": "1 (the default), then 2, 3 ..."},
    "last": {"type": "boolean", "description": "True on the final chunk, which makes the file."},
}


class _Written(msgspec.Struct):
    digests: list[str] = []
    size: int = 0


class _Report:
    """Its methods block."""

    def __init__(self, export_folder: ExportFolder, entry: Entry) -> None:
        self._export_folder = export_folder
        self._entry = entry
        self._draft = entry.drafts / "text"
        self._record = entry.drafts / "chunks.json"

    def write(self, number: int, text: str, is_last: bool) -> dict[str, Any]:
        written, data = self._open(number), text.encode()
        digest, count = hashlib.sha256(data).hexdigest(), len(written.digests)
        is_finished = self._entry.file.exists()
        is_repeat = number <= count and written.digests[number - 1] == digest
        if is_finished and not is_repeat:
            raise self._taken()
        if (not is_repeat and number != count + 1) or (is_last and number < count):
            raise ToolError(
                "invalid_arguments",
                f"{self._entry.name} has {count} chunks, which cannot be changed, so nothing was "
                f"written. Go on with chunk {count + 1}, or start again under another name.",
            )
        if not is_repeat:
            self._add(written, digest, data)
        if is_last and not is_finished:
            self._publish(written)
        chunks = {"chunks": len(written.digests)}
        if is_last or is_finished:
            return self._entry.described() | chunks | {"finished": True}
        return {"file": self._entry.name, **chunks, "finished": False}

    def _open(self, number: int) -> _Written:
        if self._record.exists():
            if self._draft.exists() or self._entry.file.exists():
                return msgspec.json.decode(self._record.read_bytes(), type=_Written)
            self._entry.abandon()  # It was finished, and the user has moved the file away.
        if number == 1:
            if not self._entry.create():
                raise self._taken()
            self._draft.touch()
            self._remember(_Written())
        return _Written()

    def _add(self, written: _Written, digest: str, data: bytes) -> None:
        if written.size + len(data) > MAX_REPLY_BYTES:
            raise ToolError("invalid_arguments", "A report holds at most 32 MB. Finish this one.")
        written.size = self._export_folder.append(self._draft, written.size, data)
        written.digests.append(digest)
        self._remember(written)

    def _remember(self, written: _Written) -> None:
        fresh = self._record.with_suffix(".new")
        fresh.write_bytes(msgspec.json.encode(written))
        fresh.replace(self._record)

    def _publish(self, written: _Written) -> None:
        os.truncate(self._draft, written.size)
        if not self._entry.name.lower().endswith(".csv"):
            self._draft.replace(self._entry.file)
            return
        # Only now, since a chunk may end in the middle of a cell.
        csv.field_size_limit(MAX_REPLY_BYTES)
        whole = self._draft.with_suffix(".whole")
        whole.write_bytes(b"")
        with self._draft.open(encoding="utf-8-sig", newline="") as text:
            pieces, end, has_more = chain([BOM], csv_of_texts(csv.reader(text))), 0, True
            while has_more:
                end, has_more = self._export_folder.append_block(whole, end, pieces)
        whole.replace(self._entry.file)
        self._draft.unlink()

    def _taken(self) -> ToolError:
        message = f"There is already a file named {self._entry.name}, so nothing was written."
        return ToolError("invalid_arguments", f"{message} Choose another name.")


def report_tool(settings: Settings, export_folder: ExportFolder, masker: Masker) -> Builtin:
    one_at_a_time = asyncio.Lock()

    async def write_report(arguments: Arguments, tool_call: ToolCall) -> Result:
        name = checked_name(arguments["name"])
        if not name.lower().endswith(_SUFFIXES):
            raise ToolError("invalid_arguments", f"End the name in one of {', '.join(_SUFFIXES)}.")
        entry = export_folder.entry(tool_call.context.caller.user, name)
        if tool_call.context.dry_run:
            return Result({"data": {"path": str(entry.file)}})
        chunk = arguments.get("chunk", 1), masker.data(arguments["text"]), arguments["last"]
        async with one_at_a_time:
            return Result(
                {"data": await on_disk(partial(_Report(export_folder, entry).write, *chunk))}
            )

    return Builtin(
        settings,
        "write_report",
        "Saves text that you write, such as a report, as a file for the user. Send a long one in "
        "numbered chunks. Repeating a chunk is safe: it is written once.",
        _PROPERTIES,
        write_report,
        required=("name", "text", "last"),
        risk="write",
    )
