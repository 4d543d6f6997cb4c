"""A server as files. Nothing here writes to disk, and the same server gives the same bytes."""

from dataclasses import dataclass
from pathlib import Path

from msgspec import to_builtins

from ...model import Server
from ...runtime.contract.catalog import CATALOG_FILE, ToolCatalog
from ...runtime.contract.samples import SAMPLES_FILE
from ...runtime.contract.settings import SETTINGS_FILE, Settings
from .contract_files import catalog_of, settings_of
from .encoders import json_file
from .requirements import requirements_of
from .runtime_files import runtime_files
from .samples_file import samples_file
from .templating import render_text
from .tool_modules import group_tools, tool_files


@dataclass(frozen=True)
class Rendered:
    files: dict[str, bytes]
    starters: dict[str, bytes]
    """Written once, and then the user's own."""
    catalog: ToolCatalog
    settings: Settings


def render(server: Server, target: Path) -> Rendered:
    """`target` is where the files will stand."""
    modules = group_tools(server)
    catalog, settings = catalog_of(server, modules), settings_of(server, target)
    runtime = runtime_files(server, settings)
    values = {
        "server": server,
        "variables": settings.variables,
        "requirements": requirements_of(server, runtime),
    }
    files = {
        CATALOG_FILE: json_file(to_builtins(catalog), depth=5),
        SETTINGS_FILE: json_file(to_builtins(settings), depth=6),
        "server.py": render_text("server.py.jinja", **values).encode(),
        "README.md": render_text("README.md.jinja", **values).encode(),
        "pyproject.toml": render_text("pyproject.toml.jinja", **values).encode(),
        ".gitignore": render_text("gitignore.jinja").encode(),
        ".gitattributes": render_text("gitattributes.jinja").encode(),
        **tool_files(server, modules),
        **{f"_runtime/{path}": data for path, data in runtime.items()},
    }
    for source in server.sources:
        files |= {f"sources/{source.name}/{path}": data for path, data in source.spec.files.items()}
        if samples := source.spec.samples:
            tools = [
                t for each in modules for t in each.functions.values() if t.source == source.name
            ]
            files[f"sources/{source.name}/{SAMPLES_FILE}"] = samples_file(samples, tools)
    return Rendered(files, {"hooks.py": render_text("hooks.py.jinja").encode()}, catalog, settings)
