"""A generated server's command line."""

import argparse
import contextlib
import logging
import math
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .common.errors import ToolError
from .common.start_up import quick_start
from .serve.local_caller import local_caller
from .serve.logs import start_logging
from .system.event_loop import run

if TYPE_CHECKING:
    from .serve.service import Service


def main(folder: Path) -> None:
    options = argument_parser().parse_args()
    try:
        with quick_start():
            from .serve.service import Service

            # Whatever hooks.py prints as it loads must stay off the protocol's stream.
            with contextlib.redirect_stdout(sys.stderr):
                service = Service(folder, mock=options.mock)
            start_logging(service.masker, service.environment)
            work = _work(service, options)
        with contextlib.suppress(KeyboardInterrupt):
            run(work)
    except ToolError as error:
        sys.exit(f"error: {error.message}")


def _work(service: "Service", options: argparse.Namespace) -> Coroutine[Any, Any, None]:
    """Imports only what this way of running needs."""
    if options.command == "approvals":
        from .serve.approvals_command import run_approvals

        return run_approvals(service, options)
    if options.command == "check":
        from .serve.check_command import run_check

        return run_check(service, options.json)
    if options.http:
        from .serve.http import serve_http

        return serve_http(service, options)
    from .serve.stdio import serve_stdio

    if service.credentials:
        # The store may hold jobs of HTTP callers, which must not get this user's variables.
        service.credentials.process_owner = local_caller(service.environment).user
    logging.getLogger("mcpgen").info("%s is serving on stdio", service.name)
    return serve_stdio(service)


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description="An MCP server; on stdio unless --http is given.")
    parser.add_argument("--http", action="store_true", help="serve Streamable HTTP at /mcp")
    parser.add_argument(
        "--mock", action="store_true", help="answer with made-up data, and contact no upstream"
    )
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")
    parser.add_argument("--port", type=_port, default=8000, help="the port to listen on")
    parser.add_argument(
        "--behind-gateway",
        action="store_true",
        help="listen beyond loopback without `access`, since a gateway authenticates callers",
    )
    parser.add_argument(
        "--public-url",
        metavar="URL",
        help="the address of /mcp as clients see it, behind a proxy (or MCPGEN_PUBLIC_URL)",
    )
    parser.add_argument(
        "--stateless",
        action="store_true",
        help="keep no sessions for older clients, so that any replica can answer them",
    )
    parser.add_argument(
        "--stream-seconds",
        type=_seconds,
        default=25,
        metavar="N",
        help="have an older client reconnect to a call after this long (default 25; 0 for never)",
    )
    parser.add_argument(
        "--drain-seconds",
        type=_seconds,
        metavar="N",
        help="on shutdown, fail /readyz but take calls for this long (default 5; 0 on loopback)",
    )
    commands = parser.add_subparsers(dest="command")
    check = commands.add_parser("check", help="reach every upstream, changing nothing")
    check.add_argument("--json", action="store_true", help="print JSON")
    approvals = commands.add_parser("approvals", help="decide calls that wait for approval")
    actions = approvals.add_subparsers(dest="action", required=True)
    listing = actions.add_parser("list", help="show the calls that wait")
    listing.add_argument("--json", action="store_true", help="print JSON")
    listing.add_argument("--details", action="store_true", help="also show each raw request")
    actions.add_parser("history", help="show the latest decisions").add_argument(
        "--json", action="store_true", help="print JSON"
    )
    for action in ("approve", "reject"):
        deciding = actions.add_parser(action, help=f"{action} one call")
        deciding.add_argument("id")
        deciding.add_argument("--reason", default="", help="why; a rejected call's model reads it")
    return parser


def _port(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 65536:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 1 to 65535")
    return int(text)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text} is not a number of seconds")
