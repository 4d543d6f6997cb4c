"""The routes by which approvers find and decide requests."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ....common.errors import ToolError
from ....contract.access import Approvers
from ....features.approvals import MAX_REASON_CHARS, AlreadyDecided, Approval, Approvals
from ....guards.review.structure import Review
from ..layout.markup import Child, notice
from ..layout.site import Section, Session, Site, View
from .drafts import Drafts
from .request_list import Search, list_page
from .request_page import decision_form, request_page
from .request_parts import ROUTE, Shown, route_of
from .sessions import Refusal, Sessions

_UNKNOWN = "This request has expired or does not exist. Nothing was decided."


class ApprovalPages:
    def __init__(
        self,
        approvals: Approvals,
        approvers: Approvers,
        sessions: Sessions,
        drafts: Drafts,
        site: Site,
    ) -> None:
        self._approvals = approvals
        self._approvers = approvers
        self._sessions = sessions
        self._drafts = drafts
        self._site = site
        purpose = "Decide the changes that wait for a second person."
        self.section = Section(ROUTE, "Approvals", purpose, self._is_approver)

    def routes(self) -> list[Route]:
        return [
            Route(ROUTE, self._list),
            Route(ROUTE + "/{id}", self._show),
            Route(ROUTE, self._decide, methods=["POST"]),
        ]

    def link(self, approval_id: str) -> str:
        return self._site.address.url(route_of(approval_id))

    async def _list(self, request: Request) -> Response:
        session = self._approver(await self._sessions.current(request))
        if decided := request.query_params.get("decided"):
            return self._site.redirect(route_of(decided))
        search = Search.of(request.query_params)
        records = waiting = await self._approvals.pending()
        if search.is_history:
            records = await self._approvals.history()
        shown = [await self._shown(record, session) for record in records]
        return list_page(View(self._site, request), search, shown, len(waiting))

    async def _show(self, request: Request) -> Response:
        session = self._approver(await self._sessions.current(request))
        record = await self._approvals.get(request.path_params["id"])
        if not record:
            raise Refusal(404, _UNKNOWN)
        view, said, reason = View(self._site, request), None, ""
        typed = await self._drafts.take(session.user, ROUTE)
        if typed.get("id") == record.id and record.status == "pending":
            text = "You were signed out, so nothing was decided. Choose again below."
            said, reason = notice("warning", view.say(text)), typed.get("reason", "")
        return await self._page(view, session, record, said, reason)

    async def _decide(self, request: Request) -> Response:
        """Ends on the request's own page, where a second click finds nothing to approve."""
        session, form = await self._sessions.posted(request)
        self._approver(session)
        if form.get("decision") not in ("approve", "reject"):
            raise Refusal(400, "Choose Approve or Reject.")
        record = await self._approvals.get(form.get("id", ""))
        if not record:
            raise Refusal(404, _UNKNOWN)
        approved = form["decision"] == "approve"
        if approved and record.user == session.user:
            raise Refusal(403, "Nobody may approve their own request.")
        view = View(self._site, request, route_of(record.id))
        # A browser counts a line break as one character, and sends two.
        reason = form.get("reason", "").replace("\r\n", "\n").strip()
        if len(reason) > MAX_REASON_CHARS:
            said = view.say("A reason may have at most {most} characters.", most=MAX_REASON_CHARS)
            return await self._page(view, session, record, notice("bad", said), reason, 400)
        try:
            await self._approvals.decide(record.id, session.user, approved=approved, reason=reason)
        except AlreadyDecided as error:
            earlier = error.record
            if (earlier.decided_by, earlier.status == "approved") != (session.user, approved):
                said = view.say("This request was already decided, so your choice changed nothing.")
                return await self._page(view, session, earlier, notice("warning", said), "", 409)
        except ToolError as error:
            raise Refusal(404, _UNKNOWN) if error.code == "not_found" else error from None
        return self._site.redirect(view.route)

    async def _page(
        self,
        view: View,
        session: Session,
        record: Approval,
        said: Child,
        reason: str,
        status: int = 200,
    ) -> Response:
        form = None
        if record.status == "pending":
            draft = await self._drafts.field(session.user)
            form = decision_form(view, record, draft, reason, is_own=record.user == session.user)
        return request_page(view, await self._shown(record, session), said, form, status)

    async def _shown(self, record: Approval, session: Session) -> Shown:
        # The caller's token is in a host, so a model may be reading this page.
        if record.user == session.user:
            return Shown(record, record.review or Review(details=record.preview, is_masked=True))
        return Shown(record, await self._approvals.review(record))

    def _is_approver(self, session: Session) -> bool:
        approvers = self._approvers
        return session.user in approvers.users or not session.roles.isdisjoint(approvers.roles)

    def _approver(self, session: Session) -> Session:
        if not self._is_approver(session):
            raise Refusal(403, "You are not among this server's approvers.")
        return session
