"""The pages for which people sign in."""

from contextlib import suppress

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from ....common.errors import ToolError
from ....contract.access import Approvers
from ...service import Service
from ..identity import Identities
from ..layout.markup import notice, tag
from ..layout.site import Site, View
from ..layout.start import start_page
from .approvals import ApprovalPages
from .credentials import CredentialsPage
from .drafts import Drafts
from .sessions import FormKept, Refusal, Sessions, SignInNeeded
from .sign_in import SignIn

_MAX_FORM_BYTES = 256 * 1024
_STATUSES = {"forbidden": 403, "not_found": 404, "invalid_arguments": 400}


def pages_app(
    service: Service, identities: Identities, site: Site, approvers: Approvers | None
) -> ASGIApp:
    drafts = Drafts(service.store, service.sealer)
    sessions = Sessions(service.store, identities, site, drafts)
    sign_in = SignIn(service, identities, sessions, site)

    async def start(request: Request) -> Response:
        with suppress(SignInNeeded, ToolError):
            await sessions.current(request)
        return start_page(View(site, request))

    routes = [Route("/", start), *sign_in.routes()]
    if approvers:
        approvals = ApprovalPages(service.approvals, approvers, sessions, drafts, site)
        service.approvals.link = approvals.link
        site.sections.append(approvals.section)
        routes += approvals.routes()
    if credentials := service.credentials:
        page = credentials.page = CredentialsPage(service, credentials, sessions, drafts, site)
        site.sections.append(page.section)
        routes += page.routes()

    async def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, SignInNeeded):
            return sign_in.form(request, error.route, is_form_kept=error.is_form_kept)
        if isinstance(error, FormKept):
            return site.redirect(sign_in.own_page(error.route))
        # An unknown path, such as //example.com, must not become one of the page's links.
        is_page = request.method == "GET" and not isinstance(error, HTTPException)
        return _problem_page(View(site, request, None if is_page else "/"), error)

    kinds = (SignInNeeded, FormKept, Refusal, HTTPException, ToolError)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, explain))
    app.router.redirect_slashes = False  # It would build the address without a proxy's path.
    return RequestBodyLimitMiddleware(app, _MAX_FORM_BYTES)


def _problem_page(view: View, error: Exception) -> Response:
    if isinstance(error, Refusal):
        status, cause = error.status, tag("p", view.say(error.english))
    elif isinstance(error, HTTPException):
        status, cause = error.status_code, tag("p", view.say("There is no such page."))
    else:
        assert isinstance(error, ToolError)
        status = _STATUSES.get(error.code, 503)
        cause = tag("p", error.message.removesuffix(" Tell the user."), lang="en")
    home = tag("a", view.say("Go to the start page"), href=view.site.href("/"))
    return view.page(view.say("That did not work"), notice("bad", cause), home, status=status)
