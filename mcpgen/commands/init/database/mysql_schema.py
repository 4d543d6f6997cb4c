"""The statements that would create a MySQL database's tables, views and routines."""

import re
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

from .account import COLUMN_PRIVILEGES, grant_statement, granted_privileges

# These change without the schema changing, or name an account.
_INCIDENTAL = re.compile(r"(?<=\n\) ENGINE=)(\w+) AUTO_INCREMENT=\d+|\A(CREATE) .*?(?= VIEW )")
_DENIED = (1142, 1143)
_COLUMNS = sa.text(
    "SELECT column_name, column_type, column_comment, privileges FROM information_schema.columns "
    "WHERE table_schema = :schema AND table_name = :name ORDER BY ordinal_position"
)
_ROUTINES = sa.text(
    "SELECT routine_type, routine_name, dtd_identifier, routine_comment "
    "FROM information_schema.routines WHERE routine_schema = :schema "
    "AND routine_type IN ('FUNCTION', 'PROCEDURE') ORDER BY routine_name, routine_type"
)
_PARAMETERS = sa.text(
    "SELECT routine_type, specific_name, parameter_mode, parameter_name, dtd_identifier "
    "FROM information_schema.parameters WHERE specific_schema = :schema AND ordinal_position > 0 "
    "ORDER BY ordinal_position"
)


def shown_statements(connection: sa.Connection, schemas: Sequence[str]) -> Iterator[str]:
    inspector = sa.inspect(connection)
    for schema in schemas or filter(None, [inspector.default_schema_name]):
        if schemas:
            yield f"USE {_quoted(schema)}"
        for name in sorted(inspector.get_table_names(schema)):
            yield from _relation(connection, "TABLE", schema, name)
        for name in sorted(inspector.get_view_names(schema)):
            yield from _relation(connection, "VIEW", schema, name)
        yield from _routines(connection, schema)


def _relation(connection: sa.Connection, what: str, schema: str, name: str) -> Iterator[str]:
    path = f"{_quoted(schema)}.{_quoted(name)}"
    columns = connection.execute(_COLUMNS, {"schema": schema, "name": name}).all()
    width = len(columns)
    if shown := _if_allowed(connection, f"SHOW CREATE TABLE {path}"):
        statement = shown.one()[1]
        yield _INCIDENTAL.sub(lambda match: match[1] or match[2], statement)
        width = max(width, statement.count("\n  `"))  # It has those without a privilege too.
    elif columns:  # The account lacks SHOW VIEW, or may read only some of the columns.
        listed = (f"{_quoted(each[0])} {each[1]}{_comment(each[2])}" for each in columns)
        yield f"CREATE {what} {_quoted(name)} ({', '.join(listed)})"
    else:
        return
    granted = {
        privilege: [_quoted(each[0]) for each in columns if privilege.lower() in each[3]]
        for privilege in COLUMN_PRIVILEGES
    }
    is_view = what == "VIEW"
    may_delete = not is_view and _may_run(connection, f"DELETE FROM {path} WHERE FALSE")
    privileges = granted_privileges(granted, width, may_delete, is_view)
    if privileges is not None:
        yield grant_statement(_quoted(name), privileges)


def _may_run(connection: sa.Connection, sql: str) -> bool:
    """No catalogue shows all that comes through a role. PREPARE checks it, and runs nothing."""
    try:
        return bool(_if_allowed(connection, f"PREPARE mcpgen_probe FROM {_literal(sql)}"))
    except sa.exc.DBAPIError as error:  # Such as on a read-only server.
        if error.connection_invalidated:
            raise
        return False


def _if_allowed(connection: sa.Connection, sql: str) -> sa.CursorResult[str, str] | None:
    try:
        return connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
    except sa.exc.OperationalError as error:
        if not error.orig or error.orig.args[0] not in _DENIED:
            raise
        return None


def _routines(connection: sa.Connection, schema: str) -> Iterator[str]:
    """Signatures without bodies."""
    parameters: dict[tuple[str, str], list[str]] = {}
    for what, routine, mode, name, declared in connection.execute(_PARAMETERS, {"schema": schema}):
        parameters.setdefault((what, routine), []).append(f"{mode} {_quoted(name)} {declared}")
    for what, name, result, comment in connection.execute(_ROUTINES, {"schema": schema}):
        own = parameters.get((what, name), [])
        call = f"{_quoted(schema)}.{_quoted(name)}({', '.join('?' * len(own))})"
        if not _may_run(connection, f"{'SELECT' if result else 'CALL'} {call}"):
            continue
        signature = f"{_quoted(name)}({', '.join(own)})"
        returns = f" RETURNS {result}" if result else ""
        yield f"CREATE {what} {signature}{returns}{_comment(comment)}"


def _comment(text: str | None) -> str:
    return f" COMMENT {_literal(text)}" if text else ""


def _literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
