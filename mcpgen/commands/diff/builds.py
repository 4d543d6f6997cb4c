"""Reads what a generated folder enforces. Its code is parsed and never run."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ...diagnostics import Location, unusable
from ...documents import read_bytes
from ...folder import ServerFolder
from ...runtime.common.schemas import Definitions, Schema
from ...runtime.contract.sql import TABLES_FILE

T = TypeVar("T")
Json = dict[str, Any]


@dataclass(frozen=True)
class BuiltTool:
    entry: Json
    """From catalog.json."""
    details: Json
    """From tools/*.json."""
    definitions: Definitions
    request: list[Any]
    """Its class and constant arguments, such as ["Query", "SELECT ..."]."""

    @property
    def name(self) -> str:
        return str(self.entry["name"])

    @property
    def schema(self) -> Schema:
        """The whole schema, where the listing has a shortened one."""
        return dict(self.details.get("schema") or self.entry["inputSchema"])


def offered_tools(server: ServerFolder) -> list[BuiltTool]:
    @cache
    def data(name: str) -> Any:
        return _read(server.path / "tools" / name, msgspec.json.decode)

    @cache
    def requests(module: str) -> dict[str, list[Any]]:
        return _read(server.path / "tools" / f"{module}.py", _requests_in)

    tools = []
    for entry in server.offered:
        module, function = entry["function"].split(".")
        details = data(f"{module}.json")[entry["name"]]
        definitions = data(details["definitions"]) if "definitions" in details else {}
        tools.append(BuiltTool(entry, details, definitions, requests(module)[function]))
    return tools


def tables_of(server: ServerFolder, source: str) -> dict[str, Json]:
    if server.catalog["sources"][source]["kind"] != "sql":
        return {}
    return dict(_read(server.path / "sources" / source / TABLES_FILE, msgspec.json.decode))


def _requests_in(code: bytes) -> dict[str, list[Any]]:
    return {
        function.name: [
            ast.unparse(call.func),
            *(argument.value for argument in call.args if isinstance(argument, ast.Constant)),
        ]
        for function in ast.parse(code).body
        if isinstance(function, ast.FunctionDef)
        and isinstance(last := function.body[-1], ast.Return)
        and isinstance(call := last.value, ast.Call)
    }


def _read(path: Path, parse: Callable[[bytes], T]) -> T:
    try:
        return parse(read_bytes(path))
    except (ValueError, SyntaxError) as error:
        fix = "restore it, or build again with --force"
        raise unusable("damaged-file", "mcpgen did not write this", Location(path), fix) from error
