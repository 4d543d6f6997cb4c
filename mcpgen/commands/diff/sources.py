"""Changes to one source: its budgets, its connection and its tables."""

import math
from collections.abc import Iterator

from ...folder import ServerFolder
from ...runtime.common.variables import variables_in
from ..lint.credentials import with_defaults
from .builds import Json, tables_of
from .changes import Change, is_identical
from .limits import limit_changes

_CONNECTION = ("url", "spec_url", "auth", "spec_auth", "headers", "soap_headers", "tls", "proxy")


def source_changes(
    old: ServerFolder, new: ServerFolder, old_name: str, name: str
) -> Iterator[Change]:
    before, after = old.settings["sources"][old_name], new.settings["sources"][name]
    yield from limit_changes(name, _limits(before), _limits(after))
    if _verifies(before) and not _verifies(after):
        yield Change("tls-loosened", name, "the service's certificate is no longer verified")
    if (_scheme(before), _scheme(after)) == ("https", "http"):
        yield Change("tls-loosened", name, "its address went from https to http", "http")
    if _resends_writes(after) and not _resends_writes(before):
        message = "a write is now sent again when its login has expired"
        yield Change("policy-loosened", name, message, "resend_writes")
    # Addresses and headers may hold credentials, so only their keys are named.
    for key in _CONNECTION:
        if before.get(key) != after.get(key):
            yield Change("setting-changed", name, f"its {key.removeprefix('spec_')} changed", key)
    known = old.settings["variables"]
    for variable, default in variables_in([after.get(key) for key in _CONNECTION]).items():
        if default is None and known.get(variable, "") is not None:
            yield Change("variable-required", name, f"{variable} must now be set", variable)
    tables, new_tables = tables_of(old, old_name), tables_of(new, name)
    for key in tables.keys() & new_tables.keys():
        subject = f"{name}.{key}"
        yield from _column_changes(subject, tables[key], new_tables[key])
        filters = (each["spec"].get("filters", {}).get(key, {}) for each in (before, after))
        yield from _filter_changes(subject, *filters)


def _limits(source: Json) -> Json:
    return dict(source["budgets"]) | {
        "max_rows": source["spec"].get("max_rows"),
        "breaker.failures": source["breaker"]["failures"] or None,
    }


def _verifies(source: Json) -> bool:
    return bool((source.get("tls") or {}).get("verify", True))


def _scheme(source: Json) -> str:
    return with_defaults(source["url"] or source["spec_url"] or "").partition(":")[0].lower()


def _resends_writes(source: Json) -> bool:
    return any(entry.get("resend_writes") for entry in source.get("auth") or ())


def _column_changes(subject: str, table: Json, new_table: Json) -> Iterator[Change]:
    old, new = ({each["name"]: each for each in t.get("columns", ())} for t in (table, new_table))
    is_offered = all(each.get("described", True) for each in (table, new_table))
    for name in {**old, **new}:
        before, after = old.get(name), new.get(name)
        was_visible, is_visible = (each and not each.get("hidden") for each in (before, after))
        if before and after and is_visible:
            if not was_visible:
                yield Change("column-exposed", subject, f"{name} is no longer hidden", name)
            elif after.get("masked") and after.get("lookup") and not _is_filterable(before):
                message = f"the masked column {name} can now be matched"
                yield Change("column-exposed", subject, message, [name, "lookup"])
            if is_offered and was_visible:
                yield from _type_changes(subject, before, after)
        elif is_offered and was_visible:
            message = f"{name} is {'now hidden' if after else 'gone'}"
            yield Change("column-removed", subject, message, name)
        elif is_offered and is_visible:
            yield Change("column-added", subject, f"results now hold {name}", name)


def _type_changes(subject: str, old: Json, new: Json) -> Iterator[Change]:
    name, before, after = new["name"], old.get("type"), new.get("type")
    if before and after and before != after:
        rounds = new.get("scale", math.inf) < old.get("scale", math.inf)
        breaks = rounds or old.get("kind") != new.get("kind")
        kind = "result-changed" if breaks else "setting-changed"
        yield Change(kind, subject, f"{name} was {before}, is {after}", [name, before, after])


def _is_filterable(column: Json) -> bool:
    return bool(column.get("lookup") or not column.get("masked"))


def _filter_changes(subject: str, old: Json, new: Json) -> Iterator[Change]:
    for column in {**old, **new}:
        if column not in old:
            yield Change("setting-changed", subject, f"rows are now filtered by {column}", column)
        elif column not in new or not is_identical(old[column], new[column]):
            message = f"the row filter on {column} {'changed' if column in new else 'is gone'}"
            yield Change("filter-changed", subject, message, [column, old[column], new.get(column)])
