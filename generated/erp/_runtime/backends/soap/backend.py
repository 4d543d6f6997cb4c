"""Sends SOAP requests over HTTP."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import msgspec
from multidict import CIMultiDict

from ...common.errors import ToolError
from ...common.field_names import MASK, mentions_credential
from ...common.soap.added_headers import Fill, added_headers
from ...common.soap.names import Node, to_document
from ...contract.backends.auth import WsseAuth
from ...contract.backends.soap import CONTRACT_FILE, Contract, Operation
from ...contract.backends.web import WebBinding
from ...contract.requests import Soap
from ...contract.sources import SoapSource
from ...model.backend import Admitted, Call
from ...model.reply import Reply
from ...model.source import Source
from ...system.big_replies import BIG, off_loop_if_big
from ...system.threads import run_blocking
from ..web.messages import WebRequest, WebResponse
from ..web.reading import may_stay_unread, unread
from ..web.transport import LINGER, Transport
from .decoding import Decoder
from .envelope import UsernameToken, build_envelope, http_headers, with_headers
from .replies import read_reply


@dataclass(frozen=True, slots=True)
class _Prepared:
    operation: Operation
    binding: WebBinding
    url: str
    envelope: Node
    header_xml: str | None
    charset: str

    def text(self, fill: Fill, token: UsernameToken | None) -> str:
        operation, xml = self.operation, self.header_xml
        added = added_headers(xml, operation.version, fill) if xml else []
        envelope = with_headers(self.envelope, operation, self.url, added, token)
        return to_document(envelope, self.charset)

    def preview(self) -> dict[str, Any]:
        return {
            "method": "POST",
            "url": self.url,
            "headers": http_headers(self.operation, self.charset),
            "body": self.text(_unless_secret, None),
        }


class SoapBackend:
    binding_type = WebBinding
    linger = LINGER

    def __init__(self, source: Source) -> None:
        self._source = source
        self._transport = Transport(source)
        self._contract: Contract | None = None
        self._loading = asyncio.Lock()
        settings = source.settings
        assert isinstance(settings, SoapSource)
        self._header_xml = settings.soap_headers
        self._charset = settings.request_encoding or "utf-8"
        self._decoder = Decoder(settings)
        wsse = [auth for auth in settings.auth or () if isinstance(auth, WsseAuth)]
        self._account = next((auth for auth in wsse if auth.username is not None), None)
        self._certificate = next((auth for auth in wsse if auth.cert), None)
        self._sign: Callable[[str, str], str] | None = None

    async def prepare(self, request: Soap, binding: WebBinding, call: Call) -> _Prepared:
        request = call.completed(request, call) if call.completed else request
        contract = await self._loaded()
        operation = contract.operations[request.operation]
        try:
            envelope = build_envelope(contract, operation, request.arguments)
        except RecursionError:
            raise ToolError("invalid_arguments", "The arguments nest too deeply to send.") from None
        except ValueError as error:
            message = f"The WSDL holds a name that XML does not allow ({error}). Tell the user."
            raise ToolError("not_configured", message) from error
        url = self._url(operation)
        return _Prepared(operation, binding, url, envelope, self._header_xml, self._charset)

    async def send(self, admitted: Admitted[_Prepared]) -> Reply:
        prepared, call = admitted.prepared, admitted.call
        operation, charset = prepared.operation, prepared.charset
        fill = partial(self._transport.secrets.named, variables={})
        try:
            text = prepared.text(fill, self._token(call))
        except ValueError:
            message = "A value for the SOAP headers holds a control character."
            raise ToolError("not_configured", f"{message} Ask the user to fix it.") from None
        if sign := await self._signer():
            text = await run_blocking(partial(sign, text, charset))
        # What the charset lacks still arrives exactly, as character references.
        body = text.encode(charset, "xmlcharrefreplace")
        request = WebRequest(
            "POST", prepared.url, CIMultiDict(http_headers(operation, charset)), body
        )
        response = await self._transport.send(request, call, prepared.binding)
        contract, masks_field = await self._loaded(), self._source.masks_field

        def read(whole: WebResponse) -> Reply:
            return read_reply(contract, operation, whole, self._decoder, masks_field)

        if may_stay_unread(admitted, response) and call.risk == "read" and _looks_whole(response):
            return unread(response, read)
        # References can make a short reply long.
        size = len(response.body) + (BIG if b"ref=" in response.body else 0)
        return await off_loop_if_big(size, read, response, has_deadline=True)

    async def check(self, probe: Admitted[None] | None = None) -> str:
        await self._loaded()
        await self._signer()
        return await self._transport.check(probe)

    async def close(self) -> None:
        await self._transport.close()

    async def _loaded(self) -> Contract:
        if self._contract is None:
            async with self._loading:
                self._contract = self._contract or await run_blocking(self._load)
        return self._contract

    def _load(self) -> Contract:
        path = self._source.folder / CONTRACT_FILE
        try:
            return msgspec.json.decode(path.read_bytes(), type=Contract)
        except (OSError, msgspec.DecodeError) as error:
            message = f"Cannot read {path}: {error}. Ask the user to build the server again."
            raise ToolError("not_configured", message) from error

    async def _signer(self) -> Callable[[str, str], str] | None:
        if self._certificate and self._sign is None:
            self._sign = await run_blocking(partial(self._load_signer, self._certificate))
        return self._sign

    def _load_signer(self, auth: WsseAuth) -> Callable[[str, str], str]:
        try:
            from .signing import Signer
        except ImportError as error:
            message = f"Signing needs zeep and xmlsec ({error})."
            fix = "Ask the user to install the server's requirements.txt."
            raise ToolError("not_configured", f"{message} {fix}") from None
        return Signer(self._source, auth).sign

    def _url(self, operation: Operation) -> str:
        """Where ports have different addresses, a bare origin as `url` moves them all."""
        url = self._transport.base_url(operation.url)
        if operation.url is None:
            return url
        given = urlsplit(url)
        if given.path.strip("/") or given.query:
            return url
        own = urlsplit(operation.url)
        return given._replace(path=own.path, query=own.query).geturl()

    def _token(self, call: Call) -> UsernameToken | None:
        if self._account is None:
            return None
        secrets = self._transport.secrets
        return UsernameToken(
            secrets.text(self._account.username or "", call.variables),
            secrets.secret(self._account.password or "", call.variables),
            self._account.digest,
        )


def _looks_whole(response: WebResponse) -> bool:
    """Retries and the breaker must learn at once of a fault, or of a reply that breaks off."""
    body = response.body
    return body.rfind(b"Envelope>") > 0 and b"Fault>" not in body


def _unless_secret(name: str, template: str) -> str:
    return MASK if template.strip() and mentions_credential(name) else template
