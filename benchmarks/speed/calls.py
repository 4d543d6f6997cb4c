"""Calls a second, with sixteen in flight."""

import time
from collections.abc import Sequence
from contextlib import AsyncExitStack
from statistics import median

from .bench import ROOT, Bench, floor, python_with, report
from .client import Client, Contender, connected

# Node.js compiles hot code only after a while.
_WARM_UP_SECONDS, _WARM_UP_CALLS = 2, 200
_TURNS, _TURN_SECONDS = 8, 0.4


class _Runner:
    def __init__(self, contender: Contender, client: Client) -> None:
        self._contender, self._client = contender, client
        self._calls_a_turn = 0
        self._seconds = self._processor_seconds = 0.0

    async def warm_up(self) -> None:
        await self._client.list_tools()
        end = time.monotonic() + _WARM_UP_SECONDS
        while time.monotonic() < end:
            rate = await self._client.calls_per_second(self._contender, _WARM_UP_CALLS)
            self._calls_a_turn = round(rate * _TURN_SECONDS)

    async def take_turn(self) -> None:
        client, count = self._client, self._calls_a_turn
        before = sum(client.process.cpu_times()[:2])
        self._seconds += count / await client.calls_per_second(self._contender, count)
        self._processor_seconds += sum(client.process.cpu_times()[:2]) - before

    def figures(self) -> tuple[float, float]:
        calls = self._calls_a_turn * _TURNS
        return calls / self._seconds, self._processor_seconds / calls * 1000


async def _run(contenders: Sequence[Contender], era: str, http: bool) -> list[tuple[float, float]]:
    """Turns are short, since a shared machine's speed changes within seconds."""
    async with AsyncExitStack() as stack:
        runners = [
            _Runner(each, await stack.enter_async_context(connected(each, era=era, http=http)))
            for each in contenders
        ]
        for runner in runners:
            await runner.warm_up()
        for runner in runners * _TURNS:
            await runner.take_turn()
        return [runner.figures() for runner in runners]


async def race(
    bench: Bench,
    title: str,
    contenders: Sequence[Contender],
    era: str = "legacy",
    http: bool = False,
) -> None:
    """The second contender is the peer."""
    runs = [await _run(contenders, era, http) for _ in range(bench.runs)]
    rows = {}
    for index, contender in enumerate(contenders):
        rates, costs = zip(*(run[index] for run in runs), strict=True)
        ratios = [rate / run[1][0] for rate, run in zip(rates, runs, strict=True)]
        rows[contender.name] = [*map(median, (rates, costs, ratios)), min(ratios), max(ratios)]
    heading = ["calls a second", "server CPU, ms a call", f"times {contenders[1].name}"]
    report(title, [*heading, "lowest", "highest"], rows)


def rest_contenders(bench: Bench) -> list[Contender]:
    spec = bench.corpus / "openapi" / "swagger-petstore-3.0.yaml"
    ours = bench.mcpgen("pets", bench.rest_source(spec), "get_pet_by_id", petId=7)
    return [ours, bench.fastmcp(spec, "getPetById", petId=7)]


async def stdio(bench: Bench) -> None:
    contenders = [*rest_contenders(bench), floor(), floor("--pipes")]
    for era in ("legacy", "modern"):
        await race(bench, f"REST over stdio, {era} client", contenders, era)


async def http(bench: Bench) -> None:
    contenders = [*rest_contenders(bench), floor()]
    for era in ("legacy", "modern"):
        await race(bench, f"REST over HTTP, {era} client", contenders, era, http=True)


async def soap(bench: Bench) -> None:
    wsdl, arguments = ROOT / "specs" / "erp" / "orders.wsdl", {"orderNo": "SO2025001"}
    ours = bench.mcpgen(
        "orders", {"wsdl": str(wsdl), "url": bench.upstream}, "query_order", **arguments
    )
    program = python_with("spec2openapi[mcp]==0.8.0").with_name("spec2openapi")
    command = [program, "serve", wsdl, "--endpoint", bench.upstream]
    peer = Contender(
        "spec2openapi", command, "QueryOrder", arguments, {"FASTMCP_CHECK_FOR_UPDATES": "off"}
    )
    await race(bench, "SOAP over stdio", [ours, peer])


async def memory(bench: Bench) -> None:
    contender, rows = rest_contenders(bench)[0], {}
    async with connected(contender) as client:
        for calls in range(10_000, 100_001, 10_000):
            await client.calls_per_second(contender, 10_000)
            rows[f"{calls:,} calls"] = [client.process.memory_info().rss / 2**20]
    report("Memory over 100,000 calls", ["MB"], rows)
