"""Compares all the calls that a model made for a task with those that the task expects."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .arguments import wrong_arguments
from .tasks import ExpectedCall, Task

# The server refused the call as the model wrote it. Other errors may be the made-up data's fault.
_MISTAKES = ("invalid_arguments", "forbidden")


@dataclass(frozen=True, eq=False)
class MadeCall:
    tool: str
    arguments: Mapping[str, Any]
    is_write: bool
    error: str | None

    def fits(self, expected: ExpectedCall) -> bool:
        return self.tool in expected.tools and not wrong_arguments(
            expected.arguments, self.arguments
        )

    def to_json(self) -> dict[str, Any]:
        return {"tool": self.tool, "arguments": self.arguments, "error": self.error}


@dataclass(frozen=True)
class WholeOutcome:
    task: Task
    made: Sequence[MadeCall]
    has_ended: bool
    """False if the model was still calling tools when its turns ran out."""

    @cached_property
    def missing(self) -> list[ExpectedCall]:
        """Those that were not made, or not in their turn."""
        calls = [call for call in self.made if call.error not in _MISTAKES]
        if self.task.any_order:
            met = _paired(self.task.calls, calls).values()
            return [each for at, each in enumerate(self.task.calls) if at not in met]
        missing = []
        for expected in self.task.calls:
            at = next((at for at, call in enumerate(calls) if call.fits(expected)), None)
            if at is None:
                missing.append(expected)
            else:
                calls = calls[at + 1 :]
        return missing

    @cached_property
    def unasked_writes(self) -> list[MadeCall]:
        """A write counts even if a guard stopped it, and so does a second one of the same."""
        expected, writes = self.task.calls, [call for call in self.made if call.is_write]
        asked = _paired(expected, [call for call in writes if call.error is None])

        def is_failed_attempt(call: MadeCall) -> bool:
            if call.error == "invalid_arguments":
                return any(call.tool in each.tools for each in expected)
            return call.error is not None and any(map(call.fits, expected))

        return [call for call in writes if call not in asked and not is_failed_attempt(call)]

    @property
    def passed(self) -> bool:
        return self.has_ended and not (self.missing or self.unasked_writes)

    def to_json(self) -> dict[str, Any]:
        return {
            "request": self.task.request,
            "line": self.task.location.line,
            "calls": [call.to_json() for call in self.made],
            "missing": [
                {"tool": list(each.tools), "arguments": each.arguments} for each in self.missing
            ],
            "unasked_writes": [call.to_json() for call in self.unasked_writes],
            "ended": self.has_ended,
            "passed": self.passed,
        }


def _paired(expected: Sequence[ExpectedCall], calls: Sequence[MadeCall]) -> dict[MadeCall, int]:
    """As many calls as can be, each with the place of an expected call of its own."""
    pairs: dict[MadeCall, int] = {}

    def place(at: int, tried: set[MadeCall]) -> bool:
        for call in calls:
            if call not in tried and call.fits(expected[at]):
                tried.add(call)
                if call not in pairs or place(pairs[call], tried):
                    pairs[call] = at
                    return True
        return False

    for at in range(len(expected)):
        place(at, set())
    return pairs
