"""One request and its reply, with aiohttp's resending, cookies and redirects turned off."""

import io
import ssl
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from yarl import URL

from ...common.errors import AnswerLost, ToolError, UpstreamDown
from ...common.values import MAX_REPLY_BYTES
from ...common.web.compression import ACCEPT_ENCODING, DamagedBody, UnknownEncoding, decompressed
from ...common.web.media import bare
from ...common.web.tls import is_weak_certificate
from ...model.backend import Call
from ...model.source import Source
from ...system import debug_log
from ...system.threads import run_blocking
from .addresses import parse_address
from .debug_log import ExchangeLog
from .framing import MAX_HEADER_BYTES, LenientHandler
from .messages import CONTROL_CHARACTER, WebRequest, WebResponse
from .network import proxy_for, tls_context
from .secrets import LastingSecrets

IDLE_SECONDS = 4.0
"""Below the five seconds after which Apache, Node and uvicorn close an idle connection."""

# A shorter body is decompressed in less time than a thread takes to wake.
_INLINE_BYTES = 16 * 1024
_on_connect: ContextVar[Callable[[Connection], None]] = ContextVar("on_connect")


class _Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        handler: type[ResponseHandler] = LenientHandler
        self._factory = partial(handler, loop=self._loop)

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        connection = await super().connect(*arguments, **options)
        _on_connect.get()(connection)
        return connection


class _Dropped(aiohttp.ClientError):
    """A lost connection, under a name for which aiohttp does not send the request again."""


async def _send_once(
    request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    try:
        return await handler(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise _Dropped(str(error)) from error


class Channel:
    """One connection at a time, which no other call shares."""

    def __init__(self, session: aiohttp.ClientSession) -> None:
        self.session = session
        self.certificate: bytes | None = None
        """The service's, as DER."""
        self._protocol: ResponseHandler | None = None
        self._is_pinned = False

    def pin(self) -> None:
        """Further requests fail unsent, rather than take a new connection."""
        self._is_pinned = True

    def note(self, connection: Connection) -> None:
        if self._is_pinned and connection.protocol is not self._protocol:
            connection.close()
            raise _Dropped("it closed the connection during the login, which needs keep-alive")
        self._protocol = connection.protocol
        tls = connection.transport and connection.transport.get_extra_info("ssl_object")
        self.certificate = tls.getpeercert(binary_form=True) if tls else None


class Connections:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._secrets = LastingSecrets(source.environment)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._proxies: dict[Any, URL | None] = {}

    async def exchange(
        self, request: WebRequest, call: Call | None, channel: Channel | None = None
    ) -> WebResponse:
        """`call` is None for a token request, which does not count as sending the call."""
        for name, value in request.headers.items():
            if CONTROL_CHARACTER.search(name + value):
                message = f"The header {name!r} holds a line break or control character."
                raise ToolError("invalid_arguments", f"{message} Remove it from the value.")
        url = URL(request.url, encoded=True)
        log = ExchangeLog(self._source, call) if debug_log.is_on() else None
        if log:
            log.request(request)
        # A pooled connection may have gone stale, and only a read can be repeated.
        pooled = call is not None and call.risk == "read"
        connected = False

        def note_connection(connection: Connection) -> None:
            nonlocal connected
            if channel:
                channel.note(connection)
            connected = True
            if call:
                call.sent = True

        _on_connect.set(note_connection)
        session = channel.session if channel else self._session(pooled)
        try:
            async with session.request(
                request.method,
                url,
                headers=request.headers,
                data=request.body,
                allow_redirects=False,
                proxy=self._proxy(url),
            ) as response:
                body = await _read(response)
            media_type = bare(response.headers.get("Content-Type", ""))
            if body and "Content-Encoding" in response.headers:
                body = await _decompress(response, body, media_type)
        except (aiohttp.ClientError, OSError, DamagedBody) as error:
            raise _fault(error, url, connected) from None
        received = WebResponse(
            response.status, response.headers, body, media_type, response.charset
        )
        if log:
            log.response(received)
        return received

    @asynccontextmanager
    async def channel(self) -> AsyncIterator[Channel]:
        async with self._new_session(limit=1) as session:
            yield Channel(session)

    async def close(self) -> None:
        while self._sessions:
            await self._sessions.popitem()[1].close()

    def _session(self, pooled: bool) -> aiohttp.ClientSession:
        if pooled not in self._sessions:
            reuse: Any = {"keepalive_timeout": IDLE_SECONDS} if pooled else {"force_close": True}
            self._sessions[pooled] = self._new_session(limit=0, **reuse)
        return self._sessions[pooled]

    @cached_property
    def _tls(self) -> ssl.SSLContext | bool:
        return tls_context(self._source)

    def _new_session(self, **pooling: Any) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=_Connector(ssl=self._tls, **pooling),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            middlewares=(_send_once,),
            headers={"Accept-Encoding": ACCEPT_ENCODING},
            auto_decompress=False,
            skip_auto_headers=("Content-Type",),
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    def _proxy(self, url: URL) -> URL | None:
        key = url.scheme, url.raw_authority
        if key not in self._proxies:
            proxy = proxy_for(self._source, url)
            if proxy:
                parse_address(proxy, f"The proxy of source {self._source.name}", self._secrets)
            self._proxies[key] = URL(proxy.strip()) if proxy else None
        return self._proxies[key]


async def _read(response: aiohttp.ClientResponse) -> bytes:
    body = io.BytesIO()  # Pieces that are joined at the end would take twice the memory.
    while chunk := await response.content.readany():
        if body.tell() + len(chunk) > MAX_REPLY_BYTES:
            response.close()
            raise _too_large(response)
        body.write(chunk)
    return body.getvalue()


async def _decompress(response: aiohttp.ClientResponse, body: bytes, media_type: str) -> bytes:
    encoding = ",".join(response.headers.getall("Content-Encoding"))
    work = partial(decompressed, body, encoding, media_type, MAX_REPLY_BYTES)
    try:
        content = work() if len(body) <= _INLINE_BYTES else await run_blocking(work)
    except (UnknownEncoding, DamagedBody) as error:
        if response.status >= 300:
            return b""  # The status says more than this fault would.
        if isinstance(error, DamagedBody):
            raise
        what = f"in the content encoding {str(error)!r}, which cannot be read"
        raise _unreadable(response, what, "Tell the user") from None
    if len(content) > MAX_REPLY_BYTES:
        raise _too_large(response)
    return content


def _too_large(response: aiohttp.ClientResponse) -> ToolError:
    what = f"with more than {MAX_REPLY_BYTES >> 20} MB, which is too much to read"
    return _unreadable(response, what, "Ask for less")


def _unreadable(response: aiohttp.ClientResponse, what: str, advice: str) -> ToolError:
    return ToolError(
        "upstream_error",
        f"The service answered HTTP {response.status} {what}. {advice}; if this call changes "
        "data, check whether it took effect before you repeat it.",
        status=response.status,
    )


def _fault(error: Exception, url: URL, connected: bool) -> ToolError:
    place = url.host_port_subcomponent
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        cause = str(error.certificate_error)
        fix = (
            "set tls.legacy, if the service cannot get a stronger one"
            if is_weak_certificate(error.certificate_error)
            else "check the address, or to name the issuing authority's file in tls.ca"
        )
        message = f"The certificate of {place} is not trusted ({cause}). Ask the user to {fix}."
        return ToolError("not_configured", message)
    # The text of aiohttp's response errors includes the URL, whose query may hold a key.
    if isinstance(error, aiohttp.ClientHttpProxyError):
        cause = f"the proxy answered HTTP {error.status}"
    elif isinstance(error, aiohttp.ClientResponseError):
        cause = "the reply is not valid HTTP"
    else:
        cause = str(error).replace(str(url), place or "")[:300] or type(error).__name__
    if connected:
        message = f"The connection to {place} ended without a whole answer ({cause})."
        return AnswerLost("unavailable", f"{message} Try again later.")
    message = f"Cannot reach {place} ({cause}). Nothing was sent."
    if url.scheme == "https" and isinstance(error.__cause__, ssl.SSLError | ConnectionResetError):
        message += (
            " The TLS handshake failed: an old service needs tls.legacy, and one that wants a "
            "client certificate tls.cert."
        )
    return UpstreamDown("unavailable", f"{message} Try again later, or tell the user.")
