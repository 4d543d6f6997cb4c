"""Recognises an operation that carries other requests, any of which may delete."""

import re

from ...model import Operation
from .english import tokens_of

_ENDPOINTS = {"$batch", "graphql", "gql", "jsonrpc", "json-rpc", "xmlrpc", "rpc", "_bulk"}
# These also name an entity, or one change to many rows: `POST /users/batch`.
_LOOSE_ENDPOINTS = {"batch", "bulk", "composite", "multi", "sql"}
_NAMES = re.compile(
    r"\b(?:exec|execute|run)(?: raw| dynamic| native)? ?"
    r"(?:sql|query|non query|statement|script|command|batch|multiple|graph ?ql)s?\b"
    r"|\b(?:multi ?call|raw sql|batch requests?)$|^(?:graph ?ql|sql (?:exec|execute|query))$"
)
_ABOUT_ONE = re.compile(r"\b(?:get|list|find|describe|cancel|stop)\b")
_SOAP_NAMES = {"execute", "exec", "invoke", "call", "batch"}
_METHOD_OVERRIDE = re.compile(r"(?i)x-(?:http-)?method(?:-override)?")
_ROOT = re.compile(r"(?i)api|rest|services|v?[0-9.]+")


def carrier_word(operation: Operation, name: str, segments: list[str], *, has_verb: bool) -> str:
    """The word that shows it to be a carrier, or none.

    `has_verb` is whether its name or summary says what it does to one kind of thing.
    """
    is_get = operation.method in ("GET", "HEAD")
    if operation.method in ("DELETE", "OPTIONS") or (is_get and not operation.schema["properties"]):
        return ""
    if header := next(filter(_METHOD_OVERRIDE.fullmatch, operation.schema["properties"]), None):
        return str(header)
    last = segments[-1] if segments and not (operation.path or "").endswith("}") else ""
    if last.lower() in _ENDPOINTS and not (is_get and has_verb):
        return last
    if last.lower() in _LOOSE_ENDPOINTS and not is_get and not has_verb:
        return last
    for text in (name, last):
        spaced = " ".join(tokens_of(text))
        if (found := _NAMES.search(spaced)) and not _ABOUT_ONE.search(spaced[: found.start()]):
            return text
    return name if not operation.method and name.lower() in _SOAP_NAMES else ""


def may_run_any_query(operation: Operation, segments: list[str]) -> bool:
    """A service's own `/query`, or one that takes SQL, often takes changes too."""
    is_at_root = [each for each in segments if not _ROOT.fullmatch(each)] == ["query"]
    return is_at_root or any("sql" in tokens_of(name) for name in operation.schema["properties"])
