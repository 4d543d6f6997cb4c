"""Chooses the credentials for an operation and puts them on its request."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from urllib.parse import quote

from multidict import CIMultiDict
from yarl import URL

from ....common.errors import ToolError
from ....common.field_names import mentions_credential
from ....common.web.schemes import combined, needed_variables, place_of
from ....contract.backends.auth import ApiKeyAuth, Auth, BasicAuth, BearerAuth, OAuth2Auth
from ....contract.backends.web import WebBinding
from ....model.backend import Call
from ....model.source import Source
from ..addresses import with_pair
from ..connections import Connections
from ..messages import WebRequest, WebResponse
from ..secrets import Secrets
from ..settings import web_settings
from .tokens import Token, Tokens

Send = Callable[[WebRequest, Call, WebBinding], Awaitable[WebResponse]]

# Looking for an unset variable reads the env file, which is too slow for every call.
_REREAD_SECONDS = 1.0
_NOT_FOR_KEYS = ("basic", "digest", "negotiate", "ntlm")


def set_header(headers: CIMultiDict[str], name: str, value: str) -> None:
    """Replaces the header, except that cookies of other names are kept."""
    if name.lower() == "cookie" and name in headers:
        pairs = [pair.strip() for pair in f"{headers[name]};{value}".split(";")]
        value = "; ".join({pair.partition("=")[0]: pair for pair in pairs if pair}.values())
    headers[name] = value


class Credentials:
    def __init__(self, source: Source, secrets: Secrets, connections: Connections) -> None:
        self._source = source
        self._secrets = secrets
        self._connections = connections
        self.tokens = Tokens()
        self._settings = web_settings(source)
        self._schemes = self._settings.spec_auth or {}
        self._needs = {name: needed_variables(auth) for name, auth in self._schemes.items()}
        self._places = {name: place_of(auth) for name, auth in self._schemes.items()}
        self._set: set[str] = set()
        self._reread_at = 0.0

    async def apply(self, request: WebRequest, call: Call, binding: WebBinding) -> Token | None:
        """Adds the overlay's headers and credentials. Returns the OAuth2 token, if one is used."""
        secrets, variables = self._secrets, call.variables
        token = None
        for name, template in self._settings.headers.items():
            set_configured(request, name, secrets.named(name, template, variables))
        for auth in self._entries(call, binding):
            match auth:
                case BearerAuth():
                    value = secrets.secret(auth.token, variables)
                    set_configured(request, "Authorization", f"Bearer {value}")
                case BasicAuth():
                    password = secrets.secret(auth.password, variables)
                    username = secrets.text(auth.username, variables)
                    request.headers["Authorization"] = secrets.basic(username, password)
                case ApiKeyAuth():
                    key = secrets.secret(auth.value, variables)
                    if auth.scheme and " " not in key.strip():
                        key = f"{auth.scheme} {key.strip()}"
                    place_key(request, auth.place, auth.name, key, secrets)
                case OAuth2Auth():
                    token = await self._oauth_token(auth, request.url, variables)
                    value = secrets.register(token.value)
                    set_configured(request, "Authorization", f"Bearer {value}")
        return token

    def advice(
        self, sent: WebRequest, response: WebResponse, call: Call, binding: WebBinding
    ) -> str | None:
        """Why the service may have refused a request, unless its credentials were simply wrong."""
        if value := sent.headers.get("Authorization"):
            wanted = response.headers.get("WWW-Authenticate", "").partition(" ")[0]
            if " " in value or not wanted.isalnum() or wanted.lower() in _NOT_FOR_KEYS:
                return None
            return (
                f"It wants `Authorization: {wanted} ...`, and the server's value has no such "
                f"first word. Ask the user to put `{wanted}` and a space before it."
            )
        names = [*sent.headers, *URL(sent.url, encoded=True).query]
        if self._entries(call, binding) or any(map(mentions_credential, names)):
            return None
        if call.before_send and self._settings.auth:
            return None  # A session's login has its credentials in its arguments.
        if options := [each for each in binding.security or () if each]:
            fix = self._ask_for(options, call)
        elif self._settings.auth or self._schemes:
            fix = (
                "The spec asks for none on this operation. Ask the user to correct its `security` "
                "with `patches`, or to put the credential under the source's `headers`."
            )
        else:
            fix = (
                f"Ask the user to give source {self._source.name} an `auth` in the overlay, such "
                "as `auth: {type: bearer, token: '${API_TOKEN}'}`, and to build again."
            )
        return f"The server sent no credentials. {fix}"

    def _entries(self, call: Call, binding: WebBinding) -> Sequence[Auth]:
        if self._settings.auth is not None:
            return () if binding.security == () else self._settings.auth
        # Where other operations state their security, one that states none is public.
        alternatives = binding.security or ()
        options = [each for each in alternatives if each]
        if not options:
            return ()
        ready = self._ready(options, call) if time.monotonic() < self._reread_at else []
        if not ready:
            get = self._source.environment.get
            self._set = {name for names in self._needs.values() for name in names if get(name)}
            self._reread_at = time.monotonic() + _REREAD_SECONDS
            ready = self._ready(options, call)
        if not ready and () not in alternatives:
            message = f"This operation needs credentials. {self._ask_for(options, call)}"
            raise ToolError("not_configured", message, variable=self._unset(options[0], call)[0])
        return [self._schemes[name] for name in combined(ready, self._places)]

    def _ready(self, options: Sequence[Sequence[str]], call: Call) -> list[Sequence[str]]:
        ready = [schemes for schemes in options if not self._unset(schemes, call)]
        # Beside a caller's own credentials, the server's would give them its rights.
        own = [
            schemes
            for schemes in ready
            if any(name in call.variables for scheme in schemes for name in self._needs[scheme])
        ]
        return own or ready

    def _unset(self, schemes: Sequence[str], call: Call) -> list[str]:
        needed = (name for scheme in schemes for name in self._needs[scheme])
        return [name for name in needed if name not in self._set and not call.variables.get(name)]

    def _ask_for(self, options: Sequence[Sequence[str]], call: Call) -> str:
        names = dict.fromkeys(" and ".join(self._unset(schemes, call)) for schemes in options)
        return (
            f"Ask the user to set {', or '.join(names)} in the server's environment or in "
            f"{self._source.environment.file}."
        )

    async def _oauth_token(self, auth: OAuth2Auth, url: str, variables: Mapping[str, str]) -> Token:
        from .oauth import fetch_token, token_request, token_url

        address = token_url(auth, self._source, url)
        request = token_request(auth, address, self._secrets, variables)
        key = (request.url, request.headers.get("Authorization"), request.body)
        return await self.tokens.get(key, lambda: fetch_token(request, self._connections))


def set_configured(request: WebRequest, name: str, value: str) -> None:
    value = value.strip()
    if not value.isprintable():
        message = f"The value for the header {name} holds a line break or control character."
        raise ToolError("not_configured", f"{message} Ask the user to correct its variable.")
    set_header(request.headers, name, value)


def place_key(request: WebRequest, place: str, name: str, key: str, secrets: Secrets) -> None:
    if place == "query":
        request.url = with_pair(request.url, f"{quote(name, safe='')}={secrets.quoted(key)}")
    elif place == "cookie":
        set_configured(request, "Cookie", f"{name}={key}")
    else:
        set_configured(request, name, key)
