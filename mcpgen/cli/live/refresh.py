"""`mcpgen refresh`."""

from pathlib import Path
from typing import Annotated

import typer

from ...diagnostics import InputError
from ..printing import FINDINGS, UNUSABLE, plain, print_findings, progress_line


def refresh(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Overlays, or folders of them. By default specs."),
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing. Exit 1 if tools would change.")
    ] = False,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="DIR", help="Where you build, for its tool names."),
    ] = Path("generated"),
) -> None:
    """Fetch each saved spec again from its origin, and say what changes for the tools."""
    from ...commands.refresh import plan_refresh, replace_all
    from ...documents import relative_path

    try:
        with progress_line() as show:
            plan = plan_refresh(paths or [Path("specs")], output, show)
        if not check:
            replace_all(plan.files)
    except InputError as error:
        print_findings(error.findings)
        typer.echo("No file was replaced.", err=True)
        raise typer.Exit(UNUSABLE) from None
    for source in plan.without_origin:
        typer.echo(plain(f"Not fetched, as it has no origin: {source}"))
    for path in plan.files:
        typer.echo(plain(f"{'Would save' if check else 'Saved'} {relative_path(path, Path())}"))
    for state, changes in plan.report.groups.items():
        typer.secho(state, bold=True)
        for change in changes:
            typer.echo(plain(f"  {change.subject}: {' '.join(change.message.split())}"))
    typer.echo(plan.report.summary)
    print_findings(plan.findings)
    breaks_build = any(finding.severity == "error" for finding in plan.findings)
    if breaks_build:
        typer.echo("With the new spec, a build fails until those entries are corrected.")
    if plan.files:
        typer.echo(f"Next: mcpgen {'refresh' if check else 'build'}")
    if breaks_build or (check and plan.report.groups):
        raise typer.Exit(FINDINGS)
