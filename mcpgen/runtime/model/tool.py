"""The tools of a generated folder. Code and full schemas are read on a tool's first call."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from ..common.schemas import Definitions
from ..contract.base import Schema
from ..contract.catalog import CATALOG_FILE, ToolCatalog, ToolEntry
from ..contract.details import ToolDetails
from ..contract.requests import Arguments
from .functions import ToolFunction
from .validation import Validator


@dataclass(frozen=True, kw_only=True)
class Implementation:
    schema: Schema
    definitions: Definitions = field(default_factory=dict)
    request: Callable[[Arguments], Any] = dict
    """Calls the function under tools/ with arguments under the spec's names."""
    details: ToolDetails[Any] = field(default_factory=ToolDetails)


class Tool:
    """An entry of catalog.json, or one like it."""

    def __init__(self, entry: ToolEntry, load: Callable[[], Implementation]) -> None:
        self.entry = entry
        self.name = entry.name
        self.source = entry.source
        self.risk = entry.risk
        self.policy = entry.policy
        self._load = load
        self._binding: Any = None

    @cached_property
    def implementation(self) -> Implementation:
        return self._load()

    @property
    def details(self) -> ToolDetails[Any]:
        return self.implementation.details

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.implementation.schema, self.implementation.definitions)

    def binding(self, binding_type: Any) -> Any:
        """Decoded once. Its type comes from the backend, which is imported only when needed."""
        if self._binding is None:
            self._binding = msgspec.convert(self.details.binding or {}, binding_type)
        return self._binding


def load_tools(folder: Path) -> list[Tool]:
    """Every tool in the folder's catalogue, the withheld ones too."""

    @cache
    def read_beside_code(name: str) -> Any:
        return msgspec.json.decode((folder / "tools" / name).read_bytes())

    def load(entry: ToolEntry) -> Implementation:
        assert entry.function, "a withheld operation is never called"
        module, name = entry.function.split(".")
        function = getattr(import_module(f"tools.{module}"), name)
        details = msgspec.convert(read_beside_code(f"{module}.json")[entry.name], ToolDetails[Any])
        return Implementation(
            schema=details.schema or entry.input_schema,
            definitions=read_beside_code(details.definitions) if details.definitions else {},
            request=ToolFunction(function, details.parameters),
            details=details,
        )

    catalog = msgspec.json.decode((folder / CATALOG_FILE).read_bytes(), type=ToolCatalog)
    return [Tool(entry, partial(load, entry)) for entry in catalog.tools]
