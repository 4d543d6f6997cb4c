"""A generated folder, as the commands that inspect or run it see it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from .diagnostics import Location, unusable
from .documents import load_document, read_bytes
from .runtime.contract.base import FORMAT
from .runtime.contract.catalog import CATALOG_FILE, ToolCatalog, ToolEntry
from .runtime.contract.details import ToolDetails
from .runtime.contract.settings import SETTINGS_FILE, Settings

T = TypeVar("T")
Details = ToolDetails[dict[str, Any]]
"""The binding stays JSON, since its form depends on the source and on the build's version."""
_RESTORE = "restore it, or build again with --force"


@contextmanager
def reading_generated(path: Path) -> Iterator[None]:
    """Reports a file that cannot be parsed, or lacks what a build writes, as damaged."""
    try:
        yield
    except (ValueError, SyntaxError, KeyError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        message = f"mcpgen did not write this: {cause}"
        raise unusable("damaged-file", message, Location(path), _RESTORE) from error


def read_generated(path: Path, form: type[T]) -> T:
    with reading_generated(path):
        return msgspec.json.decode(read_bytes(path), type=form)


def read_versioned(path: Path) -> dict[str, Any]:
    data = load_document(path).data
    if not isinstance(data, dict) or not isinstance(data.get("format"), int):
        raise unusable("damaged-file", "mcpgen did not write this", Location(path, 1), _RESTORE)
    if data["format"] > FORMAT:
        message = f"a later mcpgen wrote this, in format {data['format']}"
        raise unusable("later-format", message, Location(path, 1), "upgrade mcpgen")
    return data


def _read_contract(path: Path, form: type[T]) -> T:
    data = read_versioned(path)
    with reading_generated(path):
        return msgspec.convert(data, form)


@dataclass(frozen=True)
class ServerFolder:
    path: Path
    catalog: ToolCatalog
    settings: Settings

    @classmethod
    def open(cls, path: Path) -> "ServerFolder":
        folder = path.parent if path.name == "server.py" else path
        if not (folder / CATALOG_FILE).is_file():
            fix = "name a folder that `mcpgen build` wrote, such as generated/NAME"
            raise unusable("not-a-server", "this is no generated server", Location(path), fix)
        return cls(
            folder.absolute(),
            _read_contract(folder / CATALOG_FILE, ToolCatalog),
            _read_contract(folder / SETTINGS_FILE, Settings),
        )

    @property
    def name(self) -> str:
        return self.catalog.name

    @property
    def script(self) -> Path:
        return self.path / "server.py"

    @cached_property
    def offered(self) -> list[ToolEntry]:
        return [tool for tool in self.catalog.tools if tool.enabled]

    @cached_property
    def modules(self) -> dict[str, dict[str, ToolEntry]]:
        """The offered tools by their module under tools/, then by their function."""
        modules: dict[str, dict[str, ToolEntry]] = {}
        for tool in self.offered:
            module, _, function = (tool.function or "").partition(".")
            modules.setdefault(module, {})[function] = tool
        return modules

    @cached_property
    def details(self) -> dict[str, Details]:
        """By the name of each offered tool."""
        details: dict[str, Details] = {}
        for module, tools in self.modules.items():
            path = self.path / "tools" / f"{module}.json"
            stored = read_generated(path, dict[str, Details])
            with reading_generated(path):
                details |= {tool.name: stored[tool.name] for tool in tools.values()}
        return details


def servers_in(path: Path) -> dict[str, ServerFolder]:
    """One generated folder, or each of those that `path` holds."""
    folders = sorted(lock.parent for lock in path.glob("*/mcpgen.lock"))
    if (path / "mcpgen.lock").exists() or not folders:
        folders = [path]
    return {server.name: server for server in map(ServerFolder.open, folders)}
