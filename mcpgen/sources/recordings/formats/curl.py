"""A text file of curl commands."""

import re
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from ....diagnostics import Location, unusable
from ....runtime.common.web.media import BINARY, FORM, JSON, MULTIPART
from ..calls import Body, Call, Credential, Recording, header_value, query_pairs, split_address
from . import COMMENT, CURL
from .multipart import body_of
from .shells import UnclosedQuoteError, command_at

_BETWEEN = re.compile(rf"(?:[\s;&]|{COMMENT})*+")
_START = re.compile(CURL)
_SHORT = {
    "X": "request",
    "H": "header",
    "d": "data",
    "F": "form",
    "u": "user",
    "b": "cookie",
    "T": "upload-file",
    "G": "get",
    "I": "head",
    **dict.fromkeys("AcCDeEKmoPQrtUwxyYz", "output"),
}
_DATA = ("data", "data-raw", "data-binary", "data-ascii", "data-urlencode", "json")
_TAKES_VALUE = re.compile(
    r"request|header|data(-.*)?|json|form(-string)?|user(-agent)?|cookie(-jar)?|upload-file"
    r"|url(-query)?|oauth2-bearer|output|referer|proxy(-user|-header)?|noproxy|ca(cert|path)"
    r"|cert(-type)?|key(-type)?|pass|max-(time|redirs)|connect-(timeout|to)|retry(-delay)?"
    r"|resolve|write-out|dump-header|range|config|limit-rate|interface|ciphers|aws-sigv4"
)


def read_curl(text: str, path: Path) -> Recording:
    recording = Recording([])
    at, counted, line = 0, 0, 1
    while (between := _BETWEEN.match(text, at)) and (at := between.end()) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        location = Location(path, line)
        fix = "copy it again with Copy as cURL, for bash or cmd"
        if not _START.match(text, at):
            message = "this line is no curl command, and continues none"
            raise unusable("bad-recording", message, location, "remove it, or start it with #")
        try:
            words, at = command_at(text, text.index("curl", at))
            recording.calls.append(_call(_options(words[1:]), recording.secrets))
        except UnclosedQuoteError:
            message = "a quote in this command is never closed"
            raise unusable("bad-recording", message, location, fix) from None
        except ValueError:
            message = "this command lacks a URL that can be read, or an option's value"
            raise unusable("bad-recording", message, location, fix) from None
    return recording


def _options(words: list[str]) -> dict[str, list[str]]:
    """Each option's values, under its long name."""
    options: dict[str, list[str]] = defaultdict(list)
    pending = words[::-1]
    while pending:
        word = pending.pop()
        if word.startswith("--"):
            name = word[2:]
        elif word.startswith("-") and len(word) > 1:
            # In `-sSXPUT`, flags come first, then at most one option with its value.
            for at, letter in enumerate(word[1:], 2):
                name = _SHORT.get(letter, "")
                if _TAKES_VALUE.fullmatch(name):
                    pending += filter(None, [word[at:]])
                    break
                options[name].append("")
        else:
            options["url"].append(word)
            continue
        if _TAKES_VALUE.fullmatch(name) and not pending:
            raise ValueError
        options[name].append(pending.pop() if _TAKES_VALUE.fullmatch(name) else "")
    return options


def _call(options: dict[str, list[str]], secrets: list[str]) -> Call:
    # An unknown option's value looks like a URL too.
    url = max(options["url"], key=lambda each: bool(re.match(r"\w+:", each)))
    url = re.sub(r"\\([\[\]{}])", r"\1", url)
    address = split_address(url if re.match(r"\w+://|data:|blob:", url) else f"http://{url}")
    named = (each.partition(":") for each in options["header"])
    headers = [(name.strip(), value.strip()) for name, colon, value in named if colon]
    headers += [("Cookie", each) for each in options["cookie"] if "=" in each]
    headers += [("Authorization", f"Bearer {each}") for each in options["oauth2-bearer"]]
    login = [*address.login, *(part for each in options["user"] for part in each.split(":", 1))]
    secrets += login
    body = _body(options, header_value(headers, "content-type"))
    query = address.query + query_pairs("&".join(map(_encoded, options["url-query"])))
    if options["get"] and body:
        query, body = query + query_pairs(body.text), None
    implied = "PUT" if options["upload-file"] else "POST" if body else "GET"
    return Call(
        method=(options["request"] or ["HEAD" if options["head"] else implied])[-1].upper(),
        origin=address.origin,
        path=address.path,
        query=query,
        headers=headers,
        body=body,
        credentials=(Credential("basic"),) if login else (),
    )


def _body(options: dict[str, list[str]], media_type: str) -> Body | None:
    if options["form"] or options["form-string"]:
        fields = [each.partition("=")[::2] for each in options["form"] + options["form-string"]]
        files = tuple(name for name, value in fields if value.startswith("@"))
        parts = [(name, value.strip('"')) for name, value in fields if name not in files]
        return Body(MULTIPART, "", parts, files)
    if options["upload-file"]:
        return Body(media_type or BINARY)
    options["data-urlencode"] = list(map(_encoded, options["data-urlencode"]))
    if data := [each for name in _DATA for each in options[name]]:
        return body_of(media_type or (JSON if options["json"] else FORM), "&".join(data))
    return None


def _encoded(field: str) -> str:
    name, equals, value = field.partition("=")
    return f"{name}{equals}{quote(value, safe='', errors='replace')}"
