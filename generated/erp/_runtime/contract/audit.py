"""A line of the audit file, which a server writes and `mcpgen report` reads."""

from datetime import datetime
from typing import Any

import msgspec


def audit_time(utc: datetime) -> str:
    """In this form, times sort as text."""
    return utc.isoformat(timespec="milliseconds").replace("+00:00", "Z")


class AuditLine(msgspec.Struct, frozen=True, kw_only=True):
    """Defaults are for reading. A server writes every field but `argument_errors`."""

    format: int = 1
    time: str = ""
    server: str = ""
    tool: str
    risk: str | None = None
    """None if there is no such tool."""
    request_id: str = ""
    user: str = ""
    session: str | None = None
    arguments: Any = None
    status: str
    http_status: int | None = None
    duration_ms: float
    summary: str = ""
    consent: str | None = None
    trace_id: str | None = None
    argument_errors: list[str] | msgspec.UnsetType = msgspec.UNSET
