"""`server.py approvals`: lists and decides waiting calls from a shell."""

import argparse
import io
import json
import sys

from ..features.approvals import Approval, Approvals
from .local_caller import login_name
from .logs import printable
from .service import Service

_SHOWN = ("id", "status", "requested", "user", "tool", "risk", "checklist", "preview")


async def run_approvals(service: Service, options: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    approvals = Approvals(service.store, service.settings.policy.approval_timeout, service.audit)
    try:
        if options.action == "list":
            pending = await approvals.pending()
            records = [{key: getattr(record, key) for key in _SHOWN} for record in pending]
            listing = "\n\n".join(map(_as_text, pending)) or "Nothing waits for approval."
            print(
                printable(
                    json.dumps(records, ensure_ascii=False, indent=2) if options.json else listing
                )
            )
        else:
            # Marked as a shell's, which no caller is: on stdio both have the same login name.
            approver = f"{login_name()} (shell)"
            record = await approvals.decide(
                options.id, approver, approved=options.action == "approve"
            )
            print(printable(f"{record.id} is {record.status}: {record.tool} for {record.user}"))
    finally:
        await service.store.close()


def _as_text(record: Approval) -> str:
    head = f"{record.id}  {record.requested}  {record.user} wants {record.tool} ({record.risk})"
    preview = json.dumps(record.preview, ensure_ascii=False, indent=2)
    return "\n".join(filter(None, [head, record.checklist, preview]))
