"""The statements that would create a database's tables and views, with keys and comments."""

import re
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql
from sqlalchemy.schema import CreateTable, SetColumnComment, SetTableComment

from .account import (
    grant_statement,
    postgres_privileges,
    postgres_routines,
    usable_postgres_schemas,
)
from .mysql_schema import shown_statements

_SYSTEM_SCHEMA = re.compile(r"(?i)information_schema|sys|guest|pg_.*|db_.*")
_PARTITIONS = sa.text(
    "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE relispartition"
)
# Each comes after the domain on which it is based.
_DOMAINS = sa.text(
    "SELECT format_type(t.oid, NULL), format_type(typbasetype, typtypmod) FROM pg_type t "
    "JOIN pg_namespace n ON n.oid = typnamespace "
    "WHERE typtype = 'd' AND nspname <> 'information_schema' ORDER BY t.oid"
)
_TYPE_NAME = sa.text(
    "SELECT format_type(atttypid, atttypmod) FROM pg_attribute "
    "JOIN pg_class c ON c.oid = attrelid JOIN pg_namespace n ON n.oid = relnamespace "
    "WHERE nspname = :schema AND relname = :table AND attname = :name"
)
# The private ones come first, as they do when Oracle looks up a name.
_SYNONYMS = """SELECT s.owner, s.synonym_name, s.table_owner, s.table_name, o.object_type
    FROM all_synonyms s JOIN all_objects o ON o.owner = s.table_owner
    AND o.object_name = s.table_name AND o.object_type IN ('TABLE', 'VIEW')
    WHERE s.db_link IS NULL AND (s.owner = :owner OR s.owner = 'PUBLIC' AND {public})
    ORDER BY CASE s.owner WHEN 'PUBLIC' THEN 1 ELSE 0 END, s.synonym_name"""
_NOT_ORACLES_OWN = "s.table_owner IN (SELECT username FROM all_users WHERE oracle_maintained = 'N')"


class _NamedType(sa.types.UserDefinedType[Any]):
    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


def statements_of(connection: sa.Connection, schemas: Sequence[str]) -> Iterator[str]:
    if connection.dialect.name in ("mysql", "mariadb"):
        return shown_statements(connection, schemas)
    return _Reflection(connection).statements(schemas)


class _Reflection:
    def __init__(self, connection: sa.Connection) -> None:
        self._connection = connection
        self._inspector = sa.inspect(connection)
        self._dialect = connection.dialect
        self._names = connection.dialect.identifier_preparer
        self._is_postgres = connection.dialect.name == "postgresql"
        self._doubles_percent = str(sa.text("%").compile(connection)) == "%%"

    def statements(self, schemas: Sequence[str]) -> Iterator[str]:
        metadata = sa.MetaData()
        views: set[tuple[str | None, str]] = set()
        default = self._inspector.default_schema_name
        wanted = schemas or self._own_schemas()
        for stated in wanted:
            schema = None if stated == default else stated
            with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
                metadata.reflect(self._connection, schema, views=True)
            names = self._inspector.get_view_names(schema)
            if self._is_postgres:
                names += self._inspector.get_materialized_view_names(schema)
            views |= {(schema, name) for name in names}
        synonyms = (
            self._synonyms(metadata) if self._dialect.name == "oracle" and not schemas else {}
        )
        partitions = set(self._connection.execute(_PARTITIONS)) if self._is_postgres else set()
        tables = [
            table
            for _, table in sorted(metadata.tables.items())
            if (table.schema or default, table.name) not in partitions
        ]
        privileges = postgres_privileges(self._connection) if self._is_postgres else {}
        yield from self._own_types(tables)
        for table in sorted(tables, key=lambda table: (table.schema, table.name) in views):
            if (table.schema, table.name) in views:
                yield self._view(table)
            else:
                yield self._typed_view(table) if synonyms.get(table) else self._table(table)
            if table.comment:
                yield self._sql(SetTableComment(table))
            yield from (self._sql(SetColumnComment(each)) for each in table.c if each.comment)
            if (granted := privileges.get((table.schema or str(default), table.name))) is not None:
                yield grant_statement(self._undoubled(self._names.format_table(table)), granted)
        if self._is_postgres:
            yield from postgres_routines(self._connection, wanted)

    def _own_schemas(self) -> list[str]:
        """In Oracle a schema is an account, so the others are not this one's business."""
        if self._dialect.name == "oracle":
            return [str(self._inspector.default_schema_name)]
        names = self._inspector.get_schema_names()
        if self._is_postgres:
            names = sorted(usable_postgres_schemas(self._connection).intersection(names))
        return [name for name in names if not _SYSTEM_SCHEMA.fullmatch(name)]

    def _synonyms(self, metadata: sa.MetaData) -> dict[sa.Table, bool]:
        """Adds other accounts' tables under this one's names for them. True marks a view."""
        name_of = self._dialect.normalize_name
        own = str(self._inspector.default_schema_name)
        # Older servers do not say which of the thousands of public synonyms are Oracle's own.
        can_tell = (self._dialect.server_version_info or ()) >= (12, 2)
        query = sa.text(_SYNONYMS.format(public=_NOT_ORACLES_OWN if can_tell else "1 = 0"))
        found = self._connection.execute(query, {"owner": self._dialect.denormalize_name(own)})
        # One name for each table, or the rules on one name would miss the other.
        taken = {(table.schema or own, table.name) for table in metadata.tables.values()}
        added = {}
        for _, synonym, owner, target, what in found.all():
            name, place = name_of(synonym), (name_of(owner), name_of(target))
            if name in metadata.tables or place in taken:
                continue
            taken.add(place)
            with warnings.catch_warnings(action="ignore", category=sa.exc.SAWarning):
                source = sa.Table(
                    place[1],
                    sa.MetaData(),
                    schema=place[0],
                    autoload_with=self._connection,
                    resolve_fks=False,
                )
            # Its references name tables that this account may know by other names, or not at all.
            for reference in source.foreign_key_constraints:
                source.constraints.remove(reference)
            added[source.to_metadata(metadata, schema=None, name=name)] = what == "VIEW"  # type: ignore[arg-type]
        return added

    def _own_types(self, tables: list[sa.Table]) -> list[str]:
        created = set()
        for column in (column for table in tables for column in table.c):
            kind = column.type
            while inner := getattr(kind, "data_type", None) or getattr(kind, "item_type", None):
                kind = inner
            if isinstance(kind, postgresql.ENUM):
                created.add(self._sql(postgresql.CreateEnumType(kind)))
        # SQLAlchemy reflects a domain without its length or scale.
        domains = self._connection.execute(_DOMAINS) if self._is_postgres else ()
        return [*sorted(created), *(f"CREATE DOMAIN {name} AS {base}" for name, base in domains)]

    def _table(self, table: sa.Table) -> str:
        self._name_types(table)
        return self._sql(CreateTable(table))

    def _name_types(self, table: sa.Table) -> None:
        for column in table.c:
            kind = getattr(column.type, "item_type", column.type)
            if isinstance(kind, sa.types.NullType | postgresql.DOMAIN):
                schema = table.schema or self._inspector.default_schema_name
                place = {"schema": schema, "table": table.name, "name": column.name}
                name = self._connection.scalar(_TYPE_NAME, place) if self._is_postgres else None
                column.type = _NamedType(name or "unknown")

    def _view(self, view: sa.Table) -> str:
        try:
            definition = self._inspector.get_view_definition(view.name, view.schema)
        except sa.exc.NoSuchTableError:  # It is encrypted, or the login lacks VIEW DEFINITION.
            return self._typed_view(view)
        if self._dialect.name == "mssql":
            return definition  # Only here is it the whole statement.
        columns = ", ".join(map(self._names.format_column, view.c))
        head = self._undoubled(f"CREATE VIEW {self._names.format_table(view)} ({columns})")
        return f"{head} AS\n{definition}"

    def _typed_view(self, view: sa.Table) -> str:
        """Its columns and their types, in place of a query that cannot be seen."""
        self._name_types(view)
        columns = ", ".join(
            f"{self._names.format_column(column)} {column.type.compile(self._dialect)}"
            for column in view.c
        )
        return self._undoubled(f"CREATE VIEW {self._names.format_table(view)} ({columns})")

    def _sql(self, statement: Any) -> str:
        return self._undoubled(str(statement.compile(dialect=self._dialect)))

    def _undoubled(self, sql: str) -> str:
        """SQLAlchemy writes for the driver, some of which take % as a placeholder."""
        return sql.replace("%%", "%") if self._doubles_percent else sql
