"""`mcpgen diff`."""

from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .printing import FINDINGS, plain, print_json

if TYPE_CHECKING:
    from ..commands.diff.acceptance import Report

_BUILD = "A generated folder, or a folder of them."


class Format(StrEnum):
    text = "text"
    markdown = "markdown"
    json = "json"


def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help=_BUILD)],
    new: Annotated[Path, typer.Argument(metavar="NEW", help=_BUILD)],
    form: Annotated[Format, typer.Option("--format", help="The report's form.")] = Format.text,
    accept: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The ids of reviewed changes, one a line.")
    ] = None,
    git: Annotated[
        bool,
        typer.Option("--git", help="OLD is a git revision and NEW is specs. Both are built first."),
    ] = False,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="With --git: where you build them."),
    ] = Path("generated"),
) -> None:
    """Report what changed between two builds. Exit 1 if callers break or a guard loosens."""
    from ..building.render.templating import render_text
    from ..commands.diff.acceptance import make_report
    from ..commands.diff.git import built_pair

    with built_pair(old, new, output) if git else nullcontext((Path(old), new)) as pair:
        report = make_report(*pair, accept)
    if form == Format.json:
        print_json(report.to_json())
    elif form == Format.markdown:
        typer.echo(plain(render_text("diff.md.jinja", report=report)), nl=False)
    else:
        _print_text(report)
    if report.failing:
        raise typer.Exit(FINDINGS)


def _print_text(report: "Report") -> None:
    for state, changes in report.groups.items():
        typer.secho(state, bold=True)
        for change in changes:
            typer.echo(plain(f"  {change.subject}: {' '.join(change.message.split())}"))
            if state != "note":
                typer.secho(f"    {change.id}", dim=True)
    for each in report.unused:
        typer.echo(f"Accepted, but no longer a change: {each}")
    typer.echo(report.summary)
    if report.failing:
        typer.echo("To accept a change, put its id on a line of a file, and name that in --accept.")
