"""Saves a live database's schema as DDL. No row is read."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import sqlalchemy as sa

from ....diagnostics import Location, unusable
from ....naming import server_name
from ....runtime.common.errors import ToolError
from ....runtime.common.sql.address import DRIVERS, Address
from ....runtime.common.sql.connectors import CONNECTORS
from ....sources.kinds import KINDS
from ....sources.sql.sqlite_files import is_database, schema_script
from ..addresses import database_address, database_url, overridable, stated_origin
from ..starting_point import InitOptions, StartingPoint
from .reflection import statements_of


def from_database(options: InitOptions, scratch: Path) -> StartingPoint:
    address = database_address(options.spec)
    user, password = options.user or address.user, options.password or address.password
    address = replace(address, user=user, password=password)
    database = Path(address.database or "")
    name = options.name or server_name(database.stem) or "database"
    path = scratch / "schema.sql"
    path.write_bytes(database_script(address, options.schemas).encode())

    def url(owner: str) -> str:
        if address.dialect == "sqlite":
            return overridable(owner, f"sqlite:///{options.from_overlay(database)}")
        return database_url(owner, options.spec.strip().partition(":")[0], address)

    # With --url, calls go to another database, whose variables must not serve this one.
    origin = url(f"{name}_origin" if options.url else name)
    keys = {
        "dialect": address.dialect,
        "url": url(name),
        "origin": stated_origin(origin, schemas=list(options.schemas)),
    }
    return StartingPoint(
        name=name, kind=KINDS["sql"], spec=path, saved={path: "the schema"}, keys=keys
    )


def database_script(address: Address, schemas: Sequence[str]) -> str:
    if address.dialect != "sqlite":
        return "".join(_ended(each, address) for each in _read(address, schemas))
    database = Path(address.database or "")
    if not database.is_file() or not is_database(database):
        fix = "write sqlite:///file.db for a relative path, sqlite:////dir/file.db otherwise"
        raise unusable("missing-file", "there is no such database", Location(database), fix)
    return schema_script(database)


def _ended(statement: str, address: Address) -> str:
    statement = statement.strip().rstrip(";")
    if address.dialect == "tsql":
        return f"{statement}\nGO\n\n"
    # Oracle keeps a view's text as it was typed, and that may end in a comment.
    return statement + ("\n;\n\n" if "--" in statement.rpartition("\n")[2] else ";\n\n")


def _read(address: Address, schemas: Sequence[str]) -> list[str]:
    connector = CONNECTORS[address.dialect]
    try:
        _ = connector.driver
    except ToolError:
        fix = f'install "{DRIVERS[address.dialect]}" beside mcpgen'
        raise unusable("missing-driver", "the database driver is missing", fix=fix) from None
    try:
        url, settings = connector.settings(address)
        with sa.create_engine(url, poolclass=sa.NullPool, **settings).connect() as connection:
            statements = list(statements_of(connection, schemas))
    except Exception as wrapped:  # A driver has no one error for an option that it cannot use.
        error = getattr(wrapped, "orig", wrapped)
        cause = address.scrubbed(str(error))
        fix = "check the URL, and give the password there or in MCPGEN_SPEC_PASSWORD"
        fix = connector.setting_advice(error) or fix
        raise unusable("database-failed", f"cannot read the database: {cause}", fix=fix) from None
    if not statements:
        fix = "name the database in the URL, or another schema with --schema"
        raise unusable("no-operations", "this account sees no table or view", fix=fix)
    return statements
