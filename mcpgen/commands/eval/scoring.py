"""Compares what was chosen with what the tasks expect."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...runtime.common.search.ranking import Index
from ...runtime.contract.catalog import ToolEntry
from .arguments import wrong_arguments
from .tasks import Task
from .whole_tasks import WholeOutcome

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
        return wrong_arguments(self.task.arguments, given)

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
    """Of the tasks that score the first choice."""
    model: str | None
    """None where only the ranking chose."""
    whole: Sequence[WholeOutcome] = ()
    left_out: int = 0
    """The whole tasks, where no model could run them."""

    @property
    def total(self) -> int:
        return len(self.outcomes) + len(self.whole)

    @property
    def right_tool(self) -> int:
        return sum(outcome.is_right_tool for outcome in self.outcomes)

    @property
    def in_top_five(self) -> int:
        return sum(not set(each.task.tools).isdisjoint(each.ranked) for each in self.outcomes)

    @property
    def passed(self) -> int:
        return sum(each.passed for each in self.outcomes) + sum(each.passed for each in self.whole)

    @property
    def share(self) -> float:
        return self.passed / self.total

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
            "tasks": self.total,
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
            **({"whole_tasks": [each.to_json() for each in self.whole]} if self.whole else {}),
            **({"left_out": self.left_out} if self.left_out else {}),
        }
