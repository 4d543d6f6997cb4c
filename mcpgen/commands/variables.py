"""Tells a user which variables to set and to what, and where a credential will not be sent."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from ..model import Server, Source
from ..runtime.common.places import env_file
from ..runtime.common.variables import VARIABLE, variables_in
from ..runtime.common.web.schemes import Place, needed_variables, optional_variables, place_of
from ..runtime.contract.backends.auth import (
    ApiKeyAuth,
    Auth,
    BasicAuth,
    BearerAuth,
    FormAuth,
    NtlmAuth,
    OAuth2Auth,
    SessionAuth,
    WsseAuth,
)
from ..runtime.contract.backends.web import WebBinding

_URL_PASSWORD = re.compile(r":(\$\{\w+\})@")


def variable_advice(server: Server, variables: Mapping[str, str | None]) -> Iterator[str]:
    """`variables` are those that the server reads, with their defaults."""
    where = f"in the environment or in {env_file(server.name)}"
    optional = {name for each in server.sources for name in optional_variables(each.spec.auth)}
    needed = [name for name in variables if variables[name] is None and name not in optional]
    if needed:
        yield f"Set {', '.join(needed)} {where}"
    meanings = dict(each for source in server.sources for each in _meanings(source))
    yield from (f"  {name}: {meanings[name]}" for name in needed if name in meanings)
    for source in server.sources:
        offered = (tool.operation.binding for tool in server.offered if tool.source == source.name)
        bindings = [binding for binding in offered if isinstance(binding, WebBinding)]
        if optional_variables(source.spec.auth):
            yield f"{source.name} takes several credentials. Set those that you use {where}"
            yield from _choices(source, bindings, meanings)
        elif left_out := sum(_goes_without(source, each) for each in bindings):
            yield (
                f"{source.name}'s credentials are not sent with {left_out} of its "
                f"{len(bindings)} tools, for which the spec asks for none."
            )


def _goes_without(source: Source, binding: WebBinding) -> bool:
    """Whether the source has credentials, and this operation gets none of them."""
    if source.spec.auth:
        return not any(binding.security or ())
    return bool(source.config.auth) and binding.security == ()


def _choices(
    source: Source, bindings: list[WebBinding], meanings: Mapping[str, str]
) -> Iterator[str]:
    schemes = source.spec.auth or {}
    names = {scheme: " and ".join(needed_variables(auth)) for scheme, auth in schemes.items()}
    accepted = [
        list(dict.fromkeys(name for option in each.security or () for name in option))
        for each in bindings
    ]
    for scheme, auth in schemes.items():
        place = place_of(auth)
        users = [order for order in accepted if scheme in order]
        preferred = {
            names[other]
            for order in users
            for other in order[: order.index(scheme)]
            if place_of(schemes[other]) == place
        }
        line = f"  {names[scheme]}: sent in {place}"
        if len(users) < len(bindings):
            line += f" with {len(users)} of {len(bindings)} tools"
        yield f"{line}; not if you set {', or '.join(sorted(preferred))}" if preferred else line
        yield from (f"    {name}: {meanings[name]}" for name in needed_variables(auth))


def _meanings(source: Source) -> Iterator[tuple[str, str]]:
    """What each variable should hold, where its place in the settings shows it."""
    config = source.config
    url = config.url or source.spec.url or ""
    texts = [(url, f"a part of the address of {source.name}")]
    texts += [(text, "the password in the address") for text in _URL_PASSWORD.findall(url)]
    if VARIABLE.fullmatch(url):
        texts = [(url, "the whole address, starting with its scheme and ://")]
    texts += [(text, f"the value of the header {name}") for name, text in config.headers.items()]
    if config.tls and config.tls.password:
        texts.append((config.tls.password, "the password of the client certificate's key"))
    own = [each.model_dump(by_alias=True) for each in config.auth_entries()]
    for auth in (*msgspec.convert(own, list[Auth]), *(source.spec.auth or {}).values()):
        texts += _credential_texts(auth)
    return ((name, meaning) for text, meaning in texts for name in variables_in(text))


def _credential_texts(auth: Auth) -> Iterator[tuple[Any, str]]:
    match auth:
        case BearerAuth():
            yield auth.token, "the token alone, without the word Bearer"
        case ApiKeyAuth():
            yield auth.value, _key_meaning(auth)
        case OAuth2Auth():
            yield auth.token_url, "the address at which OAuth2 tokens are issued"
            yield auth.client_id, "the id of an OAuth2 client that may use client credentials"
            yield auth.client_secret, "that client's secret"
        case SessionAuth() | FormAuth():
            fields = auth.fields if isinstance(auth, FormAuth) else auth.arguments
            yield from ((text, f"the `{name}` for the login") for name, text in fields.items())
        case BasicAuth() | WsseAuth() | NtlmAuth():
            form = ", as DOMAIN\\name or name@domain" if isinstance(auth, NtlmAuth) else ""
            yield auth.username, f"the account's user name{form}"
            yield auth.password, "the account's password, not encoded"
            if isinstance(auth, WsseAuth):
                yield auth.cert, "the path of the PEM certificate that signs requests"
                yield auth.key, "the path of that certificate's private key"
                yield auth.key_password, "the password of the signing key"


def _key_meaning(auth: ApiKeyAuth) -> str:
    if auth.scheme:
        return f"the key alone; the server puts {auth.scheme} before it"
    if place_of(auth) == Place.header("Authorization"):
        return "the whole value of the header Authorization, with any first word such as Bearer"
    if auth.place == "cookie":
        return f"the value of the cookie {auth.name}; if a login page sets it, use `auth: form`"
    return f"the key for {place_of(auth)}"
