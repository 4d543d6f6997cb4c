"""The secrets of a call that runs under its caller's own credentials.

A caller chooses them. Scrubbed from other callers' results, a password would change the words
that match it there, and so give itself away.
"""

from collections import OrderedDict
from contextvars import ContextVar

_MAX_RECENT_CALLS = 1024
_recent: OrderedDict[str, set[str]] = OrderedDict()
running: ContextVar[set[str] | None] = ContextVar("caller_secrets", default=None)
"""Those of the call that this task works on; None if it uses the server's credentials."""


def begin(request_id: str) -> set[str]:
    """Has this task, and those that it starts, keep their secrets with that call's."""
    secrets = _recent.setdefault(request_id, set())
    if len(_recent) > _MAX_RECENT_CALLS:
        _recent.popitem(last=False)
    running.set(secrets)
    return secrets


def of_recent_calls() -> set[str]:
    """For logs, whose lines need not come from the task of the call that they quote."""
    return set().union(*_recent.values())
