"""The page on which approvers decide the calls that wait."""

import json
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ....common.errors import ToolError
from ....contract.access import Approvers
from ....features.approvals import Approval
from ...service import Service
from .markup import Child, Site, hidden, tag
from .sessions import Session, Sessions

_ROUTE = "/approvals"
_MAX_SHOWN = 100


class ApprovalPage:
    def __init__(
        self, service: Service, approvers: Approvers, sessions: Sessions, site: Site
    ) -> None:
        self._approvers = approvers
        self._approvals = service.approvals
        self._sessions = sessions
        self._site = site

    def routes(self) -> list[Route]:
        return [Route(_ROUTE, self._show), Route(_ROUTE, self._decide, methods=["POST"])]

    async def _show(self, request: Request) -> Response:
        session = await self._sessions.current(request)
        self._check_approver(session)
        pending = await self._approvals.pending()
        summary = f"Waiting for a decision: {len(pending) or 'nothing'}."
        if len(pending) > _MAX_SHOWN:
            summary += f" These are the oldest {_MAX_SHOWN}."
        return self._site.page(
            "Approvals",
            await self._outcome(request.query_params.get("decided")),
            tag("p", summary),
            *(self._card(record, session) for record in pending[:_MAX_SHOWN]),
            session=session,
        )

    async def _decide(self, request: Request) -> Response:
        session, form = await self._sessions.posted(request)
        self._check_approver(session)
        if form.get("decision") not in ("approve", "reject"):
            raise ToolError("invalid_arguments", "Choose Approve or Reject.")
        approved = form["decision"] == "approve"
        record = await self._approvals.decide(form.get("id", ""), session.user, approved=approved)
        return self._site.redirect(_ROUTE, f"?{urlencode({'decided': record.id})}")

    def _check_approver(self, session: Session) -> None:
        approvers = self._approvers
        if session.user not in approvers.users and session.roles.isdisjoint(approvers.roles):
            raise ToolError("forbidden", "You are not among this server's approvers.")

    async def _outcome(self, approval_id: str | None) -> Child:
        record = await self._approvals.get(approval_id) if approval_id else None
        if not record or record.status == "pending":
            return None
        return tag("p", f"Request {record.id} is {record.status}.", class_="notice")

    def _card(self, record: Approval, session: Session) -> Child:
        risk, checklist = record.risk, record.checklist
        asked = datetime.fromisoformat(record.requested)
        ends = datetime.fromtimestamp(record.expires, UTC)
        is_own = record.user == session.user
        approve = tag("button", "Approve", name="decision", value="approve", class_="primary")
        return tag(
            "article",
            tag(
                "h2",
                tag("bdi", record.user),
                f" wants {record.tool} ",
                tag("span", risk, class_=f"risk {risk}"),
            ),
            tag("small", f"Request {record.id}, made {_time(asked)}, open until {_time(ends)}"),
            tag("h3", "Check first") if checklist else None,
            tag("div", checklist.strip(), class_="checklist") if checklist else None,
            tag("h3", "This will be sent"),
            *_preview(record.preview),
            (
                tag("p", "This is your own request, so someone else must approve it.")
                if is_own
                else None
            ),
            self._site.form(
                _ROUTE,
                session,
                hidden("id", record.id),
                None if is_own else approve,
                tag("button", "Reject", name="decision", value="reject"),
            ),
            id=record.id,
        )


def _preview(preview: dict[str, Any]) -> list[Child]:
    """An envelope or a statement stands apart, since JSON's escapes would make it hard to read."""
    texts = {
        key: value
        for key, value in preview.items()
        if isinstance(value, str) and ('"' in value or "\n" in value)
    }
    rest = {key: value for key, value in preview.items() if key not in texts}
    return [
        tag("pre", json.dumps(rest, ensure_ascii=False, indent=2)),
        *(tag("div", tag("small", key), tag("pre", text)) for key, text in texts.items()),
    ]


def _time(moment: datetime) -> str:
    return moment.strftime("%Y-%m-%d %H:%M UTC")
