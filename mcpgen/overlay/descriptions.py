"""The text from which a model chooses a tool."""

import json
import re

from ..config import ToolConfig
from ..model import Operation
from ..naming import snake_case
from ..runtime.common.schemas import Definitions, types_of
from ..runtime.contract.base import Policy, Risk, Schema
from ..runtime.contract.limits import Limits
from .arguments.overrides import fields_of
from .arguments.results import result_line

# Some providers refuse a longer description. An overlay's own words are never cut.
_MAX_CHARS = 1024
_MAX_ARGUMENTS_CHARS = 300
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！？])")
_EFFECTS = {"read": "", "write": "Changes data.", "danger": "May destroy data."}
_GATES = {"confirm": "The user must confirm.", "approve": "Someone else must approve."}
_MAY_CLEAR = "Fields left out may be cleared: read the record first, and send all of it."
_KEEPS = "Give only what changes: fields left out keep their values. A list is replaced whole."
_UPDATE = re.compile(r"(^|_)(update|upd|modify|edit|save|replace|upsert|put|set)(_|$)")
_JOB = "Starts a job and answers at once; `poll` is the call that gets its result."


def purpose(operation: Operation, config: ToolConfig) -> str:
    if config.description:
        return config.description.strip()
    summary, details = operation.summary.strip(), operation.description.strip()
    if not summary or details.startswith(summary.rstrip(".。")):
        summary = ""
    text = " ".join(filter(None, [summary and _as_sentence(summary), details]))
    text = text or f"Calls {operation.key}."
    return f"Deprecated. {text}" if operation.deprecated else text


def describe(
    operation: Operation,
    config: ToolConfig,
    *,
    schema: Schema,
    risk: Risk,
    policy: Policy,
    limits: Limits,
    describe_tool: str | None,
    may_clear: bool,
    result_arguments: tuple[str, ...],
) -> str:
    """`describe_tool` is that tool's name, if the listed `schema` is not all of the arguments."""
    cap = f"Returns at most {limits.max_items} items; `more` leads to the rest."
    lines = [
        _listing("Use when", config.use_when),
        _listing("Avoid when", config.avoid_when),
        _arguments(schema, result_arguments),
        f"For details not listed, call {describe_tool}." if describe_tool else "",
        _KEEPS if config.merge else _MAY_CLEAR if may_clear else "",
        " ".join(filter(None, [_EFFECTS[risk], _GATES.get(policy), _JOB if config.job else cap])),
    ]
    rest = "\n".join(filter(None, lines))
    text = purpose(operation, config)
    if not config.description:
        text = _cut(text, max(_MAX_CHARS - len(rest) - 1, 200))
    # It takes only the room that is left, and the last line stays the last.
    room = _MAX_CHARS - len(text) - len(rest) - 2
    lines.insert(-1, result_line(operation, config, result_arguments, room))
    return "\n".join(filter(None, [text, *lines]))


def record_arguments(operation: Operation, definitions: Definitions) -> tuple[str, ...]:
    """Those that hold the object which a PUT, or a POST or SOAP call named as an update, sends."""
    is_named = _UPDATE.search(snake_case(operation.name)) is not None
    arguments = operation.schema["properties"]
    if operation.request.kind == "Soap":
        parts = (name for name in arguments if is_named and name != "soap_headers")
        return tuple(name for name in parts if len(fields_of([arguments[name]], definitions)) > 1)
    if operation.method != "PUT" and not (operation.method == "POST" and is_named):
        return ()
    parameters = operation.request.parameters
    sent = {name: part for name, part in arguments.items() if name not in parameters}
    return tuple(sent) if len(sent) > 1 or fields_of([*sent.values()], definitions) else ()


def _as_sentence(text: str) -> str:
    return f"{text}." if text[-1].isalnum() and text[-1].isascii() else text


def _listing(label: str, situations: list[str]) -> str:
    joined = "; ".join(situation.strip().rstrip(".。") for situation in situations)
    return f"{label}: {joined}." if situations else ""


def _cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    ends = [match.start() for match in _SENTENCE_END.finditer(text, room // 2, room)]
    return text[: ends[-1]] if ends else text[: room - 1] + "…"


def _arguments(schema: Schema, left_out: tuple[str, ...]) -> str:
    properties = {name: own for name, own in schema["properties"].items() if name not in left_out}
    required = schema.get("required", ())
    if not properties:
        return "Takes no arguments."
    shown: list[str] = []
    for name in sorted(properties, key=lambda name: name not in required):
        argument = _argument(name, properties[name], name in required)
        if sum(map(len, shown)) + 2 * len(shown) + len(argument) > _MAX_ARGUMENTS_CHARS:
            shown.append(f"and {len(properties) - len(shown)} more")
            break
        shown.append(argument)
    return f"Arguments: {', '.join(shown)}."


def _argument(name: str, schema: Schema, required: bool) -> str:
    types = [kind for kind in types_of(schema, {}) if kind != "null"]
    facts = [types[0]] if len(types) == 1 else []
    if required:
        facts.append("required")
    examples = schema.get("examples")
    example = (
        json.dumps(examples[0], ensure_ascii=False)
        if isinstance(examples, list) and examples
        else ""
    )
    if 0 < len(example) <= 60:
        facts.append(f"e.g. {example}")
    return f"{name} ({', '.join(facts)})" if facts else name
