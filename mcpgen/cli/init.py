"""`mcpgen init`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ..diagnostics import Diagnostics
from ..runtime.contract.base import RISKS
from .printing import plain, print_findings


def init(
    spec: Annotated[
        str,
        typer.Argument(
            metavar="SPEC", help="A spec, a recording, or the URL of a spec or database."
        ),
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default specs/NAME.mcpgen.yaml."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="The server's name.")] = None,
    url: Annotated[str | None, typer.Option(help="The service's or database's address.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The spec's, if it is not UTF-8.")] = None,
    user: Annotated[
        str | None, typer.Option(envvar="MCPGEN_SPEC_USER", help="For basic auth or a database.")
    ] = None,
    password: Annotated[
        str | None, typer.Option(envvar="MCPGEN_SPEC_PASSWORD", help="That user's password.")
    ] = None,
    token: Annotated[
        str | None, typer.Option(envvar="MCPGEN_SPEC_TOKEN", help="A bearer token.")
    ] = None,
    header: Annotated[
        list[str] | None, typer.Option(metavar="'NAME: VALUE'", help="A header to send.")
    ] = None,
    ca: Annotated[
        str | None, typer.Option(metavar="FILE", help="A private authority's PEM file.")
    ] = None,
    cert: Annotated[
        str | None, typer.Option(metavar="FILE", help="A client certificate's PEM file.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(metavar="FILE", help="Its key, if that is in another file.")
    ] = None,
    key_password: Annotated[
        str | None, typer.Option(envvar="MCPGEN_SPEC_KEY_PASSWORD", help="That key's password.")
    ] = None,
    legacy_tls: Annotated[
        bool, typer.Option("--legacy-tls", help="Accept TLS 1.0, old ciphers and short keys.")
    ] = False,
    login: Annotated[
        bool, typer.Option("--login", help="Have the server sign in by the spec's own login.")
    ] = False,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="Follow links there too, without credentials."),
    ] = None,
    schema: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A database schema to read.")
    ] = None,
    environment: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A Postman collection's environment.")
    ] = None,
) -> None:
    """Write a first overlay for a spec, a recording or a live database."""
    from ..commands.init import InitOptions, initialise
    from ..commands.variables import variable_advice
    from ..runtime.contract.sources import Tls

    options = InitOptions(
        spec=spec,
        output=output,
        name=name,
        url=url,
        encoding=encoding,
        user=user,
        password=password,
        token=token,
        headers=header or (),
        tls=Tls(ca=ca, cert=cert, key=key, password=key_password, legacy=legacy_tls),
        login=login,
        origins=allow_origin or (),
        schemas=schema or (),
        environment=environment,
    )
    diagnostics = Diagnostics()
    try:
        started = initialise(options, diagnostics)
    finally:
        print_findings(diagnostics.warnings_and_notes)
    server = started.server
    risks = Counter(tool.risk for tool in server.tools)
    counts = ", ".join(f"{risks[risk]} {risk}" for risk in RISKS)
    if started.summary:
        typer.echo(plain(started.summary))
    if started.spec:
        typer.echo(f"Saved {started.spec}")
    typer.echo(f"Wrote {started.overlay}: {len(server.tools)} operations ({counts})")
    if skipped := server.sources[0].spec.skipped:
        typer.echo(f"Skipped {len(skipped)}; the end of the overlay says why.")
    if started.routines:
        typer.echo(f"Stored procedures and functions, commented under queries: {started.routines}")
    if started.masks:
        typer.echo(plain(f"Proposed for masking, not yet masked: {', '.join(started.masks)}"))
    for line in variable_advice(server, started.variables):
        typer.echo(plain(line))
    if started.unused_login:
        hint = "With --login, init has the server sign in there by user name and password."
        typer.echo(plain(f"{started.unused_login} is a login. {hint}"))
    typer.echo(f"Next: mcpgen build {started.overlay}")
