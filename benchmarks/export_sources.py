"""What the export benchmark exports: each kind of source, with long and with wide data."""

import contextlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.support import Upstream, operation, rest_spec

Row = Callable[[int], dict[str, Any]]
_ALL = "SELECT * FROM orders"
_TYPES = {int: "INTEGER", float: "DECIMAL(12, 2)", str: "TEXT"}


def order(number: int) -> dict[str, Any]:
    return {
        "id": number,
        "customer": f"客户 {number % 5000}",
        "phone": str(13800000000 + number),
        "amount": (number % 20000 - 500) / 4,
        "placed": f"2025-01-{number % 28 + 1:02}",
        "note": f'Leave at gate {number}, "north" side',
    }


def document(number: int) -> dict[str, Any]:
    return order(number) | {"note": f'合同 {number}, "signed". ' * 4500}


def survey(number: int) -> dict[str, Any]:
    return order(number) | {f"answer{column}": number * column for column in range(194)}


def sparse(number: int) -> dict[str, Any]:
    return {"id": number, f"field{number % 2000}": 1}


@dataclass(frozen=True)
class Case:
    title: str
    tool: str
    row: Row
    rows: int
    """The larger of the two lengths."""
    options: dict[str, Any] = field(default_factory=dict)
    """Further arguments of export_result."""

    @property
    def is_one_row(self) -> bool:
        return self.options.get("rows") == "@"


CASES = {
    "table": Case("Table, 6 columns", "orders_list", order, 500_000),
    "documents": Case("Table, 100 KB a row", "orders_list", document, 2000),
    "columns": Case("Table, 200 columns", "orders_list", survey, 20_000),
    "query": Case("Named query", "all_orders", order, 200_000),
    "free_query": Case("`free_query`", "free_query", order, 200_000, {"arguments": {"sql": _ALL}}),
    "pages": Case("Paged REST", "pages", order, 100_000),
    "sparse": Case("Paged REST, 2,000 different fields", "pages", sparse, 30_000),
    "reply": Case("One reply", "reply", order, 210_000),
    "row": Case("One reply as one row", "reply", order, 210_000, {"rows": "@"}),
}


@contextlib.contextmanager
def source_for(case: Case, rows: int, home: Path) -> Iterator[dict[str, Any]]:
    """An overlay's source that holds the rows, numbered from 1."""
    if case.tool in ("pages", "reply"):
        with Upstream(lambda request: _page(case.row, rows, request.query)) as upstream:
            yield _web_source(home, upstream.url)
    else:
        yield _database_source(case.row, rows, home)


def _page(row: Row, rows: int, query: dict[str, str]) -> dict[str, Any]:
    size = int(query.get("size", rows))
    skipped = (int(query.get("page", 1)) - 1) * size
    return {"total": rows, "rows": [row(n + 1) for n in range(skipped, min(skipped + size, rows))]}


def _web_source(home: Path, url: str) -> dict[str, Any]:
    pages = operation("pages", query={"page": "integer", "size": "integer"})
    spec = rest_spec({"GET /pages": pages, "GET /reply": "reply"})
    (home / "shop.json").write_text(json.dumps(spec), encoding="utf-8")
    paging = {"page": "page", "size": "size", "items": "rows"}
    return {"openapi": "shop.json", "url": url, "tools": {"pages": {"paging": paging}}}


def _database_source(row: Row, rows: int, home: Path) -> dict[str, Any]:
    columns = [f"{name} {_TYPES[type(value)]}" for name, value in row(1).items()]
    table = f"CREATE TABLE orders ({', '.join(columns)}, PRIMARY KEY (id));"
    with contextlib.closing(sqlite3.connect(home / "shop.db")) as database, database:
        database.execute(table)
        values = (tuple(row(n + 1).values()) for n in range(rows))
        database.executemany(f"INSERT INTO orders VALUES ({','.join('?' * len(columns))})", values)
    (home / "shop.sql").write_text(table, encoding="utf-8")
    return {
        "sql": "shop.sql",
        "url": "sqlite:///shop.db",
        "max_rows": rows,
        "free_query": True,
        "queries": {"all_orders": {"sql": _ALL}},
    }
