"""TLS and proxy settings."""

import ssl
import urllib.request
from pathlib import Path

from msgspec.structs import replace
from yarl import URL

from ...common.errors import ToolError
from ...common.web.public_address import is_loopback
from ...common.web.tls import HAS_OWN_STORE, UnusableFile, client_context
from ...contract.sources import Tls
from ...model.source import Source
from .settings import expanded_address, web_settings


def tls_context(source: Source) -> ssl.SSLContext | bool:
    """True stands for aiohttp's own context, which it has loaded already."""
    tls = web_settings(source).tls or Tls()
    cert = _file(source, "cert", tls.cert)
    tls = replace(
        tls,
        ca=_file(source, "ca", tls.ca),
        cert=cert,
        key=_file(source, "key", tls.key),
        password=source.environment.secret(tls.password) if cert and tls.password else None,
    )
    if tls == Tls() and not HAS_OWN_STORE:
        return True
    try:
        return client_context(tls)
    except UnusableFile as error:
        setting = "tls.ca" if error.role == "ca" else "tls.cert, tls.key or tls.password"
        raise ToolError(
            "not_configured",
            f"Cannot load {setting} of source {source.name} ({error}). Ask the user to check "
            "it: certificates and keys must be PEM files.",
        ) from None


def _file(source: Source, name: str, template: str | None) -> str | None:
    text = source.environment.expand(template or "")
    if not text:
        return None
    path = source.overlay_folder / Path(text).expanduser()
    if not path.is_file():
        message = f"tls.{name} of source {source.name} names {path}, which is no file."
        raise ToolError("not_configured", f"{message} Ask the user to correct it.")
    return str(path)


def proxy_for(source: Source, url: URL) -> str | None:
    """The overlay's proxy, else the system's for this address. An empty setting means none."""
    setting = web_settings(source).proxy
    if setting is not None:
        proxy = expanded_address(setting, source)
    else:
        proxy = "" if is_loopback(url.host or "") else _usual_proxy(source, url)
    return (proxy if "://" in proxy else f"http://{proxy}") if proxy else None


def _usual_proxy(source: Source, url: URL) -> str:
    """Desktop hosts pass no shell variables, so those in the env file count too."""
    host = f"{url.host}:{url.port}"
    exceptions = {"no": source.environment.get("NO_PROXY") or ""}
    is_excepted = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
    if urllib.request.proxy_bypass(host) or is_excepted(host, exceptions):
        return ""
    own = source.environment.get(f"{url.scheme.upper()}_PROXY")
    return own or urllib.request.getproxies().get(url.scheme, "")
