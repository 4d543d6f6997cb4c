"""Finds each tool of one build in the other, and says what it means that one came or went."""

from collections.abc import Callable, Hashable, Sequence

from ...changes.change import Change
from ...runtime.contract.catalog import ToolEntry
from .builds import BuiltTool

Pair = tuple[BuiltTool, BuiltTool]
_IDENTITIES: tuple[Callable[[ToolEntry], Hashable], ...] = (
    lambda entry: (entry.name, entry.operation),
    lambda entry: (entry.source, entry.operation),
    lambda entry: entry.name,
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


def removal(tool: BuiltTool, new_entries: Sequence[ToolEntry]) -> Change:
    reason = _withheld_reason(tool, new_entries)
    state = f"is now withheld: {reason}" if reason else "is gone"
    return Change("tool-removed", tool.name, f"{tool.entry.operation} {state}")


def addition(tool: BuiltTool, old_entries: Sequence[ToolEntry]) -> Change:
    operation, risk, policy = tool.entry.operation, tool.entry.risk, tool.entry.policy
    facts = [operation, risk, policy]
    if risk != "read":
        message = f"{operation} is now offered, with risk {risk} and policy {policy}"
        return Change("write-exposed", tool.name, message, facts)
    if tool.request_kind == "FreeQuery":
        return Change("tool-exposed", tool.name, "the model may now write its own queries", facts)
    if reason := _withheld_reason(tool, old_entries):
        return Change("tool-exposed", tool.name, f"{operation} was withheld: {reason}", facts)
    return Change("tool-added", tool.name, f"{operation} is a new read", facts)


def _withheld_reason(tool: BuiltTool, entries: Sequence[ToolEntry]) -> str | None:
    same = (entry for key in _IDENTITIES for entry in entries if key(entry) == key(tool.entry))
    return next((entry.withheld for entry in same), None)
