"""`mcpgen report`."""

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from ..diagnostics import Diagnostics
from ..runtime.contract.audit import AuditLine
from .printing import print_findings, print_json, print_table

if TYPE_CHECKING:
    from ..commands.report import ToolUsage


_Names = list[str] | None


def report(
    audit: Annotated[list[Path], typer.Argument(metavar="AUDIT...", help="Audit files.")],
    user: Annotated[_Names, typer.Option(help="Only this user's calls. Repeatable.")] = None,
    tool: Annotated[_Names, typer.Option(help="Only this tool, or a glob. Repeatable.")] = None,
    status: Annotated[_Names, typer.Option(help="Only this status. Repeatable.")] = None,
    since: Annotated[
        str | None, typer.Option(help="From this date or time, or an age such as 7d.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="Up to this time, or to the end of this date.")
    ] = None,
    calls: Annotated[bool, typer.Option("--calls", help="List each call.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show calls, failures, latency and argument errors for each tool."""
    from ..commands.report import Filter, calls_in, usage

    only = Filter(
        users=user or (),
        tools=tool or (),
        statuses=status or (),
        since=_moment("--since", since),
        until=_moment("--until", until),
    )
    diagnostics = Diagnostics()
    lines = calls_in(audit, only, diagnostics)
    if calls:
        _print_calls(sorted(lines, key=lambda line: line.time), as_json)
    else:
        _print_usage(usage(lines), as_json)
    print_findings(diagnostics.warnings)


def _moment(option: str, text: str | None) -> datetime | None:
    from ..commands.report import moment

    try:
        return None if text is None else moment(text, end_of_day=option == "--until")
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint=option) from None


def _print_calls(lines: list[AuditLine], as_json: bool) -> None:
    if as_json:
        print_json(msgspec.to_builtins(lines))
        return
    rows = [(line.time, line.user, line.tool, line.status, line.summary) for line in lines]
    print_table([("time", "user", "tool", "status", "summary"), *rows])


def _print_usage(rows: list["ToolUsage"], as_json: bool) -> None:
    if as_json:
        print_json(list(map(asdict, rows)))
        return
    heading = ("tool", "calls", "failed", "p50 ms", "p95 ms", "outcomes", "argument errors")
    print_table([heading, *map(_cells, rows)])


def _cells(row: "ToolUsage") -> tuple[str, ...]:
    latencies = ("-" if ms is None else f"{ms:.0f}" for ms in (row.p50_ms, row.p95_ms))
    counted = (
        ", ".join(f"{name} ({count})" for name, count in counts.items())
        for counts in (row.statuses, row.argument_errors)
    )
    return (row.tool, str(row.calls), f"{row.failure_rate:.0%}", *latencies, *counted)
