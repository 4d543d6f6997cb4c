"""What each 3xx means after a read and after a write."""

import pytest

from mcpgen.runtime.common.errors import CredentialsRejected

KEY = {"type": "api_key", "value": "key-12345"}
PAGE = (200, b"<html><form>", {"Content-Type": "text/html"})


def redirect(status, location, then=b"{}"):
    headers = {"Location": location} if location else {}
    return lambda request: (
        (status, b"Moved" * (status != 304), headers) if request.path == "/x" else then
    )


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_a_read_follows_a_redirect_within_its_origin(client, upstream, status):
    upstream.reset(redirect(status, "/moved%2Fhere?a=1"))
    assert client(auth={**KEY, "in": "query", "name": "k"}).send().status == 200
    assert upstream.last.target == "/moved%2Fhere?a=1&k=key-12345"


@pytest.mark.parametrize(("status", "second"), [(307, ("POST", b"q")), (303, ("GET", b""))])
def test_a_reading_post_keeps_its_meaning_across_a_redirect(client, upstream, status, second):
    upstream.reset(redirect(status, "/y"))
    client().send(method="POST", body=b"q", risk="read")
    assert (upstream.last.method, upstream.last.body) == second


def test_a_reading_post_does_not_become_a_get(client, upstream):
    upstream.reset(redirect(302, "/y"))
    assert "POST into a GET" in client().error(method="POST", body=b"q", risk="read").message
    assert len(upstream.requests) == 1


def test_no_redirect_leaves_the_origin_or_shows_its_query(client, upstream, other):
    upstream.reset(redirect(307, f"{other.url}/in;jsessionid=1?ticket=1"))
    assert f"a redirect to {other.url}/in. No redirect" in client(auth=KEY).error().message
    assert not other.requests


def test_a_redirect_loop_ends(client, upstream):
    upstream.reset(redirect(302, "/x"))
    assert "do not end" in client().error().message
    assert len(upstream.requests) == 6


@pytest.mark.parametrize(
    "page",
    [
        "/accounts/login/?next=/x",
        "/Account/LogOn.aspx?ReturnUrl=%2fx",
        "/users/sign_in",
        "/login.jsp;jsessionid=1",
        "/wp-login.php",
        "{other}/realms/a/auth?client_id=c&redirect_uri=x",
        "{other}/idp?SAMLRequest=x",
    ],
)
def test_a_login_page_is_no_answer_to_a_read(client, upstream, other, page):
    upstream.reset(redirect(302, page.format(other=other.url), PAGE))
    error = client().error()
    assert type(error) is CredentialsRejected
    assert "login page" in error.message
    assert "sent no credentials" in error.message


@pytest.mark.parametrize(("path", "then"), [("/users/login", {"id": 1}), ("/catalogin", PAGE)])
def test_what_only_resembles_a_login_page_is_an_answer(client, upstream, path, then):
    upstream.reset(redirect(302, path, then))
    assert client().send().status == 200


def test_not_modified_answers_only_a_condition(client, upstream):
    upstream.reset(lambda request: (304, b""))
    assert "set no condition" in client().error().message
    assert client().send(own_headers={"If-None-Match": '"1"'}).succeeded


@pytest.mark.parametrize(("status", "location"), [(300, "/y"), (302, None), (302, "//a:b")])
def test_a_read_that_leads_nowhere_has_failed(client, upstream, status, location):
    upstream.reset(redirect(status, location))
    assert not client().send().succeeded


@pytest.mark.parametrize(
    ("status", "location", "code", "said"),
    [
        (301, "/x/", "upstream_error", "was not made"),
        (301, "/y", "outcome_unknown", "/y"),
        (302, "/items/7", "outcome_unknown", "/items/7"),
        (302, "/login", "outcome_unknown", "login page"),
        (302, "/login?next=/x", "upstream_error", "was not made"),
        (302, "/login?next=/x/done", "outcome_unknown", "login page"),
        (302, None, "outcome_unknown", "302"),
        (303, "/login", "outcome_unknown", "login page"),
        (303, "/form?error=1", "outcome_unknown", "/form"),
        (303, "{other}/7", "outcome_unknown", "/7"),
        (304, None, "upstream_error", "changed nothing"),
        (307, "/y", "upstream_error", "was not made"),
        (308, "/y", "upstream_error", "was not made"),
    ],
)
def test_a_redirected_write_is_not_sent_on(client, upstream, other, status, location, code, said):
    upstream.reset(redirect(status, location and location.format(other=other.url)))
    error = client().error(method="POST")
    assert (error.code, error.details["status"]) == (code, status)
    assert said in error.message
    assert (len(upstream.requests), other.requests) == (1, [])


def test_see_other_after_a_write_is_its_success(client, upstream):
    upstream.reset(redirect(303, "/items/7"))
    response = client().send(method="POST")
    assert (response.succeeded, response.body, len(upstream.requests)) == (True, b"", 1)
