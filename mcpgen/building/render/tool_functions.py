"""One tool as a Python function: its parameters, its description and its request."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ...model import NamedArguments, RequestCode, Tool
from ...naming import UniqueNames, python_name
from ...runtime.common.schemas import Definitions
from .annotations import annotation_of
from .encoders import INDENT, LINE, python_docstring, python_statement, python_string
from .python_layout import Brackets, Code, laid_out, prefixed

_MAX_PARAMETER = 40
_MAX_PURPOSE = 1024
_OPTIONAL = " | Unset = UNSET"
_BREAK_IN_A_SENTENCE = re.compile(r"(?<=\S) *\r?\n(?=[a-z])")
_FIRST_SENTENCE = re.compile(r"(?:.{10,}?[.!?](?=\s+[A-Z])|.+?[。！？])")
_TYPE_NAME = re.compile(r"\b(?:Any|Decimal|Literal|UNSET|Unset)\b")
_STRING = re.compile(r"""(["'])(?:\\.|(?!\1).)*\1""")


@dataclass(frozen=True)
class Function:
    code: str
    imports: frozenset[str]
    aliases: dict[str, str]
    """The parameter for each argument that it does not call as the spec does."""


def function_of(name: str, tool: Tool, definitions: Definitions) -> Function:
    request, schema = tool.operation.request, tool.operation.schema
    names, required = _parameter_names(tool), schema.get("required", ())
    parameters = []
    for argument in sorted(names, key=lambda argument: argument not in required):
        start, end = f"{names[argument]}: ", "" if argument in required else _OPTIONAL
        room = LINE - len(f"{INDENT}{start}{end},")
        annotation = annotation_of(schema["properties"][argument], definitions, room)
        if annotation == "Any":
            end = end.removeprefix(" | Unset")
        parameters.append(start + annotation + end)
    signature = Brackets(f"def {name}(", parameters and ["*", *parameters], f") -> {request.kind}:")
    lines = [
        laid_out(signature),
        INDENT + python_docstring(_description(tool), INDENT),
        laid_out(prefixed("return ", _request(request, names)), INDENT),
    ]
    imports = {request.kind, *_TYPE_NAME.findall(_STRING.sub("", " ".join(parameters)))}
    places = (request.places or {}).values()
    if any(isinstance(place, NamedArguments) and place.others for place in places):
        imports.add("OpenObject")
    aliases = {argument: alias for argument, alias in names.items() if alias != argument}
    return Function("\n".join(lines), frozenset(imports), aliases)


def _parameter_names(tool: Tool) -> dict[str, str]:
    """Lower-case ASCII, so that Python folds no two into one, and none hides an import."""
    names: dict[str, str] = {}
    free = UniqueNames(room=_MAX_PARAMETER)
    for argument in tool.operation.schema["properties"]:
        rule = tool.argument_rules.get(argument)
        shown = rule.name if rule and rule.name else argument
        names[argument] = free.take(python_name(shown))
    return names


def _description(tool: Tool) -> str:
    purpose = _BREAK_IN_A_SENTENCE.sub(" ", tool.purpose)
    if len(purpose) > _MAX_PURPOSE:
        purpose = purpose[:_MAX_PURPOSE].rsplit(" ", 1)[0] + "…"
    first_line = purpose.partition("\n")[0]
    sentence = _FIRST_SENTENCE.match(first_line)
    summary = sentence[0] if sentence else purpose.partition("\n\n")[0]
    situations = {"Use when": tool.config.use_when, "Avoid when": tool.config.avoid_when}
    advice = (
        f"{label}: {'; '.join(text.strip().rstrip('.。') for text in texts)}."
        for label, texts in situations.items()
        if texts
    )
    return "\n\n".join([summary, purpose.removeprefix(summary), "\n".join(advice)])


def _request(request: RequestCode, names: Mapping[str, str]) -> Brackets:
    encode = python_statement if request.kind == "Query" else python_string
    items: list[Code] = [encode(literal) for literal in request.literals]
    if request.places is not None:
        items += [prefixed(f"{key}=", _value(held, names)) for key, held in request.places.items()]
    elif names:
        items.append(_value(NamedArguments({argument: argument for argument in names}), names))
    return Brackets(f"{request.kind}(", items, ")")


def _value(held: NamedArguments | str, names: Mapping[str, str]) -> Code:
    if isinstance(held, str):
        return names[held]
    pairs = [f"{python_string(key)}: {names[argument]}" for key, argument in held.names.items()]
    fields = Brackets("{", pairs, "}")
    return Brackets("OpenObject(", [fields, names[held.others]], ")") if held.others else fields
