"""Who may call a server over HTTP."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, model_validator

from .base import Section, Texts


def _matching(pattern: str, expected: str) -> AfterValidator:
    """Checks each text of a list. One with a variable is known only when the server runs."""

    def check(texts: list[str]) -> list[str]:
        for text in texts:
            if "${" not in text and not re.fullmatch(pattern, text):
                raise ValueError(f"{text!r} is not {expected}")
        return texts

    return AfterValidator(check)


def _users_alone(value: Any) -> Any:
    return {"users": value} if isinstance(value, str | list) else value


Scopes = Annotated[Texts, _matching(r"[!#-\[\]-~]+", "one OAuth scope, without spaces or quotes")]
Origins = Annotated[
    Texts, _matching(r"[A-Za-z][\w+.-]*://[^/*?#@\s]+/?", "an origin such as https://app.example")
]
Hosts = Annotated[Texts, _matching(r"[\w.-]+(:\d+)?", "a host name such as mcp.example")]
VariableName = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]


class StaticToken(Section):
    token: str = Field(min_length=1)
    """The bearer token, best given as ${VAR}."""
    user: str = Field(min_length=1)
    """Who calls with it, as the audit file names them."""
    roles: Texts = []
    """The user's roles."""
    claims: dict[str, JsonValue] = {}
    """Facts about the user, to which a parameter or a row filter can be bound."""


class OAuth(Section):
    issuer: str = Field(min_length=1)
    """The authorization server's URL, as in a token's `iss`."""
    audience: Texts = []
    """A token's `aud` must hold one of these. By default the server's public URL."""
    jwks_url: str | None = None
    """Where the issuer's keys are, if its metadata does not say."""
    scopes: Scopes = []
    """Scopes that every token must hold."""
    implied_scopes: dict[str, Scopes] = {}
    """The further scopes that each scope in a token counts as."""
    user_claim: str = "sub"
    """The claim that names the caller."""
    roles_claim: str = "roles"
    """The claim that lists the caller's roles or groups. It may be a dotted path."""
    roles: dict[str, Texts] = {}
    """The roles that each value of that claim gives. Without this, the values are the roles."""
    client_id: str | None = None
    """The client as which the server's own pages sign people in."""
    client_secret: str | None = None
    """That client's secret, if it has one."""


class Approvers(Section):
    users: Texts = []
    """Users who may approve."""
    roles: Texts = []
    """Whoever has one of these roles may approve too."""


class Credential(Section):
    label: str | None = None
    """What the page calls it. By default the variable's name."""
    description: str = ""
    """Where a user finds it."""
    secret: bool = True
    """False for a value that may be shown, such as a user name."""


class Access(Section):
    tokens: list[StaticToken] = []
    """Fixed bearer tokens, one for each user."""
    oauth: OAuth | None = None
    """The authorization server whose JWTs are accepted."""
    approvers: (
        Annotated[
            Approvers, BeforeValidator(_users_alone, json_schema_input_type=Approvers | Texts)
        ]
        | None
    ) = None
    """Who may decide requests on the approval page: a list of users, or `users` and `roles`."""
    credentials: dict[VariableName, Credential] = {}
    """Variables of a source that each caller supplies on the server's own page."""
    origins: Origins = []
    """Web pages that may call the server from a browser."""
    hosts: Hosts = []
    """Names under which the server is reached, besides that of its public URL."""

    @model_validator(mode="after")
    def _pages_need_callers(self) -> Self:
        for key in ("approvers", "credentials"):
            if getattr(self, key) and not (self.tokens or self.oauth):
                raise ValueError(f"`{key}` needs `tokens` or `oauth`, to tell people apart")
        return self
