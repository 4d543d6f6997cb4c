"""Which reads `learn` sends, with which arguments, and why it leaves the others out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...diagnostics import did_you_mean, unusable
from ...model import Server, Spec, Tool
from ...overlay.arguments.overrides import fields_of, find_path, schemas_at
from ...overlay.loading import LoadedOverlay
from ...overlay.matching import keys_of
from ...overlay.unmatched import PROPOSED_RISK
from ...runtime.common.schemas import Definitions, branches, types_of
from ...runtime.common.values import json_text
from ..init.paging import proposed_paging
from .findings import Remark, label_of

_NO_SUCH_NUMBER = 987654321


@dataclass(frozen=True)
class Parameter:
    path: tuple[str, ...]
    """In the spec's names."""
    is_required: bool
    is_text: bool

    @property
    def dotted(self) -> str:
        return ".".join(self.path)


@dataclass(frozen=True)
class PagingGuess:
    """The parameters that look like paging. The service's answers decide."""

    style: str
    position: Parameter
    size: Parameter | None
    next: str | None


@dataclass(frozen=True, kw_only=True)
class Read:
    tool: Tool
    label: str
    arguments: dict[str, Any]
    """As a model gives them, without those of `paging`."""
    paging: PagingGuess | None
    unknown: dict[str, Any]
    """An argument that names no record, to see how the service says so. It may be empty."""

    @property
    def is_web(self) -> bool:
        return _is_web(self.tool)

    @property
    def described(self) -> str:
        parts = [json_text(self.arguments)]
        if self.paging:
            parts.append(f"then a few values of {self.paging.position.dotted}")
        if self.unknown:
            parts.append(f"then {json_text(self.unknown)}")
        return ", ".join(parts)


class _NoExample(Exception):
    """Its argument is the dotted name of a required argument."""


def plan_reads(
    overlay: LoadedOverlay, server: Server, only: Sequence[str], *, stated_only: bool
) -> tuple[list[Read], list[Remark]]:
    """With `stated_only`, a read must be named in `only` or have its risk from the overlay."""
    specs = {source.name: source.spec for source in server.sources}
    reads, skipped = [], []
    tools = {tool.name: tool for name in only for tool in _named(name, server)}
    for tool in tools.values() if only else filter(_gives_records, server.offered):
        label, obstacle = label_of(tool, server), _obstacle(tool)
        if not obstacle and stated_only and not only:
            obstacle = _unstated(tool, overlay)
        if obstacle:
            skipped.append(Remark(label, obstacle))
            continue
        try:
            reads.append(_read(tool, label, specs[tool.source]))
        except _NoExample as lacking:
            skipped.append(Remark(label, f"it needs {lacking}: give it an `example` in `params`"))
    return reads, skipped


def _named(name: str, server: Server) -> list[Tool]:
    tools = [tool for tool in server.tools if name in (tool.name, *keys_of(tool.operation))]
    if not tools:
        known = [key for tool in server.tools for key in (tool.name, *keys_of(tool.operation))]
        fix = did_you_mean(name, known, "give a key as under `tools`, or a tool's name")
        raise unusable("unknown-operation", f"--only: there is no operation {name!r}", fix=fix)
    if len(tools) > 1:
        fix = f"give a tool's name: {', '.join(tool.name for tool in tools)}"
        raise unusable("ambiguous-option", f"--only: {name!r} names several operations", fix=fix)
    if (tool := tools[0]).risk != "read":
        message = f"--only: the risk of {name} is {tool.risk}: {tool.risk_reason}"
        raise unusable("not-a-read", message, fix="if it only reads, state `risk: read`")
    return tools


def _is_web(tool: Tool) -> bool:
    return tool.operation.request.kind in ("Http", "Soap")


def _gives_records(tool: Tool) -> bool:
    """A table's list shows all that its other reads would."""
    operation = tool.operation
    return _is_web(tool) or operation.request.kind == "Query" or operation.key.endswith(".list")


def _obstacle(tool: Tool) -> str | None:
    if tool.risk != "read":
        return f"its risk is {tool.risk}"
    if tool.withheld:
        return f"it is withheld: {tool.withheld}"
    if tool.policy != "allow":
        return f"its policy is {tool.policy}"
    return "it starts a job" if tool.job else None


def _unstated(tool: Tool, overlay: LoadedOverlay) -> str | None:
    if tool.config.risk != "read":
        return "its risk is only inferred: state `risk: read`, or name it with --only"
    texts = {document.path: document.text for document in overlay.documents}
    for key in keys_of(tool.operation):
        place = overlay.locate("sources", tool.source, "tools", key, "risk")
        if place.line and PROPOSED_RISK.search(texts[place.file].split("\n")[place.line - 1]):
            return "its risk is only proposed: remove that comment, or name it with --only"
    return None


def _read(tool: Tool, label: str, spec: Spec) -> Read:
    paging = _paging(tool, spec) if _is_web(tool) else None
    filled = [each.dotted for each in (paging.position, paging.size) if each] if paging else []
    arguments = _required([tool.schema], "", filled, spec.definitions)
    unknown = _unknown(tool, arguments, spec.definitions) if _is_web(tool) else {}
    return Read(tool=tool, label=label, arguments=arguments, paging=paging, unknown=unknown)


def _required(
    schemas: list[Any], prefix: str, filled: list[str], definitions: Definitions
) -> dict[str, Any]:
    required = {
        name for each in branches(schemas, definitions) for name in each.get("required", ())
    }
    return {
        name: _example(own, prefix + name, filled, definitions)
        for name, own in fields_of(schemas, definitions).items()
        if name in required and prefix + name not in filled
    }


def _example(schemas: list[Any], dotted: str, filled: list[str], definitions: Definitions) -> Any:
    for option in (*schemas, *branches(schemas, definitions)):
        if isinstance(option, dict):
            stated = [option[key] for key in ("const", "default") if key in option]
            for value in (*option.get("examples", ()), *stated, *option.get("enum", ())):
                if value is not None:
                    return value
    # A type that requires itself has no end.
    if "object" in types_of({"anyOf": schemas}, definitions) and dotted.count(".") < 10:
        return _required(schemas, f"{dotted}.", filled, definitions)
    raise _NoExample(dotted)


def _unknown(tool: Tool, arguments: dict[str, Any], definitions: Definitions) -> dict[str, Any]:
    for name, value in reversed(arguments.items()):
        options = branches([tool.schema["properties"][name]], definitions)
        is_free = not any(each.keys() & {"enum", "const", "pattern"} for each in options)
        if is_free and type(value) in (int, str):
            return {name: type(value)(_NO_SUCH_NUMBER)}
    return {}


def _paging(tool: Tool, spec: Spec) -> PagingGuess | None:
    keys: dict[str, Any] = {}
    if stated := tool.config.paging:
        keys = stated.model_dump(exclude_none=True)
    elif stated is None and (proposal := proposed_paging(tool, spec, {})):
        keys = proposal.keys
    style = next((key for key in ("page", "offset", "cursor") if key in keys), None)
    if style is None or not (position := _parameter(keys[style], tool, spec.definitions)):
        return None
    size = _parameter(keys["size"], tool, spec.definitions) if "size" in keys else None
    return PagingGuess(style, position, size, keys.get("next"))


def _parameter(dotted: str, tool: Tool, definitions: Definitions) -> Parameter | None:
    """None if it is not there, or the overlay fixes its value."""
    schema, config = tool.operation.schema, tool.config.params.get(dotted)
    path = find_path(dotted, [schema], definitions)
    if path is None or (config and config.model_fields_set & {"value", "caller"}):
        return None
    parents = branches(schemas_at(path[:-1], schema, definitions), definitions)
    types = types_of({"anyOf": schemas_at(path, schema, definitions)}, definitions)
    is_required = any(path[-1] in parent.get("required", ()) for parent in parents)
    return Parameter(tuple(path), is_required, not {"integer", "number"} & set(types))
