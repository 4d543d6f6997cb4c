"""One request: what it would do, and the decision."""

import json
from typing import Any

from starlette.responses import Response

from ....features.approvals import MAX_REASON_CHARS, Approval
from ....guards.review.structure import Field, Review
from ..layout.markup import Child, hidden, notice, tag
from ..layout.site import View
from .request_parts import ROUTE, Shown, byline, exact_time

_REST_KEPT = "Fields that are not given keep their present values."
_ROW_WARNINGS = {
    "absent": "No such row was found when the request was made.",
    "unread": "The row's present values could not be read.",
}


def request_page(view: View, shown: Shown, said: Child, form: Child, status: int) -> Response:
    record, review, say = shown.record, shown.review, view.say
    is_cut = review.action.strip() not in ("", shown.title)
    checklist = None
    if record.checklist and record.status == "pending":
        checklist = _card(say("Check first"), tag("p", record.checklist.strip(), class_="lines"))
    return view.page(
        shown.title,
        byline(view, record, record.requested),
        said,
        _outcome(view, record),
        _earlier_rejection(view, record),
        tag("p", review.action.strip(), class_="lines") if is_cut else None,
        _change(view, review),
        checklist,
        form,
        _facts(view, record),
        above=tag("a", say("← All waiting requests"), href=view.site.href(ROUTE)),
        status=status,
    )


def decision_form(
    view: View, record: Approval, draft: Child, reason: str, *, is_own: bool
) -> Child:
    say = view.say
    approve = tag("button", say("Approve"), name="decision", value="approve", class_="primary")
    reject = tag("button", say("Reject"), name="decision", value="reject", class_="destructive")
    label = tag(
        "label",
        say("Reason"),
        tag("small", say("If you reject, the assistant is told this. It may be left empty.")),
        # Not an input, in which Enter would press Approve.
        tag("textarea", reason, name="reason", rows="2", maxlength=str(MAX_REASON_CHARS)),
    )
    own = tag("p", say("This is your own request, so someone else must approve it."))
    buttons = tag("div", None if is_own else approve, reject, class_="actions")
    form = view.form(ROUTE, draft, hidden("id", record.id), label, buttons)
    return _card(say("Your decision"), own if is_own else None, form)


def _card(heading: str, *content: Child) -> Child:
    return tag("section", tag("h2", heading), *content, class_="card")


def _outcome(view: View, record: Approval) -> Child:
    if record.status == "pending":
        return None
    say, people = view.say, {"approver": record.decided_by, "user": record.user}
    if record.status == "approved":
        verdict = say("Approved by {approver}.", **people)
        effect = say("Approving sends nothing: {user}'s assistant makes the call.", **people)
    else:
        verdict, effect = say("Rejected by {approver}.", **people), say("Nothing was sent.")
    return notice(
        "good" if record.status == "approved" else "bad",
        tag("strong", verdict),
        _reason(view, record.reason),
        tag("p", effect),
    )


def _earlier_rejection(view: View, record: Approval) -> Child:
    if not (earlier := record.rejected_before):
        return None
    text = view.say("{approver} rejected this same call before.", approver=earlier.by)
    when = tag("p", exact_time(earlier.at)) if earlier.at else None
    return notice("warning", tag("strong", text), _reason(view, earlier.reason), when)


def _reason(view: View, reason: str | None) -> Child:
    return tag("p", view.say("Reason: {text}", text=reason), class_="lines") if reason else None


def _facts(view: View, record: Approval) -> Child:
    say = view.say
    facts: dict[str, list[Child]] = {
        say("Asked by"): [tag("bdi", record.user)],
        say("Asked at"): [exact_time(record.requested)],
    }
    if record.status == "pending":
        facts[say("Open until")] = [exact_time(record.expires)]
    elif record.decided_at:
        facts[say("Decided at")] = [exact_time(record.decided_at)]
    facts[say("Tool")] = [tag("code", record.tool)]
    facts[say("Request")] = [tag("code", record.id)]
    pairs = [(tag("dt", name), tag("dd", *value)) for name, value in facts.items()]
    return tag("dl", *(part for pair in pairs for part in pair), class_="card facts")


def _change(view: View, review: Review) -> Child:
    say, warnings = view.say, []
    if review.row in _ROW_WARNINGS:
        warnings.append(say(_ROW_WARNINGS[review.row]))
    if review.left_out:
        names = ", ".join(review.left_out)
        warnings.append(say("Left out, so the service may clear them: {names}", names=names))
    return _card(
        say("What is asked for"),
        _table(view, review) if review.fields else None,
        tag("p", say(_REST_KEPT), class_="dim") if review.keeps_the_rest else None,
        *(tag("p", text, class_="notice warning") for text in warnings),
        tag(
            "details",
            tag("summary", say("Technical details")),
            *_raw(review.details),
            open=None if review.fields else "",
        ),
    )


def _table(view: View, review: Review) -> Child:
    has_row = review.row == "found"
    headings = ("Field", "Now", "Requested") if has_row else ("Field", "Value")

    def row(field: Field) -> Child:
        name = tag("small", field.name) if field.meaning else None
        is_new = field.value is not None and field.value != field.present
        value = tag("bdi", field.value) if field.value else tag("small", view.say("Not given"))
        return tag(
            "tr",
            tag("th", field.meaning or field.name, name, scope="row"),
            tag("td", tag("bdi", field.present or "—")) if has_row else None,
            tag("td", value, class_="new" if is_new else None),
        )

    head = tag("tr", *(tag("th", view.say(text), scope="col") for text in headings))
    body = tag("tbody", *map(row, review.fields))
    return tag("table", tag("thead", head), body, class_="compared" if has_row else None)


def _raw(request: dict[str, Any]) -> list[Child]:
    """An envelope or a statement stands apart, since JSON's escapes would make it hard to read."""
    texts = {
        key: value
        for key, value in request.items()
        if isinstance(value, str) and ('"' in value or "\n" in value)
    }
    rest = {key: value for key, value in request.items() if key not in texts}
    return [
        tag("pre", json.dumps(rest, ensure_ascii=False, indent=2)),
        *(tag("div", tag("small", key), tag("pre", text)) for key, text in texts.items()),
    ]
