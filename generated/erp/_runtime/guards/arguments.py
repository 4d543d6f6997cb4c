"""Checks the arguments that a model gives, and turns them into those that the spec names."""

from copy import deepcopy
from typing import Any

from msgspec import UNSET

from ..common.consent_arguments import split_consent
from ..common.errors import ToolError
from ..common.exact_numbers import parse_number
from ..contract.details import ArgumentRule, Rules
from ..model.caller import Caller
from ..model.stages import Allowed, Validated
from ..system.environment import Environment
from .masked_arguments import holds_mask, masked_refusal


def validate(allowed: Allowed, environment: Environment) -> Validated:
    tool_call, tool = allowed.tool_call, allowed.tool
    offered: dict[str, str] = {}
    if tool_call.continues is None:
        tool_call.arguments, offered = split_consent(tool_call.arguments)
    arguments = tool.validator.check(tool_call.arguments)
    if (own := tool.details.reply.arguments) and not arguments.keys().isdisjoint(own):
        arguments = {name: value for name, value in arguments.items() if name not in own}
    if tool.risk != "read" and holds_mask(arguments):
        request = tool.implementation.request(arguments)
        raise masked_refusal(request, is_merged=tool.details.merge is not None)
    if rules := tool.details.rules:
        arguments = _to_spec(arguments, rules, tool_call.context.caller, environment)
        tool_call.quoted.append(arguments)
    return Validated(tool_call, tool, arguments, offered)


def _to_spec(value: Any, rules: Rules, caller: Caller, environment: Environment) -> Any:
    if isinstance(value, list):
        return [_to_spec(item, rules, caller, environment) for item in value]
    if not isinstance(value, dict):
        return value
    fields = _under_spec_names(value, rules)
    for name, rule in rules.items():
        if rule.value is not UNSET:
            fields[name] = _typed(_expanded(rule.value, rule, environment), name, rule)
        elif rule.caller:
            fields[name] = _typed(caller.attribute(rule.caller), name, rule)
        elif rule.default is not UNSET and name not in fields:
            fields[name] = _typed(deepcopy(rule.default), name, rule)
        if rule.create and fields.get(name) is None:
            fields[name] = {}
        if rule.fields and name in fields:
            fields[name] = _to_spec(fields[name], rule.fields, caller, environment)
    return fields


def _under_spec_names(given: dict[str, Any], rules: Rules) -> dict[str, Any]:
    spec_names = {rule.name: name for name, rule in rules.items() if rule.name}
    # An open object would let these through, and many services ignore letter case.
    hidden = {name.casefold() for name, rule in rules.items() if rule.hidden}
    for name in given.keys() - spec_names.keys():
        rule = rules.get(name) or ArgumentRule(hidden=name.casefold() in hidden)
        if rule.hidden or rule.name:
            raise ToolError("invalid_arguments", f"{name} cannot be given. Leave it out.")
    return {spec_names.get(name, name): item for name, item in given.items()}


def _expanded(value: Any, rule: ArgumentRule, environment: Environment) -> Any:
    if isinstance(value, str):
        return environment.secret(value) if rule.secret else environment.expand(value)
    if isinstance(value, list):
        return [_expanded(item, rule, environment) for item in value]
    if isinstance(value, dict):
        return {key: _expanded(item, rule, environment) for key, item in value.items()}
    return value


def _typed(value: Any, name: str, rule: ArgumentRule) -> Any:
    wanted = rule.type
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
