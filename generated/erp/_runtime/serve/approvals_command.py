"""`server.py approvals`: lists and decides waiting calls from a shell."""

import argparse
import io
import sys
from typing import Any

import msgspec

from ..common.values import json_text
from ..features.approvals import Approval, Approvals
from ..guards.review.text import as_text
from ..guards.review.values import readable, readable_name
from .local_caller import login_name
from .logs import printable
from .service import Service

_IN_JSON = ("id", "status", "requested", "user", "tool", "risk", "checklist", "preview")
_DECISION = ("decided_by", "decided_at", "reason")


async def run_approvals(service: Service, options: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    action = {"list": _list, "history": _history}.get(options.action, _decide)
    try:
        print(printable(await action(service.approvals, options)))
    finally:
        await service.store.close()


async def _list(approvals: Approvals, options: argparse.Namespace) -> str:
    pending = await approvals.pending()
    if options.json:
        return _as_json(
            [
                _fields(record, (*_IN_JSON, "rejected_before"))
                | {"review": await approvals.review(record)}
                for record in pending
            ]
        )
    texts = [await _waiting(approvals, record, options.details) for record in pending]
    return "\n\n\n".join(texts) or "Nothing waits for approval."


async def _history(approvals: Approvals, options: argparse.Namespace) -> str:
    decided = await approvals.history()
    if options.json:
        return _as_json([_fields(record, (*_IN_JSON, *_DECISION)) for record in decided])
    lines = (
        f"{_head(record)}: {record.status} by {record.decided_by}{_because(record.reason)}"
        for record in decided
    )
    return "\n".join(lines) or "Nothing was decided lately."


async def _decide(approvals: Approvals, options: argparse.Namespace) -> str:
    # Marked as a shell's, which no caller is: on stdio both have the same login name.
    approver, approved = f"{login_name()} (shell)", options.action == "approve"
    record = await approvals.decide(options.id, approver, approved=approved, reason=options.reason)
    return f"{record.id} is {record.status}: {record.tool} for {record.user}"


async def _waiting(approvals: Approvals, record: Approval, with_details: bool) -> str:
    review, lines = await approvals.review(record), [_head(record)]
    if earlier := record.rejected_before:
        lines.append(f"Rejected before, by {earlier.by}{_because(earlier.reason)}")
    if review.is_masked:
        lines.append("Masks apply here: the real values are not stored under this key.")
    lines.append(as_text(review, record.user, record.checklist))
    if with_details or not record.review:
        lines += ["", "Details:", _as_json(review.details)]
    return "\n".join(lines)


def _head(record: Approval) -> str:
    wish = f"{readable_name(record.user)} wants {record.tool} ({record.risk})"
    return f"{record.id}  {record.requested}  {wish}"


def _because(reason: str | None) -> str:
    return f": {readable(reason)}" if reason else ""


def _fields(record: Approval, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: getattr(record, key) for key in keys}


def _as_json(value: Any) -> str:
    return msgspec.json.format(json_text(value))
