"""Whether a model can tell from a tool's words when to choose it and what to pass."""

import math
import re
from collections import Counter
from collections.abc import Iterator

from ...diagnostics import Diagnostic
from ...model import Tool
from ...phrases import listed
from ...runtime.common.search.cards import split_summary
from ...runtime.common.search.query import action_of
from ...runtime.common.search.terms import is_character, plain_text, terms
from ...runtime.contract.base import Schema
from .subject import Subject

_EMPTY_WORDS = frozenset(
    terms(
        "api endpoint operation method function service interface call handle process perform "
        "execute get return list data info information thing stuff request response result todo "
        "tbd description summary default string value parameter 接口 方法 数据 信息 操作 处理"
    )
)
_BARE_NAME = re.compile(
    r"(?i)id|ids|key|code|no|num|type|value|val|data|str|(arg|in|param|p|string|int)_?[0-9]*"
)
_EXPLAINING_KEYWORDS = ("description", "enum", "const", "examples", "format", "pattern")
_ALIKE = 0.85
# mcpgen's own tools, whose descriptions say when to use them.
_OWN_KINDS = ("DescribeTables", "FreeQuery")


def check_descriptions(subject: Subject) -> Iterator[Diagnostic]:
    for tool in subject.server.offered:
        operation = tool.operation
        fix = "give it a `description`: what it does, to what, and what comes back"
        if not (tool.config.description or operation.summary or operation.description).strip():
            said = "has no description"
            yield subject.finding("error", "missing-description", tool, said, fix, "description")
        elif not _is_worded_by_mcpgen(tool) and _adds_little(tool):
            said = f"has a description that adds little to its name: {tool.purpose[:80]!r}"
            yield subject.finding("warning", "vague-description", tool, said, fix, "description")
        if not tool.config.use_when and operation.request.kind not in _OWN_KINDS:
            said, fix = "does not say when to use it", "add `use_when`, in the words that users say"
            yield subject.finding("warning", "no-trigger", tool, said, fix, "use_when")


def check_parameters(subject: Subject) -> Iterator[Diagnostic]:
    for tool in filter(_has_arguments_from_spec, subject.server.offered):
        unexplained = []
        for name, schema in tool.listed_schema["properties"].items():
            if _BARE_NAME.fullmatch(name) and not _says_of_what(name, schema):
                said = f"takes `{name}`, which does not say of what"
                fix = "under `params`, give it a `description` or a `name` such as order_id"
                yield subject.finding("warning", "bare-parameter", tool, said, fix, "params", name)
            elif not _is_explained(schema):
                unexplained.append(name)
        if unexplained:
            said = f"does not explain {listed(unexplained)}"
            fix = "under `params`, give each a `description` or an `example`, or hide it"
            yield subject.finding("warning", "unexplained-parameter", tool, said, fix, "params")


def check_likeness(subject: Subject) -> Iterator[Diagnostic]:
    tools = subject.server.offered
    wholes = _Likeness([_own_words(tool) for tool in tools])
    # Long shared small print does not make tools alike if they open differently.
    summaries = [split_summary(plain_text(tool.purpose))[0] for tool in tools]
    openings, actions = _Likeness(summaries), list(map(action_of, summaries))

    def are_twins(one: int, other: int) -> bool:
        if not (wholes.alike(one, other) and openings.alike(one, other)):
            return False
        is_generated = _is_worded_by_mcpgen(tools[one]) and _is_worded_by_mcpgen(tools[other])
        return not is_generated and len({actions[one], actions[other]} - {None}) < 2

    for at, tool in enumerate(tools):
        twins = (each for each in range(at) if are_twins(at, each))
        if (twin := next(twins, None)) is not None:
            said = f"reads almost the same as {tools[twin].name}"
            fix = "say how they differ in `description` or `avoid_when`, or disable one"
            yield subject.finding("warning", "similar-tools", tool, said, fix, "description")


class _Likeness:
    """The share of their words that two texts have in common. Rare words count for more."""

    def __init__(self, texts: list[str]) -> None:
        self._words = [frozenset(terms(text)) for text in texts]
        counts = Counter(word for each in self._words for word in each)
        self._weights = {word: math.log(1 + len(texts) / count) for word, count in counts.items()}
        self._masses = list(map(self._mass, self._words))

    def alike(self, one: int, other: int) -> bool:
        first, second = self._masses[one], self._masses[other]
        if not _ALIKE * first < second < first / _ALIKE:
            return False
        shared = self._mass(self._words[one] & self._words[other])
        return shared >= _ALIKE * (first + second - shared)

    def _mass(self, words: frozenset[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, words))


def _is_worded_by_mcpgen(tool: Tool) -> bool:
    """Such a text names its table and its verb, and so tells the tool from all others."""
    return tool.operation.request.kind == "Table" and not tool.config.description


def _has_arguments_from_spec(tool: Tool) -> bool:
    """Those of a table's `list` and `count` are mcpgen's own."""
    request = tool.operation.request
    return request.kind != "Table" or request.literals[1] not in ("list", "count")


def _adds_little(tool: Tool) -> bool:
    return len(_telling(tool.purpose) - set(terms(f"{tool.name} {tool.operation.name}"))) < 2


def _own_words(tool: Tool) -> str:
    return " ".join([plain_text(tool.purpose), *tool.config.use_when, *tool.config.avoid_when])


def _telling(text: str) -> set[str]:
    return {term for term in terms(plain_text(text)) if not is_character(term)} - _EMPTY_WORDS


def _says_of_what(name: str, schema: Schema) -> bool:
    return "enum" in schema or bool(_telling(schema.get("description", "")) - set(terms(name)))


def _is_explained(schema: Schema) -> bool:
    if schema.get("type") == "boolean" or any(schema.get(key) for key in _EXPLAINING_KEYWORDS):
        return True
    parts = [schema.get("items"), *schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    return any(_is_explained(part) for part in parts if isinstance(part, dict))
