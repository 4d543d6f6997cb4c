"""Puts arguments into the path, query, headers and cookies, each in its own place only."""

import re
from functools import lru_cache, partial
from typing import Any, NamedTuple
from urllib.parse import quote

from multidict import CIMultiDict

from ...common.errors import ToolError
from ...common.web.charsets import url_codec
from ...contract.backends.rest import Place, RestBinding, Style
from ...contract.requests import UNSET, Arguments, Http, without_unset
from ..web.messages import CONTROL_CHARACTER
from .styles import Escape, Pairs, encoded_keeping, pairs, percent_encoded, single, unchanged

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


class _Parameter(NamedTuple):
    name: str
    argument: str
    value: Any
    style: Style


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


def filled_path(request: Http, binding: RestBinding, charset: str | None) -> str:
    """As in a browser, `charset` is for the query, and the path is always UTF-8."""
    codec, values = url_codec(charset), without_unset(request.path)
    return "".join(
        piece if isinstance(piece, str) else _filling(piece, values.get(piece.name), binding, codec)
        for piece in _template(request.template, codec)
    )


def _filling(at: _Placeholder, value: Any, binding: RestBinding, codec: str) -> str:
    name = at.name  # A path parameter always keeps its name as an argument.
    style = binding.style_of("path", name)
    if value is None or value in ("", [], {}):
        raise refusal(name, "is part of the address and cannot be empty. Ask the user for it")
    text = single(
        name, value, style, partial(percent_encoded, codec=codec if at.in_query else "utf-8")
    )
    if at.is_quoted:
        text = text.replace("%27", "%27%27")
    elif style.slashes:
        text = text.replace("%2F", "/")
    if not text or _DOTS_BETWEEN_SLASHES.search(text):
        raise refusal(name, "cannot be `.` or step up with `..`. Give the real identifier")
    return text


def query_pairs(
    request: Http, binding: RestBinding, fixed: list[str], charset: str | None
) -> list[str]:
    """Encoded, as `name=value`. `fixed` are the pairs that belong to the address."""
    query: Pairs = []
    for parameter in _given("query", request.query, binding):
        if parameter.name.lower() == "$filter" and isinstance(parameter.value, str):
            _check_filter(parameter.argument, parameter.value)
        escape = _query_escape(parameter.style, charset)
        query += _own_pairs(parameter, escape, request.query, fixed)
    return [f"{key}={text}" for key, text in query]


def headers_of(request: Http, binding: RestBinding) -> CIMultiDict[str]:
    headers: CIMultiDict[str] = CIMultiDict()
    for name, argument, value, style in _given("headers", request.headers, binding):
        headers[name] = header_text(argument, single(name, value, style, unchanged))
    cookies: Pairs = []
    for parameter in _given("cookies", request.cookies, binding):
        escape = unchanged if parameter.style.style == "cookie" else _cookie_encoded
        found = _own_pairs(parameter, escape, request.cookies, [])
        _check_cookies(parameter.argument, found)
        cookies += found
    if cookies:
        given = headers.popall("Cookie", [])
        headers["Cookie"] = "; ".join([*given, *(f"{key}={text}" for key, text in cookies)])
    return headers


def _given(place: Place, values: Arguments, binding: RestBinding) -> list[_Parameter]:
    return [
        _Parameter(name, binding.argument_for(place, name), value, binding.style_of(place, name))
        for name, value in values.items()
        if value is not None and value is not UNSET
    ]


def _own_pairs(parameter: _Parameter, escape: Escape, beside: Arguments, fixed: list[str]) -> Pairs:
    name, argument, value, style = parameter
    found = pairs(name, value, style, escape)
    if isinstance(value, dict) and style.explode:
        taken = {*map(escape, beside), *(pair.partition("=")[0] for pair in fixed)}
        check_own_names(argument, found, taken - {escape(name)})
    return found


def header_text(argument: str, text: str) -> str:
    if CONTROL_CHARACTER.search(text):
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


def _query_escape(style: Style, charset: str | None) -> Escape:
    escape = _reserved_kept if style.allow_reserved else percent_encoded
    return partial(escape, codec=url_codec(charset)) if charset else escape


def _check_cookies(argument: str, found: Pairs) -> None:
    for key, text in found:
        if "=" in key or ";" in header_text(argument, key + text):
            raise refusal(argument, "goes in a cookie, so it cannot hold `;`, nor `=` in a key")
