"""The server's own pages, for people in a browser."""

from mcp.server.transport_security import RequestBodyLimitMiddleware
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from ....common.errors import ToolError
from ....common.web.public_address import Address
from ....contract.access import Approvers
from ....features.caller_credentials import UserCredentials
from ...service import Service
from ..identity import Identities
from .approvals import ApprovalPage
from .credentials import CredentialsPage
from .markup import Site, tag
from .sessions import Sessions, SignInNeeded
from .sign_in import SignIn

_MAX_FORM_BYTES = 256 * 1024
_STATUSES = {"forbidden": 403, "not_found": 404, "invalid_arguments": 400}


def pages_app(
    service: Service,
    identities: Identities,
    address: Address,
    approvers: Approvers | None,
    credentials: UserCredentials | None,
) -> ASGIApp:
    site = Site(service.settings.title or service.name, address)
    sessions = Sessions(service, identities, address)
    sign_in = SignIn(
        service, identities, sessions, site, "/approvals" if approvers else "/credentials"
    )
    routes = sign_in.routes()
    if approvers:
        routes += ApprovalPage(service, approvers, sessions, site).routes()
    if credentials:
        page = credentials.page = CredentialsPage(credentials, sessions, site)
        routes += page.routes()

    async def explain(request: Request, error: Exception) -> Response:
        if isinstance(error, SignInNeeded):
            return sign_in.form(request.scope["path"])
        if isinstance(error, HTTPException):
            return site.page(error.detail, status=error.status_code)
        assert isinstance(error, ToolError)
        return site.page(
            "That did not work",
            tag("p", error.message.removesuffix(" Tell the user."), class_="warning"),
            session=request.scope.get("page_session"),
            status=_STATUSES.get(error.code, 503),
        )

    handlers = dict.fromkeys((SignInNeeded, HTTPException, ToolError), explain)
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False  # It would build the address without a proxy's path.
    return RequestBodyLimitMiddleware(app, _MAX_FORM_BYTES)
