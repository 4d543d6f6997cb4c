"""Puts a SQL source's Spec together."""

import os
from dataclasses import dataclass
from pathlib import Path

import msgspec

from ...config import SourceConfig
from ...diagnostics import Diagnostics, Location, unusable
from ...model import Operation, Spec
from ...naming import snake_case, variable_name
from ...runtime.common.sql.address import DRIVERS, url_dialect
from ...runtime.common.variables import VARIABLE
from ...runtime.contract.backends.sql import SEED_FILE, TABLES_FILE, Dialect
from ...runtime.contract.sources import SqlOptions
from ..context import SourceContext
from .column_meanings import write_notes
from .ddl.dialects import recognise_dialect
from .ddl.scripts import read_script, statements_in
from .ddl.splitter import Statement
from .ddl.statements import Script
from .free_query import free_query_operation
from .grants import granted_operations
from .operations import describe_operation, table_operations
from .queries import query_operations
from .role_rules import role_limits
from .schema import Schema, finish
from .sqlite_files import is_database, mark_loose_columns, schema_script, seed_script
from .table_rules import TableRules, apply_table_rules


@dataclass(frozen=True)
class ReadSource:
    script: Script
    statements: list[Statement]
    dialect: Dialect
    """The database's, which may not be the script's."""


def read_source(path: Path, config: SourceConfig, diagnostics: Diagnostics) -> ReadSource:
    database_file = is_database(path)
    text = schema_script(path) if database_file else read_script(path, config.encoding)
    connects_to = url_dialect(VARIABLE.sub(lambda match: match[2] or "", config.url or ""))
    expected = "sqlite" if config.seed else connects_to
    written_in: Dialect = (
        "sqlite" if database_file else config.dialect or recognise_dialect(text, expected)
    )
    statements = statements_in(text, written_in, path)
    script = Script(path, written_in, diagnostics)
    script.read(statements)
    return ReadSource(script, statements, connects_to or expected or written_in)


def load(context: SourceContext) -> Spec:
    config, path = context.config, context.spec_path
    source = read_source(path, config, context.diagnostics)
    script, dialect, database_file = source.script, source.dialect, is_database(path)
    schema = finish(script)
    if not schema.catalog and not config.queries:
        causes = "".join(f"; {each.key}: {each.reason}" for each in script.skipped[:3])
        location = script.skipped[0].location if script.skipped else Location(path)
        message = f"the file creates no table or view that can be read{causes}"
        raise unusable("no-operations", message, location, "export the schema with CREATE TABLE")

    rules = apply_table_rules(schema, context)
    seed = seed_script(context, source.statements, dialect, database_file)
    mark_loose_columns(schema, path if database_file else None, seed)
    operations = _table_operations(schema, rules, context)
    skipped = [each.key for each in script.skipped]
    operations += query_operations(context, schema.catalog, dialect, skipped)
    if described := [key for key, table in schema.catalog.items() if table.described]:
        operations.append(describe_operation(described[0]))
    if config.free_query:
        operations.append(free_query_operation(context, schema.catalog, dialect))
    if config.free_query and context.masks_text:
        context.diagnostics.warn(
            "pattern-bypass",
            "`mask.patterns` sees only finished text, and `free_query` can take a value apart",
            context.locate("free_query"),
            "name the columns that hold such values under `mask.fields` or `hide`",
        )

    files = {TABLES_FILE: msgspec.json.format(msgspec.json.encode(schema.catalog)) + b"\n"}
    if seed:
        files[SEED_FILE] = seed.encode()
    default = ""
    if seed:
        default = f":-sqlite:///{snake_case(context.name) or 'data'}.db"
    elif database_file:
        # No relative path leads to another drive or to a share.
        apart = path.absolute().drive.lower() != context.folder.absolute().drive.lower()
        place = path.absolute() if apart else Path(os.path.relpath(path, context.folder))
        default = f":-sqlite:///{place.as_posix()}"
    roles = role_limits(schema, operations, context, dialect)
    context.diagnostics.raise_errors()
    return Spec(
        operations=tuple(operations),
        skipped=(*script.skipped, *rules.withheld.values()),
        url=f"${{{variable_name(context.name, 'url')}{default}}}",
        settings=SqlOptions(
            dialect=dialect,
            filters=rules.filters,
            roles=roles,
            max_rows=config.max_rows,
            max_examined_rows=config.max_examined_rows,
            null_as_empty=config.null_as_empty,
        ),
        files=files,
        inputs=(path, context.folder / config.seed) if config.seed else (path,),
        requirements=(DRIVERS[dialect],) if dialect in DRIVERS else (),
        uses_overlay_folder=dialect == "sqlite" and not seed,
    )


def _table_operations(schema: Schema, rules: TableRules, context: SourceContext) -> list[Operation]:
    def operations_of(key: str) -> list[Operation]:
        table = schema.catalog[key]
        own = [] if key in rules.withheld else table_operations(key, table, rules.filters.get(key))
        return granted_operations(own, table, schema.grants.get(key))

    by_table = {key: operations_of(key) for key in schema.catalog}
    for key, table in schema.catalog.items():
        selected = [operation.key for operation in by_table[key] if context.selects(operation)]
        table.described, table.queryable = bool(selected), f"{key}.list" in selected
    # A note names only the tables that are offered, so its table's schemas are made again.
    has_role_limits = any(role.tables is not None for role in context.roles.values())
    write_notes(rules.meanings, schema.catalog, has_role_limits)
    for key, table in schema.catalog.items():
        if any(column.note for column in table.columns):
            by_table[key] = operations_of(key)
    return [operation for own in by_table.values() for operation in own]
