"""The tools of a generated folder. Code and full schemas are read on a tool's first call."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from ..common.schemas import Definitions, Schema
from ..contract.catalog import ToolEntry
from ..contract.requests import Arguments
from .validation import Validator


def read_json(path: Path) -> Any:
    return msgspec.json.decode(path.read_bytes())


@dataclass(frozen=True, kw_only=True)
class Implementation:
    schema: Schema
    definitions: Definitions = field(default_factory=dict)
    request: Callable[[Arguments], Any] = dict
    """The function under tools/."""
    binding: Mapping[str, Any] = field(default_factory=dict)
    rules: Mapping[str, Any] = field(default_factory=dict)
    reply: Mapping[str, Any] = field(default_factory=dict)
    """The overlay's `select`, `paging`, `error_when` and `error_message`."""


class Tool:
    """An entry of catalog.json, or one like it."""

    def __init__(self, entry: Mapping[str, Any], load: Callable[[], Implementation]) -> None:
        self.raw_entry = entry
        self.entry = msgspec.convert({"operation": "", "enabled": True, **entry}, ToolEntry)
        self.name: str = entry["name"]
        self.source: str = entry["source"]
        self.risk: str = entry["risk"]
        self.policy: str = entry["policy"]
        self.limits: Mapping[str, Any] = entry["limits"]
        self._load = load

    @cached_property
    def implementation(self) -> Implementation:
        return self._load()

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.implementation.schema, self.implementation.definitions)


def load_tools(folder: Path) -> list[Tool]:
    """Every tool in the folder's catalogue, the withheld ones too."""

    @cache
    def read_beside_code(name: str) -> Any:
        return read_json(folder / "tools" / name)

    def load(entry: Mapping[str, Any]) -> Implementation:
        module, function = entry["function"].split(".")
        details = read_beside_code(f"{module}.json")[entry["name"]]
        definitions = details.get("definitions")
        return Implementation(
            schema=details.get("schema", entry["inputSchema"]),
            definitions=read_beside_code(definitions) if definitions else {},
            request=getattr(import_module(f"tools.{module}"), function),
            binding=details.get("binding", {}),
            rules=details.get("rules", {}),
            reply=details.get("reply", {}),
        )

    entries = read_json(folder / "catalog.json")["tools"]
    return [Tool(entry, partial(load, entry)) for entry in entries]
