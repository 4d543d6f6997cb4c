"""Who is at the browser. Sessions are in the store, so that any replica knows them."""

import secrets
from dataclasses import dataclass
from urllib.parse import parse_qsl

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from ....model.caller import Caller
from ....state import Store
from ..identity import Identities, digest
from ..layout.site import Session, Site
from .drafts import Drafts, Form

_KIND = "page_session"
_SESSION_SECONDS = 3600


@dataclass
class SignInNeeded(Exception):
    route: str | None
    """The page to return to."""
    is_form_kept: bool = False


@dataclass
class FormKept(Exception):
    """The form is from an earlier session of the user who is signed in now."""

    route: str | None


@dataclass
class Refusal(Exception):
    status: int
    english: str


class _StoredSession(msgspec.Struct, frozen=True):
    user: str
    roles: frozenset[str]
    token: str | None
    """The digest of the static token that began it, if one did."""


async def form_of(request: Request) -> Form:
    # `Router` has refused every foreign origin, and a browser posts no form without naming one.
    if "origin" not in request.headers:
        raise Refusal(403, "This form must be sent from the server's own page.")
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


class Sessions:
    def __init__(self, store: Store, identities: Identities, site: Site, drafts: Drafts) -> None:
        self._store = store
        self._identities = identities
        self._site = site
        self._drafts = drafts

    async def begin(self, caller: Caller, token: str, response: Response) -> None:
        key = secrets.token_urlsafe(32)
        static = digest(token) if caller.scopes is None else None
        record = msgspec.to_builtins(_StoredSession(caller.user, caller.roles, static))
        await self._store.put(_KIND, digest(key), record, _SESSION_SECONDS)
        self._site.set_cookie(response, self._site.cookie, key, _SESSION_SECONDS)

    async def end(self, request: Request, response: Response) -> None:
        await self._store.take(_KIND, digest(request.cookies[self._site.cookie]))
        self._site.set_cookie(response, self._site.cookie, "", 0)

    async def current(self, request: Request) -> Session:
        if session := await self._find(request):
            return session
        raise SignInNeeded(request.scope["path"])

    async def posted(self, request: Request) -> tuple[Session, Form]:
        """A form from a page that this session was shown. One from an ended session is kept."""
        form, session = await form_of(request), await self._find(request)
        draft = await self._drafts.posted(form)
        if session and secrets.compare_digest(form.get("csrf", "").encode(), session.csrf.encode()):
            return session, draft.typed if draft and draft.user == session.user else form
        if session and not (draft and draft.user == session.user):
            raise Refusal(403, "This form is out of date. Load the page again.")
        if draft:
            await self._drafts.keep(draft, request.scope["path"])
        route = form.get("next", request.scope["path"])
        raise FormKept(route) if session else SignInNeeded(route, is_form_kept=draft is not None)

    async def _find(self, request: Request) -> Session | None:
        key = request.cookies.get(self._site.cookie, "")
        record = await self._store.get(_KIND, digest(key)) if key else None
        if not record:
            return None
        stored = msgspec.convert(record, _StoredSession)
        caller = Caller(stored.user, stored.roles)
        if stored.token:
            # A static token that is withdrawn takes its sessions along.
            if stored.token not in self._identities.static:
                return None
            caller = self._identities.static[stored.token].caller
        session = Session(caller.user, caller.roles, digest(f"csrf {key}"))
        request.scope["page_session"] = session
        return session
