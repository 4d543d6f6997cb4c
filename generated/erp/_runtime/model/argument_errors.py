"""Words a validator's findings so that a model can mend its call."""

import json
from difflib import get_close_matches
from typing import Any

import jsonschema_rs

from ..common.errors import ToolError

MAX_PROBLEMS = 8
_MAX_PROBLEM_CHARS = 300


def refusal(errors: list[jsonschema_rs.ValidationError], names: list[str]) -> ToolError:
    """`names` are the tool's arguments, from which a misspelt one gets its suggestion."""
    problems = [problem for error in errors for problem in _problems(error, names)]
    problems = list({problem["message"]: problem for problem in problems}.values())
    missing = [problem["argument"] for problem in problems if problem["rule"] == "required"]
    advice = "Correct this and call again."
    if missing:
        advice = f"If you do not know {', '.join(missing)}, ask the user; do not guess."
    return ToolError(
        "invalid_arguments",
        f"{' '.join(problem['message'] for problem in problems)} Nothing was sent. {advice}",
        problems=[{key: problem[key] for key in ("argument", "rule")} for problem in problems],
    )


def _problems(error: jsonschema_rs.ValidationError, names: list[str]) -> list[dict[str, str]]:
    kind: Any = error.kind
    path = [str(step) for step in error.instance_path]
    rule = kind.name
    if shared := _shared_fault(error):
        return [shared]
    if closest := _closest_alternative(error):
        return [problem for inner in closest[:3] for problem in _problems(inner, names)]
    if rule == "required":
        return [_problem([*path, kind.property], rule, "is missing")]
    if rule == "additionalProperties":
        known = [] if path else names
        return [
            _problem([*path, name], "unknown", f"is no argument{_suggestion(name, known)}")
            for name in kind.unexpected[:MAX_PROBLEMS]
        ]
    if rule == "enum":
        return [_enum_problem(path, kind.options, error.instance)]
    if rule in ("oneOf", "not") and isinstance(error.instance, dict):
        given = ", ".join(error.instance)
        return [_problem(path, rule, f"combine fields that exclude each other, among {given}")]
    return [_problem(path, rule, f"is wrong: {_without_long_value(error.message)}")]


def _shared_fault(error: Any) -> dict[str, str] | None:
    """What is wrong under every alternative of a failed union, so that all are offered."""
    alternatives = getattr(error.kind, "context", None) or []
    if len(alternatives) < 2 or not all(alternatives):
        return None
    path = [str(step) for step in error.instance_path]
    faults = [inner for errors in alternatives for inner in errors]
    if all(f.kind.name == "required" and f.instance_path == error.instance_path for f in faults):
        needs = (" and ".join(inner.kind.property for inner in errors) for errors in alternatives)
        return _problem(path, "choice", f"must hold one of: {' | '.join(dict.fromkeys(needs))}")
    tags = [
        {tuple(inner.instance_path): inner for inner in errors if inner.kind.name == "enum"}
        for errors in alternatives
    ]
    for place in tags[0]:
        if all(place in others for others in tags):
            options = [option for others in tags for option in others[place].kind.options]
            return _enum_problem([str(step) for step in place], options, tags[0][place].instance)
    return None


def _enum_problem(path: list[str], options: list[Any], given: Any) -> dict[str, str]:
    allowed = ", ".join(dict.fromkeys(json.dumps(item, ensure_ascii=False) for item in options))
    hint = _suggestion(str(given)[:100], [item for item in options if isinstance(item, str)])
    return _problem(path, "enum", f"is not allowed{hint}. It must be one of {allowed}")


def _closest_alternative(error: Any) -> list[jsonschema_rs.ValidationError]:
    """Of a failed union's alternatives, the errors of the one that the value came nearest to."""

    def distance(errors: list[Any]) -> tuple[bool, int, int]:
        wrong_type = any(
            inner.kind.name == "type" and inner.instance_path == error.instance_path
            for inner in errors
        )
        wrong_tags = sum(inner.kind.name in ("const", "enum") for inner in errors)
        return wrong_type, wrong_tags, len(errors)

    alternatives = getattr(error.kind, "context", None) or [[]]
    return list(min(alternatives, key=distance)) if all(alternatives) else []


def _suggestion(name: str, known: list[str]) -> str:
    close = get_close_matches(name, known, n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def _without_long_value(message: str) -> str:
    """The validator's message starts with the value. Its end names the rule."""
    return message if len(message) <= 200 else "the value …" + message[-80:].partition(" ")[2]


def _problem(path: list[str], rule: str, text: str) -> dict[str, str]:
    argument = ".".join(path)
    message = f"{argument or 'The arguments'} {text}"
    if len(message) > _MAX_PROBLEM_CHARS:
        message = message[:_MAX_PROBLEM_CHARS] + "…"
    return {"argument": argument, "rule": rule, "message": f"{message}."}
