"""A file of requests, each with the tool and arguments that should answer it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostics, Location, did_you_mean, unusable
from ...documents import Document, load_document
from ...runtime.contract.names import builtin_name

_KEYS = ("request", "tool", "arguments")
_FORM = "write a list whose entries have `request`, `tool` and, if you like, `arguments`"


@dataclass(frozen=True)
class Task:
    request: str
    tools: tuple[str, ...]
    """Any of these is right. Empty if the model should call none."""
    arguments: Mapping[str, Any]
    location: Location


def load_tasks(path: Path, tools: Mapping[str, Sequence[str] | None], prefix: str) -> list[Task]:
    """`tools` gives the names of each tool's arguments, where those are known."""
    document, diagnostics = load_document(path, unique_keys=True), Diagnostics()
    if not isinstance(document.data, list) or not document.data:
        raise unusable("bad-tasks", "the file holds no list of tasks", Location(path, 1), _FORM)
    reader = _Reader(document, tools, prefix, diagnostics)
    tasks = [reader.task(at, entry) for at, entry in enumerate(document.data)]
    diagnostics.raise_errors()
    return [task for task in tasks if task]


@dataclass(frozen=True)
class _Reader:
    document: Document
    tools: Mapping[str, Sequence[str] | None]
    prefix: str
    diagnostics: Diagnostics

    def task(self, at: int, entry: Any) -> Task | None:
        fields = entry if isinstance(entry, dict) else {}
        unknown = [key for key in fields if key not in _KEYS]
        for key in unknown:
            fix = did_you_mean(key, _KEYS, "remove it")
            self._error("unknown-key", f"{key} is not a key of a task", fix, at, key)
        request, arguments = fields.get("request"), fields.get("arguments") or {}
        is_text = isinstance(request, str) and request.strip()
        if not (is_text and "tool" in fields and isinstance(arguments, dict)):
            if not unknown:
                self._error("bad-tasks", "this task is not complete", _FORM, at)
            return None
        stated = fields["tool"]
        names = stated if isinstance(stated, list) else [] if stated is None else [stated]
        tools = tuple(self._tool(str(name), at) for name in names)
        known = [self.tools.get(tool) for tool in tools]
        if None not in known:
            accepted = [name for names in known for name in names or ()]
            for name in (name for name in arguments if name not in accepted):
                message = f"the expected tool takes no argument {name!r}"
                fix = did_you_mean(name, accepted, "remove it")
                self._error("unknown-argument", message, fix, at, "arguments", name)
        return Task(str(request), tools, arguments, self.document.locate([at]))

    def _tool(self, name: str, at: int) -> str:
        for candidate in (name, builtin_name(self.prefix, name)):
            if candidate in self.tools:
                return candidate
        fix = did_you_mean(name, self.tools, "see `mcpgen tools` for their names")
        self._error("unknown-tool", f"the server offers no tool {name!r}", fix, at, "tool")
        return name

    def _error(self, code: str, message: str, fix: str, *keys: str | int) -> None:
        self.diagnostics.error(code, message, self.document.locate(keys), fix)
