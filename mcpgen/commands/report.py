"""Usage figures for each tool, from audit files."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from ..diagnostics import Diagnostics, Location, unusable
from ..runtime.contract.audit import AuditLine

# Lines that are an earlier step of a call, or no real call.
_NOT_OUTCOMES = {"input_required", "dry_run", "approved", "rejected"}
# Asking for consent is what the policy wants.
_NOT_FAILURES = {"ok", "confirmation_required", "approval_required"}
_COMMONEST = 3


@dataclass(frozen=True, kw_only=True)
class ToolUsage:
    server: str
    tool: str
    calls: int
    failures: int
    failure_rate: float
    p50_ms: float | None
    p95_ms: float | None
    statuses: dict[str, int]
    argument_errors: dict[str, int]


@dataclass
class _Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    argument_errors: Counter[str] = field(default_factory=Counter)
    durations: list[float] = field(default_factory=list)


def usage(paths: Iterable[Path], diagnostics: Diagnostics) -> list[ToolUsage]:
    """The busiest tool comes first."""
    tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    # By request: +1 for the line before a write is sent, -1 for the line that ends it.
    unanswered: Counter[tuple[str, str, str]] = Counter()
    for path in paths:
        for line in _lines(path, diagnostics):
            key, status = (line.server, line.tool), line.status
            if status == "sending" or line.risk != "read":
                unanswered[*key, line.request_id] += 1 if status == "sending" else -1
            if status != "sending" and status not in _NOT_OUTCOMES:
                tallies[key].statuses[status] += 1
                tallies[key].argument_errors.update(line.argument_errors or ())
                if status == "ok":
                    tallies[key].durations.append(line.duration_ms)
    for server, tool, _ in +unanswered:
        tallies[server, tool].statuses["outcome_unknown"] += 1
    rows = [_row(*key, tally) for key, tally in sorted(tallies.items())]
    return sorted(rows, key=lambda row: -row.calls)


def _row(server: str, tool: str, tally: _Tally) -> ToolUsage:
    calls, durations = tally.statuses.total(), sorted(tally.durations)
    failures = sum(count for status, count in tally.statuses.items() if status not in _NOT_FAILURES)
    return ToolUsage(
        server=server,
        tool=tool,
        calls=calls,
        failures=failures,
        failure_rate=failures / calls,
        p50_ms=_percentile(durations, 0.5),
        p95_ms=_percentile(durations, 0.95),
        statuses=dict(tally.statuses.most_common()),
        argument_errors=dict(tally.argument_errors.most_common(_COMMONEST)),
    )


def _percentile(ordered: list[float], share: float) -> float | None:
    return ordered[math.ceil(share * len(ordered)) - 1] if ordered else None


def _lines(path: Path, diagnostics: Diagnostics) -> Iterator[AuditLine]:
    damaged, whole = [], 0
    try:
        with path.open("rb") as file:
            for number, text in enumerate(file, 1):
                if line := _parsed(text):
                    whole += 1
                    yield line
                elif text.strip():
                    damaged.append(number)
    except OSError as error:
        message = f"cannot read the file: {error.strerror}"
        raise unusable("unreadable-file", message, Location(path), "check its path") from error
    if damaged and not whole:
        fix = "name a server's audit.jsonl, in UTF-8 as the server wrote it"
        raise unusable("not-an-audit-file", "no line is an audit record", Location(path, 1), fix)
    if damaged:
        message = f"{len(damaged)} lines are no audit records, and were left out"
        diagnostics.warn("damaged-line", message, Location(path, damaged[0]))


def _parsed(text: bytes) -> AuditLine | None:
    try:
        return msgspec.convert(json.loads(text), AuditLine)
    except ValueError:
        return None
