"""A path as the spec writes it, and the parameters that fill it."""

import contextlib
import re
from dataclasses import replace

from .nodes import Node
from .parameters import Parameter, Unsent, as_text

# Also {+name}, {*name}, {name+}, {name:regex} and {name=shelves/*}, as frameworks write them.
_PLACEHOLDER = re.compile(
    r"\{(?P<before>[+*]*)(?P<name>[^{}:]+?)(?P<after>\*\*|[+*?])?"
    r"(?::(?P<pattern>(?:[^{}]|\{[^{}]*\})*))?\}"
)
_UNBRACED = re.compile(r"(?<=/)(?:\*+|:)(\w+)(?:[*+](?=/|$))?")
_QUERY_TEMPLATE = re.compile(r"\{[?&]([^{}]*)\}")
_TEXT = {"type": "string"}


def fit_path(
    written: str, parameters: list[Parameter], at: Node, unsent: list[Unsent]
) -> tuple[str, list[Parameter]]:
    """The path with plain `{name}` placeholders, and exactly one path parameter for each."""
    declared = {found.name: found for found in parameters if found.place == "path"}
    others = [found for found in parameters if found.place != "path"]

    def braced(match: re.Match[str]) -> str:
        if match[1] not in declared:
            return match[0]
        return f"{{{match[1]}}}" if match[0] == f":{match[1]}" else f"{{*{match[1]}}}"

    marked = _UNBRACED.sub(braced, _QUERY_TEMPLATE.sub("", written.strip()))
    spanning = {match["name"] for match in _PLACEHOLDER.finditer(marked) if _spans(match)}
    # A fragment only keeps two operations on one path apart.
    path, _, query = _PLACEHOLDER.sub(r"{\g<name>}", marked).partition("#")[0].partition("?")
    fixed = _fixed_pairs(query, others, unsent)
    path = "/" + path.removeprefix("/") + ("?" + "&".join(fixed) if fixed else "")
    by_folded = {name.casefold(): found for name, found in declared.items()}
    filling, unplaced = [], dict(declared)
    for name in dict.fromkeys(match["name"] for match in _PLACEHOLDER.finditer(path)):
        undeclared = Parameter(name, "path", at.with_value(_TEXT))
        found = declared.get(name) or by_folded.get(name.casefold(), undeclared)
        unplaced.pop(found.name, None)
        # gRPC's template stays in the argument's name, and its value is always text.
        if found is undeclared and (variable := declared.get(name.partition("=")[0])):
            unplaced.pop(variable.name, None)
            found = as_text(variable)
        spans = name in spanning or _is_marked_to_span(found, written)
        filling.append(replace(found, name=name, spans_segments=spans))
    for name in _query_variables(written):
        if not any(found.name == name for found in (*filling, *others)):
            node = unplaced.pop(name).node if name in unplaced else at.with_value(_TEXT)
            others.append(Parameter(name, "query", node, is_extra=True))
    for name, found in unplaced.items():
        # Generators repeat a query or header parameter as a path parameter.
        if not any(other.name == name for other in others):
            fix = f"add {{{name}}} to the path, or say where it is `in`"
            unsent.append(Unsent(name, "the path has no placeholder for it", found.node, fix))
    return path, filling + others


def _spans(placeholder: re.Match[str]) -> bool:
    """Whether its value is several segments."""
    if pattern := placeholder["pattern"]:
        with contextlib.suppress(re.error):
            return pattern == "path" or bool(re.fullmatch(pattern, "a/b"))
    if "=" in placeholder["name"]:  # gRPC's {name=*} is one segment.
        return "/" in placeholder["name"] or placeholder["after"] == "**"
    return bool(placeholder["before"]) or placeholder["after"] not in (None, "?")


def _is_marked_to_span(parameter: Parameter, path: str) -> bool:
    node = parameter.node
    if node.flag("x-multi-segment"):
        # With its slashes, the branch `main/protection` would reach another operation.
        onward = "".join(path.partition(f"{{{parameter.name}}}")[:2]) + "/"
        return not any(other.startswith(onward) for other in node.files.root["paths"].mapping)
    return bool(node.flag("allowReserved") or node.flag("x-ms-skip-url-encoding"))


def _query_variables(written: str) -> list[str]:
    """Those of RFC 6570's `{?page,size}`."""
    names = ",".join(_QUERY_TEMPLATE.findall(written)).split(",")
    return [plain for name in names if (plain := name.partition(":")[0].strip(" *"))]


def _fixed_pairs(query: str, parameters: list[Parameter], unsent: list[Unsent]) -> list[str]:
    """A pair that a parameter declares is its example. The argument takes its place."""
    in_query = {
        found.name: found for found in parameters if found.place == "query" and not found.is_extra
    }
    fixed = []
    for pair in filter(None, query.split("&")):
        name, _, value = pair.partition("=")
        if name not in in_query:
            fixed.append(pair)
        elif not in_query[name].required and "{" not in value and pair != f"{name}=":
            reason = f"the optional argument {name} takes its place in the path's query"
            fix = "if the service needs it, give the argument a `default` in the overlay"
            unsent.append(Unsent(pair, reason, in_query[name].node, fix))
    return fixed
