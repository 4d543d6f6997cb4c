"""What `init` makes of Oracle's synonyms and of SQL Server's unreadable views.

Neither server runs here, so SQLite holds the tables and stands in for the system catalogue.
"""

import pytest
import sqlalchemy as sa

from mcpgen.commands.init.database.reflection import statements_of
from tests.sql.direct import read

ORACLE_CATALOGUE = """
    ATTACH ':memory:' AS hr; ATTACH ':memory:' AS sys;
    CREATE TABLE hr.teams (id INTEGER PRIMARY KEY);
    CREATE TABLE hr.employees (id INTEGER PRIMARY KEY, team INTEGER REFERENCES teams (id));
    CREATE VIEW hr.heads AS SELECT id FROM employees;
    CREATE TABLE mine (id INTEGER);
    CREATE TABLE sys.all_synonyms (owner, synonym_name, table_owner, table_name, db_link);
    CREATE TABLE sys.all_objects (owner, object_name, object_type);
    CREATE TABLE sys.all_users (username, oracle_maintained);
    INSERT INTO all_users VALUES ('hr', 'N'), ('main', 'N'), ('sys', 'Y');
    INSERT INTO all_objects VALUES ('hr', 'employees', 'TABLE'), ('hr', 'heads', 'VIEW'),
      ('hr', 'pay', 'PROCEDURE'), ('sys', 'all_users', 'VIEW'), ('main', 'mine', 'TABLE');
    INSERT INTO all_synonyms VALUES ('PUBLIC', 'everyone', 'hr', 'employees', NULL),
      ('main', 'staff', 'hr', 'employees', NULL), ('PUBLIC', 'bosses', 'hr', 'heads', NULL),
      ('main', 'pay', 'hr', 'pay', NULL), ('PUBLIC', 'users', 'sys', 'all_users', NULL),
      ('main', 'also_mine', 'main', 'mine', NULL), ('main', 'far', 'hr', 'teams', 'LINK')
"""


@pytest.fixture
def connection():
    with sa.create_engine("sqlite://", poolclass=sa.NullPool).connect() as connection:
        yield connection


def tables(connection, script, name, path):
    connection.connection.executescript(script)
    connection.dialect.name = name
    return read(path, ";\n".join(statements_of(connection, ()))).tables


def test_each_synonyms_table_comes_once_under_the_accounts_name_for_it(connection, tmp_path):
    dialect = connection.dialect
    dialect.server_version_info, dialect.normalize_name, dialect.denormalize_name = (19,), str, str
    found = tables(connection, ORACLE_CATALOGUE, "oracle", tmp_path / "schema.sql")
    assert {name: table.view for name, table in found.items()} == {
        "mine": False,
        "staff": False,
        "bosses": True,
    }
    assert (found["staff"].schema, found["staff"].key) == (None, ("id",))


def test_a_view_that_the_login_may_not_see_into_keeps_its_columns(connection, tmp_path):
    def refuse(connection, name, *_, **__):
        raise sa.exc.NoSuchTableError(name)  # As SQLAlchemy's dialect for SQL Server does.

    connection.dialect.get_view_definition = refuse
    script = "CREATE TABLE t (price NUMERIC(9, 2)); CREATE VIEW v AS SELECT price FROM t"
    view = tables(connection, script, "mssql", tmp_path / "schema.sql")["v"]
    assert view.view and [(each.name, each.scale) for each in view.columns] == [("price", 2)]
