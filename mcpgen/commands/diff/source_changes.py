"""Changes to what every source has. The rest is for its kind to compare."""

from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from ...changes.change import BuiltSource, Change
from ...changes.fields import Difference, Judges, field_changes, noted, skipped
from ...changes.limit_changes import limit, limits
from ...folder import ServerFolder
from ...runtime.common.variables import variables_in
from ...sources.kinds import kind_of_settings


def source_changes(
    old: ServerFolder, new: ServerFolder, old_name: str, name: str
) -> Iterator[Change]:
    before, after = _built(old, old_name), _built(new, name)
    yield from field_changes(name, before.settings, after.settings, SOURCE)
    yield from kind_of_settings(after.settings).compare(before, after)
    known = old.settings.variables
    connection = structs.asdict(after.settings) | {"spec": None}
    for variable, default in variables_in(connection).items():
        if default is None and known.get(variable, "") is not None:
            yield Change("variable-required", name, f"{variable} must now be set", variable)


def _built(server: ServerFolder, name: str) -> BuiltSource:
    tools = tuple(tool for tool in server.offered if tool.source == name)
    return BuiltSource(name, server.settings.sources[name], server.path / "sources" / name, tools)


def _breaker(field: Difference) -> Iterator[Change]:
    return field_changes(field.subject, field.old, field.new, BREAKER)


def _failures(field: Difference) -> Iterator[Change]:
    """0 turns the breaker off."""
    return limit(
        Difference(field.subject, "breaker.failures", field.old or None, field.new or None)
    )


def _from_spec(field: Difference) -> Iterator[Change]:
    """The message names the overlay's key."""
    message = f"its {field.key.removeprefix('spec_')} changed"
    return (replace(change, message=message) for change in noted(field))


BREAKER: Judges = {"failures": _failures}
SOURCE: Judges = {
    "budgets": limits,
    "breaker": _breaker,
    "spec_url": _from_spec,
    "spec_auth": _from_spec,
    "spec": skipped,
}
