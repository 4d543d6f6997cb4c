"""Where the server is, as clients and browsers see it."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from ..errors import ToolError

_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True, slots=True)
class Address:
    origin: str
    prefix: str = ""
    """The path under which a proxy offers the server, without a closing slash."""

    @property
    def authority(self) -> str:
        return self.origin.partition("://")[2]

    def url(self, route: str) -> str:
        return self.origin + self.path(route)

    def path(self, route: str) -> str:
        return quote(self.prefix + route)


def public_address(url: str) -> Address:
    """From the URL of /mcp, or of the folder that holds it."""
    try:
        parts = urlsplit(url.strip())
        is_plain = parts.hostname and parts.port != 0 and "@" not in parts.netloc
        if parts.scheme in _DEFAULT_PORTS and is_plain and not (parts.query or parts.fragment):
            prefix = unquote(parts.path).rstrip("/").removesuffix("/mcp")
            return Address(plain_origin(f"{parts.scheme}://{parts.netloc}"), prefix)
    except ValueError:
        pass
    message = "The public URL must look like https://example.com/erp/mcp, without a query."
    raise ToolError("not_configured", f"{message} Correct --public-url or MCPGEN_PUBLIC_URL.")


def listening_address(host: str, port: int) -> Address:
    return Address(plain_origin(f"http://{f'[{host}]' if ':' in host else host}:{port}"))


def plain_origin(origin: str) -> str:
    """As a browser spells it."""
    scheme, _, place = origin.strip().lower().rstrip("/").partition("://")
    return f"{scheme}://{_ascii(place).removesuffix(_DEFAULT_PORTS.get(scheme, ''))}"


def host_name(place: str) -> str:
    """The name in a Host header or a URL's authority."""
    place = _ascii(place.strip().lower())
    return place[1:].partition("]")[0] if place.startswith("[") else place.partition(":")[0]


def ip_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def is_loopback(name: str) -> bool:
    address = ip_address(name)
    return address.is_loopback if address else name.lower() == "localhost"


def _ascii(place: str) -> str:
    name, colon, port = place.partition(":")
    return place if place.isascii() else name.encode("idna").decode() + colon + port
