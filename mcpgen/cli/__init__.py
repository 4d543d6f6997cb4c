"""The command line: arguments, printing and exit codes.

Each command imports its work when it runs, so that no command waits for another's libraries.
"""

import io
import sys
from typing import Annotated

import typer

from .. import __version__
from .build import build
from .calling import call, tools
from .catalog import catalog
from .diff import diff
from .doctor import doctor
from .eval import evaluate
from .init import init
from .lint import lint
from .live.learn import learn
from .live.refresh import refresh
from .package import package
from .printing import ReportingGroup
from .register import register
from .report import report
from .schema import schema

app = typer.Typer(
    cls=ReportingGroup,
    help="Turns OpenAPI, WSDL and SQL specs into guarded MCP servers.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    init,
    learn,
    refresh,
    build,
    tools,
    call,
    register,
    doctor,
    lint,
    diff,
    catalog,
    report,
    package,
    schema,
):
    app.command()(command)
app.command("eval")(evaluate)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"mcpgen {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # A pipe on Windows would otherwise get the ANSI code page, which has no room for most text.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # On Windows typer would otherwise expand *, ~ and %VAR%, also inside --args.
    app(prog_name="mcpgen", windows_expand_args=False)
