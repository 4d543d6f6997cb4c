"""Turns the arguments that a model sees into those that the spec names.

Rules are keyed by the spec's name for a field. Each may hold:

- `name`: what the model calls it
- `hidden`: the model may not give it
- `default`, `value`, `caller`: what to send if it is absent, always, or from the caller's identity
- `type`: what such a value must be converted to; `secret`: the value is a credential
- `fields`: rules for what it holds; `create`: apply them even if it is absent
"""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from ..common.errors import ToolError
from ..common.exact_numbers import parse_number
from ..model.backend import Caller
from ..system.environment import Environment

Rules = Mapping[str, Mapping[str, Any]]


def to_spec_arguments(value: Any, rules: Rules, caller: Caller, environment: Environment) -> Any:
    if isinstance(value, list):
        return [to_spec_arguments(item, rules, caller, environment) for item in value]
    if not isinstance(value, dict):
        return value
    fields = _under_spec_names(value, rules)
    for name, rule in rules.items():
        if "value" in rule:
            fields[name] = _typed(_expanded(rule["value"], rule, environment), name, rule)
        elif "caller" in rule:
            fields[name] = _typed(caller.attribute(rule["caller"]), name, rule)
        elif "default" in rule and name not in fields:
            fields[name] = _typed(deepcopy(rule["default"]), name, rule)
        if rule.get("create") and fields.get(name) is None:
            fields[name] = {}
        if "fields" in rule and name in fields:
            fields[name] = to_spec_arguments(fields[name], rule["fields"], caller, environment)
    return fields


def _under_spec_names(given: dict[str, Any], rules: Rules) -> dict[str, Any]:
    spec_names = {rule["name"]: name for name, rule in rules.items() if "name" in rule}
    # An open object would let these through, and many services ignore letter case.
    hidden = {name.casefold() for name, rule in rules.items() if rule.get("hidden")}
    for name in given.keys() - spec_names.keys():
        rule = rules.get(name, {"hidden": name.casefold() in hidden})
        if rule.get("hidden") or "name" in rule:
            raise ToolError("invalid_arguments", f"{name} cannot be given. Leave it out.")
    return {spec_names.get(name, name): item for name, item in given.items()}


def _expanded(value: Any, rule: Mapping[str, Any], environment: Environment) -> Any:
    if isinstance(value, str):
        return environment.secret(value) if rule.get("secret") else environment.expand(value)
    if isinstance(value, list):
        return [_expanded(item, rule, environment) for item in value]
    if isinstance(value, dict):
        return {key: _expanded(item, rule, environment) for key, item in value.items()}
    return value


def _typed(value: Any, name: str, rule: Mapping[str, Any]) -> Any:
    wanted = rule.get("type")
    if wanted == "string" and type(value) is int:
        return str(value)
    if wanted not in ("number", "boolean") or not isinstance(value, str):
        return value
    booleans = {"true": True, "false": False}
    converted = parse_number(value) if wanted == "number" else booleans.get(value.lower())
    if converted is None:
        message = f"The server's own value for {name} is not a {wanted}. Tell the user."
        raise ToolError("not_configured", message)
    return converted
