"""Loads each overlay as a build would, and reviews the servers together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from ...building.assembling import load_server
from ...building.inputs import find_inputs, open_input
from ...diagnostics import Diagnostic, Diagnostics, InputError, Location
from ...model import Tool
from ...overlay.matching import Matcher
from ..tokens import listing_tokens
from .credentials import check_credentials
from .listing import check_clashes, check_listing, check_risks
from .replies import check_error_rules, check_masks, check_paging, check_selects
from .subject import Subject
from .wording import check_descriptions, check_likeness, check_parameters

_CHECKS = (
    *(check_credentials, check_masks, check_selects, check_paging, check_error_rules),
    *(check_risks, check_listing),
    *(check_descriptions, check_parameters, check_likeness),
)


@dataclass(frozen=True)
class Cost:
    name: str
    tools: int
    listing: str
    tokens: int
    """An estimate for listing every tool, whatever `listing` is."""


@dataclass(frozen=True)
class Review:
    findings: list[Diagnostic]
    costs: list[Cost]
    is_complete: bool
    """False if an input could not be loaded."""


def review(paths: Sequence[Path], ignored: Collection[str]) -> Review:
    subjects: list[Subject] = []
    refusals: list[Diagnostic] = []
    found: list[Diagnostic] = []
    for path in {path.resolve(): path for path in find_inputs(paths)}.values():
        diagnostics = Diagnostics()
        try:
            subjects.append(_subject(path, diagnostics))
        except InputError as error:
            refusals += error.findings
        except RecursionError:
            message = "its references or types nest too deeply to follow"
            refusals.append(Diagnostic("error", "too-deep", message, Location(path)))
        found += diagnostics.warnings
    found += [finding for subject in subjects for check in _CHECKS for finding in check(subject)]
    found += check_clashes(subjects)
    kept = dict.fromkeys([*refusals, *(each for each in found if each.code not in ignored)])
    costs = [
        Cost(
            each.name,
            len(each.offered),
            "search" if each.searchable else "all",
            listing_tokens(each),
        )
        for each in (subject.server for subject in subjects)
    ]
    return Review(sorted(kept, key=_order), costs, is_complete=not refusals)


def _subject(path: Path, diagnostics: Diagnostics) -> Subject:
    overlay = open_input(path)
    matchers = {name: Matcher(config) for name, config in overlay.config.sources.items()}

    def entry_keys(tool: Tool) -> list[str]:
        entries = matchers[tool.source].entries(tool.operation)
        return [entry.key for entry in reversed(entries)]

    return Subject(load_server(overlay, diagnostics), overlay.documents, overlay.locate, entry_keys)


def _order(finding: Diagnostic) -> tuple[str, int]:
    location = finding.location
    return (str(location.file), location.line or 0) if location else ("", 0)
