"""Orders and accounts, served from each database beside a connection of the test's own."""

import sqlite3
from contextlib import ExitStack, closing, contextmanager

from tests.sql.programs import DIALECTS
from tests.support import build, databases, serve

PHONE = 13812345678
_TABLES = """
CREATE TABLE orders (
  id INTEGER PRIMARY KEY, city VARCHAR(20), total NUMERIC(12,2), qty INTEGER, cap INTEGER,
  weight DOUBLE PRECISION, placed {moment}, due DATE, paid BOOLEAN, salary INTEGER, pin INTEGER,
  contact BIGINT, region VARCHAR(9) NOT NULL);
CREATE TABLE account (
  id INTEGER PRIMARY KEY, balance NUMERIC(12,2), stock INTEGER, state VARCHAR(9), salary INTEGER,
  pin INTEGER, contact BIGINT, region VARCHAR(9) NOT NULL);
CREATE TABLE odd (id INTEGER PRIMARY KEY, any_of INTEGER, expect INTEGER, count INTEGER);
"""
_MYSQL = """
CREATE TABLE old_stock (id INTEGER PRIMARY KEY, qty INTEGER) ENGINE=MyISAM;
CREATE PROCEDURE city_total(
  IN wanted TEXT, OUT amount NUMERIC(12,2), OUT latest DATE, OUT pin INT, INOUT n INT)
BEGIN SELECT sum(total), max(due), 7, n + count(*) INTO amount, latest, pin, n
  FROM orders WHERE city = wanted; SELECT wanted AS city; END;
"""
DDL = {
    "sqlite": _TABLES.format(moment="DATETIME"),
    "postgres": _TABLES.format(moment="TIMESTAMP"),
    "mysql": _TABLES.format(moment="DATETIME") + _MYSQL,
}
ORDERS = [
    (
        n,
        ("Lyon", "Lille", "50%_off", None, "上海")[n % 5],
        None if n % 11 == 0 else f"{n % 7}.{n % 3 + 1}0",
        None if n % 13 == 0 else n % 6,
        n % 4,
        n % 5 / 4,
        None if n % 17 == 0 else f"{2025 + n % 2}-0{n % 3 + 1}-{n % 4 + 25} 23:59:59",
        f"2026-02-{n % 9 + 10}",
        n % 3 == 0,
        1000 + n,
        n,
        PHONE if n == 1 else n,
        "west" if n % 10 == 0 else "east",
    )
    for n in range(1, 61)
]
ROWS = f"""
INSERT INTO orders VALUES {str(ORDERS)[1:-1].replace("None", "NULL")};
INSERT INTO odd VALUES (1, 5, 5, 9), (2, 6, 5, 9);
"""
ACCOUNTS = f"""
DELETE FROM account;
INSERT INTO account VALUES (1, 0.10, 10, 'open', 900, 1, {PHONE}, 'east'),
  (2, 50, NULL, 'open', 900, 1, 5, 'east'), (3, 50, 1, 'open', 900, 1, 5, 'west');
"""
_TRANSFER = {
    "params": {"source": {"type": "integer"}, "target": {"type": "integer"}}
    | {"amount": {"type": "number"}},
    "steps": [
        {
            "sql": "UPDATE account SET balance = balance - :amount\n"
            "  WHERE id = :source AND balance >= :amount -- 够; no overdraft",
            "expect_rows": 1,
        },
        {"sql": "UPDATE account SET balance = balance + :amount WHERE id = :target;"}
        | {"expect_rows": 1},
        {"sql": "SELECT balance, salary AS pay, pin FROM account WHERE id = :source"},
    ],
}
_QUERIES = {
    "transfer": _TRANSFER,
    "close_and_copy": {
        "params": {"id": {"type": "integer"}},
        "steps": [
            {"sql": "UPDATE account SET state = 'closed' WHERE id = 1"},
            {"sql": "SELECT id FROM account WHERE id >= :id", "expect_rows": 1},
            {"sql": "INSERT INTO account (id, region) VALUES (:id, 'east')"},
        ],
    },
}
_CITY_TOTAL = {
    "sql": "CALL city_total(:city, :amount, :latest, :pin, :n)",
    "params": {
        "city": {},
        "amount": {"type": "number", "out": True},
        "latest": {"type": "date", "out": True},
        "pin": {"type": "integer", "out": True},
        "n": {"type": "integer", "inout": True, "required": False},
    },
}


def _overlay(dialect):
    rules = {"hide": ["pin"], "where": {"region": "east"}, "lookup": ["salary"]}
    written = ["account", "odd", *(["old_stock"] if dialect == "mysql" else [])]
    source = {
        "sql": "ledger.sql",
        "url": "${LEDGER_URL}",
        "max_rows": 30,
        "limits": {"rate": "10000/minute"},
        "tables": {"orders": rules, "account": rules},
        "queries": _QUERIES | ({"city_total": _CITY_TOTAL} if dialect == "mysql" else {}),
        "tools": {f"{table}.update": {"enabled": True} for table in written}
        | {"orders.count": {"limits": {"max_items": 8}}},
    }
    return {
        "name": "ledger",
        "prefix": "",
        "listing": "all",
        "policy": {"write": "allow"},
        "mask": {"fields": ["salary"], "patterns": ["phone"]},
        "sources": {"ledger": source | {"dialect": dialect}},
    }


class _SqliteFile:
    def __init__(self, path):
        self.path, self.url = path, f"sqlite:///{path.as_posix()}"

    def connect(self):
        return closing(sqlite3.connect(self.path, isolation_level=None, timeout=60))

    def run(self, sql):
        with self.connect() as connection:
            is_read = sql.startswith("SELECT")
            return (connection.execute if is_read else connection.executescript)(sql).fetchall()


@contextmanager
def served(program, folder):
    dialect = DIALECTS[program]
    with ExitStack() as stack:
        if dialect == "sqlite":
            database = _SqliteFile(folder / "ledger.db")
        else:
            database = stack.enter_context(getattr(databases, program)())
        database.run(DDL[dialect] + ROWS)
        server = build(folder, _overlay(dialect), {"ledger.sql": DDL[dialect]})
        session = stack.enter_context(serve(server, env={"LEDGER_URL": database.url}))
        session.dialect, session.database = dialect, database
        yield session
