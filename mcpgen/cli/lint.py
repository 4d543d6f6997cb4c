"""`mcpgen lint`."""

from collections import Counter
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..diagnostics import Diagnostic
from .printing import FINDINGS, UNUSABLE, plain, print_json

if TYPE_CHECKING:
    from ..commands.lint.review import Review

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class Format(StrEnum):
    text = "text"
    json = "json"
    github = "github"


def lint(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Overlays, specs or folders. [default: specs]"),
    ] = None,
    form: Annotated[Format, typer.Option("--format", help="How to print findings.")] = Format.text,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="Leave out findings with this code.")
    ] = None,
) -> None:
    """Find what would make a model choose or call a tool wrongly."""
    from ..commands.lint.review import review

    ignored = {code.strip() for codes in ignore or () for code in codes.split(",")}
    result = review(paths or [Path("specs")], ignored)
    if form is Format.json:
        findings, servers = list(map(_as_json, result.findings)), list(map(asdict, result.costs))
        print_json({"findings": findings, "servers": servers})
    else:
        for finding in result.findings:
            typer.echo(_annotation(finding) if form is Format.github else plain(str(finding)))
        _print_totals(result)
    if not result.is_complete:
        raise typer.Exit(UNUSABLE)
    if any(strict or finding.severity == "error" for finding in result.findings):
        raise typer.Exit(FINDINGS)


def _print_totals(result: "Review") -> None:
    for cost in result.costs:
        listing = f"about {cost.tokens:,} tokens"
        if cost.listing == "search":
            listing = f"under 2,000 tokens through search, in place of {listing}"
        typer.echo(f"{cost.name}: {cost.tools} tools, listed in {listing}")
    severities = Counter(finding.severity for finding in result.findings)
    codes = Counter(finding.code for finding in result.findings).most_common()
    totals = f"Errors: {severities['error']}, warnings: {severities['warning']}"
    by_code = ", ".join(f"{count} {code}" for code, count in codes)
    typer.echo(f"{totals} ({by_code})" if codes else "No findings.")


def _as_json(finding: Diagnostic) -> dict[str, Any]:
    location = finding.location
    return {
        "file": location and location.file.as_posix(),
        "line": location and location.line,
        **{key: getattr(finding, key) for key in ("severity", "code", "message", "fix")},
    }


def _annotation(finding: Diagnostic) -> str:
    fields = _as_json(finding)
    given = {"file": fields["file"], "line": fields["line"], "title": finding.code}
    properties = ",".join(
        f"{key}={plain(str(value)).translate(_IN_PROPERTY)}"
        for key, value in given.items()
        if value
    )
    message = finding.message + (f"\nFix: {finding.fix}" if finding.fix else "")
    return f"::{finding.severity} {properties}::{plain(message).translate(_IN_MESSAGE)}"
