"""`mcpgen report`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from ..diagnostics import Diagnostics
from .printing import print_findings, print_table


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
        typer.echo(json.dumps(rows, ensure_ascii=False, indent=2))
        return
    heading = ("tool", "calls", "failed", "p50 ms", "p95 ms", "outcomes", "argument errors")
    print_table([heading, *map(_cells, rows)])


def _cells(row: dict[str, Any]) -> tuple[str, ...]:
    latencies = ("-" if row[key] is None else f"{row[key]:.0f}" for key in ("p50_ms", "p95_ms"))
    counted = (
        ", ".join(f"{name} ({count})" for name, count in row[key].items())
        for key in ("statuses", "argument_errors")
    )
    return (row["tool"], str(row["calls"]), f"{row['failure_rate']:.0%}", *latencies, *counted)
