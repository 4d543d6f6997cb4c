"""Credentials that are written into an overlay. No finding repeats one."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl

from ...diagnostics import Diagnostic
from ...runtime.common.field_names import is_secret, may_be_credential, mentions_credential
from ...runtime.common.variables import VARIABLE
from .subject import Subject

Keys = tuple[str | int, ...]
_SECRET_KEYS = ("token", "password", "value", "client_secret", "key_password")
_URL_PASSWORD = re.compile(r"://[^/:@]*:([^?]+|[^/]+)@")
_LOOPBACK = re.compile(r"\w+://(localhost|127\.[0-9.]+|\[::1\])([:/]|$)")


def check_credentials(subject: Subject) -> Iterator[Diagnostic]:
    urls = {name: source.url for name, source in subject.server.overlay.sources.items()}
    for document in subject.documents:
        for keys, text, holder in texts_in(document.data, (), {}):
            if holds_credential(keys, text, holder, urls):
                yield Diagnostic(
                    "error",
                    "literal-credential",
                    f"{'.'.join(map(str, keys))} holds a credential, which a build would copy",
                    document.locate(keys),
                    "write ${NAME} with no default, and set NAME where the server runs",
                )


def texts_in(value: Any, keys: Keys, holder: Any) -> Iterator[tuple[Keys, str, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from texts_in(item, (*keys, key), value)
    elif value is not None and not isinstance(value, bool):
        yield keys, str(value), holder


def holds_credential(keys: Keys, text: str, holder: Any, urls: Mapping[str, str | None]) -> bool:
    """`keys` lead to the text in an overlay or in settings.json. `urls` has each source's."""
    if _is_url_with_credential(keys, text):
        return True
    if not (_takes_secret(keys, holder) and is_written(text)):
        return False
    # A default for a test service on this machine gives nothing away.
    url = urls.get(str(keys[1])) if keys[0] == "sources" else None
    return not (VARIABLE.search(text) and _LOOPBACK.match(with_defaults(url or "")))


def is_written(text: str) -> bool:
    """Whether it has a value of its own, be it as a variable's default."""
    variables = list(VARIABLE.finditer(text))
    return any(variable[2] for variable in variables) if variables else bool(text)


def _takes_secret(keys: Keys, holder: Any) -> bool:
    match keys:
        case ("sources", _, "headers", name) | ("sources", _, "auth", *_, "arguments", name):
            return may_be_credential(str(name))
        case ("sources", _, "auth", *path, name) if "arguments" in path or "params" in path:
            return may_be_credential(str(name))
        case ("sources", _, "auth", *_, "fields", name):
            # A login page names its own fields, as in `j_password` or `user[pass]`.
            return mentions_credential(str(name).rstrip("]"))
        case ("sources", _, "auth" | "tls", *_, name):
            # A session's `token` says where the reply holds one.
            is_session = isinstance(holder, dict) and holder.get("type") == "session"
            return name in _SECRET_KEYS and not is_session
        case ("sources", *_, "params", name, "value" | "default"):
            return is_secret(str(name))
        case ("access", "tokens", _, "token") | ("access", "oauth", "client_secret"):
            return True
    return False


def _is_url_with_credential(keys: Keys, text: str) -> bool:
    if not str(keys[-1]).endswith(("url", "proxy", "state")):
        return False
    url = with_defaults(text)
    query = parse_qsl(url.partition("?")[2])
    return bool(_URL_PASSWORD.search(url)) or any(may_be_credential(name) for name, _ in query)


def with_defaults(text: str) -> str:
    return VARIABLE.sub(lambda variable: variable[2] or "", text)
