"""The frame around each page, in its reader's language."""

from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode
from xml.etree.ElementTree import Element

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from ....common.web.public_address import Address
from .chinese import CHINESE
from .markup import HEADERS, Child, document, hidden, tag

_LANGUAGES = {"en": "English", "zh": "中文"}
_LANGUAGE_SECONDS = 365 * 86400


@dataclass(frozen=True, slots=True)
class Session:
    user: str
    roles: frozenset[str]
    csrf: str


@dataclass(frozen=True, slots=True)
class Section:
    """A page that the menu and the start page link to. Its texts are in English."""

    route: str
    title: str
    purpose: str
    admits: Callable[[Session], bool] = bool


@dataclass(frozen=True, slots=True)
class Site:
    name: str
    address: Address
    cookie: str
    """Cookies ignore the port, so two servers on one machine need two names."""
    sections: list[Section] = field(default_factory=list)

    def href(self, route: str, **query: str | int | None) -> str:
        given = urlencode({name: value for name, value in query.items() if value})
        return self.address.path(route) + (f"?{given}" if given else "")

    def redirect(self, route: str, query: str = "") -> Response:
        return RedirectResponse(self.address.path(route) + query, 303, HEADERS)

    def set_cookie(self, response: Response, name: str, value: str, seconds: int) -> None:
        # Lax, since people arrive by a link in their chat or back from the issuer.
        response.set_cookie(
            name,
            value,
            max_age=seconds,
            path=self.address.path("/"),
            secure=self.address.origin.startswith("https:"),
            httponly=True,
            samesite="lax",
        )


class View:
    """One page, as one reader sees it."""

    def __init__(self, site: Site, request: Request, route: str | None = None) -> None:
        """`route` is where the page can be loaded again, if the request was for another."""
        self.site = site
        self.session: Session | None = request.scope.get("page_session")
        self.route: str = route or request.scope["path"]
        self._query = dict(request.query_params) if self.route == request.scope["path"] else {}
        self._cookie = f"{site.cookie}.language"
        self._chosen = request.query_params.get("lang")
        # Browsers list the languages in the order of preference.
        accepted = request.headers.get("accept-language", "").lower().split(",")
        wanted = [self._chosen, request.cookies.get(self._cookie)]
        wanted += [each.partition(";")[0].partition("-")[0].strip() for each in accepted]
        self.language = next((each for each in wanted if each and each in _LANGUAGES), "en")

    def say(self, english: str, /, **values: object) -> str:
        return (CHINESE[english] if self.language == "zh" else english).format(**values)

    def page(self, title: str, *content: Child, above: Child = None, status: int = 200) -> Response:
        body = tag(
            "body",
            tag("a", self.say("Skip to the content"), href="#content", class_="skip"),
            self._header(),
            tag("main", above, tag("h1", title), *content, id="content"),
        )
        whole_title = title if title == self.site.name else f"{title} - {self.site.name}"
        response = document(self.language, whole_title, body, status)
        if self._chosen == self.language:
            self.site.set_cookie(response, self._cookie, self.language, _LANGUAGE_SECONDS)
        return response

    def form(self, route: str, *fields: Child) -> Element:
        proof = hidden("csrf", self.session.csrf) if self.session else None
        back = hidden("next", self.route)
        return tag("form", proof, back, *fields, method="post", action=self.site.href(route))

    def sections(self) -> list[Section]:
        return [
            each for each in self.site.sections if not self.session or each.admits(self.session)
        ]

    def _header(self) -> Element:
        site, menu, account = self.site, None, None
        if self.session:
            links = [
                tag(
                    "a",
                    self.say(each.title),
                    href=site.href(each.route),
                    aria_current="true" if self.route.startswith(each.route) else None,
                )
                for each in self.sections()
            ]
            menu = tag("nav", *links, aria_label=self.say("Pages"))
            button = tag("button", self.say("Sign out"), class_="plain")
            account = self.form("/sign-out", tag("bdi", self.session.user), button)
        other = next(each for each in _LANGUAGES if each != self.language)
        switch = f"{site.href(self.route)}?{urlencode(self._query | {'lang': other})}"
        return tag(
            "header",
            tag("a", site.name, href=site.href("/"), class_="brand"),
            tag("div", account, tag("a", _LANGUAGES[other], href=switch, lang=other)),
            menu,
        )
