"""`mcpgen register`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .printing import ServerArgument

if TYPE_CHECKING:
    from ..building.clients.connection import Connection

PythonOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="The interpreter that runs the server. [default: this one]"),
]
_CLIENTS = (
    "cline, claude-desktop, claude-code, codex, cursor, vscode, semantic-kernel "
    "or semantic-kernel-dotnet."
)


def register(
    server: ServerArgument,
    client: Annotated[str, typer.Option(metavar="NAME", help=_CLIENTS)],
    write: Annotated[
        bool, typer.Option("--write", help="Merge the snippet into the client's file.")
    ] = False,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="That file, if not the usual one.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="The server's /mcp address, if it runs elsewhere.")
    ] = None,
    python: PythonOption = None,
) -> None:
    """Print a client's snippet for a server, or merge it into the client's file."""
    from ..building.clients.hosts import HOSTS
    from ..building.clients.snippets import approvals_snippet, snippet
    from ..commands.register import client_named, connection_to, too_slow_for, write_entry
    from ..folder import ServerFolder

    client = client_named(client)
    connection = connection_to(ServerFolder.open(server), url, python)
    name, host = connection.server.name, HOSTS.get(client)
    if host is None:
        typer.echo(snippet(client, connection), nl=False)
        _note("Semantic Kernel has no configuration file: save this snippet beside your code.")
    else:
        path = host.config_file(config)
        if write:
            saved = write_entry(connection, host, path)
            typer.echo(f"{name} {'is now' if saved.changed else 'was already'} in {path}")
            if saved.backup:
                typer.echo(f"The earlier file is {saved.backup}")
            if saved.changed:
                typer.echo(f"Restart {host.title} if it does not show the tools.")
        else:
            typer.echo(snippet(client, connection), nl=False)
            _note(f"Add this to {path}, or run again with --write.")
        if approvals := approvals_snippet(client, connection):
            _note(f"To run reads without a prompt, add this to {host.approvals_file}:")
            _note(approvals.rstrip())
    if slow := too_slow_for(client, connection.server):
        more = f" and {len(slow) - 1} more" if slow[1:] else ""
        _note(f"This client waits about a minute, less than the timeout of {slow[0]}{more}.")
        _note("Give such tools `job: true` in the overlay, or their answers may be lost.")
    if connection.token_variable:
        _note(f"Give the client your token in the variable {connection.token_variable}.")
    if write and not url:
        # With --client, doctor starts the entry as it was written, with its own interpreter.
        entry = f" --client {client}" + (f" --config {config}" if config else "")
        _prepare_variables(connection, entry if host else "")


def _prepare_variables(connection: "Connection", doctor_options: str) -> None:
    from ..commands.register import write_variables

    path = write_variables(connection.server)
    _note(f"The server reads its variables from {path}")
    doctor = f"mcpgen doctor {connection.server.path}{doctor_options}"
    settings = connection.server.settings
    fill = "fill in those that you need, then " if settings.variables or settings.roles else ""
    _note(f"Next: {fill}{doctor}")


def _note(text: str) -> None:
    """On stderr, so that stdout can be saved as the snippet."""
    typer.echo(text, err=True)
