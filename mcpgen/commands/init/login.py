"""The `auth` that a spec suggests, where its security schemes alone do not sign in."""

import re
from collections.abc import Iterable
from typing import Any

from ...documents import load_document
from ...model import Operation, Spec
from ...runtime.contract.backends.auth import ApiKeyAuth, BearerAuth
from .addresses import variable
from .starting_point import StartingPoint

_LOGIN = re.compile(r"(?i)log[-_]?(in|on)|sign[-_]?in|token|auth|session")
_OTHER_BUSINESS = re.compile(r"(?i)regist|sign[-_]?up|reset|change|refresh|verif")
_USER = re.compile(r"(?i)user(_?name)?|login(_?name)?|account|e_?mail")
_PASSWORD = re.compile(r"(?i)pass(word|wd)?|pwd")
_TOKEN = re.compile(r"(?i)((data|result)\.)?((access|auth)_?token|token|access|jwt|key)")


def windows_auth(start: StartingPoint, spec: Spec) -> dict[str, Any] | None:
    """For an OpenAPI spec whose only usable scheme is NTLM or Negotiate."""
    if spec.auth or start.kind.name != "openapi":
        return None
    from ...sources.openapi.nodes import Files
    from ...sources.openapi.security import names_windows_login

    encoding = start.keys.get("encoding")
    if not names_windows_login(Files(load_document(start.spec, encoding), encoding).root):
        return None
    return {"type": "ntlm", **{key: variable(start.name, key) for key in ("username", "password")}}


def session_auth(name: str, spec: Spec) -> dict[str, Any] | None:
    """The `auth` of source `name`, if exactly one login gives a token or cookie with a place."""
    logins = [found for operation in spec.operations if (found := _login(name, operation))]
    with_token = [login for login in logins if login["token"]]
    if len(with_token) == 1 and (placement := _placement(spec)) is not None:
        return {"type": "session", **with_token[0], **placement}
    if len(logins) == 1 and "cookie" in _keys(spec):
        del logins[0]["token"]
        return {"type": "session", **logins[0], "cookies": True}
    return None


def _login(name: str, operation: Operation) -> dict[str, Any] | None:
    words = f"{operation.key} {operation.name}"
    if operation.method != "POST" or not _LOGIN.search(words) or _OTHER_BUSINESS.search(words):
        return None
    arguments = operation.schema["properties"]
    user, password = _first(_USER, arguments), _first(_PASSWORD, arguments)
    token = _first(_TOKEN, operation.reply_fields or ())
    needs_more = set(operation.schema.get("required", ())) - {user, password}
    if not (user and password) or needs_more:
        return None
    account = {user: variable(name, "username"), password: variable(name, "password")}
    return {"login": operation.key, "arguments": account, "token": token}


def _placement(spec: Spec) -> dict[str, str] | None:
    """The keys that put a token where the spec's security expects it."""
    schemes = list((spec.auth or {}).values())
    if not schemes or any(isinstance(scheme, BearerAuth) for scheme in schemes):
        return {}
    keys = _keys(spec)
    if key := keys.get("header"):
        return {"name": key.name} | ({"prefix": f"{key.scheme} "} if key.scheme else {})
    return {"in": "query", "name": keys["query"].name} if "query" in keys else None


def _keys(spec: Spec) -> dict[str, ApiKeyAuth]:
    """The spec's first key in each place."""
    schemes = reversed([*(spec.auth or {}).values()])
    return {scheme.place: scheme for scheme in schemes if isinstance(scheme, ApiKeyAuth)}


def _first(pattern: re.Pattern[str], names: Iterable[str]) -> str | None:
    return next(filter(pattern.fullmatch, names), None)
