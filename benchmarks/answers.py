"""Counts the calls and characters that twelve business questions take on the Chinook database.

python benchmarks/answers.py Chinook_Sqlite.sql [--verbose]

The server comes from an unedited `mcpgen init` overlay. The calls are scripted, not a model's.
"""

import argparse
import asyncio
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

MOST_CALLS = 24
MOST_CHARACTERS = 20_000
Rows = Sequence[Sequence[Any]]


@dataclass
class Assistant:
    """Pays for each tool's name, its arguments and its result."""

    client: Client
    calls: int = 0
    characters: int = 0

    async def ask(self, name: str, **arguments: Any) -> Any:
        """The whole of a result's data, however many calls of `more` that takes."""
        result = await self._call(f"chinook_{name}", arguments)
        data = result["data"]
        while more := result.get("more"):
            result = await self._call(more["tool"], more["arguments"])
            data += result["data"]
        return data

    async def rows(self, name: str, *columns: str, **arguments: Any) -> list[tuple[Any, ...]]:
        if name.endswith("_list"):
            arguments["fields"] = columns
        return [tuple(row[each] for each in columns) for row in await self.ask(name, **arguments)]

    async def _call(self, tool: str, arguments: dict[str, Any]) -> Any:
        reply = await self.client.call_tool(tool, arguments)
        text = "".join(part.text for part in reply.content if part.type == "text")
        self.calls += 1
        self.characters += len(tool) + len(_compact(arguments)) + len(text)
        result = json.loads(text)
        if "error" in result or "incomplete" in result:
            raise RuntimeError(f"{tool} {_compact(arguments)}: {text[:500]}")
        return result


@dataclass(frozen=True)
class Question:
    text: str
    sql: str
    by_tables: Callable[[Assistant], Awaitable[Rows]]


QUESTIONS: list[Question] = []


def question(text: str, sql: str) -> Callable[[Callable[[Assistant], Awaitable[Rows]]], None]:
    """The function answers without SQL. It joins and adds up as an assistant would have to."""
    return lambda by_tables: QUESTIONS.append(Question(text, " ".join(sql.split()), by_tables))


def _year(number: int) -> dict[str, Any]:
    return {"InvoiceDate": {"gte": f"{number}-01-01", "lt": f"{number + 1}-01-01"}}


def _ranked(pairs: Iterable[tuple[Any, Any]], most: int | None = None) -> list[tuple[Any, Any]]:
    totals: Counter[Any] = Counter()
    for key, amount in pairs:
        totals[key] += Decimal(str(amount))  # type: ignore[assignment]
    return sorted(totals.items(), key=lambda total: (-total[1], total[0]))[:most]


async def _by_id(assistant: Assistant, table: str, column: str, ids: Iterable[int]) -> Any:
    key = f"{table.title()}Id"
    where = {key: {"in": sorted(set(ids))}}
    return dict(await assistant.rows(f"{table}_list", key, column, where=where))


async def _sales_by_track(assistant: Assistant) -> list[tuple[int, Decimal]]:
    groups = ["TrackId", "UnitPrice"]
    found = await assistant.rows(
        "invoice_line_count", *groups, "sum_Quantity", group_by=groups, sum=["Quantity"]
    )
    return [(track, Decimal(price) * int(units)) for track, price, units in found]


@question(
    "What was the revenue in each month of 2024?",
    """SELECT strftime('%Y-%m', InvoiceDate) AS month, round(sum(Total), 2) AS revenue FROM Invoice
    WHERE InvoiceDate >= '2024-01-01' AND InvoiceDate < '2025-01-01' GROUP BY 1 ORDER BY 1""",
)
async def _(assistant: Assistant) -> Rows:
    by_month = {"where": _year(2024), "group_by": ["InvoiceDate:month"], "sum": ["Total"]}
    return sorted(
        await assistant.rows("invoice_count", "InvoiceDate_month", "sum_Total", **by_month)
    )


@question(
    "Which five countries bring the most revenue?",
    """SELECT BillingCountry, round(sum(Total), 2) AS revenue FROM Invoice
    GROUP BY 1 ORDER BY 2 DESC LIMIT 5""",
)
async def _(assistant: Assistant) -> Rows:
    top = {"group_by": ["BillingCountry"], "sum": ["Total"], "order_by": ["-sum_Total"], "limit": 5}
    return await assistant.rows("invoice_count", "BillingCountry", "sum_Total", **top)


@question(
    "Which three customers have spent the most?",
    """SELECT c.LastName, round(sum(i.Total), 2) AS spent FROM Customer c
    JOIN Invoice i ON i.CustomerId = c.CustomerId GROUP BY c.CustomerId ORDER BY 2 DESC LIMIT 3""",
)
async def _(assistant: Assistant) -> Rows:
    top = {"group_by": ["CustomerId"], "sum": ["Total"], "order_by": ["-sum_Total"], "limit": 3}
    spent = await assistant.rows("invoice_count", "CustomerId", "sum_Total", **top)
    names = await _by_id(assistant, "customer", "LastName", (each for each, _ in spent))
    return [(names[customer], total) for customer, total in spent]


@question(
    "How many invoices were there in each year, and what was their average value?",
    """SELECT strftime('%Y', InvoiceDate) AS year, count(*) AS invoices,
    round(avg(Total), 2) AS average FROM Invoice GROUP BY 1 ORDER BY 1""",
)
async def _(assistant: Assistant) -> Rows:
    by_year = {"group_by": ["InvoiceDate:year"], "avg": ["Total"]}
    return sorted(
        await assistant.rows("invoice_count", "InvoiceDate_year", "count", "avg_Total", **by_year)
    )


@question(
    "How much did each support agent's customers spend in 2025?",
    """SELECT e.LastName, round(sum(i.Total), 2) AS revenue FROM Employee e
    JOIN Customer c ON c.SupportRepId = e.EmployeeId JOIN Invoice i ON i.CustomerId = c.CustomerId
    WHERE i.InvoiceDate >= '2025-01-01' AND i.InvoiceDate < '2026-01-01'
    GROUP BY e.EmployeeId ORDER BY 2 DESC""",
)
async def _(assistant: Assistant) -> Rows:
    by_customer = {"where": _year(2025), "group_by": ["CustomerId"], "sum": ["Total"]}
    spent = await assistant.rows("invoice_count", "CustomerId", "sum_Total", **by_customer)
    agents = dict(await assistant.rows("customer_list", "CustomerId", "SupportRepId"))
    names = await _by_id(assistant, "employee", "LastName", agents.values())
    return _ranked((names[agents[customer]], total) for customer, total in spent)


@question(
    "Which five genres earn the most?",
    """SELECT g.Name, round(sum(l.UnitPrice * l.Quantity), 2) AS revenue FROM InvoiceLine l
    JOIN Track t ON t.TrackId = l.TrackId JOIN Genre g ON g.GenreId = t.GenreId
    GROUP BY g.GenreId ORDER BY 2 DESC LIMIT 5""",
)
async def _(assistant: Assistant) -> Rows:
    genres = dict(await assistant.rows("track_list", "TrackId", "GenreId"))
    top = _ranked(((genres[track], sold) for track, sold in await _sales_by_track(assistant)), 5)
    names = await _by_id(assistant, "genre", "Name", (genre for genre, _ in top))
    return [(names[genre], total) for genre, total in top]


@question(
    "How many Iron Maiden tracks have we sold?",
    """SELECT sum(l.Quantity) AS sold FROM InvoiceLine l JOIN Track t ON t.TrackId = l.TrackId
    JOIN Album a ON a.AlbumId = t.AlbumId JOIN Artist r ON r.ArtistId = a.ArtistId
    WHERE r.Name = 'Iron Maiden'""",
)
async def _(assistant: Assistant) -> Rows:
    where: dict[str, Any] = {"Name": "Iron Maiden"}
    for table in ("artist", "album", "track"):
        key = f"{table.title()}Id"
        found = await assistant.rows(f"{table}_list", key, where=where)
        where = {key: {"in": [each for (each,) in found]}}
    total = await assistant.ask("invoice_line_count", where=where, sum=["Quantity"])
    return [(_only(total)["sum_Quantity"],)]


@question(
    "Which customers have bought nothing since September 2024?",
    """SELECT c.LastName FROM Customer c JOIN Invoice i ON i.CustomerId = c.CustomerId
    GROUP BY c.CustomerId HAVING max(i.InvoiceDate) < '2024-09-01' ORDER BY c.CustomerId""",
)
async def _(assistant: Assistant) -> Rows:
    recent = {"where": {"InvoiceDate": {"gte": "2024-09-01"}}, "group_by": ["CustomerId"]}
    active = [each for (each,) in await assistant.rows("invoice_count", "CustomerId", **recent)]
    where = {"CustomerId": {"not_in": active}}
    return await assistant.rows("customer_list", "LastName", where=where)


@question(
    "How many tracks have never been sold?",
    "SELECT count(*) AS unsold FROM Track WHERE TrackId NOT IN (SELECT TrackId FROM InvoiceLine)",
)
async def _(assistant: Assistant) -> Rows:
    sold = await assistant.rows("invoice_line_count", "TrackId", group_by=["TrackId"])
    return [((await assistant.ask("track_count"))["count"] - len(sold),)]


@question(
    "What were the three largest invoices of 2023?",
    """SELECT InvoiceId, BillingCity, Total FROM Invoice WHERE InvoiceDate >= '2023-01-01'
    AND InvoiceDate < '2024-01-01' ORDER BY Total DESC, InvoiceId LIMIT 3""",
)
async def _(assistant: Assistant) -> Rows:
    top = {"where": _year(2023), "order_by": ["-Total", "InvoiceId"], "limit": 3}
    return await assistant.rows("invoice_list", "InvoiceId", "BillingCity", "Total", **top)


@question(
    "How many tracks do we offer in each format?",
    """SELECT m.Name, count(*) AS tracks FROM Track t
    JOIN MediaType m ON m.MediaTypeId = t.MediaTypeId GROUP BY m.MediaTypeId ORDER BY 2 DESC""",
)
async def _(assistant: Assistant) -> Rows:
    counts = await assistant.rows("track_count", "MediaTypeId", "count", group_by=["MediaTypeId"])
    names = dict(await assistant.rows("media_type_list", "MediaTypeId", "Name"))
    return _ranked((names[each], count) for each, count in counts)


@question(
    "How many customers in the USA and in Canada buy for a company?",
    """SELECT Country, count(*) AS customers FROM Customer
    WHERE Company IS NOT NULL AND Country IN ('USA', 'Canada') GROUP BY 1 ORDER BY 1""",
)
async def _(assistant: Assistant) -> Rows:
    where = {"Company": {"ne": None}, "Country": {"in": ["USA", "Canada"]}}
    by_country = {"where": where, "group_by": ["Country"]}
    return sorted(await assistant.rows("customer_count", "Country", "count", **by_country))


def _only(data: Any) -> Any:
    return data[0] if isinstance(data, list) else data


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _to_cents(rows: Rows) -> list[list[Any]]:
    """SQLite adds in floats, and tools give decimals as text."""

    def plain(value: Any) -> Any:
        try:
            return round(Decimal(str(value)), 2)
        except InvalidOperation:
            return value

    return [[plain(value) for value in row] for row in rows]


async def _answer(assistant: Assistant, asked: Question, with_sql: bool) -> Rows:
    if not with_sql:
        return await asked.by_tables(assistant)
    return [list(row.values()) for row in await assistant.ask("free_query", sql=asked.sql)]


async def run(client: Client, expected: list[Rows], with_sql: bool, verbose: bool) -> bool:
    assistant, right = Assistant(client), 0
    await assistant.ask("describe_tables", tables=["*"])
    lines = [f"{assistant.calls:5} {assistant.characters:8,}  the schema"]
    for asked, rows in zip(QUESTIONS, expected, strict=True):
        calls, characters = assistant.calls, assistant.characters
        answer = await _answer(assistant, asked, with_sql)
        is_right = bool(rows) and _to_cents(answer) == _to_cents(rows)
        right += is_right
        if not is_right:
            print(f"WRONG: {asked.text} {answer} is not {rows}")
        spent = assistant.calls - calls, assistant.characters - characters
        lines.append(f"{spent[0]:5} {spent[1]:8,}  {asked.text}")
    print(
        f"{'free_query' if with_sql else 'table tools alone'}: {right} of {len(QUESTIONS)} right, "
        f"{assistant.calls} calls, {assistant.characters:,} characters",
        *(lines if verbose else ()),
        sep="\n",
    )
    is_short = assistant.calls <= MOST_CALLS and assistant.characters <= MOST_CHARACTERS
    return right == len(QUESTIONS) and (is_short or not with_sql)


async def measure(script: Path, home: Path, verbose: bool) -> bool:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(script.read_text(encoding="utf-8-sig"))
        expected: list[Rows] = [database.execute(each.sql).fetchall() for each in QUESTIONS]
    for arguments in (["init", str(script), "--name", "chinook"], ["build"]):
        command = [sys.executable, "-m", "mcpgen", *arguments]
        subprocess.run(command, cwd=home, check=True, stdout=subprocess.DEVNULL)
    server = StdioServerParameters(
        command=sys.executable,
        args=[str(home / "generated" / "chinook" / "server.py")],
        env={"MCPGEN_STATE_DIR": str(home / "state"), "MCPGEN_CONFIG_DIR": str(home / "config")},
    )
    with Path(os.devnull).open("w", encoding="utf-8") as log:
        async with Client(stdio_client(server, errlog=log)) as client:
            tools = (await client.list_tools()).tools
            listed = _compact([(each.name, each.description, each.input_schema) for each in tools])
            print("Scripted calls, not a model's.")
            print(f"Not counted below: the list of {len(tools)} tools, {len(listed):,} characters.")
            return all(
                [await run(client, expected, with_sql, verbose) for with_sql in (True, False)]
            )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("script", type=Path, help="Chinook's SQLite script, with its rows")
    parser.add_argument("--verbose", action="store_true", help="show each question's cost")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        passed = asyncio.run(measure(options.script.resolve(), Path(home), options.verbose))
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
