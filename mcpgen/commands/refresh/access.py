"""The address and credentials with which a source's origin is asked."""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import quote

import msgspec
from dotenv import dotenv_values
from yarl import URL

from ...config.origin import Origin
from ...diagnostics import InputError, Location, unusable
from ...model import Source
from ...runtime.common.places import env_file
from ...runtime.common.variables import VARIABLE
from ...runtime.common.web.schemes import combined, needed_variables, place_of
from ...runtime.common.web.urls import origin as origin_of
from ...runtime.contract.backends.auth import ApiKeyAuth, Auth, BasicAuth, BearerAuth
from ..web import web_address

_FIXED = (BearerAuth, BasicAuth, ApiKeyAuth)


class Variables:
    """As the server finds them: in the environment, and then in its env file."""

    def __init__(self, server: str) -> None:
        self._file = env_file(server)
        try:
            self._from_file = dotenv_values(self._file, interpolate=False, encoding="utf-8-sig")
        except (OSError, UnicodeError) as error:
            message, place = f"cannot read the file: {error}", Location(self._file)
            raise unusable("unreadable-file", message, place, "save it as UTF-8") from None

    def get(self, name: str) -> str | None:
        return os.environ.get(name) or self._from_file.get(name) or None

    def expand(self, template: str) -> str:
        return VARIABLE.sub(self._value, template)

    def address(self, template: str) -> URL:
        """A value in the login or the query is taken as it is, whatever characters it holds."""
        blanked = VARIABLE.sub(lambda match: " " * len(match[0]), template)
        query, login = blanked.find("?"), re.match(r"[^/?]*//([^/?]*)@", blanked)

        def fill(match: re.Match[str]) -> str:
            value = self._value(match)
            is_login = login and login.start(1) <= match.start() < login.end(1)
            return quote(value, safe="") if is_login or 0 <= query < match.start() else value

        return web_address(VARIABLE.sub(fill, template))

    def _value(self, match: re.Match[str]) -> str:
        value = self.get(match[1]) or match[2]
        if value is None:
            fix = f"set it in the environment or in {self._file}"
            raise unusable("unset-variable", f"the variable {match[1]} is not set", fix=fix)
        return value


@dataclass(repr=False)
class SpecRequest:
    url: URL
    headers: dict[str, str] = field(default_factory=dict)
    key_parameter: str | None = None
    """The query parameter that holds the source's API key."""


def spec_request(source: Source, origin: Origin, variables: Variables) -> SpecRequest:
    """The service's credentials go only to the service's own scheme, host and port."""
    request = SpecRequest(variables.address(origin.url))
    is_service = not origin.headers and _is_service(request.url, source, variables)
    for name, template in (source.config.headers if is_service else origin.headers).items():
        request.headers[name.title()] = variables.expand(template)
    for auth in _fixed_credentials(source, variables) if is_service else ():
        _add(auth, request, variables)
    return request


def _is_service(url: URL, source: Source, variables: Variables) -> bool:
    try:
        service = variables.address(source.config.url or source.spec.url or "")
    except InputError:
        return False
    return origin_of(service) == origin_of(url)


def _fixed_credentials(source: Source, variables: Variables) -> list[Auth]:
    """Those whose variables are set: many specs are public, and a nightly job has no secrets."""
    schemes = source.spec.auth or {}
    if source.config.auth is not None:
        stated = [entry.model_dump() for entry in source.config.auth_entries()]
        schemes = {str(at): auth for at, auth in enumerate(msgspec.convert(stated, list[Auth]))}
    places = {
        name: place_of(auth)
        for name, auth in schemes.items()
        if isinstance(auth, _FIXED) and all(map(variables.get, needed_variables(auth)))
    }
    return [schemes[name] for name in combined(([name] for name in places), places)]


def _add(auth: Auth, request: SpecRequest, variables: Variables) -> None:
    headers = request.headers
    match auth:
        case BearerAuth():
            headers["Authorization"] = f"Bearer {variables.expand(auth.token).strip()}"
        case BasicAuth():
            login = f"{variables.expand(auth.username)}:{variables.expand(auth.password)}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        case ApiKeyAuth():
            key = variables.expand(auth.value).strip()
            key = f"{auth.scheme} {key}" if auth.scheme and " " not in key else key
            if auth.place == "header":
                headers[auth.name.title()] = key
            elif auth.place == "cookie":
                cookies = (headers.get("Cookie"), f"{auth.name}={key}")
                headers["Cookie"] = "; ".join(filter(None, cookies))
            elif auth.name not in request.url.query:
                request.url = request.url.extend_query({auth.name: key})
                request.key_parameter = auth.name
