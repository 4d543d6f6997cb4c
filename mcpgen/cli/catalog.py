"""`mcpgen catalog`."""

from pathlib import Path
from typing import Annotated

import typer


def catalog(
    servers: Annotated[
        list[Path],
        typer.Argument(metavar="SERVER...", help="Generated folders, or folders of them."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the two files go.")
    ] = Path("catalog"),
    title: Annotated[str, typer.Option(help="The page's heading.")] = "Tool catalogue",
) -> None:
    """Write a searchable page and a JSON file of everything that servers can do."""
    from ..commands.catalog_page.page import write_catalog

    listed = write_catalog(servers, output, title)["servers"]
    for server in listed:
        typer.echo(f"{server['name']}: {len(server['tools'])} tools")
    typer.echo(f"Wrote {output / 'index.html'} and {output / 'catalog.json'}")
