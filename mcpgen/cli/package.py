"""`mcpgen package`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from .printing import ServerArgument, print_findings


class Form(StrEnum):
    DESKTOP = "desktop"
    CONTAINER = "container"


def package(
    server: ServerArgument,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="DIR", help="Where the packages go.")
    ] = Path("dist"),
    only: Annotated[Form | None, typer.Option(help="Write just one of the two.")] = None,
    release: Annotated[
        str | None, typer.Option(metavar="X.Y.Z", help="The bundle's version and the image's tag.")
    ] = None,
    image: Annotated[
        str | None, typer.Option(metavar="NAME", help="The image that the manifests run.")
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of /mcp as clients see it.")
    ] = None,
    behind_gateway: Annotated[
        bool, typer.Option("--behind-gateway", help="A gateway authenticates callers.")
    ] = False,
    include: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A further file beside the server or the overlay."),
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="PACKAGE", help="A further Python package.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite edited files.")] = False,
) -> None:
    """Write a Claude Desktop bundle, and a Dockerfile with Kubernetes manifests."""
    from ..commands.package.options import Options
    from ..commands.package.writing import write_packages
    from ..diagnostics import Diagnostics
    from ..folder import ServerFolder

    options = Options(
        only=only,
        release=release,
        image=image,
        public_url=public_url,
        behind_gateway=behind_gateway,
        includes=include or (),
        requirements=require or (),
        force=force,
    )
    diagnostics = Diagnostics()
    written = write_packages(ServerFolder.open(server), output, options, diagnostics)
    print_findings(diagnostics.warnings)
    if written.bundle:
        typer.echo(f"Wrote {written.bundle}: open it with Claude Desktop.")
    if written.container:
        typer.echo(f"Wrote {written.container}: build the image, then apply kubernetes.yaml.")
        typer.echo(f"  docker build -t {written.image} {written.container}")
