"""Findings about the user's input: where, what and how to fix it."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning", "note"]
"""A note is shown like a warning, but never fails `--strict`."""
_MOST_SUGGESTIONS = 30


@dataclass(frozen=True)
class Location:
    file: Path
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else str(self.file)


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    code: str
    """Stable and kebab-case, such as `unknown-key`."""
    message: str
    location: Location | None = None
    fix: str = ""

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        fix = f"\n  fix: {self.fix}" if self.fix else ""
        return f"{place}{self.severity} [{self.code}] {self.message}{fix}"


class InputError(Exception):
    """The input cannot be used. The command line prints the findings and exits with 2."""

    def __init__(self, *findings: Diagnostic) -> None:
        super().__init__("\n".join(map(str, findings)))
        self.findings = findings


def unusable(
    code: str, message: str, location: Location | None = None, fix: str = ""
) -> InputError:
    return InputError(Diagnostic("error", code, message, location, fix))


class Suggestions:
    """`did_you_mean` for the first unknown names only, as each compares all the known ones."""

    def __init__(self) -> None:
        self._left = _MOST_SUGGESTIONS

    def did_you_mean(self, word: str, known: Iterable[str], otherwise: str) -> str:
        self._left -= 1
        return did_you_mean(word, known, otherwise) if self._left >= 0 else otherwise


class Diagnostics:
    """Collects findings, so that one run reports all of them, each once."""

    def __init__(self) -> None:
        self._findings: dict[Diagnostic, None] = {}
        self.suggestions = Suggestions()

    def add(self, *findings: Diagnostic) -> None:
        self._findings.update(dict.fromkeys(findings))

    def warn(
        self, code: str, message: str, location: Location | None = None, fix: str = ""
    ) -> None:
        self.add(Diagnostic("warning", code, message, location, fix))

    def error(
        self, code: str, message: str, location: Location | None = None, fix: str = ""
    ) -> None:
        self.add(Diagnostic("error", code, message, location, fix))

    def note(
        self, code: str, message: str, location: Location | None = None, fix: str = ""
    ) -> None:
        self.add(Diagnostic("note", code, message, location, fix))

    @property
    def warnings_and_notes(self) -> list[Diagnostic]:
        return [finding for finding in self._findings if finding.severity != "error"]

    @property
    def warnings(self) -> list[Diagnostic]:
        return [finding for finding in self._findings if finding.severity == "warning"]

    def raise_errors(self) -> None:
        errors = [finding for finding in self._findings if finding.severity == "error"]
        if errors:
            raise InputError(*errors)


def did_you_mean(word: str, known: Iterable[str], otherwise: str = "") -> str:
    by_folded = {name.casefold(): name for name in known}
    close = get_close_matches(word.casefold(), by_folded, n=1)
    return f"did you mean {by_folded[close[0]]!r}?" if close else otherwise
