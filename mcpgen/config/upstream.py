"""How a server reaches a REST or SOAP service."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveFloat, model_validator

from ..runtime.common.web.charsets import codec_for
from .base import JmesPath, Mark, Section, Texts


def _check_charset(name: str) -> str:
    if codec_for(name) is None:
        raise ValueError(f"{name!r} is no known encoding, such as gbk or cp1252")
    return name


Charset = Annotated[str, AfterValidator(_check_charset)]


class BearerAuth(Section):
    type: Literal["bearer"]
    """Sends `Authorization: Bearer <token>`."""
    token: str
    """The token, best given as ${VAR}."""


class BasicAuth(Section):
    type: Literal["basic"]
    """Sends `Authorization: Basic`."""
    username: str
    """The account's name."""
    password: str
    """Its password, best given as ${VAR}."""


class ApiKeyAuth(Section):
    type: Literal["api_key"]
    """Sends a fixed key."""
    name: str = "X-API-Key"
    """The header, query parameter or cookie that takes the key."""
    place: Literal["header", "query", "cookie"] = Field("header", alias="in")
    """Where calls carry the key."""
    value: str
    """The key, best given as ${VAR}."""


class OAuth2Auth(Section):
    type: Literal["oauth2"]
    """Fetches a bearer token with client credentials, and renews it."""
    token_url: str
    """Absolute, or relative to the source's address."""
    client_id: str
    """The client as which the server signs in."""
    client_secret: str
    """That client's secret, best given as ${VAR}."""
    scopes: Texts = []
    """The scopes to ask for."""
    client_auth: Literal["basic", "body"] = "basic"
    """Whether the id and secret travel in an Authorization header or in the form."""
    params: dict[str, str] = {}
    """Further fields of the token request, such as `audience`."""


class WsseAuth(Section):
    type: Literal["wsse"]
    """Adds a WS-Security UsernameToken, an X.509 signature or both. SOAP only."""
    username: str | None = None
    """The account's name."""
    password: str | None = None
    """Its password, best given as ${VAR}."""
    digest: bool = False
    """Sends a digest of the password in place of its text."""
    cert: Annotated[str | None, Mark.PATH] = Field(None, min_length=1)
    """The PEM certificate with which to sign each request's body and timestamp."""
    key: Annotated[str | None, Mark.PATH] = None
    """Its private RSA key, if that is not in the same file."""
    key_password: str | None = None
    """The password of an encrypted key, best given as ${VAR}."""
    algorithm: Literal["rsa-sha256", "rsa-sha1"] = "rsa-sha256"
    """How to sign. Old services take only rsa-sha1."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("`username` and `password` go together; a key's is `key_password`")
        if (self.key or self.key_password) and not self.cert:
            raise ValueError("a key or its password needs `cert`, the certificate")
        if self.username is None and not self.cert:
            raise ValueError("wsse needs `username` and `password`, or `cert` to sign with")
        return self


class NtlmAuth(Section):
    type: Literal["ntlm"]
    """Signs in with a Windows account, as IIS asks for."""
    username: str
    """The account, as DOMAIN\\name or name@domain."""
    password: str
    """The Windows password, best given as ${VAR}."""


class FormAuth(Section):
    type: Literal["form"]
    """Posts a login page's form with its hidden fields, and sends the cookies that it gets."""
    page: str
    """The login page: absolute, or relative to the source's address."""
    fields: dict[str, str] = Field(min_length=1)
    """What to fill in, by each input's `name`. Texts may hold ${VAR}."""


class SessionAuth(Section):
    """The server calls the service's own login operation, and sends the token that it gets."""

    type: Literal["session"]
    """Logs in when a call needs it."""
    login: str
    """The login operation, named as under `tools`. It is withheld from the model."""
    arguments: dict[str, Any] = {}
    """The login's arguments, under the spec's names. Texts may hold ${VAR}."""
    token: JmesPath | None = None
    """Where the login's reply holds the token."""
    token_header: str | None = None
    """The header of the login's reply that holds the token."""
    token_cookie: str | None = None
    """The cookie of the login's reply that holds the token."""
    cookies: bool = False
    """Sends back every cookie that the login sets. No token is needed then."""
    place: Literal["header", "cookie", "query", "argument"] = Field("header", alias="in")
    """Where calls carry the token. A SOAP header is an argument."""
    name: str | None = None
    """The header, cookie, query parameter or dotted argument path that takes the token."""
    prefix: str | None = None
    """Text before the token. With no `name`, a header is `Authorization: Bearer <token>`."""
    max_age: PositiveFloat | None = None
    """Seconds for which a token is good; by default until the service rejects it."""
    expired_when: JmesPath | None = None
    """An expression over a reply or an error that is true when the session was rejected."""
    resend_writes: bool = False
    """Sends a write again after a rejected session. Only if that proves that nothing was done."""
    url_from: JmesPath | None = None
    """Where the login's reply holds the address for further calls."""
    withhold: Texts = []
    """Other operations to keep from the model, such as a logout."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = sum(bool(key) for key in (self.token, self.token_header, self.token_cookie))
        if given > 1 or (not given and (self.name or not self.cookies)):
            raise ValueError(
                "a session needs one of token, token_header and token_cookie, or `cookies: true`"
            )
        named = self.name or (self.place == "cookie" and self.token_cookie)
        if given and self.place != "header" and not named:
            raise ValueError(f"a session needs `name`: the {self.place} that takes the token")
        return self


Auth = Annotated[
    BearerAuth | BasicAuth | ApiKeyAuth | OAuth2Auth | WsseAuth | NtlmAuth | FormAuth | SessionAuth,
    Field(discriminator="type"),
]


class Csrf(Section):
    """A token that the service gives to a GET with the value `Fetch`, and wants on writes."""

    fetch: str
    """Where to ask for it: absolute, or relative to the source's address."""
    header: str = Field("x-csrf-token", pattern=r"^[A-Za-z0-9_-]+$")
    """The header that carries it both ways."""


class Tls(Section):
    """Files are PEM, and their paths start at the overlay."""

    ca: Annotated[str | None, Mark.PATH] = None
    """Authorities to trust beside the system's."""
    cert: Annotated[str | None, Mark.PATH] = None
    """The client certificate."""
    key: Annotated[str | None, Mark.PATH] = None
    """Its private key, if that is not in the same file."""
    password: str | None = None
    """The key's password."""
    verify: bool = True
    """With false, anyone on the network path can pose as the service."""
    legacy: bool = False
    """Also accepts TLS 1.0 and 1.1, old ciphers and short keys, which are easier to break."""

    @model_validator(mode="after")
    def _key_has_cert(self) -> Self:
        if (self.key or self.password) and not self.cert:
            raise ValueError("a key or its password needs `cert`, the client certificate")
        return self


class UpstreamOptions(Section):
    auth: Annotated[Auth | list[Auth] | None, Mark.REPLACED_WHOLE] = None
    """Credentials for the service. Each entry of a list is sent; `[]` sends none."""
    headers: dict[str, str] = {}
    """Headers to add to every request."""
    csrf: Csrf | None = None
    """Fetches a CSRF token for writes, as SAP wants."""
    tls: Tls | None = None
    """A private authority, a client certificate or an old service's TLS."""
    proxy: str | None = None
    """An HTTP proxy's address; by default the system's. An empty text means none."""
    reply_encoding: Charset | None = None
    """The text encoding of replies that name none; UTF-8 by default."""
    force_reply_encoding: Charset | None = None
    """The text encoding of every reply, for a service that names a wrong one."""
    request_encoding: Charset | None = None
    """The text encoding of requests; UTF-8 by default."""

    @model_validator(mode="after")
    def _logins_fit(self) -> Self:
        forms = sum(isinstance(auth, FormAuth) for auth in self.auth_entries())
        if forms > 1:
            raise ValueError("a source takes one `auth` of type form")
        if (forms or self.csrf) and any(auth.url_from for auth in self._sessions()):
            raise ValueError("`url_from` cannot be combined with `csrf` or a form login")
        return self

    def supplied_parameters(self) -> set[tuple[str, str]]:
        """The (place, lower-case name) of each header, query or cookie that the server fills."""
        supplied = {("header", name.lower()) for name in self.headers}
        if self.csrf:
            supplied.add(("header", self.csrf.header.lower()))
        for auth in self.auth_entries():
            if isinstance(auth, ApiKeyAuth):
                supplied.add((auth.place, auth.name.lower()))
            elif isinstance(auth, SessionAuth) and auth.place != "argument":
                default = auth.token_cookie if auth.place == "cookie" else None
                supplied.add((auth.place, (auth.name or default or "Authorization").lower()))
        return supplied

    def login_operations(self) -> list[str]:
        """The operations that belong to a session, which the model must not call."""
        return [key for auth in self._sessions() for key in (auth.login, *auth.withhold)]

    def supplied_arguments(self) -> list[str]:
        """The dotted path of each argument that takes a session's token."""
        return [auth.name for auth in self._sessions() if auth.place == "argument" and auth.name]

    def signs(self) -> bool:
        return any(isinstance(auth, WsseAuth) and auth.cert for auth in self.auth_entries())

    def auth_entries(self) -> list[Auth]:
        if isinstance(self.auth, list):
            return self.auth
        return [self.auth] if self.auth else []

    def _sessions(self) -> list[SessionAuth]:
        return [auth for auth in self.auth_entries() if isinstance(auth, SessionAuth)]
