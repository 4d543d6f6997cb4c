"""Calls a second, with sixteen in flight."""

from collections.abc import Sequence
from functools import partial

from .bench import ROOT, Bench, floor, python_with, report
from .client import Contender, connected

_WARM_UP, _SECONDS = 300, 3


async def _throughput(contender: Contender, *, era: str, http: bool) -> list[float]:
    async with connected(contender, era=era, http=http) as client:
        await client.list_tools()
        await client.calls_per_second(contender, _WARM_UP)
        count = round(await client.calls_per_second(contender, _WARM_UP) * _SECONDS)
        before = sum(client.process.cpu_times()[:2])
        rate = await client.calls_per_second(contender, count)
        return [rate, (sum(client.process.cpu_times()[:2]) - before) / count * 1000]


async def _compare(
    bench: Bench,
    title: str,
    contenders: Sequence[Contender],
    era: str = "legacy",
    http: bool = False,
) -> None:
    rows = await bench.medians(contenders, partial(_throughput, era=era, http=http))
    peer = rows[contenders[1].name][0]
    heading = ["calls a second", "server CPU, ms a call", f"times {contenders[1].name}"]
    report(title, heading, {name: [*figures, figures[0] / peer] for name, figures in rows.items()})


def rest_contenders(bench: Bench) -> list[Contender]:
    spec = bench.corpus / "openapi" / "swagger-petstore-3.0.yaml"
    ours = bench.mcpgen("pets", bench.rest_source(spec), "get_pet_by_id", petId=7)
    return [ours, bench.fastmcp(spec, "getPetById", petId=7)]


async def stdio(bench: Bench) -> None:
    contenders = [*rest_contenders(bench), floor(), floor("--pipes")]
    for era in ("legacy", "modern"):
        await _compare(bench, f"REST over stdio, {era} client", contenders, era)


async def http(bench: Bench) -> None:
    contenders = [*rest_contenders(bench), floor()]
    for era in ("legacy", "modern"):
        await _compare(bench, f"REST over HTTP, {era} client", contenders, era, http=True)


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
    await _compare(bench, "SOAP over stdio", [ours, peer])


async def memory(bench: Bench) -> None:
    contender, rows = rest_contenders(bench)[0], {}
    async with connected(contender) as client:
        for calls in range(10_000, 100_001, 10_000):
            await client.calls_per_second(contender, 10_000)
            rows[f"{calls:,} calls"] = [client.process.memory_info().rss / 2**20]
    report("Memory over 100,000 calls", ["MB"], rows)
