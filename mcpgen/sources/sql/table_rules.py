"""Applies `tables:` and the masks to a catalog, and closes the other routes to the same data."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...config.sql import TableConfig
from ...diagnostics import did_you_mean
from ...model import Skipped
from ...runtime.common.errors import ToolError
from ...runtime.common.sql.lineage import Origin
from ...runtime.common.sql.values import checked, conditions_of
from ...runtime.contract.backends.sql import Catalog, Column, Relation
from ..context import SourceContext
from .column_meanings import Meaning, Report, explain, table_key
from .grants import hide_unreadable
from .schema import Schema


@dataclass
class TableRules:
    filters: dict[str, dict[str, Any]] = field(default_factory=dict)
    withheld: dict[str, Skipped] = field(default_factory=dict)
    meanings: list[Meaning] = field(default_factory=list)


def apply_table_rules(schema: Schema, context: SourceContext) -> TableRules:
    catalog, rules = schema.catalog, TableRules()
    for table in catalog.values():
        for column in table.columns:
            column.masked = context.masks_field(column.name)
    for written, config in context.config.tables.items():
        if key := table_key(written, catalog):
            rules.meanings += _meanings(key, written, config, catalog, context)
            where = _configure(catalog[key], written, config, context)
            if "where" in config.model_fields_set:
                rules.filters[key] = {**rules.filters.get(key, {}), **where}
        else:
            suggestions = context.diagnostics.suggestions
            fix = suggestions.did_you_mean(written, catalog, "name a table that the DDL creates")
            if config.model_fields_set == {"columns"}:
                _report_meaning(context, (written,), "unknown-table", f"no table {written!r}", fix)
            else:
                _report_lost(context, (written,), "unknown-table", f"no table {written!r}", fix)
    for _ in range(2):  # A partition inherits computed columns, and a view may read a partition.
        for key in catalog:
            _inherit(key, schema, rules)
        for (key, name), origins in schema.origins.items():
            if key in catalog and (derived := catalog[key].find(name)):
                derived.hidden |= is_hidden(origins, catalog)
                derived.masked |= is_masked(origins, catalog, context)
    _allow_lookups(schema, context)
    for key, reads in schema.reads.items():
        filtered = sorted(t for t in reads if rules.filters.get(t) or t in rules.withheld)
        if filtered and key not in rules.filters:
            rules.withheld[key] = Skipped(
                key,
                f"this view would bypass the row filter on {filtered[0]}; "
                f"to offer it, give it a `where` of its own under `tables`, even an empty one",
            )
    for key, table in catalog.items():
        if not table.visible:
            rules.withheld[key] = Skipped(key, "all its columns are hidden")
    rules.withheld |= hide_unreadable(schema)
    return rules


def is_masked(origins: frozenset[Origin], catalog: Catalog, context: SourceContext) -> bool:
    by_name = any(context.masks_field(name) for _, name in origins)
    return by_name or any(column.masked for column in _columns(origins, catalog))


def is_hidden(origins: frozenset[Origin], catalog: Catalog) -> bool:
    return any(column.hidden for column in _columns(origins, catalog))


def _allow_lookups(schema: Schema, context: SourceContext) -> None:
    """A column such as `token` may be how rows are found, so it still matches exactly."""

    def with_derived(found: set[Origin]) -> set[Origin]:
        while more := {each for each, made in schema.origins.items() if made & found} - found:
            found = found | more
        return found

    own = {(key, each.name) for key, table in schema.catalog.items() for each in table.columns}
    masked = {each for each in own.union(*schema.origins.values()) if context.masks_field(each[1])}
    guessed = {each for each in masked if context.may_be_identifier(each[1])}
    allowed = with_derived(guessed) - with_derived(masked - guessed)
    for column in _columns(frozenset(allowed), schema.catalog):
        column.lookup = True


def _columns(origins: frozenset[Origin], catalog: Catalog) -> list[Column]:
    found = (catalog[key].find(name) for key, name in origins if key in catalog)
    return [column for column in found if column]


def _configure(
    table: Relation, written: str, config: TableConfig, context: SourceContext
) -> dict[str, Any]:
    """Marks the table's columns, and returns its row filter."""

    def column_at(name: str, section: str, place: str | int) -> Column | None:
        return _column_at(table, name, partial(_report_lost, context, (written, section, place)))

    def columns(section: str) -> list[Column]:
        names = enumerate(getattr(config, section))
        return [column for index, name in names if (column := column_at(name, section, index))]

    table.comment = config.description or table.comment
    if len(key := columns("key")) == len(config.key) > 0:
        table.key = tuple(column.name for column in key)
    for column in columns("hide"):
        column.hidden = True
    for column in columns("lookup"):
        column.lookup = True
    where = {}
    for name, condition in config.where.items():
        if filtered := column_at(name, "where", name):
            where[filtered.name] = condition
            try:
                check_constants(filtered, condition)
            except ToolError as error:
                location = context.locate("tables", written, "where", name)
                context.diagnostics.error("bad-value", error.message, location, "correct the value")
    return where


def _meanings(
    key: str, written: str, config: TableConfig, catalog: Catalog, context: SourceContext
) -> list[Meaning]:
    meanings = []
    for name, stated in config.columns.items():
        keys = (written, "columns", name)
        if column := _column_at(catalog[key], name, partial(_report_meaning, context, keys)):
            report = partial(_report_meaning, context, (*keys, "references"))
            meanings.append(explain(column, stated, catalog, report))
    return meanings


def _column_at(table: Relation, name: str, report: Report) -> Column | None:
    column = table.find(name)
    if column is None:
        fix = did_you_mean(name, (each.name for each in table.columns), "check the DDL")
        report("unknown-column", f"{table.name} has no column {name!r}", fix)
    return column


def _report_lost(
    context: SourceContext, keys: tuple[Any, ...], code: str, message: str, fix: str
) -> None:
    report = context.diagnostics.warn if context.lenient else context.diagnostics.error
    report(code, message, context.locate("tables", *keys), fix)


def _report_meaning(
    context: SourceContext, keys: tuple[Any, ...], code: str, message: str, fix: str
) -> None:
    """`columns` guards nothing, and `init` writes it for tables that may be dropped later."""
    if code == "bad-value":
        _report_lost(context, keys, code, message, fix)
    else:
        fix = f"remove the entry, or correct it: {fix}"
        context.diagnostics.warn(code, message, context.locate("tables", *keys), fix)


def check_constants(column: Column, condition: Any) -> None:
    for _, operand in conditions_of(condition):
        for value in operand if isinstance(operand, list) else [operand]:
            if not isinstance(value, dict) and "${" not in str(value):
                checked(value, column)


def _inherit(key: str, schema: Schema, rules: TableRules) -> None:
    """A partition holds its parent's rows, so it takes its parent's rules."""
    ancestors = list(schema.parents.get(key, ()))
    for parent in ancestors:
        ancestors += [other for other in schema.parents.get(parent, ()) if other not in ancestors]
        for inherited in schema.catalog[parent].columns:
            if column := schema.catalog[key].find(inherited.name):
                column.hidden |= inherited.hidden
                column.masked |= inherited.masked
                column.lookup |= inherited.lookup
        if rules.filters.get(parent):
            rules.filters[key] = {**rules.filters.get(key, {}), **rules.filters[parent]}
