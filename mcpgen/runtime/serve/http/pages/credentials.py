"""The page on which callers enter their own upstream credentials."""

import logging
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ....common.errors import ToolError
from ....features.caller_credentials import UserCredentials, Values
from ....model.context import Host
from ...mcp.host import McpHost
from ..identity import digest
from ..url_elicitation import open_link
from .markup import Child, Site, tag
from .sessions import Session, Sessions

_ROUTE = "/credentials"
_MAX_VALUE_CHARS = 8192
_NOTICES = {
    "saved": "Saved. You can go back to your chat.",
    "forgotten": "The server has forgotten your credentials.",
}
# A run of digits in a link could be masked as a phone number.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_log = logging.getLogger("mcpgen")


def _mark(user: str) -> str:
    """Says whom a link was made for. It grants nothing, so it need not be secret or expire."""
    return digest(f"link {user}")[:24].translate(_DIGITS_AS_LETTERS)


class CredentialsPage:
    def __init__(self, credentials: UserCredentials, sessions: Sessions, site: Site) -> None:
        self._credentials = credentials
        self._store = credentials.credential_store
        self._sessions = sessions
        self._site = site

    def routes(self) -> list[Route]:
        return [
            Route(_ROUTE, self._show),
            Route(_ROUTE + "/{mark}", self._show),
            Route(_ROUTE, self._change, methods=["POST"]),
        ]

    def link(self, user: str) -> str:
        return self._site.address.url(f"{_ROUTE}/{_mark(user)}")

    async def send_user(
        self, host: Host, message: str, link: str, entered: Callable[[], Awaitable[None]]
    ) -> None:
        if isinstance(host, McpHost):
            await open_link(host, message, link, entered)

    async def _show(self, request: Request) -> Response:
        session = await self._sessions.current(request)
        if request.path_params.get("mark") not in (None, _mark(session.user)):
            message = (
                "This link was made for someone else. If you have two accounts, sign out first."
            )
            raise ToolError("forbidden", message)
        notice = _NOTICES.get(request.url.query)
        return await self._page(session, tag("p", notice, class_="notice") if notice else None)

    async def _change(self, request: Request) -> Response:
        session, form = await self._sessions.posted(request)
        if form.get("do") == "forget":
            await self._store.forget(session.user)
            _log.info("The credentials of %r are forgotten", session.user)
            return self._site.redirect(_ROUTE, "?forgotten")
        given = {
            name: value for name in self._credentials.declared if (value := form.get(f"${name}"))
        }
        for name, value in given.items():
            if len(value) > _MAX_VALUE_CHARS:
                message = f"{self._label(name)} is longer than {_MAX_VALUE_CHARS} characters."
                raise ToolError("invalid_arguments", f"{message} Nothing was saved.")
        await self._store.change(session.user, lambda values: values | given)
        _log.info("%r has entered %s", session.user, ", ".join(given) or "nothing")
        stored = await self._store.values(session.user)
        # A user may have no account at one source, but half of an account is an oversight.
        lacking = [
            self._label(name)
            for names in self._credentials.by_source.values()
            for name in names
            if name not in stored and (not stored or stored.keys() & names)
        ]
        if lacking:
            problem = f"Still missing: {', '.join(dict.fromkeys(lacking))}."
            return await self._page(session, tag("p", problem, class_="warning"))
        return self._site.redirect(_ROUTE, "?saved")

    async def _page(self, session: Session, notice: Child) -> Response:
        stored = await self._store.values(session.user)
        return self._site.page(
            "Your credentials",
            notice,
            tag("p", "They are stored encrypted and used for your calls only. No model sees them."),
            self._site.form(
                _ROUTE,
                session,
                *(self._field(name, stored) for name in self._credentials.declared),
                tag("button", "Save", name="do", value="save", class_="primary"),
                tag("button", "Forget all", name="do", value="forget") if stored else None,
            ),
            session=session,
        )

    def _field(self, name: str, stored: Values) -> Child:
        options = self._credentials.declared[name]
        sources = [source for source, names in self._credentials.by_source.items() if name in names]
        hint = f"For {', '.join(sources)}. {options.description}"
        field = tag(
            "input",
            # With a sign in front, so that no variable has the name of the form's own fields.
            name=f"${name}",
            type="password" if options.secret else "text",
            value=None if options.secret else stored.get(name),
            placeholder="Stored. Type here to replace it." if name in stored else None,
            autocomplete="new-password" if options.secret else "off",
        )
        return tag("label", self._label(name), tag("small", hint), field)

    def _label(self, name: str) -> str:
        return self._credentials.declared[name].label or name
