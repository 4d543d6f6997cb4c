"""`type: form`: signs in at a login page as a browser does, and sends its cookies with calls."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from urllib.parse import unquote
from weakref import WeakSet

from multidict import CIMultiDict
from yarl import URL

from ....common.errors import CredentialsRejected, ToolError
from ....common.web import media
from ....common.web.urls import origin
from ....contract.backends.auth import FormAuth
from ....contract.backends.web import WebBinding
from ....model.backend import Call
from ....model.source import Source
from ..failures import before_sending, failure, token_outdated
from ..messages import WebRequest, WebResponse
from ..redirects import MAX_REDIRECTS, UnclearRedirect, following
from ..secrets import Secrets
from ..settings import beside_source
from .cookies import add_cookies, as_pairs, cookies_after
from .credentials import Send, set_configured
from .html_form import HtmlForm, form_with
from .tokens import REFUSAL_SECONDS, LoginRefused, Token, Tokens

# Django, and Laravel, Spring and others, want these cookies repeated in a header.
_CSRF_HEADERS = {"csrftoken": "X-CSRFToken", "XSRF-TOKEN": "X-XSRF-TOKEN"}
_MAY_HAVE_ENDED = (
    "The account may not do this, or its session had ended. The next call signs in anew."
)


class FormLogin:
    def __init__(
        self, auth: FormAuth, source: Source, secrets: Secrets, send: Send, send_own: Send
    ) -> None:
        """`send` is for a call, and `send_own` for one request of the login."""
        self._auth = auth
        self._source = source
        self._secrets = secrets
        self._send = send
        self._send_own = send_own
        self._tokens = Tokens()
        self._accepted: WeakSet[Token] = WeakSet()

    async def send(self, request: WebRequest, call: Call, binding: WebBinding) -> WebResponse:
        if binding.security == ():
            return await self._send(request, call, binding)
        may_repeat = call.risk == "read"
        while True:
            token = await self.session(request.url, call)
            try:
                response = await self._send(self._signed(request, token), call, binding)
            except UnclearRedirect as redirect:
                if redirect.to_login:
                    self._end(token)
                raise
            except CredentialsRejected:
                if not self._end(token):
                    raise
            else:
                # Django REST framework answers 403 when a session has ended.
                if response.status not in (401, 403):
                    self._accepted.add(token)
                    return response
                if not self._end(token):
                    return response
                if response.status == 403 and not may_repeat:
                    return replace(response, credentials_advice=_MAY_HAVE_ENDED)
            if not may_repeat:
                raise token_outdated()
            may_repeat = False

    async def session(self, near: str, call: Call) -> Token:
        page = beside_source(self._auth.page, self._source, near)
        fields = {
            name: self._secrets.login_field(name, template, call.variables)
            for name, template in self._auth.fields.items()
        }
        key = (page, tuple(fields.values()), frozenset(call.variables.items()))
        with before_sending("The login"):
            return await self._tokens.get(key, partial(self._log_in, page, fields, call))

    def _end(self, token: Token) -> bool:
        """A new session that never worked stays: its password may have been wrong after all."""
        if has_ended := token in self._accepted or time.time() - token.issued > REFUSAL_SECONDS:
            self._tokens.drop(token)
        return has_ended

    def _signed(self, request: WebRequest, token: Token) -> WebRequest:
        signed = replace(request, headers=request.headers.copy())
        add_cookies(signed, token.cookies, self._secrets)
        if request.method not in ("GET", "HEAD"):
            # Over HTTPS, Django refuses a write that comes from no page of its own.
            signed.headers.setdefault("Referer", f"{URL(request.url, encoded=True).origin()}/")
            for name, value in cookies_after({}, token.cookies).items():
                if name in _CSRF_HEADERS:
                    set_configured(signed, _CSRF_HEADERS[name], unquote(value))
        return signed

    async def _log_in(self, page: str, fields: Mapping[str, str], call: Call) -> Token:
        request = WebRequest("GET", page, CIMultiDict(Accept="text/html"))
        url, response, token = await self._visit(request, Token("", None), call)
        if response.status >= 500 or response.status == 429:
            raise failure(response, None)
        form = self._login_form(fields, response, url)
        headers = CIMultiDict({"Accept": "text/html", "Content-Type": media.FORM, "Referer": url})
        request = WebRequest("POST", str(URL(form.action)), headers, form.body(fields))
        url, response, token = await self._visit(request, token, call)
        is_first_answer = url == request.url
        if is_first_answer and (response.status >= 500 or response.status == 429):
            raise failure(response, None)
        again = form_with(fields, response, url)
        if again and again.asks_for_password and again.names >= form.names.intersection(fields):
            cause = "The service showed its login form again."
        elif is_first_answer and response.status >= 400:
            cause = f"The service answered the form with HTTP {response.status}."
        elif not token.cookies:
            cause = "The service set no cookie."
        else:
            return token
        if unknown := [name for name in fields if name not in form.names]:
            cause += f" The form has no {', '.join(unknown)}, but {', '.join(sorted(form.names))}."
        raise LoginRefused.because(cause)

    def _login_form(self, fields: Mapping[str, str], page: WebResponse, url: str) -> HtmlForm:
        form = form_with(fields, page, url)
        if form is None:
            problem = f"answered HTTP {page.status}, with no form that has {' or '.join(fields)}"
        elif origin(URL(form.action)) != origin(URL(url)):
            problem = "posts its form to another scheme, host or port, where no password is sent"
        else:
            return form
        fix = "Ask the user to check `page` and `fields` under `auth`."
        raise ToolError("not_configured", f"The login page {problem}. {fix}")

    async def _visit(
        self, request: WebRequest, token: Token, call: Call
    ) -> tuple[str, WebResponse, Token]:
        """The last address and reply, after redirects within the origin, and the cookies."""
        for _ in range(MAX_REDIRECTS + 1):
            url = request.url
            response = await self._send_own(self._signed(request, token), call, WebBinding())
            token = Token(
                "", None, cookies=as_pairs(cookies_after(response.headers, token.cookies))
            )
            if response.status in (301, 302, 303):
                request = WebRequest("GET", url, CIMultiDict(Accept="text/html"))
            if not (moved := following(request, url, response)):
                break
            request = moved
        return url, response, token
