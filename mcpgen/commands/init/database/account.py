"""Statements that record what the account may do, on PostgreSQL and MySQL."""

from collections.abc import Iterator, Mapping, Sequence

import sqlalchemy as sa

from ....sources.sql.ddl.grants import ACCOUNT

COLUMN_PRIVILEGES = ("SELECT", "INSERT", "UPDATE")
_POSTGRES_GRANTS = sa.text("""
    SELECT nspname, relname, count(*), has_table_privilege(c.oid, 'DELETE'),
      array_agg(quote_ident(attname) ORDER BY attnum)
        FILTER (WHERE has_column_privilege(c.oid, attnum, 'SELECT')),
      array_agg(quote_ident(attname) ORDER BY attnum)
        FILTER (WHERE has_column_privilege(c.oid, attnum, 'INSERT')),
      array_agg(quote_ident(attname) ORDER BY attnum)
        FILTER (WHERE has_column_privilege(c.oid, attnum, 'UPDATE')),
      has_schema_privilege(n.oid, 'USAGE'), relkind IN ('v', 'm')
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') GROUP BY c.oid, n.oid, nspname, relname, relkind""")
_POSTGRES_ROUTINES = sa.text("""
    SELECT CASE prokind WHEN 'p' THEN 'PROCEDURE' ELSE 'FUNCTION' END,
      quote_ident(nspname) || '.' || quote_ident(proname)
        || '(' || pg_get_function_identity_arguments(p.oid) || ')' AS signature,
      pg_get_function_result(p.oid), quote_literal(obj_description(p.oid, 'pg_proc'))
    FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
    WHERE nspname = ANY (:schemas) AND prokind IN ('f', 'p')
      AND has_function_privilege(p.oid, 'EXECUTE') AND has_schema_privilege(n.oid, 'USAGE')
      AND NOT EXISTS (SELECT FROM pg_depend
        WHERE classid = CAST('pg_proc' AS regclass) AND objid = p.oid AND deptype IN ('e', 'i'))
    ORDER BY signature""")
_POSTGRES_SCHEMAS = sa.text(
    "SELECT nspname FROM pg_namespace WHERE has_schema_privilege(oid, 'USAGE')"
)


def granted_privileges(
    columns: Mapping[str, Sequence[str]], width: int, may_delete: bool, is_view: bool
) -> list[str] | None:
    """As GRANT lists them, or None if the account may do all that a tool could.

    `columns` has the quoted names for each privilege, out of the table's `width`.
    """
    wanted = COLUMN_PRIVILEGES[:1] if is_view else COLUMN_PRIVILEGES
    granted = [
        privilege if len(names) == width else f"{privilege} ({', '.join(names)})"
        for privilege in wanted
        if (names := columns.get(privilege))
    ]
    granted += ["DELETE"] if may_delete and not is_view else []
    return None if granted == [*wanted, *([] if is_view else ["DELETE"])] else granted


def grant_statement(table: str, privileges: list[str]) -> str:
    if privileges:
        return f"GRANT {', '.join(privileges)} ON {table} TO {ACCOUNT}"
    return f"REVOKE ALL ON {table} FROM {ACCOUNT}"


def postgres_privileges(connection: sa.Connection) -> dict[tuple[str, str], list[str] | None]:
    """By schema and table."""
    found = {}
    for schema, name, width, deletes, *names, usable, view in connection.execute(_POSTGRES_GRANTS):
        columns = dict(zip(COLUMN_PRIVILEGES, names, strict=True))
        found[schema, name] = granted_privileges(columns, width, deletes, view) if usable else []
    return found


def usable_postgres_schemas(connection: sa.Connection) -> set[str]:
    return set(connection.scalars(_POSTGRES_SCHEMAS))


def postgres_routines(connection: sa.Connection, schemas: Sequence[str]) -> Iterator[str]:
    """Signatures without bodies, of those that the account may run and no extension brought."""
    if (connection.dialect.server_version_info or ()) < (11,):
        return  # Its catalogue has no `prokind`.
    found = connection.execute(_POSTGRES_ROUTINES, {"schemas": list(schemas)})
    for what, signature, result, comment in found:
        yield f"CREATE {what} {signature}" + (f" RETURNS {result}" if result else "")
        if comment:
            yield f"COMMENT ON {what} {signature} IS {comment}"
