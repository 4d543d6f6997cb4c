"""A spec's security schemes as `auth` entries that read variables."""

import re
from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from ...diagnostics import Diagnostics
from ...naming import unique, variable_name
from ...runtime.common.web.schemes import place_of
from ...runtime.contract.backends.auth import (
    ApiKeyAuth,
    Auth,
    BasicAuth,
    BearerAuth,
    KeyPlace,
    OAuth2Auth,
)
from .nodes import Node, Unusable
from .parameters import Parameter

_KEY_PLACES: tuple[KeyPlace, ...] = ("header", "query", "cookie")
_AUTHORIZATION = ("header", "authorization")
# Only prose can say that a key follows a word, as drf-spectacular's and Gitea's does.
_PREFIX = re.compile(r"""(?:prefix(?:ed)?|prepended|preceded)(?: with| by)? ["'`](\w+) ?["'`]""")


def stated_security(operation: Node) -> Node:
    return (operation if "security" in operation else operation.files.root)["security"]


def _schemes(root: Node) -> Iterator[tuple[str, Node]]:
    yield from root["components"]["securitySchemes"].entries()
    yield from root["securityDefinitions"].entries()


def names_windows_login(root: Node) -> bool:
    return any(
        {scheme.text("scheme").lower(), scheme.text("type").lower()} & {"ntlm", "negotiate"}
        for _, scheme in _schemes(root)
    )


class Security:
    def __init__(self, root: Node, source: str, diagnostics: Diagnostics, *, is_used: bool) -> None:
        self._root = root
        self._source = source
        self._diagnostics = diagnostics
        self._variables: set[str] = set()
        self._used: set[str] = set()
        self._entries: dict[str, Auth] = {}
        self._unsupported: dict[str, Node] = {}
        for name, scheme in _schemes(root):
            try:
                self._entries[name] = self._entry(name, scheme.follow())
            except Unusable:
                self._unsupported[name] = scheme
        # Generators define schemes and forget to apply them. Those are sent if they are set.
        self._optional = [] if is_used else [[name] for name in self._entries]

    @property
    def auth(self) -> dict[str, Auth] | None:
        return {name: entry for name, entry in self._entries.items() if name in self._used} or None

    def requirements(
        self, operation: Node, parameters: list[Parameter]
    ) -> tuple[list[list[str]] | None, list[Parameter]]:
        """The alternative sets of schemes, and the parameters that none of them supplies."""
        stated = stated_security(operation)
        alternatives = None
        if self._optional:
            alternatives = [*self._optional, []]
        elif stated.value is not None:
            alternatives = [self._known(option) for option in stated.elements()]
        remaining = []
        for parameter in parameters:
            scheme = self._supplier(parameter, alternatives or [])
            if scheme is None:
                remaining.append(parameter)
                continue
            options = alternatives or [[]]
            if not any(scheme in option for option in options):
                extended = [[*option, scheme] for option in options]
                alternatives = extended if parameter.required else extended + options
        self._used.update(name for option in alternatives or [] for name in option)
        return alternatives, remaining

    def _known(self, option: Node) -> list[str]:
        for name in option.mapping:
            entry = self._entries.get(name)
            if entry is None:
                fault = "is not supported" if name in self._unsupported else "is not defined"
                self._diagnostics.warn(
                    "unusable-security",
                    f"the security scheme {name!r} {fault}, so nothing is sent for it",
                    self._unsupported.get(name, self._root["security"]).location,
                    "give the source its credentials in the overlay",
                )
            elif isinstance(entry, OAuth2Auth):
                scopes = dict.fromkeys([*entry.scopes, *option.texts(name)])
                self._entries[name] = replace(entry, scopes=tuple(scopes))
        return [name for name in option.mapping if name in self._entries]

    def _supplier(self, parameter: Parameter, alternatives: list[list[str]]) -> str | None:
        wanted = (parameter.place, parameter.name.lower())
        for name in (*(name for option in alternatives for name in option), *self._entries):
            place = place_of(self._entries[name])
            if wanted == (place.kind, place.name.lower()):
                return name
        if wanted != _AUTHORIZATION:
            return None
        # Many specs declare the header as a parameter instead of a scheme.
        name = unique("Authorization", self._entries)
        self._entries[name] = self._key(name, "Authorization", "header")
        return name

    def _entry(self, name: str, scheme: Node) -> Auth:
        kind = scheme.text("type").lower()
        if kind == "http":
            kind = scheme.text("scheme").lower()
        place, key = scheme.text("in").lower() or "header", scheme.text("name")
        if kind == "apikey" and place in _KEY_PLACES and key and "${" not in key:
            return self._key(name, key, place, scheme.text("description"))
        value = partial(self._reference, name)
        if kind == "basic":
            return BasicAuth(username=value("username"), password=value("password"))
        if url := self._token_url(name, scheme):
            return OAuth2Auth(
                token_url=url, client_id=value("client_id"), client_secret=value("client_secret")
            )
        if kind in ("bearer", "oauth2", "openidconnect"):
            return BearerAuth(token=value("token"))
        raise Unusable("the scheme is not supported", scheme)

    def _key(self, scheme: str, name: str, place: KeyPlace, description: str = "") -> ApiKeyAuth:
        if (place, name.lower()) != _AUTHORIZATION:
            return ApiKeyAuth(name=name, place=place, value=self._reference(scheme, "api_key"))
        value, prefix = self._reference(scheme, "authorization"), _PREFIX.search(description)
        return ApiKeyAuth(name=name, place=place, value=value, scheme=prefix[1] if prefix else None)

    def _token_url(self, name: str, scheme: Node) -> str | None:
        is_swagger_flow = scheme.text("flow") == "application"
        flow = scheme if is_swagger_flow else scheme["flows"]["clientCredentials"]
        if "tokenUrl" not in flow:
            return None
        variable = self._variable(name, "token_url")
        url = flow.text("tokenUrl")
        return (
            f"${{{variable}}}" if not url or "{" in url or "}" in url else f"${{{variable}:-{url}}}"
        )

    def _reference(self, scheme: str, role: str) -> str:
        return f"${{{self._variable(scheme, role)}}}"

    def _variable(self, scheme: str, role: str) -> str:
        """The first scheme of a kind gets the short name."""
        name = variable_name(self._source, role)
        if name in self._variables:
            name = unique(variable_name(self._source, scheme, role), self._variables, 200).upper()
        self._variables.add(name)
        return name
