"""Applies `tables.T.columns`: what a column holds, what its codes mean and what it refers to."""

from collections.abc import Callable
from dataclasses import dataclass

from ...config.columns import ColumnConfig
from ...diagnostics import did_you_mean
from ...runtime.contract.backends.sql import Catalog, Column, find_table, spelling

Report = Callable[[str, str, str], None]
"""Takes a finding's code, message and fix."""


@dataclass(frozen=True)
class Meaning:
    column: Column
    names_reference: bool


def table_key(written: str, catalog: Catalog) -> str | None:
    """The table that an overlay means by `orders` or `sales.orders`."""
    if written in catalog:
        return written
    qualifier, _, name = written.rpartition(".")
    return spelling(written, catalog) or find_table(catalog, name, qualifier)


def explain(column: Column, config: ColumnConfig, catalog: Catalog, report: Report) -> Meaning:
    if config.description is not None:
        column.comment = config.description
    column.codes = config.values
    if config.references:
        column.references = _target(config.references, catalog, report)
    return Meaning(column, bool(config.references))


def write_notes(meanings: list[Meaning], catalog: Catalog, has_role_limits: bool) -> None:
    """Words each meaning for tool schemas, once it is known what a model may see."""
    for meaning in meanings:
        column = meaning.column
        sentences = [column.comment.strip()]
        if column.codes:
            codes = (f"{code} = {text}" if text else code for code, text in column.codes.items())
            sentences.append(f"Values: {'; '.join(codes)}.")
        # One schema serves every caller, so it must not name what a role hides.
        if meaning.names_reference and column.references and not has_role_limits:
            key, name = column.references
            target = catalog[key].find(name)
            if catalog[key].described and target and not target.hidden:
                sentences.append(f"Refers to {key}.{name}.")
        if sentences[1:] and sentences[0][-1:] not in ("", *".!?。！？"):
            sentences[0] += "."
        column.note = " ".join(filter(None, sentences))


def _target(written: str, catalog: Catalog, report: Report) -> tuple[str, str] | None:
    # Either name may hold a dot.
    splits = [(written[:at], written[at + 1 :]) for at, char in enumerate(written) if char == "."]
    places = [(key, name) for table, name in splits if (key := table_key(table, catalog))]
    for key, name in places:
        if column := catalog[key].find(name):
            return key, column.name
    if places:
        key, name = places[-1]
        fix = did_you_mean(name, (each.name for each in catalog[key].columns), "check the DDL")
        report("unknown-column", f"{key} has no column {name!r}", fix)
    elif splits:
        fix = did_you_mean(splits[-1][0], catalog, "name a table that the DDL creates")
        report("unknown-table", f"no table {splits[-1][0]!r}", fix)
    else:
        report("bad-value", f"{written!r} names no column", "write it as table.column")
    return None
