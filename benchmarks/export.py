"""Peak memory and time of exports, at two lengths, and an export that is killed halfway.

python benchmarks/export.py [--only CASE ...] [--format csv] [--rows ROWS]

`--rows` replaces each case's larger length. The other is a tenth of it.
"""

import argparse
import asyncio
import contextlib
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

sys.path.append(str(Path(__file__).resolve().parents[1]))
from benchmarks.export_sources import CASES, Case, source_for

MOST_MEGABYTES = 300
FORMATS = ("csv", "jsonl")
_KILLED = "killed"


@dataclass
class Outcome:
    killed_after: int = 0
    """Rows that the job had reported."""
    resumed_from: int = 0
    """The first count that the second server reported."""
    is_each_row_once: bool = False
    peak_megabytes: float = 0
    file_megabytes: float = 0
    seconds: float = 0


def build_server(home: Path, source: dict[str, Any], options: dict[str, Any]) -> Path:
    overlay = {
        "name": "shop",
        "prefix": "",
        "mask": {"fields": ["phone"]},
        "limits": {"rate": "1000000/second", "timeout": 300},
        "exports": True,
        "sources": {"shop": source},
    }
    (home / "shop.mcpgen.yaml").write_text(json.dumps(overlay | options), encoding="utf-8")
    command = [sys.executable, "-m", "mcpgen", "build", str(home), "-o", str(home / "out")]
    subprocess.run(command, check=True, capture_output=True)
    return home / "out" / "shop" / "server.py"


@contextlib.asynccontextmanager
async def started(server: Path, home: Path) -> AsyncIterator[tuple[Client, psutil.Process]]:
    variables = {"MCPGEN_STATE_DIR": str(home / "state"), "MCPGEN_CONFIG_DIR": str(home)}
    command = StdioServerParameters(command=sys.executable, args=[str(server)], env=variables)
    earlier = psutil.Process().children(recursive=True)
    with Path(os.devnull).open("w", encoding="utf-8") as log:
        async with Client(stdio_client(command, errlog=log)) as client:
            children = psutil.Process().children(recursive=True)
            yield client, [child for child in children if child not in earlier][-1]


async def data_of(client: Client, tool: str, arguments: dict[str, Any]) -> Any:
    result = (await client.call_tool(tool, arguments)).structured_content
    if "error" in result:
        raise RuntimeError(result["error"])
    return result["data"]


def peak_bytes(process: psutil.Process) -> int:
    """The most that was ever resident, where the system keeps that, and else what is now."""
    if psutil.LINUX:
        status = Path(f"/proc/{process.pid}/status").read_text(encoding="utf-8")
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024
    memory = process.memory_info()
    return int(getattr(memory, "peak_wset", memory.rss))


async def watch(
    client: Client, process: psutil.Process, job: dict[str, Any], outcome: Outcome
) -> AsyncIterator[tuple[dict[str, Any], int]]:
    """Each status with its count of rows, until the job has ended."""
    while "poll" in job:
        await asyncio.sleep(0.05)
        outcome.peak_megabytes = max(outcome.peak_megabytes, peak_bytes(process) / 1e6)
        job = await data_of(client, job["poll"]["tool"], job["poll"]["arguments"])
        count = job.get("progress", "").partition(" ")[0]
        yield job, int(count) if count.isdigit() else 0


def ids_in(file: Path, case: Case) -> Iterator[int]:
    csv.field_size_limit(2**30)
    with file.open(encoding="utf-8-sig", newline="") as lines:
        if file.suffix == ".jsonl":
            rows = map(json.loads, lines)
            rows = next(rows)["rows"] if case.is_one_row else rows
        elif case.is_one_row:
            rows = json.loads(next(csv.DictReader(lines))["rows"])
        else:
            header, cells = next(csv.reader(lines)), csv.reader(lines)
            rows = ({header[0]: row[0]} for row in cells)
        yield from (int(row["id"]) for row in rows)


def check_file(job: dict[str, Any], case: Case, rows: int, outcome: Outcome) -> None:
    if "result" not in job:
        raise RuntimeError(job)
    file = Path(job["result"]["path"])
    outcome.is_each_row_once = list(ids_in(file, case)) == list(range(1, rows + 1))
    outcome.file_megabytes = file.stat().st_size / 1e6
    file.unlink()


async def start_export(client: Client, case: Case, kind: str) -> Any:
    return await data_of(
        client, "export_result", {"tool": case.tool, "format": kind} | case.options
    )


async def export_whole(home: Path, case: Case, rows: int, kinds: list[str]) -> list[Outcome]:
    """Each format in a server of its own."""
    outcomes = [Outcome() for _ in kinds]
    with source_for(case, rows, home) as source:
        server = build_server(home, source, {})
        for kind, outcome in zip(kinds, outcomes, strict=True):
            async with started(server, home) as (client, process):
                start = time.monotonic()
                job = await start_export(client, case, kind)
                *_, (job, _) = [status async for status in watch(client, process, job, outcome)]
                outcome.seconds = time.monotonic() - start
            check_file(job, case, rows, outcome)
    return outcomes


async def measure(home: Path, rows: int, kind: str, **options: Any) -> Outcome:
    """Kills the server halfway, and lets another finish. `options` replace keys of the overlay."""
    case, outcome = CASES["table"], Outcome()
    with source_for(case, rows, home) as source:
        server = build_server(home, source, {"jobs": {"lease": 1}} | options)
    async with started(server, home) as (client, process):
        job = await start_export(client, case, kind)
        async for _, count in watch(client, process, job, outcome):
            if count >= rows // 2:
                process.kill()
                outcome.killed_after = count
                break
    async with started(server, home) as (client, process):
        statuses = [status async for status in watch(client, process, job, outcome)]
    outcome.resumed_from = min((count for _, count in statuses if count), default=0)
    check_file(statuses[-1][0], case, rows, outcome)
    return outcome


def report_case(case: Case, rows: int, kinds: list[str]) -> bool:
    lengths = []
    for count in (rows // 10, rows):
        with tempfile.TemporaryDirectory() as home:
            lengths.append(asyncio.run(export_whole(Path(home), case, count, kinds)))
    is_sound = True
    for kind, short, long in zip(kinds, *lengths, strict=True):
        is_whole = short.is_each_row_once and long.is_each_row_once
        is_sound &= is_whole and max(short.peak_megabytes, long.peak_megabytes) < MOST_MEGABYTES
        cells = (
            *(case.title, f"`{kind}`", f"{rows:,}", f"{long.file_megabytes:.0f}"),
            f"{short.peak_megabytes:.0f}, {long.peak_megabytes:.0f}",
            f"{short.seconds:.1f}, {long.seconds:.1f}",
            "Yes" if is_whole else "NO",
        )
        print(f"| {' | '.join(cells)} |", flush=True)
    return is_sound


def report_killed(rows: int, kind: str) -> bool:
    with tempfile.TemporaryDirectory() as home:
        outcome = asyncio.run(measure(Path(home), rows, kind))
    print(
        f"\nKilled after {outcome.killed_after:,} of {rows:,} rows, resumed from "
        f"{outcome.resumed_from:,}. Every row once: {'yes' if outcome.is_each_row_once else 'NO'}"
    )
    return 0 < outcome.killed_after < rows and outcome.is_each_row_once


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=[*CASES, _KILLED], default=[*CASES, _KILLED])
    parser.add_argument("--format", choices=FORMATS)
    parser.add_argument("--rows", type=int)
    options = parser.parse_args()
    kinds = [options.format] if options.format else list(FORMATS)
    print("| Source | Format | 10 N rows | File, MB | Peak MB at N, 10 N | Seconds | Whole |")
    print("|---|---|---|---|---|---|---|")
    cases = [case for name, case in CASES.items() if name in options.only]
    verdicts = [report_case(case, options.rows or case.rows, kinds) for case in cases]
    if _KILLED in options.only:
        verdicts.append(report_killed(options.rows or 400_000, kinds[0]))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
