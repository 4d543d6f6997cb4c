"""What a server's `access` settings amount to."""

from collections.abc import Mapping
from typing import Any


def authenticates(settings: Mapping[str, Any]) -> bool:
    """Other keys, such as `origins`, make nobody sign in."""
    access = settings.get("access") or {}
    return bool(access.get("tokens") or access.get("oauth"))
