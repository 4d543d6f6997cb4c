"""The statements that would create a MySQL database's tables and views."""

import re
from collections.abc import Iterator, Sequence

import sqlalchemy as sa

# These change without the schema changing, or name an account.
_INCIDENTAL = re.compile(r"(?<=\n\) ENGINE=)(\w+) AUTO_INCREMENT=\d+|\A(CREATE) .*?(?= VIEW )")
_DENIED = (1142, 1143)
_COLUMNS = sa.text(
    "SELECT column_name, column_type FROM information_schema.columns "
    "WHERE table_schema = :schema AND table_name = :name ORDER BY ordinal_position"
)


def shown_statements(connection: sa.Connection, schemas: Sequence[str]) -> Iterator[str]:
    inspector = sa.inspect(connection)
    for schema in schemas or filter(None, [inspector.default_schema_name]):
        if schemas:
            yield f"USE {_quoted(schema)}"
        for name in sorted(inspector.get_table_names(schema)):
            yield _statement(connection, "TABLE", schema, name)
        for name in sorted(inspector.get_view_names(schema)):
            yield _statement(connection, "VIEW", schema, name)


def _statement(connection: sa.Connection, what: str, schema: str, name: str) -> str:
    try:
        shown = connection.exec_driver_sql(
            f"SHOW CREATE TABLE {_quoted(schema)}.{_quoted(name)}",
            execution_options={"no_parameters": True},
        )
    except sa.exc.OperationalError as error:
        if not error.orig or error.orig.args[0] not in _DENIED:
            raise
        # The account lacks SHOW VIEW, or may read only some of the columns.
        found = connection.execute(_COLUMNS, {"schema": schema, "name": name})
        columns = ", ".join(f"{_quoted(column)} {declared}" for column, declared in found)
        return f"CREATE {what} {_quoted(name)} ({columns})"
    return _INCIDENTAL.sub(lambda match: match[1] or match[2], shown.one()[1])


def _quoted(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
