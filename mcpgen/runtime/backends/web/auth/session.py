"""Session login around a REST or SOAP backend."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ....common.errors import CredentialsRejected, ToolError, UpstreamDown
from ....common.values import encode_json
from ....contract.requests import Arguments, Soap
from ....model.backend import Admitted, Backend, Call, Prepared, Reply, Source
from ..addresses import parse_address
from ..failures import bounded, token_outdated
from ..messages import WebRequest
from ..redirects import UnclearRedirect
from ..transport import checking_call
from .login import Login
from .secrets import Secrets
from .tokens import Token, Tokens

PLACEHOLDER = "***"

Held = Sequence[tuple[Login, Token]]


def with_session(source: Source, backend: Backend) -> Backend:
    entries = [auth for auth in source.raw_settings.get("auth") or () if auth["type"] == "session"]
    return _SessionBackend(source, backend, entries) if entries else backend


@dataclass(frozen=True, slots=True)
class _Unsigned:
    request: Any
    prepared: Prepared
    """With a placeholder wherever an argument takes a token."""

    def preview(self) -> dict[str, Any]:
        return self.prepared.preview()


class _SessionBackend:
    """Several logins run in order, each with the tokens before it, as a CSRF token needs."""

    def __init__(self, source: Source, backend: Backend, entries: list[Mapping[str, Any]]) -> None:
        self.binding_type, self.linger = backend.binding_type, backend.linger
        self._source = source
        self._backend = backend
        self._secrets = Secrets(source.environment)
        self._logins = [Login(auth, self._secrets) for auth in entries]
        self._tokens = Tokens()

    async def prepare(self, request: Any, binding: Any, call: Call) -> Prepared:
        supplied = dict.fromkeys(call.binding.get("supplied", ()), PLACEHOLDER)
        return _Unsigned(request, await self._prepare(request, call, supplied))

    async def send(self, admitted: Admitted[_Unsigned]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        logins = [login for login in self._logins if login.serves(call.binding)]
        if not logins:
            return await self._backend.send(admitted.carrying(prepared.prepared, call))
        sent_before, began = call.sent, time.time()
        may_repeat = True
        while True:
            held = await self._hold(logins, call)
            try:
                reply = await self._send(prepared.request, prepared.prepared, call, held)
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
            may_resend = was_old and all(login.resend_writes for login in expired)
            if not may_repeat or not (call.risk == "read" or may_resend):
                is_outdated = may_repeat and was_old and isinstance(rejection, CredentialsRejected)
                raise token_outdated() if is_outdated else rejection
            may_repeat, call.sent = False, sent_before

    async def check(self) -> str:
        await self._hold(self._logins, checking_call())
        return f"logged in with {' and '.join(login.operation for login in self._logins)}"

    async def close(self) -> None:
        await self._backend.close()

    async def _hold(self, logins: list[Login], call: Call) -> Held:
        held: list[tuple[Login, Token]] = []
        for login in logins:
            arguments = login.arguments(call.variables)
            # The caller's other credentials, such as a gateway's key, shape the session too.
            key = (login, encode_json(arguments), frozenset(call.variables.items()), *held)
            fetch = partial(self._log_in, login, arguments, call, tuple(held))
            held.append((login, await self._tokens.get(key, fetch)))
        return held

    async def _log_in(self, login: Login, arguments: Arguments, call: Call, held: Held) -> Token:
        request, binding = self._source.request_for(login.operation, arguments)
        # A call of its own, so that the caller's does not count as sent. As a write it gets a new
        # connection, and no redirect can take the password along.
        own = replace(
            call,
            risk="write",
            operation=login.operation,
            arguments=arguments,
            binding=binding,
            cursor=None,
        )
        try:
            reply = await self._send(request, None, own, held)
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

    async def _send(self, request: Any, prepared: Prepared | None, call: Call, held: Held) -> Reply:
        paths = call.binding.get("supplied", ())
        supplied = {
            login.argument: login.value(token)
            for login, token in held
            if login.argument and login.argument in paths
        }
        if supplied or prepared is None:
            prepared = await self._prepare(request, call, supplied)
        hook = call.before_send
        call.before_send = self._signer(request, held, hook)
        try:
            return await self._backend.send(Admitted(prepared, call))
        finally:
            call.before_send = hook

    async def _prepare(self, request: Any, call: Call, supplied: Mapping[str, str]) -> Prepared:
        if supplied:
            arguments = call.arguments
            for path, value in supplied.items():
                arguments = _with_value(arguments, path, value)
            request, _ = self._source.request_for(call.operation, arguments)
            call = replace(call, arguments=arguments)
        return await self._backend.prepare(request, call.binding, call)

    def _signer(
        self, request: Any, held: Held, hook: Callable[[Any], Awaitable[None]] | None
    ) -> Callable[[WebRequest], Awaitable[None]]:
        adopted = next((token.url for _, token in reversed(held) if token.url), None)
        first_url = None

        async def sign(outgoing: WebRequest) -> None:
            nonlocal first_url
            first_url = first_url or outgoing.url
            # A later URL comes from a redirect, which started from the adopted address.
            if adopted and outgoing.url == first_url:
                outgoing.url = self._moved(outgoing.url, adopted, isinstance(request, Soap))
            for login, token in held:
                login.sign(outgoing, token)
            if hook:
                await hook(outgoing)

        return sign

    def _moved(self, url: str, address: str, whole: bool) -> str:
        if url.startswith("https:") and not address.startswith("https:"):
            message = "The login gave an http:// address, which would expose the session."
            raise ToolError("not_configured", f"{message} Ask the user to check `url_from`.")
        if whole:
            return address
        settings, expand = self._source.raw_settings, self._source.environment.expand
        text = expand(settings.get("url") or "") or expand(settings.get("spec_url") or "")
        base = _root(parse_address(text, "The source's url", self._secrets).url)
        rest = url.removeprefix(base)
        return _root(address) + rest if rest[:1] in ("", "/", "?") else url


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
    message = f"The login ({login.operation}) failed, so the call was not sent. {cause}"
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
