"""Session login around a REST or SOAP backend."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ....common.errors import CredentialsRejected, ToolError, UpstreamDown
from ....common.values import encode_json
from ....contract.backends.auth import SessionAuth
from ....contract.backends.web import WebBinding
from ....contract.requests import Arguments
from ....contract.sources import SoapSource
from ....model.backend import Admitted, Backend, Call, Prepared
from ....model.reply import Reply
from ....model.source import Source
from ..addresses import parse_address
from ..failures import bounded, token_outdated
from ..messages import WebRequest
from ..redirects import UnclearRedirect
from ..secrets import Secrets
from ..settings import configured_url, web_settings
from .login import Login
from .tokens import Token, Tokens

_PLACEHOLDER = "***"

Held = Sequence[tuple[Login, Token]]
_BeforeSend = Callable[[WebRequest], Awaitable[None]]


def with_session(source: Source, backend: Backend) -> Backend:
    entries = [auth for auth in web_settings(source).auth or () if isinstance(auth, SessionAuth)]
    return _SessionBackend(source, backend, entries) if entries else backend


@dataclass(frozen=True, slots=True)
class _Unsigned:
    binding: WebBinding
    prepared: Prepared
    """With a placeholder wherever an argument takes a token."""

    def preview(self) -> dict[str, Any]:
        return self.prepared.preview()


class _SessionBackend:
    """Several logins run in order, each with the tokens before it, as a CSRF token needs."""

    def __init__(self, source: Source, backend: Backend, entries: list[SessionAuth]) -> None:
        self.binding_type, self.linger = backend.binding_type, backend.linger
        self._source = source
        self._backend = backend
        self._secrets = Secrets(source.environment)
        self._logins = [Login(auth, self._secrets) for auth in entries]
        self._tokens = Tokens()

    async def prepare(self, request: Any, binding: WebBinding, call: Call) -> Prepared:
        if placeholders := dict.fromkeys(binding.supplied, _PLACEHOLDER):
            return _Unsigned(binding, await self._prepare_with(placeholders, binding, call))
        return _Unsigned(binding, await self._backend.prepare(request, binding, call))

    async def send(self, admitted: Admitted[_Unsigned]) -> Reply:
        unsigned, call = admitted.prepared, admitted.call
        logins = [login for login in self._logins if login.serves(unsigned.binding)]
        if not logins:
            return await self._backend.send(admitted.carrying(unsigned.prepared, call))
        sent_before, began = call.sent, time.time()
        may_repeat = True
        while True:
            held = await self._hold(logins, admitted)
            try:
                reply = await self._send(admitted, held)
            except UpstreamDown:
                raise
            except CredentialsRejected as error:
                rejection: ToolError = error
                expired = logins
            except ToolError as error:
                if error.code == "hook_error":
                    raise
                if not (expired := [login for login in logins if login.expired(error.to_json())]):
                    if isinstance(error, UnclearRedirect) and error.to_login:
                        self._drop(held)  # The next call logs in. This one is never repeated.
                    raise
                rejection = _expiry(call, error.message, **error.details)
            else:
                if not (expired := [login for login in logins if login.expired(reply.data)]):
                    return reply
                rejection = _expiry(call, "", status=reply.status, body=bounded(reply.data))
            self._drop(held)
            was_old = any(token.issued < began for _, token in held)
            may_resend = was_old and all(login.auth.resend_writes for login in expired)
            if not may_repeat or not (call.risk == "read" or may_resend):
                is_outdated = may_repeat and was_old and isinstance(rejection, CredentialsRejected)
                raise token_outdated() if is_outdated else rejection
            may_repeat, call.sent = False, sent_before

    async def check(self, probe: Admitted[None] | None = None) -> str:
        await self._hold(self._logins, probe or Admitted.for_check())
        return f"logged in with {' and '.join(login.auth.login for login in self._logins)}"

    async def close(self) -> None:
        await self._backend.close()

    async def _hold(self, logins: list[Login], admitted: Admitted[Any]) -> Held:
        variables = admitted.call.variables
        held: list[tuple[Login, Token]] = []
        for login in logins:
            arguments = login.arguments(variables)
            # The caller's other credentials, such as a gateway's key, shape the session too.
            key = (login, encode_json(arguments), frozenset(variables.items()), *held)
            fetch = partial(self._log_in, login, arguments, admitted, tuple(held))
            held.append((login, await self._tokens.get(key, fetch)))
        return held

    async def _log_in(
        self, login: Login, arguments: Arguments, admitted: Admitted[Any], held: Held
    ) -> Token:
        operation = login.auth.login
        _, binding = self._source.request_for(operation, arguments)
        # A call of its own, so that the caller's does not count as sent. As a write it gets a new
        # connection, and no redirect can take the password along.
        call = replace(
            admitted.call,
            risk="write",
            operation=operation,
            arguments=arguments,
            cursor=None,
            next_link=None,
        )
        try:
            prepared = await self._prepare_with(_token_arguments(held, binding), binding, call)
            reply = await self._send_signed(admitted.carrying(prepared, call), held)
        except ToolError as error:
            if error.code == "hook_error":
                raise
            if not (isinstance(error, UnclearRedirect) and _shows_success(error)):
                self._drop(held)
                raise _login_failure(login, error) from None
            reply = Reply(None, error.response.status, error.response.headers)
        return login.token_in(reply)

    def _drop(self, held: Held) -> None:
        for _, token in held:
            self._tokens.drop(token)

    async def _send(self, admitted: Admitted[_Unsigned], held: Held) -> Reply:
        unsigned, call = admitted.prepared, admitted.call
        prepared = unsigned.prepared
        if tokens := _token_arguments(held, unsigned.binding):
            prepared = await self._prepare_with(tokens, unsigned.binding, call)
        return await self._send_signed(admitted.carrying(prepared, call), held)

    async def _send_signed(self, admitted: Admitted[Prepared], held: Held) -> Reply:
        call = admitted.call
        hook = call.before_send
        call.before_send = self._signer(held, hook)
        try:
            return await self._backend.send(admitted)
        finally:
            call.before_send = hook

    async def _prepare_with(
        self, values: Mapping[str, str], binding: WebBinding, call: Call
    ) -> Prepared:
        """Prepares the call with `values` at their dotted paths among its arguments."""
        arguments = call.arguments
        for path, value in values.items():
            arguments = _with_value(arguments, path, value)
        request, _ = self._source.request_for(call.operation, arguments)
        return await self._backend.prepare(request, binding, replace(call, arguments=arguments))

    def _signer(self, held: Held, hook: _BeforeSend | None) -> _BeforeSend:
        adopted = next((token.url for _, token in reversed(held) if token.url), None)
        first_url = None

        async def sign(outgoing: WebRequest) -> None:
            nonlocal first_url
            first_url = first_url or outgoing.url
            # A later URL comes from a redirect, which started from the adopted address.
            if adopted and outgoing.url == first_url:
                outgoing.url = self._moved(outgoing.url, adopted)
            for login, token in held:
                login.sign(outgoing, token)
            if hook:
                await hook(outgoing)

        return sign

    def _moved(self, url: str, address: str) -> str:
        if url.startswith("https:") and not address.startswith("https:"):
            message = "The login gave an http:// address, which would expose the session."
            raise ToolError("not_configured", f"{message} Ask the user to check `url_from`.")
        if isinstance(self._source.settings, SoapSource):
            return address
        text = configured_url(self._source)
        base = _root(parse_address(text, "The source's url", self._secrets).url)
        rest = url.removeprefix(base)
        return _root(address) + rest if rest[:1] in ("", "/", "?") else url


def _token_arguments(held: Held, binding: WebBinding) -> dict[str, str]:
    return {
        login.argument: login.value(token)
        for login, token in held
        if login.argument and login.argument in binding.supplied
    }


def _root(url: str) -> str:
    return url.partition("?")[0].rstrip("/")


def _with_value(arguments: Arguments, path: str, value: str) -> Arguments:
    head, _, rest = path.partition(".")
    return {
        **arguments,
        head: _with_value(arguments.get(head) or {}, rest, value) if rest else value,
    }


def _expiry(call: Call, said: str, /, **details: Any) -> ToolError:
    advice = (
        "Ask the user to check the login's account."
        if call.risk == "read"
        else "The next call logs in again. Check that this one took no effect, then repeat it."
    )
    message = f"The service rejected the server's session. {advice} {said}".strip()
    return ToolError("upstream_error", message, **details)


def _shows_success(redirect: UnclearRedirect) -> bool:
    """A form's login redirects either way, and may set a cookie even when it refuses."""
    return not redirect.to_login and not redirect.to_failure


def _login_failure(login: Login, error: ToolError) -> ToolError:
    cause = error.message
    if isinstance(error, UnclearRedirect):
        cause = "It led to a login or error page. Ask the user to check the login's credentials."
    message = f"The login ({login.auth.login}) failed, so the call was not sent. {cause}"
    if isinstance(error, UpstreamDown):
        # Never AnswerLost, which would speak of the caller's own request.
        return UpstreamDown(error.code, message, **error.details)
    code = error.code if error.code == "rate_limited" else "not_configured"
    status = error.details.get("status")
    # A SOAP fault comes with status 500, and is an answer all the same.
    refused = "fault" in error.details or (
        isinstance(status, int) and status < 500 and status != 404
    )
    kind = CredentialsRejected if refused and code == "not_configured" else ToolError
    return kind(code, message, **error.details)
