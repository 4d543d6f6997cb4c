"""The page at `/`, which leads to whatever the server has."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from ..challenges import refusal
from .markup import tag
from .site import Site, View


def start_page(view: View) -> Response:
    site, say = view.site, view.say
    links = [
        tag(
            "li",
            tag("h2", tag("a", say(each.title), href=site.href(each.route))),
            tag("p", say(each.purpose)),
        )
        for each in view.sections()
    ]
    return view.page(
        site.name,
        tag("ul", *links, class_="rows") if links else None,
        tag(
            "section",
            tag("h2", say("Connect your assistant")),
            tag("p", say("Add this address to your assistant as an MCP server.")),
            tag("pre", site.address.url("/mcp")),
            tag("a", say("Server status"), href=site.href("/readyz")),
            class_="card",
        ),
    )


def start_app(site: Site) -> ASGIApp:
    """For a server that has no other page."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == "/" and scope["method"] in ("GET", "HEAD"):
            response = start_page(View(site, Request(scope)))
        else:
            response = refusal(404, "not_found", "MCP is served at /mcp.")
        await response(scope, receive, send)

    return app
