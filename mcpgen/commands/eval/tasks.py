"""A file of requests, each with the call or calls that should answer it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...diagnostics import Diagnostics, Location, did_you_mean, unusable
from ...documents import Document, load_document
from ...runtime.contract.names import builtin_name

_CALL_KEYS = ("tool", "arguments")
_KEYS = ("request", *_CALL_KEYS)
_WHOLE_KEYS = ("request", "calls", "any_order")
_FORM = "write a list whose entries have `request`, `tool` and, if you like, `arguments`"
_CALLS_FORM = "under `calls`, list entries that have `tool` and, if you like, `arguments`"


@dataclass(frozen=True)
class ExpectedCall:
    tools: tuple[str, ...]
    """Any of these is right."""
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Task:
    request: str
    tools: tuple[str, ...]
    """Any of these is right. Empty if the model should call none."""
    arguments: Mapping[str, Any]
    location: Location
    is_whole: bool = False
    """Whether it is run to its end on the mock, and has `calls` in place of `tools`."""
    calls: tuple[ExpectedCall, ...] = ()
    any_order: bool = False


def has_whole_tasks(path: Path) -> bool:
    entries = load_document(path, unique_keys=True).data
    return isinstance(entries, list) and any(
        isinstance(entry, dict) and "calls" in entry for entry in entries
    )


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
        is_whole = "calls" in fields
        if not self._has_known_keys(fields, _WHOLE_KEYS if is_whole else _KEYS, at):
            return None
        request, location = fields.get("request"), self.document.locate([at])
        if not (isinstance(request, str) and request.strip()):
            self._error("bad-tasks", "this task is not complete", _FORM, at)
            return None
        if not is_whole:
            first = self._call(fields, at)
            return Task(request, first.tools, first.arguments, location) if first else None
        stated, any_order = fields["calls"], fields.get("any_order", False)
        if not isinstance(stated, list) or not isinstance(any_order, bool):
            message = "`calls` is no list, or `any_order` is neither true nor false"
            self._error("bad-tasks", message, _CALLS_FORM, at, "calls")
            return None
        calls = [self._step(each, at, "calls", number) for number, each in enumerate(stated)]
        return Task(request, (), {}, location, True, tuple(filter(None, calls)), any_order)

    def _step(self, entry: Any, *at: str | int) -> ExpectedCall | None:
        if not (isinstance(entry, dict) and entry.get("tool")):
            self._error("bad-tasks", "this call names no tool", _CALLS_FORM, *at)
            return None
        return self._call(entry, *at) if self._has_known_keys(entry, _CALL_KEYS, *at) else None

    def _has_known_keys(self, fields: dict[str, Any], known: Sequence[str], *at: str | int) -> bool:
        unknown = [key for key in fields if key not in known]
        for key in unknown:
            holder = (
                "a call" if at[1:] else "a task with `calls`" if "calls" in fields else "a task"
            )
            fix = did_you_mean(key, known if at[1:] else {*known, "calls"}, "remove it")
            self._error("unknown-key", f"{key} is not a key of {holder}", fix, *at, key)
        return not unknown

    def _call(self, fields: dict[str, Any], *at: str | int) -> ExpectedCall | None:
        arguments = fields.get("arguments") or {}
        if not ("tool" in fields and isinstance(arguments, dict)):
            self._error("bad-tasks", "this task is not complete", _FORM, *at)
            return None
        stated = fields["tool"]
        names = stated if isinstance(stated, list) else [] if stated is None else [stated]
        tools = tuple(self._tool(str(name), *at) for name in names)
        known = [self.tools.get(tool) for tool in tools]
        if None not in known:
            accepted = [name for names in known for name in names or ()]
            for name in (name for name in arguments if name not in accepted):
                message = f"the expected tool takes no argument {name!r}"
                fix = did_you_mean(name, accepted, "remove it")
                self._error("unknown-argument", message, fix, *at, "arguments", name)
        return ExpectedCall(tools, arguments)

    def _tool(self, name: str, *at: str | int) -> str:
        for candidate in (name, builtin_name(self.prefix, name)):
            if candidate in self.tools:
                return candidate
        fix = did_you_mean(name, self.tools, "see `mcpgen tools` for their names")
        self._error("unknown-tool", f"the server offers no tool {name!r}", fix, *at, "tool")
        return name

    def _error(self, code: str, message: str, fix: str, *keys: str | int) -> None:
        self.diagnostics.error(code, message, self.document.locate(keys), fix)
