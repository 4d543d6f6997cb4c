"""tools/: for each group, a module of functions and a JSON file of their schemas."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from ...model import Server, Tool
from ...naming import UniqueNames, python_name
from ...runtime.common.schemas import reachable
from ...runtime.contract.base import GATED_POLICIES, Record
from ...runtime.contract.details import ToolDetails
from .annotations import BUILTIN_TYPES
from .encoders import json_file
from .templating import render_text
from .tool_functions import Function, function_of

_MAX_MODULE_NAME = 48
_MAX_REPLY_FIELDS = 100
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9]")
_STANDARD_IMPORTS = {"decimal": {"Decimal"}, "typing": {"Any", "Literal"}}


@dataclass
class ToolModule:
    name: str
    title: str
    functions: dict[str, Tool] = field(default_factory=dict)


def group_tools(server: Server) -> list[ToolModule]:
    """A withheld operation gets no code, unless the server itself calls it to sign in or poll."""
    modules: dict[tuple[str, str], ToolModule] = {}
    module_names = UniqueNames(room=_MAX_MODULE_NAME)
    function_names: dict[tuple[str, str], UniqueNames] = defaultdict(UniqueNames)
    for tool in server.tools:
        if tool.withheld and not (tool.is_login or tool.is_polled):
            continue
        key = (tool.source, tool.operation.group)
        if key not in modules:
            words = list(dict.fromkeys(map(python_name, key)))
            name = "_".join(words if len(server.sources) > 1 else words[-1:])
            name = f"{name}_" if _WINDOWS_DEVICE.fullmatch(name) else name
            modules[key] = ToolModule(module_names.take(name), ": ".join(key))
        function = python_name(tool.name.removeprefix(f"{server.prefix}_"))
        # As a function's name, one of these would hide the type from the annotations after it.
        function = f"{function}_" if function in BUILTIN_TYPES else function
        modules[key].functions[function_names[key].take(function)] = tool
    return list(modules.values())


def tool_files(server: Server, modules: list[ToolModule]) -> dict[str, bytes]:
    files = {"tools/__init__.py": render_text("tools_package.py.jinja").encode()}
    definition_files = {}
    schemas = defaultdict(list)
    for module in modules:
        for tool in module.functions.values():
            schemas[tool.source].append(tool.schema)
    for source in server.sources:
        if definitions := reachable(schemas[source.name], source.spec.definitions):
            name = definition_files[source.name] = f"{source.name}.defs.json"
            files[f"tools/{name}"] = json_file(dict(sorted(definitions.items())), depth=3)
    definitions_of = {source.name: source.spec.definitions for source in server.sources}
    for module in modules:
        functions, details = [], {}
        for name, tool in module.functions.items():
            functions.append(function := function_of(name, tool, definitions_of[tool.source]))
            details[tool.name] = _details(tool, function, definition_files.get(tool.source))
        files[f"tools/{module.name}.py"] = _code(module, functions).encode()
        files[f"tools/{module.name}.json"] = json_file(details, depth=4)
    return files


def _code(module: ToolModule, functions: list[Function]) -> str:
    needed = {name for function in functions for name in function.imports}
    standard = [
        f"from {package} import {', '.join(sorted(names & needed))}"
        for package, names in _STANDARD_IMPORTS.items()
        if names & needed
    ]
    own = needed.difference(*_STANDARD_IMPORTS.values())
    # Constants first, as isort has them.
    names = ", ".join(sorted(own, key=lambda name: (not name.isupper(), name)))
    imports = [standard, [f"from _runtime import {names}"]]
    return render_text(
        "tool_module.py.jinja", title=module.title, imports=imports, functions=functions
    )


def _details(tool: Tool, function: Function, definitions_file: str | None) -> ToolDetails[Record]:
    no_rules = ToolDetails[Record]().reply  # Only this very object is left out of the file.
    is_gated = tool.policy in GATED_POLICIES
    return ToolDetails(
        schema=tool.schema if tool.schema != tool.listed_schema else None,
        definitions=definitions_file,
        parameters=function.aliases,
        rules=tool.argument_rules,
        binding=tool.operation.binding,
        reply=no_rules if tool.reply_rules == no_rules else tool.reply_rules,
        merge=tool.merge,
        purpose=tool.purpose if is_gated else "",
        record=tool.record_arguments if is_gated else (),
        reply_fields=_upper_levels(tool.operation.reply_fields),
    )


def _upper_levels(paths: tuple[str, ...] | None) -> tuple[str, ...] | None:
    """The first level, and further whole ones while they are few: a first call reads this file."""
    if paths is None or len(paths) <= _MAX_REPLY_FIELDS:
        return paths
    too_deep = sorted(path.count(".") for path in paths)[_MAX_REPLY_FIELDS]
    return tuple(path for path in paths if path.count(".") < max(too_deep, 1))
