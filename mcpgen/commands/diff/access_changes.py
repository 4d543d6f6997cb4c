"""Changes to who may call over HTTP. No value is shown, since some are credentials."""

from collections.abc import Iterator
from typing import Any

import msgspec

from ...changes.change import Change
from ...changes.fields import Difference
from ...runtime.contract.access import Access, StaticToken

_DEMANDS = ("access.oauth.scopes", "access.credentials")
"""More of these let fewer callers in. More of anything else lets more in."""


def access_changes(field: Difference) -> Iterator[Change]:
    old, new = field.old or Access(), field.new or Access()
    if old.authenticates and not new.authenticates:
        yield Change("access-removed", "access", "callers over HTTP no longer sign in")
    elif new.authenticates and not old.authenticates:
        yield Change("access-narrowed", "access", "callers over HTTP must now sign in")
    else:
        yield from _changes("access", _comparable(old), _comparable(new))


def _comparable(access: Access) -> dict[str, Any]:
    """A token is known by its user, and a credential by its name alone."""
    tokens: dict[str, StaticToken] = {}
    for token in access.tokens:
        tokens[f"{token.user}.{len(tokens)}" if token.user in tokens else token.user] = token
    credentials = list(access.credentials)
    return msgspec.structs.asdict(access) | {"tokens": tokens, "credentials": credentials}


def _changes(subject: str, old: Any, new: Any) -> Iterator[Change]:
    if isinstance(old, msgspec.Struct) and isinstance(new, msgspec.Struct):
        old, new = msgspec.structs.asdict(old), msgspec.structs.asdict(new)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{subject}.{key}", old.get(key), new.get(key))
        return
    olds, news = _entries(old), _entries(new)
    gained = [entry for entry in news if entry not in olds]
    lost = [entry for entry in olds if entry not in news]
    if gained and lost:
        yield Change("access-widened", subject, "changed, which may let others in", [lost, gained])
    elif gained or lost:
        kind = "access-widened" if bool(gained) != (subject in _DEMANDS) else "access-narrowed"
        count = f"{len(gained or lost)} {'more' if gained else 'fewer'}"
        message = f"has {count}" if olds and news else "is new" if gained else "is gone"
        yield Change(kind, subject, message, [lost, gained])


def _entries(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    return [value] if value else []
