"""What the list of requests and the page of one request both show."""

from dataclasses import dataclass
from datetime import UTC, datetime
from xml.etree.ElementTree import Element

from ....features.approvals import Approval
from ....guards.review.structure import Review
from ..layout.markup import tag
from ..layout.site import View

ROUTE = "/approvals"
_MAX_TITLE_CHARS = 120
_RISKS = {
    "read": ("Reads", ""),
    "write": ("Changes data", "warning"),
    "danger": ("Dangerous", "bad"),
}
_DECISIONS = {"approved": ("Approved", "good"), "rejected": ("Rejected", "bad")}


@dataclass(frozen=True, slots=True)
class Shown:
    record: Approval
    review: Review

    @property
    def title(self) -> str:
        line = self.review.action.strip().partition("\n")[0] or self.record.tool
        return line if len(line) <= _MAX_TITLE_CHARS else f"{line[:_MAX_TITLE_CHARS]}…"


def route_of(approval_id: str) -> str:
    return f"{ROUTE}/{approval_id}"


def byline(view: View, record: Approval, moment: str) -> Element:
    marks = [_DECISIONS.get(record.status) or _RISKS[record.risk]]
    if record.rejected_before:
        marks.append(("Rejected before", "bad"))
    badges = [tag("span", view.say(text), class_=f"badge {kind}") for text, kind in marks]
    return tag("p", *badges, tag("strong", tag("bdi", record.user)), " · ", _time_ago(view, moment))


def local_time(moment: str | float) -> datetime:
    """In the server's time zone: without a script, the reader's is unknown."""
    if isinstance(moment, str):
        return datetime.fromisoformat(moment).astimezone()
    return datetime.fromtimestamp(moment, UTC).astimezone()


def exact_time(moment: str | float) -> Element:
    local = local_time(moment)
    offset = local.isoformat()[-6:].removesuffix(":00").removesuffix("+00")
    return tag("time", f"{local:%Y-%m-%d %H:%M} UTC{offset}", datetime=_machine_time(local))


def _time_ago(view: View, moment: str) -> Element:
    local = local_time(moment)
    minutes = int((datetime.now(UTC) - local).total_seconds() // 60)
    if minutes < 1:
        text = view.say("just now")
    elif minutes < 60:
        text = view.say("{minutes} min ago", minutes=minutes)
    elif minutes < 24 * 60:
        text = view.say("{hours} h ago", hours=minutes // 60)
    else:
        return exact_time(moment)
    return tag("time", text, datetime=_machine_time(local))


def _machine_time(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
