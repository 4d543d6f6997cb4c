"""The page on which callers enter their own upstream credentials."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ....features.caller_credentials import Saved, UserCredentials, Values
from ....model.context import Host
from ...mcp.host import McpHost
from ...service import Service
from ..identity import digest
from ..layout.markup import Child, notice
from ..layout.site import Section, Session, Site, View
from ..url_elicitation import open_link
from .credential_checks import Verdict, check
from .credentials_form import ROUTE, CredentialsForm
from .drafts import Drafts, Form
from .sessions import Refusal, Sessions

_MAX_VALUE_CHARS = 8192
# A run of digits in a link could be masked as a phone number.
_DIGITS_AS_LETTERS = str.maketrans("0123456789", "ghijklmnop")
_log = logging.getLogger("mcpgen")


def _mark(user: str) -> str:
    """Says whom a link was made for. It grants nothing, so it need not be secret or expire."""
    return digest(f"link {user}")[:24].translate(_DIGITS_AS_LETTERS)


class CredentialsPage:
    section = Section(ROUTE, "Your credentials", "Let the assistant work under your own account.")

    def __init__(
        self,
        service: Service,
        credentials: UserCredentials,
        sessions: Sessions,
        drafts: Drafts,
        site: Site,
    ) -> None:
        self._service = service
        self._credentials = credentials
        self._store = credentials.credential_store
        self._sessions = sessions
        self._drafts = drafts
        self._site = site
        self._form = CredentialsForm(credentials, service.settings.sources)

    def routes(self) -> list[Route]:
        return [
            Route(ROUTE, self._show),
            Route(ROUTE + "/{mark}", self._show),
            Route(ROUTE, self._change, methods=["POST"]),
        ]

    def link(self, user: str) -> str:
        return self._site.address.url(f"{ROUTE}/{_mark(user)}")

    async def send_user(
        self, host: Host, message: str, link: str, entered: Callable[[], Awaitable[None]]
    ) -> None:
        if isinstance(host, McpHost):
            await open_link(host, message, link, entered)

    async def _show(self, request: Request) -> Response:
        session, view = await self._sessions.current(request), View(self._site, request)
        if request.path_params.get("mark") not in (None, _mark(session.user)):
            text = "This link was made for someone else. If you have two accounts, sign out first."
            raise Refusal(403, text)
        saved, said = await self._store.saved(session.user), None
        # An address can be loaded again later, so it alone does not make a message true.
        outcome, is_usable = request.url.query, saved.values and not saved.refused
        if typed := self._given(await self._drafts.take(session.user, ROUTE)):
            text = "You were signed out, so nothing was saved. Press Save again."
            said = notice("warning", view.say(text))
        elif outcome == "saved" and is_usable:
            said = notice("good", view.say("Saved. You can go back to your chat."))
        elif outcome == "unchecked" and is_usable:
            text = "Saved, but the server could not check them. Your next call will tell."
            said = notice("warning", view.say(text))
        elif outcome == "forgotten" and not saved.values:
            said = notice("good", view.say("The server has forgotten your credentials."))
        return await self._page(view, session, said, typed)

    async def _change(self, request: Request) -> Response:
        session, form = await self._sessions.posted(request)
        if form.get("do") == "forget":
            await self._store.forget(session.user)
            _log.info("The credentials of %r are forgotten", session.user)
            return self._site.redirect(ROUTE, "?forgotten")
        view, given = View(self._site, request), self._given(form)
        saved = await self._store.saved(session.user)
        if problem := self._problem(view, given, saved):
            fitting = {name: text for name, text in given.items() if len(text) <= _MAX_VALUE_CHARS}
            return await self._page(view, session, notice("bad", problem), fitting)
        sources = self._affected(given, saved)
        if not sources and not given.items() - saved.values.items():
            text = "Nothing new was entered, so nothing has changed."
            return await self._page(view, session, notice("warning", view.say(text)), {})
        is_forced = form.get("do") == "save_unchecked"
        verdicts = {} if is_forced else await self._check(sources, saved.values | given)
        if (objection := self._objection(view, verdicts, saved)) is not None:
            return await self._page(view, session, objection, given, may_force=True)
        await self._store.save(session.user, given)
        _log.info("%r has entered %s", session.user, ", ".join(given) or "nothing")
        if missing := self._missing(saved.values | given):
            said = view.say("Still missing: {labels}.", labels=missing)
            return await self._page(view, session, notice("warning", said), {})
        is_unchecked = is_forced or "unknown" in verdicts.values()
        return self._site.redirect(ROUTE, "?unchecked" if is_unchecked else "?saved")

    def _given(self, form: Form) -> Values:
        return {name: text for name in self._credentials.declared if (text := form.get(f"${name}"))}

    def _problem(self, view: View, given: Values, saved: Saved) -> str | None:
        for name, value in given.items():
            if len(value) > _MAX_VALUE_CHARS:
                text = "{label} is longer than {most} characters. Nothing was saved."
                return view.say(text, label=self._form.label(name), most=_MAX_VALUE_CHARS)
        if not given and not saved.values:
            return view.say("Still missing: {labels}.", labels=self._missing({}))
        return None

    def _missing(self, values: Values) -> str:
        # A user may have no account at one source, but half of an account is an oversight.
        labels = (
            self._form.label(name)
            for names in self._credentials.by_source.values()
            for name in names
            if name not in values and (not values or values.keys() & names)
        )
        return ", ".join(dict.fromkeys(labels))

    def _affected(self, given: Values, saved: Saved) -> list[str]:
        """The sources that would get a whole account which is new, or was refused before."""
        changed = {name for name, _ in given.items() - saved.values.items()} | saved.refused
        whole = (saved.values | given).keys()
        return [
            source
            for source, names in self._credentials.by_source.items()
            if changed.intersection(names) and whole >= set(names)
        ]

    async def _check(self, sources: list[str], values: Values) -> dict[str, Verdict]:
        declared, by_source = self._credentials.declared, self._credentials.by_source
        secret = [values[name] for name in declared if declared[name].secret and name in values]
        checks = (
            check(self._service, source, {name: values[name] for name in by_source[source]}, secret)
            for source in sources
        )
        return dict(zip(sources, await asyncio.gather(*checks), strict=True))

    def _objection(self, view: View, verdicts: dict[str, Verdict], saved: Saved) -> Child:
        if refused := [source for source, verdict in verdicts.items() if verdict == "refused"]:
            text = "{sources} refused these credentials, so nothing has changed."
            return notice("bad", view.say(text, sources=", ".join(refused)))
        # Where there are no old ones to lose, an outage need not hold the user up.
        at_risk = [
            source
            for source, verdict in verdicts.items()
            if verdict == "unknown"
            and saved.values.keys() >= set(self._credentials.by_source[source])
        ]
        if at_risk:
            text = (
                "The server could not check these credentials: {sources} did not confirm them, "
                "and may be under maintenance. Your old ones are kept."
            )
            return notice("warning", view.say(text, sources=", ".join(at_risk)))
        return None

    async def _page(
        self, view: View, session: Session, said: Child, typed: Values, *, may_force: bool = False
    ) -> Response:
        declared = self._credentials.declared
        secret = {f"${name}": text for name, text in typed.items() if declared[name].secret}
        draft = await self._drafts.field(session.user, secret)
        saved = await self._store.saved(session.user)
        return self._form.page(view, said, draft, saved, typed, may_force=may_force)
