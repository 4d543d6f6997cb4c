"""Reads what a generated folder enforces. Its code is parsed and never run."""

import ast
from dataclasses import dataclass
from functools import cache
from typing import Any

from ...documents import read_bytes
from ...folder import Details, ServerFolder, read_generated, reading_generated
from ...runtime.common.schemas import Definitions
from ...runtime.contract.base import Schema
from ...runtime.contract.catalog import ToolEntry


@dataclass(frozen=True)
class BuiltTool:
    entry: ToolEntry
    details: Details
    definitions: Definitions
    call: ast.Call
    """What its function returns."""

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def schema(self) -> Schema:
        """The whole schema, where the listing has a shortened one."""
        return self.details.schema or self.entry.input_schema

    @property
    def request_kind(self) -> str:
        return ast.unparse(self.call.func)

    @property
    def request(self) -> list[str]:
        """Its kind and constant arguments, such as ["Query", "SELECT ..."]."""
        constants = (each.value for each in self.call.args if isinstance(each, ast.Constant))
        return [self.request_kind, *(_unindented(str(each)) for each in constants)]


def offered_tools(server: ServerFolder) -> list[BuiltTool]:
    @cache
    def definitions(file: str | None) -> Definitions:
        return read_generated(server.path / "tools" / file, dict[str, Any]) if file else {}

    tools = []
    for module, entries in server.modules.items():
        path = server.path / "tools" / f"{module}.py"
        with reading_generated(path):
            calls = _returned_calls(read_bytes(path))
            for function, entry in entries.items():
                details = server.details[entry.name]
                tools.append(
                    BuiltTool(entry, details, definitions(details.definitions), calls[function])
                )
    return tools


def _returned_calls(code: bytes) -> dict[str, ast.Call]:
    return {
        function.name: last.value
        for function in ast.parse(code).body
        if isinstance(function, ast.FunctionDef)
        and isinstance(last := function.body[-1], ast.Return)
        and isinstance(last.value, ast.Call)
    }


def _unindented(text: str) -> str:
    """The line ends stay, since one closes a SQL comment."""
    return "\n".join(filter(None, map(str.strip, text.splitlines())))
