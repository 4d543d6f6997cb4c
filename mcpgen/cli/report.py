"""`mcpgen report`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..diagnostics import Diagnostics
from .printing import print_findings, print_json, print_table

if TYPE_CHECKING:
    from ..commands.report import ToolUsage


def report(
    audit: Annotated[list[Path], typer.Argument(metavar="AUDIT...", help="Audit files.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show calls, failures, latency and argument errors for each tool."""
    from ..commands.report import usage

    diagnostics = Diagnostics()
    rows = usage(audit, diagnostics)
    print_findings(diagnostics.warnings)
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
