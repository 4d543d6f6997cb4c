"""`server.py approvals`: lists and decides waiting calls from a shell."""

import argparse
import io
import json
import sys
from typing import Any

from .local_caller import login_name
from .logs import printable
from .service import Service

_SHOWN = ("id", "status", "requested", "user", "tool", "risk", "checklist", "preview")


async def run_approvals(service: Service, options: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    approvals = service.pipeline.consent.approvals
    try:
        if options.action == "list":
            records = [{key: record[key] for key in _SHOWN} for record in await approvals.pending()]
            listing = "\n\n".join(map(_as_text, records)) or "Nothing waits for approval."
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
            service.audit.decided(record)
            print(
                printable(
                    f"{record['id']} is {record['status']}: {record['tool']} for {record['user']}"
                )
            )
    finally:
        await service.store.close()


def _as_text(record: dict[str, Any]) -> str:
    head = "{id}  {requested}  {user} wants {tool} ({risk})".format_map(record)
    preview = json.dumps(record["preview"], ensure_ascii=False, indent=2)
    return "\n".join(filter(None, [head, record["checklist"], preview]))
