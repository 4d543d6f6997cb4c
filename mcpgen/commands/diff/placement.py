"""Where a tool puts its arguments and how it writes them, in one form for folders of any age."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from ...runtime.contract.backends.rest import PLACES, USUAL_STYLES, BodyFormat, RestBinding, Style
from ...runtime.contract.backends.sql import QueryBinding

Json = dict[str, Any]
# One is no part of a request, and the other follows from a query's SQL. Older folders lack both.
_NOT_COMPARED = ("reply", "columns_met")


@dataclass(frozen=True)
class Placement:
    places: Json
    """By keyword of `Http`: an argument, or the argument under each name that is sent."""
    binding: object


def placement_of(call: ast.Call, binding: Json, parameters: Mapping[str, str]) -> Placement:
    """`call` is what the function returns, and `parameters` is that of its details."""
    binding = {key: value for key, value in binding.items() if key not in _NOT_COMPARED}
    kind = ast.unparse(call.func)
    if kind == "Query":  # An older folder also writes out its defaults.
        return Placement({}, msgspec.convert(binding, QueryBinding))
    if kind != "Http":
        return Placement({}, binding)
    if isinstance(call.args[-1], ast.Name):
        return _from_binding_alone(binding)
    arguments = {alias: name for name, alias in parameters.items()}
    places = {str(keyword.arg): _held(keyword.value, arguments) for keyword in call.keywords}
    return Placement(places, msgspec.convert(binding, RestBinding))


def _held(node: ast.expr, arguments: Mapping[str, str]) -> object:
    if isinstance(node, ast.Dict):
        pairs = zip(node.keys, node.values, strict=True)
        return {getattr(key, "value", None): _held(value, arguments) for key, value in pairs}
    if isinstance(node, ast.Call) and ast.unparse(node.func) == "OpenObject":
        return _held(node.args[0], arguments)  # The binding names the other argument.
    return arguments.get(code := ast.unparse(node), code)


def _from_binding_alone(old: Json) -> Placement:
    """In an older folder the function passes `arguments` on, and the binding places each."""
    places: Json = {}
    binding = {**old, "styles": {}, "renamed": {}}
    for argument, parameter in binding.pop("parameters", {}).items():
        written = {"explode": False, **parameter}
        place, name = PLACES[written.pop("in")], written.pop("name")
        places.setdefault(place, {})[name] = argument
        if msgspec.convert(written, Style) != USUAL_STYLES[place]:
            binding["styles"].setdefault(place, {})[name] = written
        if name != argument:
            binding["renamed"].setdefault(place, {})[name] = argument
    for old_key, key in (("querystring", "query_string"), ("body", "body")):
        if body := binding.pop(old_key, None):
            fields = {name: argument for argument, name in body.get("fields", {}).items()}
            places[key] = body.get("argument", fields)
            binding[key] = _body_format(body, fields)
    return Placement(places, msgspec.convert(msgspec.to_builtins(binding), RestBinding))


def _body_format(old: Json, fields: Mapping[str, str]) -> BodyFormat:
    body = {key: value for key, value in old.items() if key != "fields"}
    body["renamed"] = {name: argument for name, argument in fields.items() if name != argument}
    body["needs"] = [old["fields"][argument] for argument in old.get("needs", ())]
    body["encodings"] = {
        name: {"styled": {"explode": False, **each["styled"]}} if "styled" in each else each
        for name, each in old.get("encodings", {}).items()
    }
    return msgspec.convert(body, BodyFormat)
