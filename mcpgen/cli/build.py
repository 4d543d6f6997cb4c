"""`mcpgen build`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..diagnostics import Diagnostics, InputError
from ..runtime.common.start_up import quick_start
from .printing import FINDINGS, print_findings, progress_line

if TYPE_CHECKING:
    from ..building.planning import Build
    from ..commands.build import BuildOptions


def build(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Overlays, specs or folders. [default: specs]"),
    ] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Writes DIR/<name>/.")
    ] = Path("generated"),
    name: Annotated[str | None, typer.Option(help="The server's name.")] = None,
    url: Annotated[str | None, typer.Option(help="The service's or database's address.")] = None,
    check: Annotated[bool, typer.Option("--check", help="Write nothing; exit 1 on drift.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings.")] = False,
    lenient: Annotated[
        bool, typer.Option("--lenient", help="Only warn of overlay entries that the spec has lost.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Overwrite edited files.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Build again on each change.")] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="List every operation and warning, however many.")
    ] = False,
) -> None:
    """Generate a server from each overlay or spec."""
    with quick_start():
        from ..commands.build import BuildOptions

    options = BuildOptions(
        paths=paths or [Path("specs")],
        root=output,
        name=name,
        url=url,
        lenient=lenient,
        force=force,
        check=check,
    )
    run = partial(_run, options, strict=strict, verbose=verbose)
    if watch:
        _watch(options, run)
    else:
        run()


def _run(options: "BuildOptions", *, strict: bool, verbose: bool) -> list["Build"]:
    builds = _plan(options, strict=strict, verbose=verbose)
    if options.check:
        _check(builds)
    else:
        _write(builds, force=options.force, verbose=verbose)
    return builds


def _watch(options: "BuildOptions", run: Callable[[], list["Build"]]) -> None:
    from ..commands.watching import watch

    def run_and_go_on() -> list[Path]:
        try:
            return [path for build in run() for path in build.server.inputs]
        except InputError as error:
            print_findings(error.findings)
            return [finding.location.file for finding in error.findings if finding.location]
        except typer.Exit:
            return []
        finally:
            typer.echo("Watching for changes. Press Ctrl+C to stop.", err=True)

    watch(options.paths, run_and_go_on)


def _plan(options: "BuildOptions", *, strict: bool, verbose: bool) -> list["Build"]:
    from ..commands.build import plan_all
    from .summary import print_build_findings

    diagnostics = Diagnostics()
    try:
        with progress_line() as show:
            builds = plan_all(options, diagnostics, show)
    finally:
        # With --strict each warning is a failure, and so none is left out.
        print_build_findings(diagnostics.warnings_and_notes, verbose=verbose or strict)
    if strict and diagnostics.warnings:
        typer.echo("Nothing was written, since --strict fails on warnings.", err=True)
        raise typer.Exit(FINDINGS)
    return builds


def _check(builds: list["Build"]) -> None:
    from ..building.output import find_drift

    drift = [each for build in builds for each in find_drift(build.output)]
    for each in drift:
        typer.echo(f"{each.state}: {each.path}")
    if drift:
        typer.echo("The output differs from a fresh build. Run `mcpgen build`.", err=True)
        raise typer.Exit(FINDINGS)
    typer.echo(f"Up to date: {', '.join(str(build.output.folder) for build in builds)}")


def _write(builds: list["Build"], *, force: bool, verbose: bool) -> None:
    from ..commands.build import write_all
    from .summary import print_summary

    for build, changed in zip(builds, write_all(builds, force=force), strict=True):
        print_summary(build.server, build.variables, verbose=verbose)
        folder = build.output.folder
        typer.echo(f"Wrote {changed} files to {folder}" if changed else f"{folder} is up to date")
        typer.echo(f"Next: mcpgen register {folder} --client cline --write")
