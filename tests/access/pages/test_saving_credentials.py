"""Saving credentials for a service with a login, in a browser."""

import pytest

from tests.access.office import PASSWORDS, answer
from tests.access.team import TOKENS
from tests.support.browser import sign_in

pytestmark = pytest.mark.slow

OLD, NEW = PASSWORDS
OUTAGES = {
    "503": (503, {"error": "maintenance"}),
    "200": {"error": "maintenance"},
    "page": (200, b"<html><body>Maintenance</body></html>", {"Content-Type": "text/html"}),
}


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()
    return page.locator(".notice").inner_text()


def save(page, login, password):
    page.get_by_label("User name").fill(login)
    page.get_by_label("Password").fill(password)
    return press(page, "Save")


def password_in_use(office):
    office.upstream.reset(answer)
    if "error" in office.call("ann", "get_stock"):
        return None
    return next(each for each in PASSWORDS if each in office.upstream.last.headers["Authorization"])


@pytest.fixture(autouse=True)
def opened(office, page):
    office.upstream.reset(answer)
    office.forget("ann")
    office.open(page, "/credentials", "ann")


@pytest.mark.parametrize("outage", OUTAGES)
def test_maintenance_keeps_the_old_ones_and_what_was_typed(office, page, outage):
    assert save(page, "ann", OLD).startswith("Saved.")
    office.upstream.reset(lambda _: OUTAGES[outage])
    said = save(page, f"ann {outage}", NEW)
    assert "could not check" in said and "old ones are kept" in said
    assert NEW not in page.content()
    assert password_in_use(office) == OLD
    assert press(page, "Save").startswith("Saved.")
    assert password_in_use(office) == NEW


def test_first_ones_are_saved_in_an_outage_and_the_page_says_unchecked(office, page):
    office.upstream.reset(lambda _: OUTAGES["503"])
    assert "could not check" in save(page, "a newcomer", OLD)
    assert password_in_use(office) == OLD


def test_a_wrong_password_replaces_nothing_unless_the_user_insists(office, page):
    save(page, "ann", OLD)
    assert "warehouse refused" in save(page, "ann", "mistyped")
    assert password_in_use(office) == OLD
    assert "could not check" in press(page, "Save without checking")
    assert password_in_use(office) is None


def test_a_call_during_maintenance_deletes_nothing(office, page):
    save(page, "unlucky", OLD)
    office.upstream.reset(lambda _: (401, {"error": "maintenance"}))
    assert "error" in office.call("ann", "get_stock")
    page.reload()
    assert "Not in use" in page.content() and page.locator(".notice").count() == 0
    office.upstream.reset(answer)
    assert press(page, "Save").startswith("Saved.")
    assert password_in_use(office) == OLD


def test_saved_is_said_only_when_something_was(office, page):
    assert "Still missing: User name, Password" in press(page, "Save")
    page.goto(office.at("/credentials?saved"))
    assert page.locator(".notice").count() == 0
    assert "Still missing: Password" in save(page, "ann", "")
    assert "Nothing was saved" in save(page, "ann", "x" * 9000)
    save(page, "ann", OLD)
    assert "nothing has changed" in press(page, "Save")


@pytest.mark.parametrize("is_signed_in_elsewhere", [False, True])
def test_the_form_is_as_it_was_after_signing_in_again(office, page, is_signed_in_elsewhere):
    page.context.clear_cookies()
    if is_signed_in_elsewhere:
        office.open(page.context.new_page(), "/credentials", "ann")
    save(page, "安娜", NEW)
    if not is_signed_in_elsewhere:
        assert NEW not in page.content()
        sign_in(page, TOKENS["ann"])
    assert "nothing was saved" in page.get_by_role("alert").inner_text()
    assert page.get_by_label("User name").input_value() == "安娜"
    assert NEW not in page.content() and password_in_use(office) is None
    assert press(page, "Save").startswith("Saved.")
    assert password_in_use(office) == NEW


def test_a_typed_secret_does_not_pass_to_another_user(office, page):
    save(page, "ann", "mistyped")
    draft = page.locator("[name=draft]").input_value()
    with office.signed_in("guest") as guest:
        for each in (draft, "损坏"):
            said = office.submit(guest, "/credentials", draft=each, **{"$LOGIN": each}).text
            assert "Still missing: Password" in said
