"""What a build tells its user about each server."""

import typer

from ..commands.tokens import listing_tokens
from ..commands.variables import variable_advice
from ..model import Server, Tool
from .printing import plain, print_table

_FALLBACKS = {
    "token": "gets a token to pass back. That stops slips, but a model can pass it on unasked",
    "host": "is trusted to prompt by itself, so do not auto-approve these tools there",
    "deny": "is refused",
}


def print_summary(server: Server, variables: dict[str, str | None]) -> None:
    withheld = [tool for tool in server.tools if tool.withheld]
    skipped = [(source.name, each) for source in server.sources for each in source.spec.skipped]
    typer.secho(
        f"{server.name}: {len(server.offered)} tools, "
        f"{len(withheld)} withheld, {len(skipped)} skipped",
        bold=True,
    )
    print_table(
        [
            *(
                (tool.risk, tool.policy, tool.name, tool.operation.key, tool.doubt or "")
                for tool in server.offered
            ),
            *(
                (tool.risk, "withheld", tool.name, tool.operation.key, _why(tool))
                for tool in withheld
            ),
            *(("", "skipped", source, each.key, each.reason) for source, each in skipped),
        ],
        indent="  ",
    )
    tokens = f"about {listing_tokens(server):,} tokens"
    if not server.searchable:
        typer.echo(f"The tool list costs a model {tokens}.")
    else:
        typer.echo(f"Hosts get a search tool. `listing: all` lists every tool, in {tokens}.")
    if any(tool.policy == "confirm" for tool in server.offered):
        fallback = _FALLBACKS[server.overlay.policy.fallback]
        typer.echo(f"confirm: the host asks its user. A host that cannot ask {fallback}.")
    for line in variable_advice(server, variables):
        typer.echo(plain(line))


def _why(tool: Tool) -> str:
    return f"{tool.withheld} ({tool.doubt})" if tool.doubt else str(tool.withheld)
