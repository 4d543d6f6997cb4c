"""Puts arguments into the path, query, headers and cookies, each in its own place only."""

import re
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple
from urllib.parse import quote

from multidict import CIMultiDict

from ...common.errors import ToolError
from ...common.web.charsets import url_codec
from ...contract.requests import Arguments
from .styles import Escape, Pairs, encoded_keeping, pairs, percent_encoded, single, unchanged

Parameters = Mapping[str, Mapping[str, Any]]
"""By argument: its `name`, the place that it is `in`, and its style."""

_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
# Some proxies decode %2F before they resolve dots.
_DOTS_BETWEEN_SLASHES = re.compile(r"(?:^|/|%2F|%5C)\.\.(?:$|/|%2F|%5C|%3B)|(?:^|/)\.(?:$|/)")
_LITERAL = re.compile(r"('|%27).*?\1")
_ODATA_LITERAL = re.compile(r"""'[^']*'|"[^"]*"|('[^']*$)""")
# Many services never decode a cookie, so only what a cookie cannot hold is encoded.
_cookie_encoded = partial(quote, safe="!#$&'()*+/:<=>?@[]^`{|}")
# Without & # and +, which would end the value or change it.
_reserved_kept = partial(encoded_keeping, safe=":/?@!$'()*,;=")


def refusal(argument: str, problem: str) -> ToolError:
    return ToolError("invalid_arguments", f"The argument {argument} {problem}.")


class _Placeholder(NamedTuple):
    name: str
    is_quoted: bool
    """Whether it stands in a literal, as in OData's `Suppliers('{name}')`."""
    in_query: bool


@lru_cache(maxsize=4096)
def _template(path: str, query_codec: str) -> list[str | _Placeholder]:
    literals = [range(*found.span()) for found in _LITERAL.finditer(path)]
    pieces: list[str | _Placeholder] = []
    for found in re.finditer(r"\{([^{}]+)\}|[^{?]+|.", path):
        in_query = "?" in path[: found.start()]
        if found[1]:
            is_quoted = any(found.start() in literal for literal in literals)
            pieces.append(_Placeholder(found[1], is_quoted, in_query))
        else:
            codec = query_codec if in_query else "utf-8"
            pieces.append(encoded_keeping(found[0], "/?:@!$&'()*+,;=", codec))
    return pieces


def filled_path(
    path: str, parameters: Parameters, arguments: Arguments, charset: str | None
) -> str:
    """As in a browser, `charset` is for the query, and the path is always UTF-8."""
    codec = url_codec(charset)
    return "".join(
        piece if isinstance(piece, str) else _filling(piece, parameters, arguments, codec)
        for piece in _template(path, codec)
    )


def _filling(at: _Placeholder, parameters: Parameters, arguments: Arguments, codec: str) -> str:
    name = at.name  # A path parameter always keeps its name as an argument.
    value, parameter = arguments.get(name), parameters.get(name, {})
    if value is None or value in ("", [], {}):
        raise refusal(name, "is part of the address and cannot be empty. Ask the user for it")
    text = single(
        name, value, parameter, partial(percent_encoded, codec=codec if at.in_query else "utf-8")
    )
    if at.is_quoted:
        text = text.replace("%27", "%27%27")
    elif parameter.get("slashes"):
        text = text.replace("%2F", "/")
    if not text or _DOTS_BETWEEN_SLASHES.search(text):
        raise refusal(name, "cannot be `.` or step up with `..`. Give the real identifier")
    return text


def query_and_headers(
    parameters: Parameters, arguments: Arguments, fixed: list[str], charset: str | None
) -> tuple[list[str], CIMultiDict[str]]:
    """The query as encoded `name=value` pairs, after the `fixed` ones of the address."""
    query: Pairs = []
    cookies: Pairs = []
    headers: CIMultiDict[str] = CIMultiDict()
    for argument, parameter in parameters.items():
        value, name, place = arguments.get(argument), parameter["name"], parameter["in"]
        if value is None or place == "path":
            continue
        if place == "header":
            headers[name] = header_text(argument, single(name, value, parameter, unchanged))
            continue
        if name.lower() == "$filter" and isinstance(value, str):
            _check_filter(argument, value)
        escape = _escape_for(parameter, charset)
        found = pairs(name, value, parameter, escape)
        if isinstance(value, dict) and parameter.get("explode"):
            taken = {escape(other["name"]) for other in parameters.values() if other["in"] == place}
            taken.update(pair.partition("=")[0] for pair in fixed)
            check_own_names(argument, found, taken - {escape(name)})
        if place == "cookie":
            _check_cookies(argument, found)
            cookies += found
        else:
            query += found
    if cookies:
        given = headers.popall("Cookie", [])
        headers["Cookie"] = "; ".join([*given, *(f"{key}={text}" for key, text in cookies)])
    return fixed + [f"{key}={text}" for key, text in query], headers


def header_text(argument: str, text: str) -> str:
    if _CONTROL.search(text):
        raise refusal(argument, "goes in a header, so it cannot hold a line break or control code")
    return text


def check_own_names(argument: str, found: list[tuple[str, Any]], taken: set[str]) -> None:
    """An object's keys must not stand in for other arguments, which may be fixed or hidden."""
    # Many services ignore the case of names.
    folded = {name.casefold() for name in taken}
    for key, _ in found:
        if key.casefold() in folded:
            raise refusal(argument, f"cannot hold {key!r}, which is set separately. Leave it out")


def _check_filter(argument: str, expression: str) -> None:
    """Only its author knows which quote belongs to a value, so none is doubled for them."""
    # Services that only borrow the name `$filter` escape a quote with a backslash.
    readings = (expression, expression.replace("\\'", ""))
    if all(any(_ODATA_LITERAL.findall(reading)) for reading in readings):
        problem = "has a quote that is never closed. Within a text, write it twice: 'O''Neil'"
        raise refusal(argument, problem)


def _escape_for(parameter: Mapping[str, Any], charset: str | None) -> Escape:
    if parameter["in"] == "cookie":
        return unchanged if parameter.get("style") == "cookie" else _cookie_encoded
    escape = _reserved_kept if parameter.get("allow_reserved") else percent_encoded
    return partial(escape, codec=url_codec(charset)) if charset else escape


def _check_cookies(argument: str, found: Pairs) -> None:
    for key, text in found:
        if "=" in key or ";" in header_text(argument, key + text):
            raise refusal(argument, "goes in a cookie, so it cannot hold `;`, nor `=` in a key")
