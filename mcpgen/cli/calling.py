"""`mcpgen tools` and `mcpgen call`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..diagnostics import unusable
from ..phrases import clipped
from .printing import FINDINGS, ServerArgument, plain, print_table


def tools(
    server: ServerArgument,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the listing as hosts get it.")
    ] = False,
) -> None:
    """List a server's tools."""
    from ..commands.calling import list_tools, risk_of
    from ..folder import ServerFolder

    folder = ServerFolder.open(server)
    listed = [
        tool.model_dump(mode="json", by_alias=True, exclude_none=True)
        for tool in list_tools(folder)
    ]
    if as_json:
        typer.echo(json.dumps(listed, ensure_ascii=False, indent=2))
        return
    rows = [(tool["name"], risk_of(tool), tool["description"]) for tool in listed]
    if folder.settings.listing == "search":
        rows += [(tool.name, tool.risk, tool.description) for tool in folder.offered]
    print_table([(name, risk, _opening(text)) for name, risk, text in rows])


def call(
    server: ServerArgument,
    tool: Annotated[str, typer.Argument(metavar="TOOL", help="The tool's name.")],
    args: Annotated[
        str, typer.Option(metavar="JSON", help="The arguments as a JSON object, or @FILE.")
    ] = "{}",
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would be sent, and send nothing.")
    ] = False,
    mock: Annotated[
        bool, typer.Option("--mock", help="Answer with made-up data, and contact no upstream.")
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Confirm a change. It approves nothing.")
    ] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="Show each request and reply, with secrets masked.")
    ] = False,
) -> None:
    """Call one tool through MCP, and print its result."""
    from ..commands.calling import Confirm, call_tool, hint_for, job_in
    from ..folder import ServerFolder

    folder, arguments = ServerFolder.open(server), _arguments(args)
    confirm: Confirm | None = None
    if yes or sys.stdin.isatty():
        confirm = lambda question: yes or typer.confirm(plain(question), err=True)  # noqa: E731
    elif folder.settings.policy.fallback == "host":
        # The server would trust this host's own prompt, and there is nobody to answer one.
        confirm = lambda _: False  # noqa: E731
    show_log = partial(typer.echo, err=True, nl=False) if verbose else None
    result = call_tool(
        folder, tool, arguments, dry_run=dry_run, confirm=confirm, show_log=show_log, mock=mock
    )
    typer.echo(json.dumps(result.structured_content, ensure_ascii=False, indent=2))
    if len(result.content) > 1:
        typer.echo(f"Not shown: {len(result.content) - 1} attached images or files.", err=True)
    if hint := hint_for(folder, tool, result):
        typer.echo(plain(hint), err=True)
    job = job_in(folder, result)
    if result.is_error or (job and job["status"] != "completed"):
        raise typer.Exit(FINDINGS)


def _opening(text: str) -> str:
    return clipped(text.partition("\n")[0], 100)


def _arguments(given: str) -> str:
    from ..documents import read_text
    from ..runtime.common.values import parse_json

    fix = """write an object such as '{"id": 1}', or put it in a file and give @FILE"""
    try:
        text = read_text(Path(given[1:])) if given.startswith("@") else given or "{}"
        arguments = parse_json(text)
    except ValueError as error:
        raise unusable("bad-arguments", f"--args is not JSON: {error}", fix=fix) from error
    if not isinstance(arguments, dict | None):
        raise unusable("bad-arguments", "--args is not a JSON object", fix=fix)
    return text if arguments else "{}"
