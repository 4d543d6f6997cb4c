"""Changes to a tool that both builds have."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import msgspec

from ...changes.change import Change
from ...changes.fields import Difference, Judges, differences, field_changes, noted, ranked, skipped
from ...changes.limit_changes import limit
from ...phrases import listed, shown
from ...runtime.contract.backends.sql import QueryBinding
from ...runtime.contract.base import RISKS
from ...runtime.contract.details import Paging
from .argument_changes import Comparisons, argument_changes
from .builds import BuiltTool
from .pairing import Pair
from .placement import placement_of
from .server_changes import policy


def tool_changes(old: BuiltTool, new: BuiltTool, comparisons: Comparisons) -> Iterator[Change]:
    yield from field_changes(new.name, old.entry, new.entry, ENTRY)
    yield from field_changes(new.name, old.details, new.details, DETAILS)
    yield from _request_changes(old, new)
    if (before := _expected_rows(old)) != (after := _expected_rows(new)) and before and after:
        message = f"its steps' expect_rows were {shown(before)}, are {shown(after)}"
        yield Change("query-changed", new.name, message, ["expect_rows", after])
    if found := list(argument_changes(old, new, comparisons)):
        yield from found
        return
    # These two restate the arguments, so they are reported only if those stayed.
    if old.entry.description != new.entry.description:
        yield Change("description-changed", new.name, "its description changed")
    if _placement(old) != _placement(new):
        yield Change("operation-changed", new.name, "its request is put together differently")


def tool_limit_changes(pairs: Iterable[Pair]) -> Iterator[Change]:
    """One line of an overlay can move a limit of every tool, so equal changes are one."""
    alike: dict[Difference, list[str]] = {}
    for old, new in pairs:
        for field in (
            *differences("tools", old.entry.limits, new.entry.limits),
            *differences("tools", old.entry.budgets, new.entry.budgets),
        ):
            alike.setdefault(field, []).append(new.name)
    for field, names in alike.items():
        (change,) = limit(field)
        if len(names) == 1:
            yield replace(change, subject=names[0])
        else:
            message = f"{change.message} for {listed(sorted(names))}"
            yield replace(change, message=message, facts=[change.facts, sorted(names)])


def _placement(tool: BuiltTool) -> object:
    return placement_of(tool.call, tool.details.binding or {}, tool.details.parameters)


def _expected_rows(tool: BuiltTool) -> list[int | None]:
    if tool.request_kind != "Query":
        return []
    return [step.expect_rows for step in msgspec.convert(tool.details.binding, QueryBinding).steps]


def _request_changes(old: BuiltTool, new: BuiltTool) -> Iterator[Change]:
    after = new.request
    if old.request == after:
        return
    message = f"it now calls {new.entry.operation}, in place of {old.entry.operation}"
    if old.request_kind == new.request_kind == "Query":
        yield Change("query-changed", new.name, f"its SQL is now {shown(after[1])}", after)
        message = "its new SQL changes data"
        if old.entry.risk != "read":
            return
    if new.entry.risk != "read":
        yield Change("write-exposed", new.name, message, after)
    elif new.request_kind != "Query":
        yield Change("operation-changed", new.name, message, after)


def _name(field: Difference) -> Iterator[Change]:
    yield Change("tool-renamed", field.old, f"is now named {field.new}", field.new)


def _roles(field: Difference) -> Iterator[Change]:
    """Roles that come or go altogether are the server's change."""
    if field.old is None or field.new is None:
        return
    for role in {*field.new} - {*field.old}:
        yield Change("roles-widened", field.subject, f"the role {role} may now call it", role)
    for role in {*field.old} - {*field.new}:
        message = f"the role {role} may no longer call it"
        yield Change("roles-narrowed", field.subject, message, role)


def _scopes(field: Difference) -> Iterator[Change]:
    for scope in {*field.old} - {*field.new}:
        yield Change("scope-dropped", field.subject, f"it no longer needs the scope {scope}", scope)
    for scope in {*field.new} - {*field.old}:
        yield Change("scope-required", field.subject, f"it now needs the scope {scope}", scope)


def _checklist(field: Difference) -> Iterable[Change]:
    message = "its confirmation no longer shows a checklist"
    return noted(field) if field.new else [Change("checklist-dropped", field.subject, message)]


def _job(field: Difference) -> Iterable[Change]:
    if field.old and field.new:
        return noted(field)
    message = f"it {'now' if field.new else 'no longer'} answers with a job"
    return [Change("result-changed", field.subject, message, bool(field.new))]


def _reply(field: Difference) -> Iterator[Change]:
    return field_changes(field.subject, field.old, field.new, REPLY)


def _reply_change(field: Difference, old: Any, new: Any, *, breaks: bool) -> Change:
    kind = "result-changed" if breaks else "setting-changed"
    return Change(
        kind, field.subject, f"{field.key} was {shown(old)}, is {shown(new)}", field.facts
    )


def _select(field: Difference) -> Iterator[Change]:
    change = _reply_change(field, field.old, field.new, breaks=True)
    yield replace(change, facts=[field.old, field.new])


def _parse(field: Difference) -> Iterator[Change]:
    yield _reply_change(field, field.old, field.new, breaks=True)


def _merge(field: Difference) -> Iterable[Change]:
    message = "it no longer merges, so the fields that a caller leaves out may be cleared"
    return noted(field) if field.new else [Change("merge-dropped", field.subject, message)]


def _error_rule(field: Difference) -> Iterator[Change]:
    """Without its earlier `error_when`, a failure may pass for data."""
    breaks = field.key == "error_when" and bool(field.old)
    yield _reply_change(field, field.old, field.new, breaks=breaks)


def _paging(field: Difference) -> Iterator[Change]:
    """Without its earlier `paging`, items may go missing."""
    field = replace(field, old=_stated_paging(field.old), new=_stated_paging(field.new))
    old, new = _shown_paging(field.old), _shown_paging(field.new)
    if old == new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        old, new = _differing(old, new), _differing(new, old)
    yield _reply_change(field, old, new, breaks=bool(field.old) or field.new is False)


def _stated_paging(paging: Paging | bool) -> Paging | bool | None:
    """Without what a build adds of its own accord."""
    if isinstance(paging, Paging):
        return msgspec.structs.replace(paging, first_is_assumed=False)
    return None if paging else False


def _shown_paging(paging: Paging | bool | None) -> Any:
    """Without its parameters' types and bounds, whose changes are the arguments'."""
    if not isinstance(paging, Paging):
        return paging
    fields = msgspec.to_builtins(paging).items()
    return {key: value["path"] if isinstance(value, dict) else value for key, value in fields}


def _differing(one: dict[str, Any], other: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in one.items() if value != other.get(key)}


REPLY: Judges = {
    "parse": _parse,
    "select": _select,
    "error_when": _error_rule,
    "error_message": _error_rule,
    "paging": _paging,
    # These show in its arguments and its limits.
    **dict.fromkeys(("arguments", "item_cap"), skipped),
}
DETAILS: Judges = {
    "reply": _reply,
    "merge": _merge,
    **dict.fromkeys(("purpose", "record"), skipped),  # These restate its description and request.
    "reply_fields": skipped,  # Compared together with the masks.
    # Compared as its arguments and its request.
    **dict.fromkeys(("schema", "definitions", "rules", "parameters", "binding"), skipped),
}
ENTRY: Judges = {
    "name": _name,
    "risk": ranked(RISKS, "risk-lowered", "risk-raised"),
    "policy": policy,
    "roles": _roles,
    "scopes": _scopes,
    "checklist": _checklist,
    "job": _job,
    # Compared as its arguments and its description, and with the limits of the other tools.
    **dict.fromkeys(("input_schema", "description", "use_when", "avoid_when"), skipped),
    **dict.fromkeys(("limits", "budgets"), skipped),
    # These say where it came from, and its request shows what that changes.
    **dict.fromkeys(("source", "operation", "aliases", "function"), skipped),
    **dict.fromkeys(("table", "describes_tables", "always_listed"), skipped),
}
