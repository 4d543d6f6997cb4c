"""An approver at work, in a browser as wide as a phone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.access.team import TOKENS
from tests.support.browser import fits_the_width, sign_in
from tests.support.serving import audit_lines

pytestmark = pytest.mark.slow


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def follow(page, locator):
    with page.expect_navigation():
        locator.click()


def listed(page):
    return page.locator(".rows li").evaluate_all("rows => rows.map(row => row.id)")


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    follow(page, button(page, "Search"))
    return listed(page)


def decisions(office, approval_id):
    lines = [line for line in audit_lines(office.folder) if approval_id in str(line)]
    return [line["status"] for line in lines if line["status"] in ("approved", "rejected")]


def route(asked):
    return f"/approvals/{asked['approval_id']}"


def test_one_of_many_is_found_by_user_tool_or_text_and_every_one_is_reachable(office, page):
    with office.connect("ann") as ann:
        many = [ann.error("refund", {"order": f"SO-{at}"})["approval_id"] for at in range(105)]
    guests = office.ask("guest", note="包装破损 " + "x" * 300)["approval_id"]
    change = office.call("ann", "change_customer", {"id": 7, "credit": 1})["error"]["approval_id"]
    office.open(page, "/approvals", "boss")
    seen = listed(page)
    assert len(seen) == 20
    while (onward := page.get_by_role("link", name="Next")).count():
        follow(page, onward)
        seen += listed(page)
    assert [each for each in seen if each in many] == many
    assert search(page, "GUEST") == search(page, "破损") == [guests]
    assert fits_the_width(page)
    assert change in search(page, "change_customer")
    assert search(page, "ann ＳＯ-104") == [many[104]]
    assert search(page, "nothing like it") == []


@pytest.mark.parametrize("query", ["page=0", "page=-1", "page=²", "page=" + "9" * 5000, "show=x"])
def test_an_odd_address_still_gives_the_list(office, query):
    with office.signed_in("boss") as boss:
        assert boss.get(office.at(f"/approvals?{query}")).status_code == 200


def test_todays_decisions_are_listed_after_they_are_used(office, page):
    asked = office.ask("ann", order="used")
    with office.signed_in("bob") as bob:
        office.submit(bob, "/approvals", id=asked["approval_id"], decision="approve")
    again = {"order": "used", "approval_id": asked["approval_id"]}
    assert "data" in office.call("ann", "refund", again)
    office.open(page, "/approvals", "boss")
    follow(page, page.get_by_role("link", name="Decided"))
    assert search(page, "used") == [asked["approval_id"]]
    text = page.locator("main").inner_text()
    assert all(part in text for part in ("Today", "Approved", "Decided by bob"))


@pytest.mark.parametrize("waits", [False, True], ids=["at once", "after the page has changed"])
def test_a_double_click_decides_once(office, page, waits):
    first, second = (office.ask("ann", order=f"{name} {waits}") for name in "ab")
    office.open(page, route(first), "boss")
    button(page, "Approve").scroll_into_view_if_needed()
    box = button(page, "Approve").bounding_box()
    with page.expect_navigation():
        page.mouse.click(box["x"] + 9, box["y"] + 9, click_count=1 if waits else 2)
    if waits:
        page.mouse.click(box["x"] + 9, box["y"] + 9)
    assert "Approved by boss" in page.get_by_role("status").inner_text()
    assert page.locator("[role=alert], main button").count() == 0
    assert decisions(office, first["approval_id"]) == ["approved"]
    assert decisions(office, second["approval_id"]) == []


def test_posts_that_arrive_together_all_get_the_true_answer(office):
    fields = {"id": office.ask("ann", order="together")["approval_id"], "decision": "approve"}
    with office.signed_in("boss") as boss, ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda _: office.submit(boss, "/approvals", **fields), range(4)))
    assert {(each.status_code, "Approved by boss" in each.text) for each in answers} == {
        (200, True)
    }
    assert decisions(office, fields["id"]) == ["approved"]


def test_the_second_approver_is_told_who_was_first(office, page):
    asked = office.ask("ann", order="contested")
    office.open(page, route(asked), "boss")
    with office.signed_in("bob") as bob:
        office.submit(bob, "/approvals", id=asked["approval_id"], decision="reject")
    follow(page, button(page, "Approve"))
    text = page.locator("main").inner_text()
    assert "your choice changed nothing" in text and "Rejected by bob" in text


def test_a_reason_reaches_the_model_and_a_repeat_is_marked(office, page):
    asked = office.ask("ann", order="again")
    assert asked["approval_url"] == office.at(route(asked))
    office.open(page, route(asked), "boss")
    page.get_by_label("Reason").fill("货还没退回")
    for key in ("Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    declined = office.ask("ann", order="again", approval_id=asked["approval_id"])
    assert (declined["code"], declined["reason"]) == ("declined", "货还没退回")
    repeat = office.ask("ann", order="again")["approval_id"]
    page.goto(office.at(f"/approvals?q={repeat}"))
    assert "Rejected before" in page.locator(".rows").inner_text()
    follow(page, page.locator(".rows a"))
    assert "货还没退回" in page.get_by_role("alert").inner_text()


def test_a_reason_that_is_too_long_decides_nothing_and_is_kept(office):
    approval_id, reason = office.ask("ann", order="wordy")["approval_id"], "长" * 1001
    with office.signed_in("boss") as boss:
        answer = office.submit(boss, "/approvals", id=approval_id, decision="reject", reason=reason)
    assert (answer.status_code, reason in answer.text) == (400, True)
    assert decisions(office, approval_id) == []


@pytest.mark.parametrize(("user", "kept"), [("boss", "not yet"), ("bob", "")])
def test_a_form_outlives_its_session_for_its_own_user_only(office, page, user, kept):
    asked = office.ask("ann", order=f"late for {user}")
    office.open(page, route(asked), "boss")
    page.get_by_label("Reason").fill("not yet")
    page.context.clear_cookies()
    follow(page, button(page, "Reject"))
    assert "has been kept" in page.get_by_role("alert").inner_text()
    sign_in(page, TOKENS[user])
    assert (page.url, page.get_by_label("Reason").input_value()) == (asked["approval_url"], kept)
    assert decisions(office, asked["approval_id"]) == []


def test_an_approver_sees_the_row_beside_the_change_and_their_own_request_masked(office, page):
    change = {"id": 7, "credit": 80000, "phone": "13900139000"}
    anns, own = (office.call(user, "change_customer", change)["error"] for user in ("ann", "boss"))
    office.open(page, route(anns), "boss")
    cells = page.get_by_role("row").filter(has_text="credit").get_by_role("cell")
    assert cells.all_inner_texts() == ["50000", "80000"]
    assert "13900139000" in page.inner_text("table") and fits_the_width(page)
    page.goto(own["approval_url"])
    assert "13900139000" not in page.content()
    page.goto(office.at("/approvals?q=13900139000"))
    assert listed(page) == [anns["approval_id"]]
