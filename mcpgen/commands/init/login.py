"""Finds the operation that gives a token for a user name and password."""

import re
from collections.abc import Iterable
from typing import Any

from ...model import Operation, Spec
from ...runtime.contract.backends.auth import ApiKeyAuth, BearerAuth
from .addresses import variable

_LOGIN = re.compile(r"(?i)log[-_]?(in|on)|sign[-_]?in|token|auth|session")
_OTHER_BUSINESS = re.compile(r"(?i)regist|sign[-_]?up|reset|change|refresh|verif")
_USER = re.compile(r"(?i)user(_?name)?|login(_?name)?|account|e_?mail")
_PASSWORD = re.compile(r"(?i)pass(word|wd)?|pwd")
_TOKEN = re.compile(r"(?i)((data|result)\.)?((access|auth)_?token|token|access|jwt|key)")


def session_auth(name: str, spec: Spec) -> dict[str, Any] | None:
    """The `auth` of source `name`, if exactly one operation is a login whose token has a place."""
    logins = [found for operation in spec.operations if (found := _login(name, operation))]
    placement = _placement(spec)
    if len(logins) != 1 or placement is None:
        return None
    return {"type": "session", **logins[0], **placement}


def _login(name: str, operation: Operation) -> dict[str, Any] | None:
    words = f"{operation.key} {operation.name}"
    if operation.method != "POST" or not _LOGIN.search(words) or _OTHER_BUSINESS.search(words):
        return None
    arguments = operation.schema["properties"]
    user, password = _first(_USER, arguments), _first(_PASSWORD, arguments)
    token = _first(_TOKEN, operation.reply_fields or ())
    needs_more = set(operation.schema.get("required", ())) - {user, password}
    if not (user and password and token) or needs_more:
        return None
    account = {user: variable(name, "username"), password: variable(name, "password")}
    return {"login": operation.key, "arguments": account, "token": token}


def _placement(spec: Spec) -> dict[str, str] | None:
    """The keys that put a token where the spec's security expects it."""
    schemes = list((spec.auth or {}).values())
    if not schemes or any(isinstance(scheme, BearerAuth) for scheme in schemes):
        return {}
    for scheme in schemes:
        if isinstance(scheme, ApiKeyAuth) and scheme.place == "header":
            return {"name": scheme.name} | (
                {"prefix": f"{scheme.scheme} "} if scheme.scheme else {}
            )
    return None


def _first(pattern: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next(filter(pattern.fullmatch, names), None)
