"""What the pages let nobody do, and hostile text on them."""

import pytest

from tests.access.team import TOKENS, new_http
from tests.support import Upstream
from tests.support.browser import sign_in as enter_token
from tests.support.serving import audit_lines

pytestmark = pytest.mark.slow

HOSTILE = "</pre><img src=x onerror=alert(1)><script>alert(2)</script>"


def sign_in(page, url, user):
    page.goto(url)
    enter_token(page, TOKENS[user])


def ask(team, user, note):
    return team.call(user, "team_refund", {"note": note})["error"]["approval_id"]


def repeat(team, user, note, approval_id):
    return team.call(user, "team_refund", {"note": note, "approval_id": approval_id})


def test_an_approver_reads_hostile_text_as_text_and_approves(team, upstream, page):
    note = f"退款 {HOSTILE} \u202e001"
    approval_id, own_id = ask(team, "ann", note), ask(team, "boss", "my own")
    page.goto(team.at("/approvals"))
    assert approval_id not in page.content()
    sign_in(page, team.at(f"/approvals/{own_id}"), "boss")
    assert page.locator("main button").all_inner_texts() == ["Reject"]
    for route in ("/approvals", f"/approvals/{approval_id}"):
        page.goto(team.at(route))
        for text in (f"退款 {HOSTILE} \\u202e001", "<b>金额</b> matches"):
            assert text in page.locator("main").inner_text()
        assert page.locator("img, script, b").count() == 0
    card = page.locator(".card").first
    assert card.evaluate("card => getComputedStyle(card).borderRadius") == "8px"
    page.get_by_role("button", name="Approve").click()
    page.get_by_text("Approved by boss").wait_for()
    decision = audit_lines(team.folder)[-1]
    assert (decision["user"], decision["status"], upstream.requests) == ("boss", "approved", [])
    assert "data" in repeat(team, "ann", note, approval_id)
    assert upstream.last.json == {"note": note}
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Access token").wait_for()


def test_an_approver_signs_in_at_the_issuer_and_rejects(team, issuer, page, monkeypatch):
    monkeypatch.setattr(issuer, "user", {"sub": "<i>lena</i>", "groups": ["Leads"]})
    approval_id = ask(team, "ann", "too much")
    page.goto(team.at(f"/approvals/{approval_id}"))
    page.get_by_role("link", name="single sign-on").click()
    page.get_by_role("button", name="Reject").click()
    page.get_by_text("Rejected by <i>lena</i>").wait_for()
    assert "<i>lena</i>" in page.locator("header").inner_text()
    assert repeat(team, "ann", "too much", approval_id)["error"]["code"] == "declined"


def test_another_site_can_neither_post_nor_frame(team, page):
    approval_id = ask(team, "ann", "from elsewhere")
    sign_in(page, team.at("/approvals"), "boss")
    # Another port of the same host is sent the cookie, and this one even knows the form's proof.
    csrf = page.locator("[name=csrf]").first.input_value()
    fields = {"csrf": csrf, "id": approval_id, "decision": "approve"}
    inputs = "".join(f'<input name="{name}" value="{value}">' for name, value in fields.items())
    target = team.at("/approvals")
    html = f'<iframe src="{target}"></iframe><form method="post" action="{target}">{inputs}<button>'
    with Upstream(lambda _: (200, html.encode(), {"Content-Type": "text/html"})) as other:
        page.goto(other.url)
        assert page.frames[1].url.startswith("chrome-error:")
        with page.expect_response(target) as answer:
            page.get_by_role("button").click()
    assert answer.value.status == 403
    assert repeat(team, "ann", "from elsewhere", approval_id)["error"]["status"] == "pending"


def test_a_user_follows_the_link_and_enters_credentials(team, upstream, page):
    team.forget("bob")
    link = team.call("bob", "team_read_inbox")["error"]["url"]
    sign_in(page, link, "ann")
    assert "made for someone else" in page.content()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Access token").wait_for()
    sign_in(page, link, "bob")
    mailbox = f'"> {HOSTILE}'
    page.get_by_label("Mailbox").fill(mailbox)
    page.get_by_label("Mail key").fill("p&ss=word+%20")
    page.get_by_role("button", name="Save").click()
    page.get_by_text("Saved.").wait_for()
    assert page.get_by_label("Mailbox").input_value() == mailbox
    assert page.get_by_label("Mail key").input_value() == ""
    assert page.locator("img, script, i").count() == 0
    team.call("bob", "team_read_inbox")
    assert upstream.last.headers["X-Mail"] == "p&ss=word+%20"
    page.get_by_role("button", name="Forget all").click()
    page.get_by_text("has forgotten").wait_for()
    assert "error" in team.call("bob", "team_read_inbox")


def test_only_another_approver_with_the_pages_own_form_decides(team):
    approval_id = ask(team, "boss", "by myself")
    fields = {"id": approval_id, "decision": "approve"}
    with team.signed_in("boss") as boss, team.signed_in("bob") as bob:
        assert "their own request" in team.submit(boss, "/approvals", **fields).text
        assert approval_id not in bob.get(team.at("/approvals")).text
        assert team.submit(bob, "/approvals", **fields).status_code == 403
        fields["decision"] = "reject"
        assert boss.post(team.at("/approvals"), data=fields).status_code == 403
        del boss.headers["Origin"]
        assert team.submit(boss, "/approvals", **fields).status_code == 403
    assert repeat(team, "boss", "by myself", approval_id)["error"]["status"] == "pending"


def test_signing_in_needs_a_good_token_and_leads_only_to_own_pages(team):
    with new_http(headers={"Origin": team.at("")}) as http:
        assert http.post(team.at("/sign-in"), data={"token": "错"}).status_code == 401
        form = {"token": TOKENS["boss"], "next": "//elsewhere.test/"}
        response = http.post(team.at("/sign-in"), data=form)
        assert response.headers["Location"] == "/approvals"
        assert "HttpOnly" in response.headers["Set-Cookie"]
        copy = dict(http.cookies)
        csrf = http.get(team.at("/credentials")).text.split('name="csrf" value="')[1][:64]
        http.post(team.at("/sign-out"), data={"csrf": csrf})
    with new_http(cookies=copy) as http:
        assert http.get(team.at("/approvals")).status_code == 401


def test_a_sign_in_begun_in_one_browser_does_not_end_in_another(team):
    with new_http() as first, new_http() as second:
        at_issuer = first.get(team.at("/sign-in/oauth")).headers["Location"]
        callback = first.get(at_issuer).headers["Location"]
        assert second.get(callback).status_code == 401
        second.get(team.at("/sign-in/oauth"))
        assert second.get(callback).status_code == 401
        assert first.get(callback).status_code == 303
