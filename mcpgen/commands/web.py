"""The few HTTP requests that commands make themselves."""

import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from yarl import URL

from .. import __version__
from ..diagnostics import InputError, Location, unusable
from ..documents import MAX_BYTES
from ..runtime.common.field_names import may_be_credential
from ..runtime.common.web.compression import DamagedBody, UnknownEncoding, decompressed
from ..runtime.common.web.public_address import is_loopback
from ..runtime.common.web.tls import UnusableFile, client_context, is_weak_certificate
from ..runtime.common.web.urls import REDIRECT_STATUSES
from ..runtime.contract.sources import Tls
from .path_secrets import path_secrets, with_replaced


@dataclass(frozen=True)
class Answer:
    status: int
    body: bytes
    redirect: str | None


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


def web_address(text: str) -> URL:
    try:
        url = URL(text.strip())
        if url.scheme in ("http", "https") and url.host and url.port:
            return url
    except ValueError:
        pass
    fix = "write one such as https://host/path, with any password percent-encoded"
    raise unusable("bad-url", "the address is no http or https URL", fix=fix)


def shown(url: URL) -> str:
    """The address without anything that may be a credential."""
    return with_replaced(as_link(url), path_secrets(url))


def as_link(url: URL) -> str:
    """The address without its login, and without the credentials in its query."""
    secret = [name for name in url.query if may_be_credential(name)]
    return str((url.with_user(None) if url.host else url).without_query_params(*secret))


def tls_context(tls: Tls) -> ssl.SSLContext:
    try:
        return client_context(tls)
    except UnusableFile as error:
        place = Location(Path(error.file))
        if error.role == "ca":
            message = f"cannot load the authority: {error}"
            raise unusable("bad-ca", message, place, "name a PEM file") from None
        fix = "name PEM files with --cert and --key, and give any --key-password"
        raise unusable("bad-cert", f"cannot load the certificate: {error}", place, fix) from None


class Web:
    """Follows no redirect, so that a caller decides where its credentials go."""

    def __init__(self, tls: Tls, timeout: float) -> None:
        self._timeout = timeout
        self._tls = tls_context(tls)

    def send(self, url: URL, headers: Mapping[str, str], body: bytes | None = None) -> Answer:
        opener = urllib.request.build_opener(
            _NoRedirects,
            urllib.request.HTTPSHandler(context=self._tls),
            urllib.request.ProxyHandler({} if is_loopback(url.host or "") else None),
        )
        headers = {"User-Agent": f"mcpgen/{__version__}", "Accept": "*/*", **headers}
        request = urllib.request.Request(str(url.with_user(None)), body, headers)
        try:
            try:
                response = opener.open(request, timeout=self._timeout)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                content = response.read(MAX_BYTES + 1)
                if len(content) <= MAX_BYTES and response.length:
                    raise ConnectionError("the reply was cut short")
            if response.status < 300:
                encoding = ",".join(response.headers.get_all("Content-Encoding", ()))
                media_type = response.headers.get_content_type()
                content = decompressed(content, encoding, media_type, MAX_BYTES)
        except UnknownEncoding as error:
            message = f"{shown(url)} came in the content encoding {str(error)!r}"
            raise unusable("download-failed", message, fix="save it with a browser") from None
        except ValueError:
            # Its message would quote the header.
            message = "a header or credential holds a character that HTTP cannot carry"
            raise unusable("bad-header", message, fix="remove any line break from it") from None
        except (OSError, http.client.HTTPException, DamagedBody) as error:
            raise _unreachable(url, error) from None
        if len(content) > MAX_BYTES:
            raise unusable("too-large", f"{shown(url)} holds more than 100 MB", fix="split it")
        moved = response.status in REDIRECT_STATUSES
        return Answer(response.status, content, response.headers["Location"] if moved else None)


def _unreachable(url: URL, error: Exception) -> InputError:
    cause = error.reason if isinstance(error, urllib.error.URLError) else error
    if isinstance(cause, ssl.SSLCertVerificationError):
        why = getattr(cause, "verify_message", cause)
        fix = "add --legacy-tls" if is_weak_certificate(cause) else "name its authority with --ca"
        return unusable(
            "untrusted", f"the certificate of {url.host} is not trusted: {why}", fix=fix
        )
    fix = "check the address and proxy"
    if url.scheme == "https" and isinstance(cause, ssl.SSLError | ConnectionResetError):
        fix = "a service may want a client certificate, --cert, or old TLS, --legacy-tls"
    return unusable("unreachable", f"cannot reach {shown(url)}: {cause}", fix=fix)
