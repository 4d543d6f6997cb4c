"""Starts the HTTP server, and stops it without cutting a call off."""

import argparse
import asyncio
import logging
import time
from collections.abc import Callable
from types import FrameType

import uvicorn
from sse_starlette.sse import AppStatus

from ...common.errors import ToolError
from ...common.web.public_address import (
    Address,
    host_name,
    ip_address,
    is_loopback,
    listening_address,
    public_address,
)
from ...contract.access import Access
from ..service import Service
from .endpoint import Endpoint
from .identity import Identities
from .layout.site import Site
from .layout.start import start_app
from .routing import Router

_DRAIN_SECONDS = 5
_FINISH_SECONDS = 30
# Longer than a load balancer keeps an idle connection, or it would send a call into a closing one.
_KEEP_ALIVE_SECONDS = 75
_log = logging.getLogger("mcpgen")


class _Server(uvicorn.Server):
    """uvicorn's own handler cuts event streams at once, and later kills the process."""

    signals = 0

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.signals += 1


async def serve_http(service: Service, options: argparse.Namespace) -> None:
    access, environment = service.settings.access or Access(), service.environment
    signs_in = access.authenticates
    if not (signs_in or is_loopback(options.host) or options.behind_gateway):
        raise ToolError(
            "not_configured",
            f"Anyone who can reach {options.host or 'this machine'} could call the tools. Add "
            "`tokens` or `oauth` under `access` in the overlay, or pass --behind-gateway if a "
            "gateway authenticates callers.",
        )
    credentials = service.credentials
    address = _address(service, options, is_linked_to=bool(access.oauth or credentials))
    is_exposed = not is_loopback(host_name(address.authority))
    if is_exposed and not (signs_in or options.behind_gateway):
        _log.warning("There is no `access`: unless the proxy authenticates, anyone can call.")
    identities = Identities(access, environment, address.url("/mcp")) if signs_in else None
    site = Site(service.settings.title or service.name, address, f"mcpgen_{service.name}")
    pages = start_app(site)
    if identities and (access.approvers or credentials):
        from .pages import pages_app

        pages = pages_app(service, identities, site, access.approvers)

    def listed(templates: tuple[str, ...]) -> list[str]:
        return " ".join(map(environment.expand, templates)).replace(",", " ").split()

    endpoint = Endpoint(service, identities, address, options)
    hosts = [options.host, *listed(access.hosts)]
    router = Router(
        endpoint, pages, service.store, address, hosts=hosts, origins=listed(access.origins)
    )
    config = uvicorn.Config(
        router,
        options.host,
        options.port,
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=2,
    )
    server = _Server(config)
    async with service.running(), endpoint.sessions.run():
        _log.info("%s is serving at %s", service.name, address.url("/mcp"))
        stopping = asyncio.create_task(_stop_on_signal(server, router, endpoint, options))
        try:
            await server.serve()
        except SystemExit:  # uvicorn has logged why it cannot listen.
            pass
        finally:
            stopping.cancel()
    if not server.started:
        message = f"Cannot listen on {options.host} port {options.port}."
        raise ToolError("not_configured", f"{message} Choose another --host or --port.")


def _address(service: Service, options: argparse.Namespace, *, is_linked_to: bool) -> Address:
    if url := options.public_url or service.environment.get("MCPGEN_PUBLIC_URL"):
        return public_address(url)
    bound = ip_address(options.host or "::")
    if is_linked_to and bound and bound.is_unspecified:
        message = "OAuth and the credentials page need the address at which clients reach /mcp."
        raise ToolError("not_configured", f"{message} Give --public-url or MCPGEN_PUBLIC_URL.")
    return listening_address(options.host, options.port)


async def _stop_on_signal(
    server: _Server, router: Router, endpoint: Endpoint, options: argparse.Namespace
) -> None:
    """The port stays open to the end: a call under way may need an answer, or be resumed."""

    async def wait(seconds: float, *, until: Callable[[], bool] = bool) -> None:
        end = time.monotonic() + seconds
        while server.signals < 2 and time.monotonic() < end and not until():
            await asyncio.sleep(0.05)

    while not server.signals:
        await asyncio.sleep(0.1)
    _log.info("Shutting down once the calls under way have ended. A second signal does not wait.")
    router.is_draining = True
    usual = 0 if is_loopback(options.host) else _DRAIN_SECONDS
    await wait(usual if options.drain_seconds is None else options.drain_seconds)
    endpoint.takes_calls = False
    await wait(_FINISH_SECONDS, until=lambda: endpoint.is_idle)
    AppStatus.should_exit = server.should_exit = True
