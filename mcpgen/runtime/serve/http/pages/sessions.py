"""Who is at the browser. Sessions are in the store, so that any replica knows them."""

import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from ....common.errors import ToolError
from ....common.web.public_address import Address
from ....model.caller import Caller
from ...service import Service
from ..identity import Identities, digest

_KIND = "page_session"
_SESSION_SECONDS = 3600


class SignInNeeded(Exception):
    pass


class _StoredSession(msgspec.Struct, frozen=True):
    user: str
    roles: frozenset[str]
    token: str | None
    """The digest of the static token that began it, if one did."""


@dataclass(frozen=True, slots=True)
class Session:
    user: str
    roles: frozenset[str]
    csrf: str
    route: str
    """The page being asked for."""


async def form_of(request: Request) -> dict[str, str]:
    # `Router` has refused every foreign origin, and a browser posts no form without naming one.
    if "origin" not in request.headers:
        raise ToolError("forbidden", "This form must be sent from the server's own page.")
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


class Sessions:
    def __init__(self, service: Service, identities: Identities, address: Address) -> None:
        self._store = service.store
        self._identities = identities
        self._address = address
        # Cookies ignore the port, so two servers on one machine need two names.
        self.cookie = f"mcpgen_{service.name}"

    async def begin(self, caller: Caller, token: str, response: Response) -> None:
        key = secrets.token_urlsafe(32)
        static = digest(token) if caller.scopes is None else None
        record = msgspec.to_builtins(_StoredSession(caller.user, caller.roles, static))
        await self._store.put(_KIND, digest(key), record, _SESSION_SECONDS)
        self.set_cookie(response, self.cookie, key, _SESSION_SECONDS)

    async def end(self, request: Request, response: Response) -> None:
        await self._store.take(_KIND, digest(request.cookies[self.cookie]))
        self.set_cookie(response, self.cookie, "", 0)

    async def current(self, request: Request) -> Session:
        key = request.cookies.get(self.cookie, "")
        record = await self._store.get(_KIND, digest(key)) if key else None
        if not record:
            raise SignInNeeded
        stored = msgspec.convert(record, _StoredSession)
        caller = Caller(stored.user, stored.roles)
        if stored.token:
            # A static token that is withdrawn takes its sessions along.
            if stored.token not in self._identities.static:
                raise SignInNeeded
            caller = self._identities.static[stored.token].caller
        session = Session(caller.user, caller.roles, digest(f"csrf {key}"), request.scope["path"])
        request.scope["page_session"] = session
        return session

    async def posted(self, request: Request) -> tuple[Session, dict[str, str]]:
        """A form, which must come from a page that this session was shown."""
        form = await form_of(request)
        session = await self.current(request)
        if not secrets.compare_digest(form.get("csrf", "").encode(), session.csrf.encode()):
            raise ToolError("forbidden", "This form is out of date. Load the page again.")
        return session, form

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, since people arrive by a link in their chat or back from the issuer.
        response.set_cookie(
            name,
            value,
            max_age=seconds,
            path=self._address.path("/"),
            secure=self._address.origin.startswith("https:"),
            httponly=True,
            samesite="lax",
        )
