"""Start-up and builds on large specs, and what ten times the rows or operations cost."""

import json
import shutil
import sqlite3
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import psutil

from tests.support import Upstream, rest_spec

from .bench import Bench, floor, report
from .client import Client, Contender, connected

_REPLIES: dict[str, Callable[[int], Any]] = {
    "a list": lambda count: [{"id": key, "name": "旺财 " * 20} for key in range(count)],
    "a list in an object": lambda count: {"total": count, "pets": _REPLIES["a list"](count)},
    "one text": lambda count: "旺财 is a dog. " * 10 * count,
    "one object": lambda count: {f"pet{key}": {"name": "旺财 " * 40} for key in range(count)},
}
_SEARCHES = ("create issue", "list pull requests", "delete a branch", "who stars this repository")


async def _start_to_list(contender: Contender) -> list[float]:
    started = time.perf_counter()
    async with connected(contender) as client:
        tools = await client.list_tools()
        seconds = time.perf_counter() - started
        return [seconds, client.process.memory_info().rss / 2**20, len(tools)]


async def _start(bench: Bench, file: str) -> None:
    spec = bench.corpus / "openapi" / file
    contenders = [bench.mcpgen(spec.stem, bench.rest_source(spec)), bench.fastmcp(spec), floor()]
    rows = await bench.medians(contenders, _start_to_list)
    peer = rows["FastMCP"][0]
    rows = {name: [*figures, peer / figures[0]] for name, figures in rows.items()}
    report(f"Start to the full tool list, {file}", ["seconds", "MB", "tools", "times faster"], rows)


async def github(bench: Bench) -> None:
    await _start(bench, "github.json")


async def stripe(bench: Bench) -> None:
    await _start(bench, "stripe.yaml")


def _tenfold(bench: Bench, spec: Path) -> Path:
    document = json.loads(spec.read_bytes())
    document["paths"] = {
        f"/copy{copy}{path}": {
            method: (
                {
                    **own,
                    "operationId": f"{own['operationId']}-{copy}",
                    "tags": [f"{own['tags'][0]}-{copy}"],
                }
                if isinstance(own, dict) and "operationId" in own
                else own
            )
            for method, own in item.items()
        }
        for copy in range(10)
        for path, item in document["paths"].items()
    }
    tenfold = bench.scratch / "tenfold.json"
    tenfold.write_text(json.dumps(document), "utf-8")
    return tenfold


async def build(bench: Bench) -> None:
    spec = bench.corpus / "openapi" / "github.json"
    tenfold = _tenfold(bench, spec)
    samples: dict[str, list[float]] = {
        "full build": [],
        "one description edited": [],
        "ten times the operations": [],
    }
    for run in range(bench.runs):
        for folder in ("out/large", "out/tenfold", "cache"):
            shutil.rmtree(bench.scratch / folder, ignore_errors=True)
        source = bench.rest_source(spec)
        edited = {**source, "tools": {"repos/get": {"description": f"One repository, take {run}."}}}
        sources = (("large", source), ("large", edited), ("tenfold", bench.rest_source(tenfold)))
        for seconds, (name, each) in zip(samples.values(), sources, strict=True):
            seconds.append(bench.build(bench.overlay(name, each)))
    medians = {name: statistics.median(seconds) for name, seconds in samples.items()}
    rows = {name: [seconds, seconds / medians["full build"]] for name, seconds in medians.items()}
    report("mcpgen build, github.json", ["seconds", "of a full build"], rows)


def _table_server(bench: Bench, count: int) -> Contender:
    path = bench.scratch / f"rows{count}.db"
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE pets (id INTEGER PRIMARY KEY, name TEXT)")
        database.executemany("INSERT INTO pets VALUES (?, '旺财')", zip(range(count)))
    return bench.mcpgen(path.stem, {"sql": path.name}, "pets_list")


async def pages(bench: Bench) -> None:
    rows = {}
    for count in (100_000, 1_000_000):
        contender = _table_server(bench, count)
        async with connected(contender) as client:
            figures = []
            for start in (0, count // 2, count - 5000):
                more, seconds = {
                    "tool": "pets_list",
                    "arguments": {"where": {"id": {"gte": start}}},
                }, []
                for _ in range(200):
                    started = time.perf_counter()
                    more = (await client.call(more["tool"], more["arguments"]))[
                        "structuredContent"
                    ]["more"]
                    seconds.append(time.perf_counter() - started)
                figures.append(statistics.median(seconds) * 1000)
        rows[f"{count:,} rows"] = figures
    report(
        "One page through `more`, SQLite, in ms",
        ["at the start", "in the middle", "at the end"],
        rows,
    )


def _cpu_seconds(client: Client) -> float:
    return sum(client.process.cpu_times()[:2])


def _report_growth(title: str, rows: Mapping[str, Sequence[float]]) -> None:
    figures = {name: [one, ten, ten / one] for name, (one, ten) in rows.items()}
    report(f"{title}, in seconds of CPU", ["N", "10 N", "times as much"], figures)


async def _walk(contender: Contender) -> list[float]:
    """What a started server spends on a call and all that `more` leads to."""
    async with connected(contender) as client:
        before = _cpu_seconds(client)
        more = {"tool": contender.tool, "arguments": contender.arguments}
        while more:
            result = (await client.call(more["tool"], more["arguments"]))["structuredContent"]
            if "incomplete" in result:
                raise RuntimeError(result["incomplete"])
            more = result.get("more")
        return [_cpu_seconds(client) - before]


async def walks(bench: Bench) -> None:
    rows, lengths = {}, (10_000, 100_000)
    spec = bench.scratch / "pets.json"
    spec.write_text(json.dumps(rest_spec({"GET /pets": "pets"})), "utf-8")
    with Upstream() as upstream:
        server = bench.mcpgen("walked", {"openapi": spec.name, "url": upstream.url}, "pets")

        async def walk_reply(make: Callable[[int], Any], contender: Contender) -> list[float]:
            upstream.reset(lambda _: make(int(contender.name)))
            return await _walk(contender)

        contenders = [replace(server, name=str(count)) for count in lengths]
        for shape, make in _REPLIES.items():
            medians = await bench.medians(contenders, partial(walk_reply, make))
            rows[f"a stored result: {shape}"] = [seconds for (seconds,) in medians.values()]
    tables = [replace(_table_server(bench, count), name=str(count)) for count in lengths]
    rows["a table"] = [seconds for (seconds,) in (await bench.medians(tables, _walk)).values()]
    _report_growth(f"Following `more` to the end of N = {lengths[0]:,} rows", rows)


async def _start_and_list(contender: Contender) -> list[float]:
    async with connected(contender) as client:
        started = _cpu_seconds(client)
        for _ in range(10):
            await client.list_tools()
        return [started, _cpu_seconds(client) - started]


async def _search(contender: Contender) -> list[float]:
    async with connected(contender) as client:
        started = _cpu_seconds(client)
        await client.call("search_tools", {"query": _SEARCHES[0]})
        indexed = _cpu_seconds(client)
        for query in _SEARCHES * 25:
            await client.call("search_tools", {"query": query})
        return [indexed - started, _cpu_seconds(client) - indexed]


async def operations(bench: Bench) -> None:
    spec = bench.corpus / "openapi" / "github.json"
    shutil.rmtree(bench.scratch / "cache", ignore_errors=True)
    columns = []
    for name, each in (("once", spec), ("ten-times", _tenfold(bench, spec))):
        before = sum(psutil.Process().cpu_times()[2:4])
        server = bench.mcpgen(name, bench.rest_source(each))
        figures = [sum(psutil.Process().cpu_times()[2:4]) - before]
        figures += (await bench.medians([server], _start_and_list))[server.name]
        overlay = bench.overlay(name, bench.rest_source(each))
        searched = json.loads(overlay.read_bytes()) | {"listing": "search"}
        overlay.write_text(json.dumps(searched), "utf-8")
        bench.build(overlay)
        columns.append(figures + (await bench.medians([server], _search))[server.name])
    steps = ("build and compile", "start", "10 tool listings", "first search", "100 more searches")
    rows = dict(zip(steps, zip(*columns, strict=True), strict=True))
    _report_growth("N = the operations of github.json", rows)
