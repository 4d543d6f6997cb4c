"""Pairs the tools of two builds, and finds what changed in each."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from ...phrases import shown
from ...runtime.contract.base import RISKS
from .arguments import Comparisons, argument_changes
from .builds import BuiltTool, Json
from .changes import Change

Pair = tuple[BuiltTool, BuiltTool]
POLICIES = ("allow", "confirm", "approve", "deny")
_IDENTITIES: tuple[Callable[[Json], Hashable], ...] = (
    lambda entry: (entry["name"], entry["operation"]),
    lambda entry: (entry["source"], entry["operation"]),
    lambda entry: entry["name"],
)


def paired(
    old: list[BuiltTool], new: list[BuiltTool]
) -> tuple[list[Pair], list[BuiltTool], list[BuiltTool]]:
    """The pairs, the tools that went and those that came."""
    pairs: list[Pair] = []
    for identity in _IDENTITIES:
        waiting = {identity(tool.entry): tool for tool in new}
        pairs += [(t, waiting.pop(identity(t.entry))) for t in old if identity(t.entry) in waiting]
        taken = {id(tool) for pair in pairs for tool in pair}
        old, new = ([tool for tool in side if id(tool) not in taken] for side in (old, new))
    return pairs, old, new


def removal(tool: BuiltTool, new_entries: list[Json]) -> Change:
    reason = _withheld_reason(tool, new_entries)
    state = f"is now withheld: {reason}" if reason else "is gone"
    return Change("tool-removed", tool.name, f"{tool.entry['operation']} {state}")


def addition(tool: BuiltTool, old_entries: list[Json]) -> Change:
    operation, risk, policy = (tool.entry[key] for key in ("operation", "risk", "policy"))
    facts = [operation, risk, policy]
    if risk != "read":
        message = f"{operation} is now offered, with risk {risk} and policy {policy}"
        return Change("write-exposed", tool.name, message, facts)
    if tool.request[0] == "FreeQuery":
        return Change("tool-exposed", tool.name, "the model may now write its own queries", facts)
    if reason := _withheld_reason(tool, old_entries):
        return Change("tool-exposed", tool.name, f"{operation} was withheld: {reason}", facts)
    return Change("tool-added", tool.name, f"{operation} is a new read", facts)


def _withheld_reason(tool: BuiltTool, entries: list[Json]) -> str | None:
    same = (entry for key in _IDENTITIES for entry in entries if key(entry) == key(tool.entry))
    return next((entry.get("withheld") for entry in same), None)


def ranked_change(
    subject: str, key: str, order: tuple[str, ...], before: str, after: str
) -> Iterator[Change]:
    """For a risk or a policy, whose `order` goes from the loosest to the strictest."""
    if before != after:
        kinds = ("policy-tightened", "policy-loosened")
        kinds = ("risk-raised", "risk-lowered") if key == "risk" else kinds
        kind = kinds[order.index(after) < order.index(before)]
        yield Change(kind, subject, f"{key} was {before}, is {after}", [key, before, after])


def tool_changes(old: BuiltTool, new: BuiltTool, comparisons: Comparisons) -> Iterator[Change]:
    name, before, after = new.name, old.entry, new.entry
    if old.name != name:
        yield Change("tool-renamed", old.name, f"is now named {name}", name)
    yield from _request_changes(old, new)
    yield from ranked_change(name, "risk", RISKS, before["risk"], after["risk"])
    yield from ranked_change(name, "policy", POLICIES, before["policy"], after["policy"])
    yield from _guard_changes(name, before, after)
    found = list(argument_changes(old, new, comparisons))
    yield from found
    yield from _reply_changes(name, old.details.get("reply", {}), new.details.get("reply", {}))
    if bool(before.get("job")) != bool(after.get("job")):
        message = f"it {'now' if after.get('job') else 'no longer'} answers with a job"
        yield Change("result-changed", name, message, bool(after.get("job")))
    # A description restates the arguments and the row cap.
    if before["description"] != after["description"] and not found:
        yield Change("description-changed", name, "its description changed")
    if _request_binding(old) != _request_binding(new) and not found:
        yield Change("operation-changed", name, "its request is put together differently")
    for key in ("checklist", "job", "summarize"):
        is_reported = key != "summarize" and not (before.get(key) and after.get(key))
        if before.get(key) != after.get(key) and not is_reported:
            yield Change("setting-changed", name, f"its {key} changed", key)


def _request_binding(tool: BuiltTool) -> Json:
    return {key: value for key, value in tool.details.get("binding", {}).items() if key != "reply"}


def _reply_changes(name: str, old: Json, new: Json) -> Iterator[Change]:
    """Without `paging` items go missing, and without `error_when` failures pass for data."""
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if _stated(before) != _stated(after):
            breaks = (
                key == "select" or (before and key in ("paging", "error_when")) or after is False
            )
            kind = "result-changed" if breaks else "setting-changed"
            facts = [before, after] if key == "select" else [key, before, after]
            if isinstance(before, dict) and isinstance(after, dict):
                before, after = _differing(before, after), _differing(after, before)
            yield Change(kind, name, f"{key} was {shown(before)}, is {shown(after)}", facts)


def _stated(setting: Any) -> Any:
    """Paging also notes its parameters' types and bounds, whose changes are the arguments'."""
    if not isinstance(setting, dict):
        return setting
    return {
        key: value["path"] if key in ("position", "size") else value
        for key, value in setting.items()
        if key != "first_is_assumed"
    }


def _differing(one: Json, other: Json) -> Json:
    others = _stated(other)
    return {key: value for key, value in _stated(one).items() if value != others.get(key)}


def _request_changes(old: BuiltTool, new: BuiltTool) -> Iterator[Change]:
    before, after = _normalised(old.request), _normalised(new.request)
    if before == after:
        return
    message = f"it now calls {new.entry['operation']}, in place of {old.entry['operation']}"
    if before[0] == after[0] == "Query":
        yield Change("query-changed", new.name, f"its SQL is now {shown(after[1])}", after)
        message = "its new SQL changes data"
        if old.entry["risk"] != "read":
            return
    if new.entry["risk"] != "read":
        yield Change("write-exposed", new.name, message, after)
    elif after[0] != "Query":
        yield Change("operation-changed", new.name, message, after)


def _normalised(request: list[Any]) -> list[str]:
    """Only indentation is left out: a line's end closes a SQL comment."""
    lines = (map(str.strip, str(part).splitlines()) for part in request)
    return ["\n".join(filter(None, each)) for each in lines]


def _guard_changes(name: str, before: Json, after: Json) -> Iterator[Change]:
    def only_in(one: Json, other: Json, key: str) -> list[str]:
        return [item for item in one.get(key, ()) if item not in other.get(key, ())]

    # Roles that come or go altogether are the server's change.
    if "roles" in before and "roles" in after:
        for role in only_in(after, before, "roles"):
            yield Change("roles-widened", name, f"the role {role} may now call it", role)
        for role in only_in(before, after, "roles"):
            yield Change("roles-narrowed", name, f"the role {role} may no longer call it", role)
    for scope in only_in(before, after, "scopes"):
        yield Change("scope-dropped", name, f"it no longer needs the scope {scope}", scope)
    for scope in only_in(after, before, "scopes"):
        yield Change("scope-required", name, f"it now needs the scope {scope}", scope)
    if before.get("checklist") and not after.get("checklist"):
        yield Change("checklist-dropped", name, "its confirmation no longer shows a checklist")
