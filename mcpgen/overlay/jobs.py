"""A tool's `job`, checked against the operation that it polls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jmespath

from ..config.jobs import PolledJob as StatedJob
from ..diagnostics import did_you_mean
from ..model import Tool
from ..runtime.common.schemas import Definitions, types_of
from ..runtime.contract.catalog import PollArgument, PolledJob
from ..runtime.contract.details import ArgumentRule
from ..runtime.contract.names import LINK_ROOTS
from .arguments.overrides import fields_of, find_path, schemas_at
from .matching import MatchedOperation, keys_of
from .reporting import Reporter

# Nodes whose first child alone is evaluated against the expression's root.
_CHAINS = {"subexpression", "index_expression", "pipe", "flatten", "projection"}
_CHAINS |= {"filter_projection", "value_projection"}


def with_polls(
    operations: Sequence[MatchedOperation],
    tools: list[Tool],
    definitions: Definitions,
    reporter: Reporter,
) -> list[Tool]:
    """One source's tools, with each polled job linked to the tool that it polls."""
    linked, polled = [], set()
    for matched, tool in zip(operations, tools, strict=True):
        if isinstance(config := matched.config.job, StatedJob):
            at_job = reporter.under(*matched.origin("job"))
            if poll := _poll_tool(config, tools, at_job):
                tool = replace(tool, job=_polled_job(config, poll, definitions, at_job))
                if not tool.withheld:
                    polled.add(poll.name)
        linked.append(tool)
    return [replace(tool, is_polled=True) if tool.name in polled else tool for tool in linked]


def _poll_tool(config: StatedJob, siblings: list[Tool], reporter: Reporter) -> Tool | None:
    by_key = {key: tool for tool in siblings for key in keys_of(tool.operation)}
    folded = {key.casefold(): tool for key, tool in by_key.items()}
    poll = by_key.get(config.poll) or folded.get(config.poll.casefold())
    if poll is None:
        fix = did_you_mean(config.poll, by_key, "name an operation of the same source")
        reporter.not_in_spec(
            "unknown-operation", f"there is no operation {config.poll!r}", fix, "poll"
        )
    elif poll.risk != "read":
        message = f"polling would repeat {poll.operation.key}, whose risk is {poll.risk}"
        reporter.error("polled-write", message, "if it only reads, give it `risk: read`", "poll")
    return poll


def _polled_job(
    config: StatedJob, poll: Tool, definitions: Definitions, reporter: Reporter
) -> PolledJob:
    links = [
        link
        for dotted, expression in config.arguments.items()
        if (link := _link(dotted, expression, poll, definitions, reporter))
    ]
    given = {link.path[0] for link in links}
    missing = [name for name in poll.schema.get("required", ()) if name not in given]
    if missing and len(links) == len(config.arguments):
        message = f"{poll.operation.key} needs {', '.join(missing)}"
        fix = f"say where it comes from, such as `arguments: {{{missing[0]}: reply.id}}`"
        reporter.not_in_spec("missing-poll-argument", message, fix, "poll")
    for key in ("done_when", "failed_when"):
        _check_condition(key, getattr(config, key), poll, reporter)
    timeout = config.timeout or reporter.overlay.config.jobs.timeout
    return config.as_record(PolledJob, poll=poll.name, arguments=links, timeout=timeout)


def _link(
    dotted: str, expression: str, poll: Tool, definitions: Definitions, reporter: Reporter
) -> PollArgument | None:
    keys, schema = ("arguments", dotted), poll.operation.schema
    if strange := _root_fields(expression) - set(LINK_ROOTS):
        message = f"{min(strange)!r} is none of {', '.join(LINK_ROOTS)}"
        fix = f"for a field of the submit's reply, write reply.{min(strange)}"
        reporter.error("bad-poll-argument", message, fix, *keys)
    path = find_path(dotted, [schema], definitions)
    if path is None:
        known = list(fields_of([schema], definitions))
        fix = did_you_mean(dotted, known, f"its parameters are: {', '.join(known[:30])}")
        message = f"{poll.operation.key} has no parameter {dotted!r}"
        reporter.not_in_spec("unknown-parameter", message, fix, *keys)
        return None
    shown: list[str] = []
    rules = poll.argument_rules
    for name in path:
        rule = rules.get(name, ArgumentRule())
        if rule.hidden:
            message = f"{dotted} of {poll.operation.key} is hidden, so a poll cannot set it"
            reporter.error("bad-poll-argument", message, "remove it here or there", *keys)
        shown.append(rule.name or name)
        rules = rule.fields
    types = set(types_of({"anyOf": schemas_at(path, schema, definitions)}, definitions))
    is_text = "string" in types and not types & {"number", "integer"}
    return PollArgument(path=tuple(shown), expression=expression, text=is_text)


def _check_condition(key: str, expression: str | None, poll: Tool, reporter: Reporter) -> None:
    known = {path.partition(".")[0] for path in poll.operation.reply_fields or ()}
    for name in sorted(_root_fields(expression) - known if expression and known else ()):
        # Only a warning, since services often send more than their specs say.
        message = f"the reply of {poll.operation.key} has no field {name!r}"
        fix = did_you_mean(name, known, f"a text needs single quotes, as in state == '{name}'")
        reporter.warn("unknown-reply-field", message, fix, key)


def _root_fields(expression: str) -> set[str]:
    found: set[str] = set()
    pending: list[Any] = [jmespath.compile(expression).parsed]
    while pending:
        node = pending.pop()
        if node["type"] == "field":
            found.add(node["value"])
        elif node["type"] not in ("expref", "slice"):
            pending += node["children"][:1] if node["type"] in _CHAINS else node["children"]
    return found
