"""`mcpgen doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from ..diagnostics import unusable
from .printing import FINDINGS, ServerArgument, plain
from .register import PythonOption

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


def doctor(
    server: ServerArgument,
    client: Annotated[
        str | None, typer.Option(metavar="NAME", help="Start the entry in this client's file.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="That file, if not the usual one.")
    ] = None,
    python: PythonOption = None,
) -> None:
    """Start a server as a host would, and check its variables, drivers and upstreams."""
    from ..commands.doctor.checks import examine, registered_launch
    from ..commands.doctor.start import Launch
    from ..commands.register import client_named, connection_to
    from ..folder import ServerFolder

    if python if client else config:
        message = "--config needs --client, and a client's entry names its own interpreter"
        raise unusable("ambiguous-option", message, fix="give either --client or --python")
    folder = ServerFolder.open(server)
    if client:
        launch = registered_launch(folder, client_named(client), config)
    else:
        launch = Launch(**connection_to(folder, None, python).launch)
    has_failed = False
    for finding in examine(folder, launch):
        status = typer.style(f"{finding.status:<8}", fg=_COLOURS[finding.status])
        typer.echo(status + plain(f"{finding.subject}: {finding.message}"))
        if finding.fix:
            typer.echo(plain(f"        fix: {finding.fix}"))
        has_failed |= finding.status == "failed"
    if has_failed:
        raise typer.Exit(FINDINGS)
