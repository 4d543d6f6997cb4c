"""What the commands share: exit codes, findings and tables."""

import contextlib
import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.cells import cell_len
from typer.core import TyperGroup

from ..diagnostics import Diagnostic, InputError

FINDINGS = 1
UNUSABLE = 2
_QUIET_SECONDS = 3
ServerArgument = Annotated[Path, typer.Argument(metavar="SERVER", help="A generated folder.")]


class ReportingGroup(TyperGroup):
    """Turns unusable input, in any command, into its findings and exit code 2."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            print_findings(error.findings)
            raise typer.Exit(UNUSABLE) from None


def plain(text: str) -> str:
    """A spec's text must not send control codes to the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() or char in "\n\u3000" else " " for char in text)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, ensure_ascii=False, indent=2))


def print_findings(findings: Iterable[Diagnostic]) -> None:
    for finding in findings:
        colour = "red" if finding.severity == "error" else "yellow"
        typer.secho(plain(str(finding)), fg=colour, err=True)


@contextlib.contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """Shows the current step: beside a spinner on a terminal, and in a log every few seconds."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("") as status:
            yield lambda step: status.update(Text(plain(step)))
        return
    due = time.monotonic() + _QUIET_SECONDS

    def log(step: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _QUIET_SECONDS
            typer.echo(plain(step), err=True)

    yield log


def print_table(rows: Sequence[Sequence[str]], indent: str = "") -> None:
    """Columns line up, and nothing is wrapped or cut, so that the output can be searched."""
    cells = [[plain(" ".join(cell.split())) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), 48) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(
            cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)
        )
        for row in cells
    )
    if cells:
        typer.echo("\n".join(indent + line.rstrip() for line in lines))
