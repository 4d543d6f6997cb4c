"""The credentials that a call carried, as OpenAPI's security schemes."""

import re
from collections.abc import Iterator
from typing import Any

from ...runtime.common.field_names import is_cursor, mentions_credential, signs_address
from .calls import Call, Credential, Pairs

HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]{1,80}")
# Any other first word might be half of the secret.
_PREFIXES = ("token", "jwt", "apikey", "api-key", "key", "ssws", "oauth", "bot", "sso-key")
_HANDSHAKES = ("ntlm", "negotiate", "digest", "aws4-hmac-sha256", "hawk")
_NO_CREDENTIAL = re.compile(r"(?i)idempoten|^(cookie$|sec-|access-control-|proxy-)|postman-token")
_SESSION_COOKIE = re.compile(r"(?i)sess|sid$|auth|token|jwt|log(ged_?)?in|[cx]srf|ticket|sso")
_BROWSER_COOKIE = re.compile(
    r"(?i)_(ga|gid|gat|gcl|fbp|hj|pk_|cl[cs]k|uet|_utm|_cf|_stripe)|hm_|ajs_|amp_|mp_|optanon|cf_"
    r"|.*(lang|locale|theme|consent|timezone)|tz$"
)
_MOST_COOKIES = 3
_FORGERY = re.compile(r"(?i)[cx]srf")


def cookies_of(call: Call) -> Pairs:
    lines = (value for name, value in call.headers if name.lower() == "cookie")
    pairs = (each.strip().partition("=") for line in lines for each in line.split(";"))
    return [(name, value) for name, equals, value in pairs if equals]


def credentials_of(call: Call) -> tuple[Credential, ...]:
    """One for each place. Beside a token, a browser's cookies are taken to be idle."""
    found = [*_in_headers(call), *_in_query(call), *call.credentials]
    if all(_FORGERY.search(each.name) for each in found):
        found += _in_cookies(call)
    places = {
        (each.name or "authorization").lower() + str(each.kind == "cookie"): each for each in found
    }
    return tuple(sorted(places.values()))


def handshake_of(call: Call) -> str | None:
    """A way of signing in whose header differs in every call."""
    word = call.header("authorization").partition(" ")[0]
    return word if word.lower() in _HANDSHAKES else None


def _in_headers(call: Call) -> Iterator[Credential]:
    for name, value in call.headers:
        word = value.partition(" ")[0] if " " in value else ""
        if name.lower() == "authorization":
            if word.lower() in ("basic", "bearer"):
                yield Credential(word.lower())
            elif not handshake_of(call):
                yield Credential("header", "Authorization", word * (word.lower() in _PREFIXES))
        elif HEADER_NAME.fullmatch(name) and _names_credential(name):
            yield Credential("header", name.lower())


def _names_credential(header: str) -> bool:
    return mentions_credential(header) and not (_NO_CREDENTIAL.search(header) or is_cursor(header))


def _in_query(call: Call) -> Iterator[Credential]:
    for name, value in call.query:
        is_variable = value.startswith("{{") and mentions_credential(value.strip("{}"))
        is_key = is_variable and mentions_credential(name) and not is_cursor(name)
        if HEADER_NAME.fullmatch(name) and (is_key or signs_address(name, value)):
            yield Credential("query", name)


def _in_cookies(call: Call) -> list[Credential]:
    names = [name for name, _ in cookies_of(call) if HEADER_NAME.fullmatch(name)]
    names = [name for name in names if not _BROWSER_COOKIE.match(name)]
    known = [name for name in names if _SESSION_COOKIE.search(name)]
    has_session = not all(map(_FORGERY.search, known))
    # Cognito's cookies have the user's name, which is another cookie's value, in their names.
    values = {value for _, value in cookies_of(call)}
    names_user = any(part in values for name in known for part in name.split(".")[1:])
    if names_user or (not has_session and len(names) > _MOST_COOKIES):
        return [Credential("header", "Cookie")]
    # A CSRF cookie matters only to a call that changes something.
    is_read = call.method in ("GET", "HEAD")
    return [
        Credential("cookie", name)
        for name in (known if has_session else names)
        if not (is_read and _FORGERY.search(name))
    ]


def scheme_name(credential: Credential) -> str:
    name = re.sub(r"[^A-Za-z0-9._-]", "_", credential.name)
    parts = (name, credential.prefix, credential.kind)
    return "_".join(part for part in parts if part)


def security_scheme(credential: Credential) -> dict[str, Any]:
    if not credential.name:
        return {"type": "http", "scheme": credential.kind}
    scheme = {"type": "apiKey", "in": credential.kind, "name": credential.name}
    if credential.prefix:
        scheme["description"] = f'A token with the prefix "{credential.prefix}".'
    return scheme
