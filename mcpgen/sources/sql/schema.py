"""Turns a script's drafts into a catalog: names, keys, references and the columns of views."""

from collections import Counter
from dataclasses import dataclass, field

from ...runtime.common.sql.lineage import Origin
from ...runtime.contract.backends.sql import Catalog, Dialect
from .ddl.definitions import Draft
from .ddl.grants import Grants
from .ddl.statements import Script
from .views import Views


@dataclass
class Schema:
    catalog: Catalog = field(default_factory=dict)
    origins: dict[Origin, frozenset[Origin]] = field(default_factory=dict)
    """What a view's or a computed column is made from. Each comes after those that it reads."""
    reads: dict[str, set[str]] = field(default_factory=dict)
    """The tables that each view reads."""
    parents: dict[str, list[str]] = field(default_factory=dict)
    checks: dict[str, list[str]] = field(default_factory=dict)
    """The conditions of each table's check constraints."""
    grants: dict[str, Grants] = field(default_factory=dict)
    """For the tables on which the account may not do everything."""


def finish(script: Script) -> Schema:
    repeats = Counter(draft.relation.name for draft in script.drafts)
    keys = {
        draft: (
            f"{draft.relation.schema}.{draft.relation.name}"
            if draft.relation.schema and repeats[draft.relation.name] > 1
            else draft.relation.name
        )
        for draft in script.drafts
    }
    schema = Schema({key: draft.relation for draft, key in keys.items()})
    for draft, key in keys.items():
        for name, words in draft.formulas.items():
            used = (column for word in words if (column := draft.relation.find(word)))
            schema.origins[key, name] = frozenset((key, column.name) for column in used)
    views = Views(script, schema.catalog, {key: d for d, key in keys.items() if d.query})
    views.derive()
    schema.origins |= views.origins
    schema.reads = views.reads
    for draft, key in keys.items():
        _settle_key(draft, script.dialect)
        parents = (keys[parent] for parent in draft.parents if parent in keys)
        schema.parents[key] = [parent for parent in parents if parent in schema.catalog]
        schema.checks[key] = [condition for _, condition in draft.checks]
        if draft.grants is not None and key in schema.catalog:
            schema.grants[key] = draft.grants
        for name, (path, target_name) in draft.links.items():
            column, target = draft.relation.find(name), script.find(path)
            if column and target and keys[target] in schema.catalog:
                found = target.relation.find(target_name or "".join(target.relation.key[:1]))
                column.references = (keys[target], found.name) if found else None
    return schema


def _settle_key(draft: Draft, dialect: Dialect) -> None:
    relation = draft.relation
    columns = relation.key_columns if len(relation.key_columns) == len(relation.key) else []
    relation.key = tuple(column.name for column in columns)
    for column in columns:
        row_id = dialect == "sqlite" and len(columns) == 1 and column.type == "integer"
        column.identity |= row_id
        column.nullable &= dialect == "sqlite" and not row_id  # SQLite lets other keys be NULL.
