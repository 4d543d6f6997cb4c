"""`type: ntlm` (MS-NTHT), which signs in a connection rather than a request.

A harmless request fetches the challenge, so the call's own is sent once, with the answer.
"""

import base64
import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import spnego
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from multidict import CIMultiDict
from spnego.channel_bindings import GssChannelBindings
from spnego.exceptions import SpnegoError
from yarl import URL

from ....common.errors import ToolError
from ....common.web.urls import origin
from ....contract.backends.auth import NtlmAuth
from ....model.backend import Call
from ....model.source import Source
from ..connections import Channel, Connections
from ..failures import before_sending, failure
from ..messages import WebRequest, WebResponse
from ..secrets import Secrets
from ..settings import beside_source
from .tokens import LoginRefused, Token, Tokens

_OFFER = re.compile(r"(?:^|,)\s*(NTLM|Negotiate)\b *([A-Za-z0-9+/=]*)", re.I)


@dataclass(frozen=True, slots=True)
class _Account:
    username: str
    password: str = field(repr=False)


class _Answer(NamedTuple):
    probe: WebRequest
    """The request that the service challenged."""
    authorization: str


class Ntlm:
    def __init__(
        self, auth: NtlmAuth, source: Source, secrets: Secrets, connections: Connections
    ) -> None:
        self._auth = auth
        self._source = source
        self._secrets = secrets
        self._connections = connections
        self._scheme = "NTLM"
        self._accepted = Tokens()
        self._open_url: str | None = None
        """Where an account was last accepted, so that a 401 there is about its password."""

    async def exchange(self, request: WebRequest, call: Call, *, is_own: bool) -> WebResponse:
        """With `is_own`, the request does not count as sending the call."""
        account = _Account(
            self._secrets.text(self._auth.username, call.variables),
            self._secrets.secret(self._auth.password, call.variables),
        )
        async with self._connections.channel() as channel:
            with before_sending("The NTLM login"):
                # One attempt for all waiting calls, as each wrong one counts against the account.
                proof = await self._accepted.get(account, partial(self._try, account, request))
                answer = await self._handshake(account, request, channel)
            if answer:
                request = _authorized(request, answer.authorization)
            response = await self._connections.exchange(request, None if is_own else call, channel)
        if response.status == 401 or not proof.url:
            self._accepted.drop(proof)
        if response.status == 401 and not answer:
            advice = "It sent no NTLM challenge. Ask the user to check the source's `auth`."
            return replace(response, credentials_advice=advice)
        return response

    async def _try(self, account: _Account, request: WebRequest) -> Token:
        if self._open_url and _is_same_origin(self._open_url, request.url):
            request = replace(request, url=self._open_url)
        async with self._connections.channel() as channel:
            answer = await self._handshake(account, request, channel)
            if not answer:
                return Token("", None)
            probe = _authorized(answer.probe, answer.authorization)
            response = await self._connections.exchange(probe, None, channel)
        if response.status == 401:
            raise LoginRefused.because("The service refused the NTLM user name and password.")
        self._open_url = probe.url
        return Token("", None, probe.url)

    async def _handshake(
        self, account: _Account, request: WebRequest, channel: Channel
    ) -> _Answer | None:
        """None if the service sends no challenge."""
        for probe in self._probes(request):
            context = spnego.client(
                account.username,
                account.password,
                hostname=URL(request.url, encoded=True).host or "",
                service="HTTP",
                protocol="ntlm",
                # pyspnego's own code, which is the same on every system and never waits.
                options=spnego.NegotiateOptions.use_ntlm,
            )
            if challenge := await self._challenge(probe, context.step(), channel):
                try:
                    message = base64.b64decode(challenge)
                    answer = context.step(message, channel_bindings=_bindings(channel))
                except (SpnegoError, ValueError):
                    said = "The service's NTLM challenge cannot be read, so the call was not sent."
                    raise ToolError("upstream_error", f"{said} Tell the user.") from None
                channel.pin()
                return _Answer(probe, self._header(answer))
        return None

    def _probes(self, request: WebRequest) -> list[WebRequest]:
        """Many services let anyone send OPTIONS, for the sake of browsers."""
        headers = CIMultiDict(
            (name, value)
            for name, value in request.headers.items()
            if not name.lower().startswith(("content-", "if-", "soapaction", "x-http-method"))
        )
        probes = [WebRequest("OPTIONS", request.url.partition("?")[0], headers)]
        if _is_same_origin(base := beside_source("", self._source, request.url), request.url):
            probes.append(WebRequest("GET", base, headers))
        return probes

    async def _challenge(self, probe: WebRequest, opening: bytes | None, channel: Channel) -> str:
        for _ in range(2):
            scheme, request = self._scheme.lower(), _authorized(probe, self._header(opening))
            response = await self._connections.exchange(request, None, channel)
            if response.status in (407, 429, 502, 503, 504):
                raise failure(response, None)
            stated = ",".join(response.headers.getall("WWW-Authenticate", []))
            offers = {scheme.lower(): token for scheme, token in _OFFER.findall(stated)}
            if response.status != 401 or not offers:
                break
            if scheme in offers:
                return str(offers[scheme])
            # A service that offers only Negotiate takes NTLM's messages under that name.
            self._scheme = "NTLM" if "ntlm" in offers else "Negotiate"
        return ""

    def _header(self, message: bytes | None) -> str:
        return f"{self._scheme} {base64.b64encode(message or b'').decode()}"


def _authorized(request: WebRequest, authorization: str) -> WebRequest:
    headers = request.headers.copy()
    headers["Authorization"] = authorization
    return replace(request, headers=headers)


def _is_same_origin(one: str, other: str) -> bool:
    return origin(URL(one, encoded=True)) == origin(URL(other, encoded=True))


def _bindings(channel: Channel) -> GssChannelBindings | None:
    """RFC 5929's tls-server-end-point, which IIS checks under Extended Protection."""
    if not channel.certificate:
        return None
    certificate = x509.load_der_x509_certificate(channel.certificate)
    algorithm = certificate.signature_hash_algorithm
    if algorithm is None or algorithm.name in ("md5", "sha1"):
        algorithm = hashes.SHA256()
    digest = certificate.fingerprint(algorithm)
    return GssChannelBindings(application_data=b"tls-server-end-point:" + digest)
