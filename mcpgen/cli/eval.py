"""`mcpgen eval`."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import typer

from ..diagnostics import unusable
from .printing import FINDINGS, ServerArgument, plain, print_table


def evaluate(
    server: ServerArgument,
    tasks: Annotated[
        Path, typer.Argument(metavar="TASKS", help="A YAML list of requests and expected tools.")
    ],
    endpoint: Annotated[
        str | None,
        typer.Option(metavar="URL", help="An OpenAI-compatible API; by default OPENAI_BASE_URL."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model to ask. Without one, search ranking chooses.")
    ] = None,
    ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The endpoint's private authority.")
    ] = None,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="Exit 1 if a smaller share of the tasks passes.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Score the choice of tools for a list of requests. No tool is run."""
    from ..commands.eval.chat_model import ChatModel
    from ..commands.eval.running import offline, with_model
    from ..commands.eval.scoring import report_of
    from ..folder import ServerFolder

    folder, address = ServerFolder.open(server), endpoint or os.environ.get("OPENAI_BASE_URL")
    if model and address:
        chat = ChatModel(address, model, os.environ.get("OPENAI_API_KEY"), ca)
        report = report_of(with_model(folder, tasks, chat), model)
    elif model or endpoint:
        fix = "give both, or neither to use the search ranking alone"
        raise unusable("missing-option", "--endpoint and --model go together", fix=fix)
    else:
        report = report_of(offline(folder, tasks), None)
    if as_json:
        typer.echo(json.dumps(report, ensure_ascii=False, indent=2))
    else:
        _print(report, tasks)
    if report["score"] < threshold:
        typer.echo(f"The score {report['score']:.3f} is below {threshold}.", err=True)
        raise typer.Exit(FINDINGS)


def _print(report: dict[str, Any], tasks: Path) -> None:
    offline = "Offline: the search ranking alone. No model was asked, and no arguments are scored."
    typer.echo(f"Model: {report['model']}" if report["model"] else offline)
    for result in (each for each in report["results"] if not each["passed"]):
        given = {name: result["arguments"].get(name) for name in result["wrong_arguments"]}
        fault = f"chose {result['chosen'] or 'no tool'}"
        fault += f" with {json.dumps(given, ensure_ascii=False)}" if given else ""
        typer.echo(plain(f"{tasks}:{result['line']}: {fault} for {result['request']!r}"))
    if report["confusions"]:
        typer.echo("Confusions:")
        rows = [
            (each["expected"], each["chosen"], str(each["count"])) for each in report["confusions"]
        ]
        print_table([("expected", "chosen", "times"), *rows], indent="  ")
    second = ("Right tool and arguments", "passed")
    for label, key in (
        ("Right tool", "right_tool"),
        second if report["model"] else ("In the top five", "in_top_five"),
    ):
        typer.echo(
            f"{label}: {report[key]} of {report['tasks']} ({report[key] / report['tasks']:.0%})"
        )
