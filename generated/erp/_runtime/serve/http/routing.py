"""What every request meets first: the Host and Origin checks, CORS and the routes."""

import asyncio
from collections.abc import Iterable, Mapping
from functools import lru_cache

from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ...common.errors import ToolError
from ...common.web.public_address import Address, host_name, ip_address, plain_origin
from ...state import Store
from .challenges import METADATA_ROUTE, refusal
from .endpoint import Endpoint

_STORE_SECONDS = 2
_SINGLE_HEADERS = (b"host", b"origin", b"authorization", b"mcp-session-id")


class Router:
    def __init__(
        self,
        endpoint: Endpoint,
        pages: ASGIApp,
        store: Store,
        address: Address,
        *,
        hosts: Iterable[str],
        origins: Iterable[str],
    ) -> None:
        self.is_draining = False
        self._endpoint = endpoint
        self._pages = pages
        self._store = store
        self._store_has_answered = False
        self._address = address
        self._hosts = {"localhost", *map(host_name, (*hosts, address.authority))}
        self._knows_host = lru_cache(maxsize=64)(self._is_own_host)
        self._origins = set(map(plain_origin, origins))
        self._with_cors = CORSMiddleware(
            self._route,
            allow_origins=self._origins,
            allow_methods=("GET", "POST", "DELETE"),
            allow_headers=("*",),
            allow_private_network=True,
            expose_headers=(
                "Mcp-Session-Id",
                "Mcp-Protocol-Version",
                "WWW-Authenticate",
                "Retry-After",
            ),
        )
        self._metadata_routes = [
            METADATA_ROUTE + resource for resource in ("", "/mcp", f"{address.prefix}/mcp")
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A proxy may or may not have taken its own part off the path.
        if scope["path"].startswith(f"{self._address.prefix}/"):
            scope["path"] = scope["path"].removeprefix(self._address.prefix)
        scope["named_headers"] = dict(scope["headers"])
        await self._next(scope, scope["named_headers"])(scope, receive, send)

    def _next(self, scope: Scope, headers: Mapping[bytes, bytes]) -> ASGIApp:
        if len(headers) < len(scope["headers"]):
            names = [name for name, _ in scope["headers"]]
            if any(names.count(name) > 1 for name in _SINGLE_HEADERS):
                return refusal(400, "invalid_request", "A header that must be single is repeated.")
        host = headers.get(b"host", b"").decode("latin-1").lower()
        if not self._knows_host(host):
            advice = "Name it in --public-url, or under access.hosts in the overlay."
            return refusal(421, "unknown_host", f"The server does not know this Host. {advice}")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if not origin or origin in (self._address.origin, f"http://{host}", f"https://{host}"):
            return self._route
        # The pages act on a cookie, so even a listed origin does not reach them.
        if origin in self._origins and scope["path"] in ("/mcp", "/mcp/", *self._metadata_routes):
            return self._with_cors
        advice = "Only those under access.origins may call /mcp, and none may use the pages."
        return refusal(403, "forbidden_origin", f"The request came from another site. {advice}")

    def _is_own_host(self, host: str) -> bool:
        if not host.isascii():
            return False
        # DNS rebinding needs a name, so any address passes, such as a probe's for its pod.
        return host_name(host) in self._hosts or ip_address(host_name(host)) is not None

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        path, challenges = scope["path"], self._endpoint.challenges
        app: ASGIApp
        if path in ("/mcp", "/mcp/"):
            app = self._endpoint
        elif path == "/healthz":
            app = JSONResponse({"status": "ok"})
        elif path == "/readyz":
            app = await self._readiness(store_once=scope["query_string"] == b"store=once")
        elif path in self._metadata_routes and challenges and (metadata := challenges.metadata()):
            app = metadata
        else:
            app = self._pages
        await app(scope, receive, send)

    async def _readiness(self, *, store_once: bool) -> Response:
        """`store_once` keeps a shared store's outage from taking every replica out at once."""
        if self.is_draining:
            return JSONResponse({"status": "shutting_down"}, 503)
        try:
            await asyncio.wait_for(self._store.get("readiness", "probe"), _STORE_SECONDS)
        except (ToolError, TimeoutError):
            status = 200 if store_once and self._store_has_answered else 503
            return JSONResponse({"status": "store_unavailable"}, status)
        self._store_has_answered = True
        return JSONResponse({"status": "ok"})
