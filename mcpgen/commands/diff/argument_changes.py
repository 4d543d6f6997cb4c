"""Changes to what a model may, must and cannot give a tool."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import UNSET

from ...changes.change import Change, is_identical
from ...changes.fields import Judges, field_changes, skipped
from ...phrases import shown
from ...runtime.common.schemas import branches
from ...runtime.contract.details import ArgumentRule
from .builds import BuiltTool
from .schemas import SchemaComparison

Rules = Mapping[str, ArgumentRule]
# These are compared together, and a new name shows in the schema.
RULE: Judges = dict.fromkeys(("name", "hidden", "default", "value", "caller", "fields"), skipped)


class Comparisons:
    """One comparison for each two tables of definitions, which a source's tools all share."""

    def __init__(self) -> None:
        self._made: dict[tuple[int, int], SchemaComparison] = {}

    def between(self, old: BuiltTool, new: BuiltTool) -> SchemaComparison:
        fresh = SchemaComparison(old.definitions, new.definitions)
        return self._made.setdefault((id(old.definitions), id(new.definitions)), fresh)


def argument_changes(old: BuiltTool, new: BuiltTool, comparisons: Comparisons) -> Iterator[Change]:
    yield from _rule_changes(new, _rules(old), _rules(new), [new.schema], "")
    reported = set()
    for path, loss in comparisons.between(old, new).losses(old.schema, new.schema):
        reported.add(path)
        place = f"argument {path}" if path else "the arguments"
        message = {
            "removed": f"{place} is gone",
            "required": f"{place} is now required",
            "narrowed": f"{place}: {loss.detail}",
        }[loss.kind]
        facts = [path, loss.rule, loss.old, loss.new]
        yield Change(f"argument-{loss.kind}", new.name, message, facts)
    # What the way back would lose is what this change adds.
    for path, loss in comparisons.between(new, old).losses(new.schema, old.schema):
        kind, text = {
            "removed": ("argument-added", "is new"),
            "required": ("argument-optional", "is now optional"),
            "narrowed": ("argument-widened", "takes more values"),
        }[loss.kind]
        if path not in reported:
            yield Change(kind, new.name, f"argument {path or 'object'} {text}", path)


def _rules(tool: BuiltTool) -> Rules:
    """The overlay's `params`, and the fixed parameters of a named query in the same form."""
    binding = tool.details.binding if tool.request_kind == "Query" else None
    params = (binding or {}).get("params", {}).items()
    fixed = {name: ArgumentRule(value=each["value"]) for name, each in params if "value" in each}
    return fixed | tool.details.rules


def _rule_changes(
    tool: BuiltTool, old: Rules, new: Rules, schemas: list[Any], at: str
) -> Iterator[Change]:
    """`schemas` are the new ones at this level. A fixed value may be secret, so none is shown."""
    for name in {**old, **new}:
        rule, now, path = old.get(name, ArgumentRule()), new.get(name, ArgumentRule()), at + name
        own = _field(tool, schemas, now.name or name)
        fixed, fixed_now = _fixed(rule), _fixed(now)
        if own and (fixed or rule.hidden):
            message = f"{path} was {'fixed' if fixed else 'hidden'}, and the model now chooses it"
            yield Change("argument-exposed", tool.name, message, path)
        elif fixed and not is_identical(fixed, fixed_now):
            message = f"the fixed value of {path} {'changed' if fixed_now else 'is no longer sent'}"
            yield Change("fixed-value-changed", tool.name, message, [path, fixed, fixed_now])
        elif not is_identical(_default(rule), _default(now)):
            message = f"the default of {path} is now {shown(_default(now))}"
            yield Change("setting-changed", tool.name, message, path)
        elif name in old and name in new:
            yield from field_changes(f"{tool.name}.{path}", rule, now, RULE)
        yield from _rule_changes(tool, rule.fields, now.fields, own, f"{path}.")


def _fixed(rule: ArgumentRule) -> dict[str, Any]:
    value = {} if rule.value is UNSET else {"value": rule.value}
    return value | ({"caller": rule.caller} if rule.caller else {})


def _default(rule: ArgumentRule) -> Any:
    return None if rule.default is UNSET else rule.default


def _field(tool: BuiltTool, schemas: list[Any], name: str) -> list[Any]:
    options = branches(schemas, tool.definitions)
    options += branches([option.get("items") for option in options], tool.definitions)
    return [each["properties"][name] for each in options if name in each.get("properties", {})]
