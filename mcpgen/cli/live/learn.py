"""`mcpgen learn`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..printing import FINDINGS, plain, print_table, progress_line

if TYPE_CHECKING:
    from ...commands.learn.findings import Findings, Remark
    from ...commands.learn.plan import Read


def learn(
    overlay: Annotated[Path, typer.Argument(metavar="OVERLAY", help="An overlay file.")],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="OP", help="Send only this read: its key or tool name. Repeatable."),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Put the proposals into the overlay.")
    ] = False,
    yes: Annotated[
        bool,
        typer.Option(
            "--yes", help="Do not ask. Send only reads with `risk: read`, or named by --only."
        ),
    ] = False,
) -> None:
    """Read from the live service, and propose what its spec cannot tell."""
    from ...commands.learn import examine, open_overlay
    from ...commands.learn.plan import plan_reads
    from ...commands.learn.writing import write_proposals

    loaded, server = open_overlay(overlay)
    reads, skipped = plan_reads(loaded, server, only or [], stated_only=yes)
    _print_remarks("Skipped", skipped)
    if not reads:
        typer.echo("There is no read to send.")
        raise typer.Exit(FINDINGS)
    _print_reads(reads)
    if not yes:
        typer.confirm("An inferred risk can be wrong. Send these?", abort=True, err=True)
    with progress_line() as show:
        findings = examine(loaded, server, reads, show)
    _print_findings(findings)
    if not findings.answered:
        raise typer.Exit(FINDINGS)
    if not findings.proposals:
        typer.echo("Nothing to propose.")
    elif write:
        write_proposals(loaded, findings.proposals)
        typer.echo(plain(f"Updated {overlay}. Run `mcpgen build` to use it."))
    else:
        typer.echo("Run it again with --write to put these into the overlay.")


def _print_reads(reads: Sequence["Read"]) -> None:
    typer.echo("Reads to send:")
    rows = [(read.label, read.described, f"read: {read.tool.risk_reason}") for read in reads]
    print_table(rows, indent="  ")


def _print_remarks(heading: str, remarks: Sequence["Remark"]) -> None:
    if remarks:
        typer.echo(f"{heading}:")
        print_table(remarks, indent="  ")


def _print_findings(findings: "Findings") -> None:
    _print_remarks("Failed", findings.failed)
    _print_remarks("Notes", findings.notes)
    if findings.proposals:
        typer.echo("Proposals:")
    subjects = dict.fromkeys(proposal.subject for proposal in findings.proposals)
    for subject in subjects:
        typer.echo(plain(f"  {subject}"))
        for proposal in findings.proposals:
            if proposal.subject == subject:
                typer.echo(plain(f"    {proposal.line}\n      {proposal.evidence}"))
    typer.echo(f"{findings.answered} answered, in {findings.calls} calls.")
