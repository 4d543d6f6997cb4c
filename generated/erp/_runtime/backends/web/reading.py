"""Leaves a huge response to be read after the call's slot is free and its deadline is met."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...model.backend import Admitted
from ...model.reply import Reply, Unread
from ...model.stages import AdmittedCall
from ...system.big_replies import HUGE
from .messages import WebResponse


def may_stay_unread(admitted: Admitted[Any], response: WebResponse) -> bool:
    """Not for a session, which sends requests of its own making and must look into the replies."""
    return len(response.body) > HUGE and response.succeeded and isinstance(admitted, AdmittedCall)


def unread(response: WebResponse, read: Callable[[WebResponse], Reply]) -> Reply:
    head = replace(response, body=b"")
    later = Unread(response.body, lambda body: read(replace(head, body=body)))
    return Reply(None, size=len(response.body), unread=later)
