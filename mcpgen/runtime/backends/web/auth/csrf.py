"""`csrf`: a token that is fetched before writes, as SAP Gateway wants it."""

from dataclasses import replace
from functools import partial

from multidict import CIMultiDict

from ....common.errors import ToolError
from ....contract.backends.auth import SessionAuth
from ....contract.backends.web import WebBinding
from ....contract.sources import Csrf
from ....model.backend import Call
from ....model.source import Source
from ..failures import before_sending, failure, token_outdated
from ..messages import WebRequest, WebResponse
from ..secrets import Secrets
from ..settings import beside_source, web_settings
from .cookies import add_cookies, as_pairs, cookies_after
from .credentials import Send, set_configured
from .tokens import Token, Tokens

LIFETIME = 300.0
"""Well within a session's usual 30 minutes, since a refused write is not sent again."""


class _NoAccess(Exception):
    """The fetch met a 401 or 403, which a login around it may know how to mend."""

    def __init__(self, response: WebResponse) -> None:
        self.response = response


class CsrfTokens:
    def __init__(self, csrf: Csrf, source: Source, secrets: Secrets, send: Send) -> None:
        self._csrf = csrf
        self._source = source
        self._secrets = secrets
        self._send = send
        self._tokens = Tokens()
        entries = web_settings(source).auth or ()
        self._logins = [each.login for each in entries if isinstance(each, SessionAuth)]

    async def send(self, request: WebRequest, call: Call, binding: WebBinding) -> WebResponse:
        if request.method in ("GET", "HEAD", "OPTIONS") or call.operation in self._logins:
            return await self._send(request, call, binding)
        may_repeat = call.risk == "read"
        while True:
            try:
                token = await self._token(request, call, binding)
            except _NoAccess as refusal:
                return refusal.response
            signed = replace(request, headers=request.headers.copy())
            add_cookies(signed, token.cookies, self._secrets)
            set_configured(signed, self._csrf.header, self._secrets.register(token.value))
            response = await self._send(signed, call, binding)
            if response.status in (401, 403):
                self._tokens.drop(token)
            if response.status != 403 or not self._is_demanded(response):
                return response
            if not may_repeat:
                raise token_outdated(403)
            may_repeat = False

    async def _token(self, request: WebRequest, call: Call, binding: WebBinding) -> Token:
        url = beside_source(self._csrf.fetch, self._source, request.url)
        fetch = WebRequest("GET", url, CIMultiDict({self._csrf.header: "Fetch"}))
        # A token belongs to one session, and so to one caller's credentials.
        if cookies := request.headers.get("Cookie"):
            fetch.headers["Cookie"] = cookies
        key = (url, cookies, frozenset(call.variables.items()))
        # A call of its own, so that the caller's does not count as sent.
        own = replace(call, risk="read", headers={})
        with before_sending("Fetching a CSRF token"):
            return await self._tokens.get(key, partial(self._fetch, fetch, own, binding))

    async def _fetch(self, request: WebRequest, call: Call, binding: WebBinding) -> Token:
        response = await self._send(request, call, binding)
        value = response.headers.get(self._csrf.header, "")
        if value.lower() not in ("", "fetch", "required"):
            return Token(value, LIFETIME, cookies=as_pairs(cookies_after(response.headers)))
        if response.status in (401, 403):
            raise _NoAccess(response)
        if response.status >= 500 or response.status == 429:
            raise failure(response, None)
        raise ToolError(
            "not_configured",
            f"The call was not sent: `csrf.fetch` answered HTTP {response.status} with no token in "
            f"{self._csrf.header}. Ask the user to check the source's `csrf`.",
        )

    def _is_demanded(self, response: WebResponse) -> bool:
        return response.headers.get(self._csrf.header, "").lower() == "required"
