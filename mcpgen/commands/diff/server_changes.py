"""Changes to what holds for a whole server."""

from collections.abc import Iterator
from typing import get_args

import msgspec

from ...changes.change import Change
from ...changes.fields import Difference, Judges, field_changes, noted, ranked, skipped
from ...changes.limit_changes import limit, limits
from ...phrases import shown
from ...runtime.common.field_names import MaskedNames
from ...runtime.contract.base import Policy
from ...runtime.contract.names import builtin_name
from ...runtime.contract.settings import Settings
from .access_changes import access_changes


def server_changes(old: Settings, new: Settings) -> Iterator[Change]:
    yield from field_changes("server", old, new, SETTINGS)
    for tool in _file_tools(new) - _file_tools(old):
        yield Change("write-exposed", tool, "the model may now write files on the server")
    for tool in _file_tools(old) - _file_tools(new):
        yield Change("tool-removed", tool, "the model may no longer write such files")


def _file_tools(settings: Settings) -> set[str]:
    exports = settings.exports
    names = {"export_result": exports, "write_report": exports and exports.reports}
    return {builtin_name(settings.prefix, name) for name in names if names[name]}


def _name(field: Difference) -> Iterator[Change]:
    yield Change("server-renamed", field.old, f"is now named {field.new}", field.new)


def _listing(field: Difference) -> Iterator[Change]:
    message = f"was {field.old}, is {field.new}; register the server again"
    yield Change("listing-changed", "listing", message, field.new)


def _policies(field: Difference) -> Iterator[Change]:
    return field_changes("policy", field.old, field.new, POLICIES)


def _jobs(field: Difference) -> Iterator[Change]:
    yield from noted(field)
    if field.old and field.new:
        yield from field_changes("jobs", field.old, field.new, JOBS)


def _mask(field: Difference) -> Iterator[Change]:
    for kind, verb, one, other in (
        ("mask-dropped", "no longer", field.old, field.new),
        ("mask-added", "now", field.new, field.old),
    ):
        # A wider glob may have taken a name's place.
        still_masked = MaskedNames(other.fields, other.reveal).covers
        names = [name for name in one.fields if not still_masked(name)]
        names += [name for name in other.reveal if name not in one.reveal]
        for name in names:
            yield Change(kind, "mask", f"the field {name} is {verb} masked", ["field", name])
        for pattern in one.patterns:
            if pattern not in other.patterns:
                message = f"the pattern {shown(msgspec.to_builtins(pattern))} is {verb} masked"
                yield Change(kind, "mask", message, ["pattern", pattern])
    yield from field_changes("mask", field.old, field.new, MASK)


def _roles(field: Difference) -> Iterator[Change]:
    """What each role may call is compared tool by tool."""
    if not field.new:
        message = "there are none now, so every caller gets every tool"
        yield Change("roles-widened", "roles", message)
    elif not field.old:
        yield Change("roles-narrowed", "roles", "a caller without a role now gets no tool")


def _texts(field: Difference) -> Iterator[Change]:
    for name in field.old.keys() - field.new.keys():
        yield Change("reading-removed", name, f"is no longer among the {field.key}")


policy = ranked(get_args(Policy), "policy-loosened", "policy-tightened")
POLICIES: Judges = {
    "write": policy,
    "danger": policy,
    "fallback": ranked(("host", "token", "deny"), "policy-loosened", "policy-tightened"),
    "confirm_timeout": limit,
    "approval_timeout": limit,
}
JOBS: Judges = {"timeout": limit, "per_caller": limit, "workers": limit}
MASK: Judges = {"fields": skipped, "patterns": skipped, "reveal": skipped}
SETTINGS: Judges = {
    "name": _name,
    "listing": _listing,
    "budgets": limits,
    "policy": _policies,
    "jobs": _jobs,
    "mask": _mask,
    "roles": _roles,
    "access": access_changes,
    "prompts": _texts,
    "resources": _texts,
    # Compared source by source, and tool by tool.
    "sources": skipped,
    "variables": skipped,
    "tool_limits": skipped,
    "describe": skipped,
    # These tell only how and where it was built.
    "format": skipped,
    "overlay_folder": skipped,
}
