"""tools/: for each group, a module of functions and a JSON file of their schemas."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...model import Server, Tool
from ...naming import python_name, unique
from ...runtime.common.schemas import reachable
from .encoders import json_file, python_docstring
from .templating import render_text

_MAX_MODULE_NAME = 48
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")


@dataclass
class ToolModule:
    name: str
    title: str
    functions: dict[str, Tool] = field(default_factory=dict)


def group_tools(server: Server) -> list[ToolModule]:
    """A withheld operation gets no code, unless the server itself calls it to sign in or poll."""
    modules: dict[tuple[str, str], ToolModule] = {}
    for tool in server.tools:
        if tool.withheld and not (tool.is_login or tool.is_polled):
            continue
        key = (tool.source, tool.operation.group)
        if key not in modules:
            words = list(dict.fromkeys(map(python_name, key)))
            name = "_".join(words if len(server.sources) > 1 else words[-1:])
            name = f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name
            name = unique(name, {module.name for module in modules.values()}, _MAX_MODULE_NAME)
            modules[key] = ToolModule(name, ": ".join(key))
        functions = modules[key].functions
        function = python_name(tool.name.removeprefix(f"{server.prefix}_"))
        functions[unique(function, functions)] = tool
    return list(modules.values())


def tool_files(
    server: Server, modules: list[ToolModule], format_python: Callable[[str, str], str]
) -> dict[str, bytes]:
    files = {"tools/__init__.py": render_text("tools_package.py.jinja").encode()}
    definition_files = {}
    for source in server.sources:
        schemas = [
            tool.schema
            for module in modules
            for tool in module.functions.values()
            if tool.source == source.name
        ]
        if definitions := reachable(schemas, source.spec.definitions):
            name = definition_files[source.name] = f"{source.name}.defs.json"
            files[f"tools/{name}"] = json_file(dict(sorted(definitions.items())), depth=3)
    for module in modules:
        tools = module.functions.values()
        path = f"tools/{module.name}.py"
        files[path] = _code(module, partial(format_python, path)).encode()
        details = {tool.name: _details(tool, definition_files.get(tool.source)) for tool in tools}
        files[f"tools/{module.name}.json"] = json_file(details, depth=4)
    return files


def _code(module: ToolModule, format_python: Callable[[str], str]) -> str:
    """Docstrings go in after formatting, so that a reworded description does not run black."""
    tools = module.functions.values()
    kinds = sorted({"Arguments", *(tool.operation.request.kind for tool in tools)})
    blank = python_docstring("_")
    code = render_text("tool_module.py.jinja", module=module, imports=kinds, blank_docstring=blank)
    docstrings = (f"    {python_docstring(tool.purpose)}" for tool in tools)
    return re.sub(f"(?m)^    {blank}$", lambda _: next(docstrings), format_python(code))


def _details(tool: Tool, definitions_file: str | None) -> dict[str, Any]:
    details = {
        "schema": tool.schema if tool.schema != tool.listed_schema else None,
        "definitions": definitions_file,
        "rules": tool.argument_rules,
        "binding": tool.operation.binding,
        "reply": tool.reply_options,
    }
    return {key: value for key, value in details.items() if value}
