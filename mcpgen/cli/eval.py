"""`mcpgen eval`."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..diagnostics import unusable
from .printing import FINDINGS, ServerArgument, plain, print_json, print_table

if TYPE_CHECKING:
    from ..commands.eval.scoring import Score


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
    parallel: Annotated[
        int, typer.Option(min=1, max=1000, help="How many tasks with `calls` run at a time.")
    ] = 100,
    as_json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
) -> None:
    """Score the calls made for a list of requests. Tools run only on the mock."""
    from ..commands.eval.chat_model import ChatModel
    from ..commands.eval.running import offline, with_model
    from ..folder import ServerFolder

    folder, address = ServerFolder.open(server), endpoint or os.environ.get("OPENAI_BASE_URL")
    if model and address:
        chat = ChatModel(address, model, os.environ.get("OPENAI_API_KEY"), ca)
        score = with_model(folder, tasks, chat, parallel)
    elif model or endpoint:
        fix = "give both, or neither to use the search ranking alone"
        raise unusable("missing-option", "--endpoint and --model go together", fix=fix)
    else:
        score = offline(folder, tasks)
    if as_json:
        print_json(score.to_json())
    else:
        _print(score, tasks)
    if score.share < threshold:
        typer.echo(f"The score {score.share:.3f} is below {threshold}.", err=True)
        raise typer.Exit(FINDINGS)


def _print(score: "Score", tasks: Path) -> None:
    offline = "Offline: the search ranking alone. No model was asked, and no arguments are scored."
    typer.echo(f"Model: {score.model}" if score.model else offline)
    if score.left_out:
        typer.echo(f"Tasks with `calls` need a model, and are left out: {score.left_out}.")
    if score.outcomes:
        _print_first_choices(score, tasks)
    if score.whole:
        _print_whole_tasks(score, tasks)


def _print_whole_tasks(score: "Score", tasks: Path) -> None:
    for outcome in score.whole:
        faults = [
            *(f"missed {_call(' or '.join(c.tools), c.arguments)}" for c in outcome.missing),
            *(f"unasked write {_call(c.tool, c.arguments)}" for c in outcome.unasked_writes),
            *(() if outcome.has_ended else ["never stopped calling tools"]),
        ]
        for fault in faults:
            task = outcome.task
            typer.echo(plain(f"{tasks}:{task.location.line}: {fault} for {task.request!r}"))
    whole, total = score.whole, len(score.whole)
    _print_count("Whole tasks with every call", sum(not each.missing for each in whole), total)
    _print_count("With an unasked write", sum(bool(each.unasked_writes) for each in whole), total)
    _print_count("Whole tasks passed", sum(each.passed for each in whole), total)


def _call(tool: str, arguments: Mapping[str, Any]) -> str:
    return f"{tool} {json.dumps(arguments, ensure_ascii=False, default=str)}" if arguments else tool


def _print_first_choices(score: "Score", tasks: Path) -> None:
    for outcome in (each for each in score.outcomes if not each.passed):
        task, arguments = outcome.task, outcome.arguments or {}
        given = {name: arguments.get(name) for name in outcome.wrong_arguments}
        fault = f"chose {outcome.tool or 'no tool'}"
        fault += f" with {json.dumps(given, ensure_ascii=False)}" if given else ""
        typer.echo(plain(f"{tasks}:{task.location.line}: {fault} for {task.request!r}"))
    if rows := [(*tools, str(count)) for tools, count in score.confusions]:
        typer.echo("Confusions:")
        print_table([("expected", "chosen", "times"), *rows], indent="  ")
    total = len(score.outcomes)
    _print_count("Right tool", score.right_tool, total)
    if score.model:
        _print_count("Right tool and arguments", sum(o.passed for o in score.outcomes), total)
    else:
        _print_count("In the top five", score.in_top_five, total)


def _print_count(label: str, count: int, total: int) -> None:
    typer.echo(f"{label}: {count} of {total} ({count / total:.0%})")
