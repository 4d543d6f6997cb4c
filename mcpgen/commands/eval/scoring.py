"""Compares what was chosen with what the tasks expect."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ...runtime.common.exact_numbers import parse_number
from ...runtime.common.search.ranking import Index
from ...runtime.contract.catalog import ToolEntry
from .tasks import Task

_NO_TOOL = "(no tool)"
_TOP = 5


@dataclass(frozen=True)
class Outcome:
    task: Task
    tool: str | None
    arguments: Mapping[str, Any] | None = None
    """None where only the ranking chose."""
    ranked: Sequence[str] = ()

    @property
    def is_right_tool(self) -> bool:
        return self.tool in self.task.tools if self.task.tools else self.tool is None

    @property
    def wrong_arguments(self) -> list[str]:
        given = self.arguments
        if given is None or not self.is_right_tool:
            return []
        expected = self.task.arguments.items()
        return [name for name, value in expected if not _fits(value, given.get(name))]

    @property
    def passed(self) -> bool:
        return self.is_right_tool and not self.wrong_arguments


def by_ranking(tasks: Sequence[Task], entries: Sequence[ToolEntry], prefix: str) -> list[Outcome]:
    """A ranking cannot decline, so tasks that expect no tool are left out."""
    index = Index(entries, prefix)
    ranks = [(task, index.rank(task.request)[:_TOP]) for task in tasks if task.tools]
    return [Outcome(task, next(iter(ranked), None), ranked=ranked) for task, ranked in ranks]


@dataclass(frozen=True)
class Score:
    outcomes: Sequence[Outcome]
    model: str | None
    """None where only the ranking chose."""

    @property
    def right_tool(self) -> int:
        return sum(outcome.is_right_tool for outcome in self.outcomes)

    @property
    def in_top_five(self) -> int:
        return sum(not set(each.task.tools).isdisjoint(each.ranked) for each in self.outcomes)

    @property
    def passed(self) -> int:
        return sum(outcome.passed for outcome in self.outcomes)

    @property
    def share(self) -> float:
        return self.passed / len(self.outcomes)

    @property
    def confusions(self) -> list[tuple[tuple[str, str], int]]:
        """What was expected and what was chosen, with how often. The commonest comes first."""
        return Counter(
            (" or ".join(outcome.task.tools) or _NO_TOOL, outcome.tool or _NO_TOOL)
            for outcome in self.outcomes
            if not outcome.is_right_tool
        ).most_common()

    def to_json(self) -> dict[str, Any]:
        return {
            "mode": "model" if self.model else "offline",
            "model": self.model,
            "tasks": len(self.outcomes),
            "right_tool": self.right_tool,
            **({} if self.model else {"in_top_five": self.in_top_five}),
            "passed": self.passed,
            "score": self.share,
            "confusions": [
                {"expected": expected, "chosen": chosen, "count": count}
                for (expected, chosen), count in self.confusions
            ],
            "results": [
                {
                    "request": outcome.task.request,
                    "line": outcome.task.location.line,
                    "expected": list(outcome.task.tools),
                    "chosen": outcome.tool,
                    "arguments": outcome.arguments,
                    "wrong_arguments": outcome.wrong_arguments,
                    "passed": outcome.passed,
                }
                for outcome in self.outcomes
            ],
        }


def _fits(expected: Any, given: Any) -> bool:
    """An object may hold more than is expected, and a number may come as text, as in a call."""
    if isinstance(expected, dict):
        return isinstance(given, dict) and all(
            _fits(expected[key], given.get(key)) for key in expected
        )
    if isinstance(expected, list):
        is_as_long = isinstance(given, list) and len(given) == len(expected)
        return is_as_long and all(map(_fits, expected, given))
    if isinstance(expected, str) and isinstance(given, str):
        return expected == given
    number = _number(expected)
    return expected is given if number is None else number == _number(given)


def _number(value: Any) -> int | Decimal | None:
    return None if isinstance(value, bool) else parse_number(str(value))
