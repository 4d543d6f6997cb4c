"""Sends a backend's finished request to its service."""

import re
import time
from dataclasses import replace

from multidict import CIMultiDict
from yarl import URL

from ...common.errors import ToolError
from ...common.web.urls import origin
from ...contract.backends.auth import FormAuth, NtlmAuth
from ...contract.backends.web import WebBinding
from ...model.backend import Admitted, Call
from ...model.source import Source
from .addresses import Address, parse_address, with_pair
from .auth.credentials import Credentials, Send, set_header
from .auth.tokens import Token
from .connections import Connections
from .failures import CHECK_CREDENTIALS, failure, token_outdated
from .messages import WebRequest, WebResponse
from .redirects import MAX_REDIRECTS, after_read, after_write, check_destination, following
from .secrets import LastingSecrets, Secrets
from .settings import configured_url, web_settings

LINGER = 30.0
"""A web backend's `Backend.linger`."""

_DOT_SEGMENT = re.compile(r"[^?]*/(?:\.|%2[eE]){1,2}(?:[/?]|$)")


class Transport:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.settings = web_settings(source)
        self.secrets = Secrets(source.environment)
        self._connections = Connections(source)
        self._credentials = Credentials(source, self.secrets, self._connections)
        self._addresses: dict[str | None, Address] = {}
        self._with_credentials: list[Address] = []
        self._send: Send = self._send_with_token
        self._form = self._ntlm = None
        if csrf := self.settings.csrf:
            from .auth.csrf import CsrfTokens

            self._send = CsrfTokens(csrf, source, self.secrets, self._send).send
        for auth in self.settings.auth or ():
            if isinstance(auth, FormAuth):
                from .auth.form import FormLogin

                self._form = FormLogin(auth, source, self.secrets, self._send, self._send_own)
                self._send = self._form.send
            elif isinstance(auth, NtlmAuth):
                from .auth.ntlm import Ntlm

                self._ntlm = Ntlm(auth, source, self.secrets, self._connections)

    def base_url(self, default: str | None = None) -> str:
        """The service's address, percent-encoded. It may end in a slash, or have a query.

        Credentials in it are left out here, and `send` adds them.
        """
        if default not in self._addresses:
            address = self._addresses[default] = self._address(default)
            has_credentials = address.authorization or address.secret_query
            if has_credentials and address not in self._with_credentials:
                self._with_credentials.append(address)
        return self._addresses[default].url

    async def send(self, request: WebRequest, call: Call, binding: WebBinding) -> WebResponse:
        """Returns the response, whatever its status, unless it is a redirect that fails."""
        if _DOT_SEGMENT.match(request.url):
            message = "A path value cannot be `.` or `..`. Give the item's real identifier."
            raise ToolError("invalid_arguments", message)
        return await self._send(request, call, binding)

    async def check(self, probe: Admitted[None] | None = None) -> str:
        url = self.base_url()
        # Not HEAD, to which some services wrongly send a body.
        request = WebRequest("OPTIONS", url, CIMultiDict())
        call = (probe or Admitted.for_check()).call
        if self._form:
            await self._form.session(url, call)
            return f"logged in at {url} with its form"
        _, response, _ = await self._exchange(request, call, WebBinding())
        # Any other status shows that the service is there: its base need not be an operation.
        if response.status in (407, 502, 503, 504):
            raise failure(response, None)
        return f"{url} is reachable (HTTP {response.status} to a probe)"

    async def close(self) -> None:
        await self._connections.close()

    def _address(self, default: str | None) -> Address:
        source = self._source
        if text := configured_url(source, default):
            secrets = LastingSecrets(source.environment)
            secrets.register_variables(source.settings.url or "")
            return parse_address(text, f"The url of source {source.name}", secrets)
        raise ToolError(
            "not_configured",
            f"Source {source.name} has no address. Ask the user to set its `url` in the overlay, "
            "or to build with --url.",
        )

    async def _send_own(self, request: WebRequest, call: Call, binding: WebBinding) -> WebResponse:
        return (await self._exchange(request, call, binding, is_own=True))[1]

    async def _send_with_token(
        self, request: WebRequest, call: Call, binding: WebBinding
    ) -> WebResponse:
        began = time.time()
        response, token = await self._follow(request, call, binding)
        if token and response.status == 401:
            # The token was revoked before its time.
            self._credentials.tokens.drop(token)
            if call.risk == "read":
                response, _ = await self._follow(request, call, binding)
            elif token.issued < began:
                raise token_outdated()
        return response

    async def _follow(
        self, request: WebRequest, call: Call, binding: WebBinding
    ) -> tuple[WebResponse, Token | None]:
        is_read = call.risk == "read"
        outgoing, response, token = await self._exchange(request, call, binding)
        if response.status < 300:
            return response, token
        asked, redirect = request.url, None
        for _ in range(MAX_REDIRECTS if is_read else 0):
            if not (moved := following(request, outgoing.url, response)):
                break
            request, redirect = moved, response.status
            outgoing, response, token = await self._exchange(request, call, binding)
        if not redirect and response.status >= 400 and response.status not in (401, 403):
            return response, token
        known = self._credentials.advice(outgoing, response, call, binding)
        advice = known or CHECK_CREDENTIALS
        if redirect:
            check_destination(asked, request.url, response, redirect, advice)
        if 300 <= response.status < 400:
            return (after_read if is_read else after_write)(outgoing, response, advice), token
        return replace(response, credentials_advice=known), token

    async def _exchange(
        self, request: WebRequest, call: Call, binding: WebBinding, *, is_own: bool = False
    ) -> tuple[WebRequest, WebResponse, Token | None]:
        """The request as it left, with credentials, then its response and its OAuth2 token.

        With `is_own` it belongs to a login: it is not logged, and the call does not count as sent.
        """
        outgoing = WebRequest(request.method, request.url, request.headers.copy(), request.body)
        self._add_address_credentials(outgoing)
        token = await self._credentials.apply(outgoing, call, binding)
        for name, value in call.headers.items():
            set_header(outgoing.headers, name, value)
        if call.before_send:
            await call.before_send(outgoing)
        if call.leaving and not is_own:
            await call.leaving(call)
        if self._ntlm and binding.security != ():
            return outgoing, await self._ntlm.exchange(outgoing, call, is_own=is_own), token
        return outgoing, await self._connections.exchange(outgoing, None if is_own else call), token

    def _add_address_credentials(self, request: WebRequest) -> None:
        for address in self._with_credentials:
            if origin(URL(address.url, encoded=True)) == origin(URL(request.url, encoded=True)):
                if address.authorization:
                    request.headers["Authorization"] = address.authorization
                for pair in address.secret_query:
                    request.url = with_pair(request.url, pair)
