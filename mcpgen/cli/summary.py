"""What a build tells its user about each server."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import typer

from ..commands.tokens import listing_tokens
from ..commands.variables import variable_advice
from ..diagnostics import Diagnostic
from ..model import Server, Tool
from ..runtime.contract.base import RISKS
from .printing import plain, print_findings, print_table

_MOST_ROWS = 40
_MOST_FINDINGS = 10
_MOST_REASONS = 3
_FALLBACKS = {
    "token": "gets a token to pass back. That stops slips, but a model can pass it on unasked",
    "host": "is trusted to prompt by itself, so do not auto-approve these tools there",
    "deny": "is refused",
}


def print_build_findings(findings: Sequence[Diagnostic], *, verbose: bool) -> None:
    """Of many, the first of each kind stands for the others."""
    if verbose or len(findings) <= _MOST_FINDINGS:
        print_findings(findings)
        return
    kinds = defaultdict(list)
    for finding in findings:
        kinds[finding.severity, finding.code].append(finding)
    for (severity, code), (first, *others) in kinds.items():
        print_findings([first])
        if others:
            line = f"  and {len(others)} more of {severity} [{code}], which --verbose lists"
            typer.secho(line, fg="yellow", err=True)


def print_summary(server: Server, variables: dict[str, str | None], *, verbose: bool) -> None:
    withheld = [tool for tool in server.tools if tool.withheld]
    skipped = [(source.name, each) for source in server.sources for each in source.spec.skipped]
    typer.secho(
        f"{server.name}: {len(server.offered)} tools, "
        f"{len(withheld)} withheld, {len(skipped)} skipped",
        bold=True,
    )
    rows = [
        *(
            (tool.risk, tool.policy, tool.name, tool.operation.key, tool.doubt or "")
            for tool in server.offered
        ),
        *((tool.risk, "withheld", tool.name, tool.operation.key, _why(tool)) for tool in withheld),
        *(("", "skipped", source, each.key, each.reason) for source, each in skipped),
    ]
    if verbose or len(rows) <= _MOST_ROWS:
        print_table(rows, indent="  ")
    else:
        print_table([*_tool_counts(server.tools), *_skipped_counts(server)], indent="  ")
        typer.echo("--verbose lists each operation, with the reason for any doubt.")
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


def _tool_counts(tools: Sequence[Tool]) -> Iterator[tuple[str, ...]]:
    alike = defaultdict(list)
    for tool in sorted(tools, key=lambda tool: (bool(tool.withheld), RISKS.index(tool.risk))):
        alike[tool.risk, "withheld" if tool.withheld else tool.policy, tool.withheld].append(tool)
    for (risk, policy, reason), group in alike.items():
        doubted = [tool.name for tool in group if tool.doubt]
        doubt = doubted and f"check the risk of {len(doubted)}, such as {doubted[0]}"
        yield risk, policy, str(len(group)), "; ".join(note for note in (reason, doubt) if note)


def _skipped_counts(server: Server) -> Iterator[tuple[str, ...]]:
    reasons = Counter(each.reason for source in server.sources for each in source.spec.skipped)
    common = reasons.most_common(_MOST_REASONS)
    for reason, count in common:
        yield "", "skipped", str(count), reason
    if rest := reasons.total() - sum(count for _, count in common):
        yield "", "skipped", str(rest), "for other reasons"
