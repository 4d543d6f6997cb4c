"""Changes to what a model may, must and cannot give a tool."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...phrases import shown
from ...runtime.common.schemas import branches
from .builds import BuiltTool
from .changes import Change, is_identical
from .schemas import SchemaComparison

_FIXING = ("value", "caller")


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


def _rules(tool: BuiltTool) -> Mapping[str, Any]:
    """The overlay's `params`, and the fixed parameters of a named query in the same form."""
    params = tool.details.get("binding", {}).get("params", {}) if tool.request[0] == "Query" else {}
    fixed = {name: {"value": each["value"]} for name, each in params.items() if "value" in each}
    return fixed | dict(tool.details.get("rules", {}))


def _rule_changes(
    tool: BuiltTool, old: Mapping[str, Any], new: Mapping[str, Any], schemas: list[Any], at: str
) -> Iterator[Change]:
    """`schemas` are the new ones at this level. A fixed value may be secret, so none is shown."""
    for name in {**old, **new}:
        rule, now, path = old.get(name, {}), new.get(name, {}), at + name
        own = _field(tool, schemas, now.get("name", name))
        fixed, fixed_now = ({k: each[k] for k in _FIXING if k in each} for each in (rule, now))
        if own and (fixed or rule.get("hidden")):
            message = f"{path} was {'fixed' if fixed else 'hidden'}, and the model now chooses it"
            yield Change("argument-exposed", tool.name, message, path)
        elif fixed and not is_identical(fixed, fixed_now):
            message = f"the fixed value of {path} {'changed' if fixed_now else 'is no longer sent'}"
            yield Change("fixed-value-changed", tool.name, message, [path, fixed, fixed_now])
        elif not is_identical(rule.get("default"), now.get("default")):
            message = f"the default of {path} is now {shown(now.get('default'))}"
            yield Change("setting-changed", tool.name, message, path)
        inner = (each.get("fields", {}) for each in (rule, now))
        yield from _rule_changes(tool, next(inner), next(inner), own, f"{path}.")


def _field(tool: BuiltTool, schemas: list[Any], name: str) -> list[Any]:
    options = branches(schemas, tool.definitions)
    options += branches([option.get("items") for option in options], tool.definitions)
    return [each["properties"][name] for each in options if name in each.get("properties", {})]
