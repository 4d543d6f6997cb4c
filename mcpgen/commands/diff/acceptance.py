"""Compares two builds, and sets aside the changes that a reviewer accepted."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...changes.change import ID_FORM, Change
from ...diagnostics import Diagnostics, Location, unusable
from ...documents import read_text
from ...folder import servers_in
from .comparing import compare

STATES = ("breaking", "loosening", "accepted", "note")


@dataclass(frozen=True)
class Report:
    groups: dict[str, list[Change]]
    """By state, in the order of STATES. None is empty."""
    unused: list[str]
    """Accepted ids that match no change."""

    @property
    def failing(self) -> list[Change]:
        return [*self.groups.get("breaking", ()), *self.groups.get("loosening", ())]

    @property
    def summary(self) -> str:
        counts = (
            f"{len(changes)} {'other' if state == 'note' else state}"
            for state, changes in self.groups.items()
        )
        return f"Changes: {', '.join(counts)}." if self.groups else "No changes."

    def to_json(self) -> dict[str, Any]:
        fields = ("id", "server", "severity", "kind", "subject", "message")
        changes = [
            {field: getattr(change, field) for field in fields} | {"accepted": state == "accepted"}
            for state, changes in self.groups.items()
            for change in changes
        ]
        return {"format": 1, "ok": not self.failing, "changes": changes, "unused": self.unused}


def make_report(old: Path, new: Path, accept: Path | None) -> Report:
    accepted = _accepted_ids(accept) if accept else []
    changes = sorted(_changes(old, new), key=lambda each: (each.server, each.subject, each.id))
    groups: dict[str, list[Change]] = {state: [] for state in STATES}
    for change in changes:
        is_accepted = change.severity != "note" and change.id in accepted
        groups["accepted" if is_accepted else change.severity].append(change)
    ids = {change.id for change in changes}
    return Report(
        {state: group for state, group in groups.items() if group},
        [each for each in accepted if each not in ids],
    )


def _changes(old: Path, new: Path) -> list[Change]:
    # Before a project's first server there is nothing to compare with.
    olds = {} if old.is_dir() and not any(old.iterdir()) else servers_in(old)
    news = servers_in(new)
    pairs = [(olds.get(name), news.get(name)) for name in {**olds, **news}]
    if len(olds) == len(news) == 1:
        pairs = [(next(iter(olds.values())), next(iter(news.values())))]
    try:
        return [change for pair in pairs for change in compare(*pair)]
    except (KeyError, msgspec.ValidationError) as error:
        # Definitions and bindings are read only as far as a comparison needs them.
        message = f"a file in {old} or {new} is not as a build writes it: {error}"
        raise unusable("damaged-file", message, fix="build both again with --force") from error


def _accepted_ids(path: Path) -> list[str]:
    ids, diagnostics = [], Diagnostics()
    for number, line in enumerate(read_text(path).split("\n"), 1):
        # The marks of a YAML or JSON list may stand around an id.
        if not (text := line.partition("#")[0].strip().strip("-[],\"' ")):
            continue
        if not ID_FORM.fullmatch(text):
            fix = "give one id from the report on each line, and any reason after a #"
            message = f"{text!r} is not the id of a change"
            diagnostics.error("bad-change-id", message, Location(path, number), fix)
        ids.append(text)
    diagnostics.raise_errors()
    return ids
