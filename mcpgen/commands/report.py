"""Usage figures for each tool, from audit files."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from ..diagnostics import Diagnostics, Location, unusable
from ..runtime.contract.audit import AuditLine, audit_time

# Lines that are an earlier step of a call, or no real call.
_NOT_OUTCOMES = {"input_required", "dry_run", "approved", "rejected"}
# Asking for consent is what the policy wants.
_NOT_FAILURES = {"ok", "accepted", "confirmation_required", "approval_required", *_NOT_OUTCOMES}
_COMMONEST = 3
_LINE_START = re.compile(rb'\{"format":\d+,"time":')
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@dataclass(frozen=True, kw_only=True)
class Filter:
    """Which calls count. An empty field lets all through."""

    users: Collection[str] = ()
    tools: Collection[str] = ()
    """Names or globs."""
    statuses: Collection[str] = ()
    since: datetime | None = None
    until: datetime | None = None

    def keeps(self, line: AuditLine) -> bool:
        return (
            (not self.users or line.user in self.users)
            and (not self.tools or any(fnmatchcase(line.tool, glob) for glob in self.tools))
            and (not self.statuses or line.status in self.statuses)
            and (self.since is None or line.time >= audit_time(self.since))
            and (self.until is None or line.time < audit_time(self.until))
        )


def moment(text: str, *, end_of_day: bool = False) -> datetime:
    """A date, a time or an age such as 7d. Without a zone it is local. Raises ValueError."""
    try:
        if age := re.fullmatch(r"(\d+)([mhdw])", text):
            return datetime.now(UTC) - timedelta(**{_UNITS[age[2]]: int(age[1])})
        is_whole_day = end_of_day and len(text) <= len("2026-03-01")
        return (datetime.fromisoformat(text) + timedelta(days=is_whole_day)).astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        forms = "2026-03-01, 2026-03-01T09:00+08:00, or an age such as 12h or 7d"
        raise ValueError(f"{text!r} is no time; write {forms}") from None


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


def calls_in(paths: Iterable[Path], only: Filter, diagnostics: Diagnostics) -> Iterator[AuditLine]:
    """The line that ends each call. A write that was sent and has none is `outcome_unknown`."""
    # Files may be named in any order, so an end can come before its start.
    unanswered: Counter[tuple[str, str, str]] = Counter()
    sent: dict[tuple[str, str, str], AuditLine] = {}
    for path in paths:
        for line in _lines(path, diagnostics):
            key = (line.server, line.tool, line.request_id)
            if line.status == "sending":
                unanswered[key] += 1
                sent[key] = line
                continue
            if line.risk != "read":
                unanswered[key] -= 1
                if unanswered[key] <= 0:
                    sent.pop(key, None)
            is_wanted = line.status not in _NOT_OUTCOMES or line.status in only.statuses
            if is_wanted and only.keeps(line):
                yield line
    for key in +unanswered:
        summary = "sent, and no later line says how it ended"
        lost = msgspec.structs.replace(sent[key], status="outcome_unknown", summary=summary)
        if only.keeps(lost):
            yield lost


def usage(calls: Iterable[AuditLine]) -> list[ToolUsage]:
    """The busiest tool comes first."""
    tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    for line in calls:
        tally = tallies[line.server, line.tool]
        tally.statuses[line.status] += 1
        tally.argument_errors.update(line.argument_errors or ())
        if line.status == "ok":
            tally.durations.append(line.duration_ms)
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
                line = _parsed(text)
                if line is None and text.strip():
                    damaged.append(number)
                    line = _after_torn_start(text)
                if line:
                    whole += 1
                    yield line
    except OSError as error:
        message = f"cannot read the file: {error.strerror}"
        raise unusable("unreadable-file", message, Location(path), "check its path") from error
    if damaged and not whole:
        fix = "name a server's audit.jsonl, in UTF-8 as the server wrote it"
        raise unusable("not-an-audit-file", "no line is an audit record", Location(path, 1), fix)
    if damaged:
        message = f"{len(damaged)} lines are torn or no audit records; what is whole in them counts"
        diagnostics.warn("damaged-line", message, Location(path, damaged[0]))


def _after_torn_start(text: bytes) -> AuditLine | None:
    """In older files, the record after a torn one stands on the same line."""
    records = (_parsed(text[start.start() :]) for start in _LINE_START.finditer(text, 1))
    return next(filter(None, records), None)


def _parsed(text: bytes) -> AuditLine | None:
    try:
        return msgspec.convert(json.loads(text), AuditLine)
    except ValueError:
        return None
