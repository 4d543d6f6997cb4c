"""Turns a bearer token into a caller."""

import hashlib
import logging
import math
import time
from collections import OrderedDict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken

from ...common.errors import ToolError
from ...contract.access import Access, OAuth, StaticToken
from ...model.caller import Caller
from ...system.environment import Environment

if TYPE_CHECKING:
    from .issuer import Issuer

_MAX_VERIFIED = 10_000
# A token is checked again this often, in case its key has been withdrawn.
_VERIFIED_SECONDS = 300
_SHORTEST_GOOD_TOKEN = 16
_log = logging.getLogger("mcpgen")


class Identity(AuthenticatedUser):
    """The SDK ties a legacy session to the subject of this. The token itself is not kept."""

    def __init__(self, caller: Caller, good_until: float = math.inf) -> None:
        super().__init__(AccessToken(token="", client_id="", scopes=[], subject=caller.user))
        self.caller = caller
        self.good_until = good_until


def digest(secret: str) -> str:
    """Looking a secret up by its digest takes a time that says nothing about the secret."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Identities:
    def __init__(self, access: Access, environment: Environment, resource: str) -> None:
        self.static = _static_identities(access.tokens, environment)
        """By their tokens' digests."""
        self.oauth = access.oauth
        self.scopes = frozenset(self.oauth.scopes if self.oauth else ())
        """What every OAuth token must hold."""
        self.issuer: Issuer | None = None
        self._verified: OrderedDict[str, Identity] = OrderedDict()
        if self.oauth:
            from . import issuer

            self.issuer = issuer.Issuer(self.oauth, environment, resource)
        elif not self.static:
            message = "No token under access.tokens has a value, so nobody could call."
            raise ToolError("not_configured", f"{message} Set their variables.")

    async def of(self, token: str) -> Identity | None:
        key = digest(token)
        known = self.static.get(key) or self._verified.get(key)
        if known and known.good_until > time.time():
            return known
        claims = await self.issuer.claims(token) if self.issuer else None
        caller = _caller(claims, self.oauth) if claims and self.oauth else None
        if not claims or not caller:
            return None
        good_until = min(float(claims["exp"]), time.time() + _VERIFIED_SECONDS)
        identity = self._verified[key] = Identity(caller, good_until)
        if len(self._verified) > _MAX_VERIFIED:
            self._verified.popitem(last=False)
        return identity


def _caller(claims: dict[str, Any], oauth: OAuth) -> Caller | None:
    user = _claim(claims, oauth.user_claim)
    if type(user) not in (str, int):
        _log.warning("A token was refused: it has no claim %s.", oauth.user_claim)
        return None
    groups, roles_of = _claim(claims, oauth.roles_claim), oauth.roles
    # One group comes as a plain string, and its name may hold spaces.
    roles = [groups] if isinstance(groups, str) and groups in roles_of else _words(groups)
    if roles_of:
        roles = [role for group in roles for role in roles_of.get(group, ())]
    scopes = set(_words(claims.get("scope") or claims.get("scp")))
    implied_by = oauth.implied_scopes
    while implied := {each for held in scopes for each in implied_by.get(held, ())} - scopes:
        scopes |= implied
    return Caller(str(user), frozenset(roles), frozenset(scopes), claims)


def _static_identities(
    entries: tuple[StaticToken, ...], environment: Environment
) -> dict[str, Identity]:
    identities: dict[str, Identity] = {}
    for entry in entries:
        user = entry.user
        try:
            token = environment.secret(entry.token).strip()
        except ToolError as error:
            _log.warning("%s cannot call: %s", user, error.message.partition(" Ask ")[0])
            continue
        if not token:
            continue
        environment.secrets.add(token)
        if not token.isascii():
            message = f"The token of {user} is not ASCII, so no client could send it."
            raise ToolError("not_configured", message)
        if len(token) < _SHORTEST_GOOD_TOKEN:
            _log.warning("The token of %s is short enough to be guessed.", user)
        caller = Caller(user, frozenset(entry.roles), claims=entry.claims)
        earlier = identities.setdefault(digest(token), Identity(caller)).caller
        if earlier != caller:
            message = f"{earlier.user} and {user} have the same token under access.tokens."
            raise ToolError("not_configured", f"{message} Give each entry its own.")
    return identities


def _claim(claims: Mapping[str, Any], path: str) -> Any:
    try:
        return Caller("", claims=claims).attribute(f"claims.{path}")
    except ToolError:
        return None


def _words(value: Any) -> list[str]:
    if isinstance(value, str):
        return value.split()
    return [str(item) for item in value] if isinstance(value, list | dict) else []
