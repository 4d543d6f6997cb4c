"""A real OpenID provider, and the server behind nginx with TLS and under a path."""

import asyncio
import subprocess
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest
import trustme
from mcp.client.oauth import InMemoryOAuthStore, OAuthApp

from tests.access.office import FILES, OVERLAY, PASSWORDS, answer
from tests.support import ERAS, Upstream, build, connect, serve_http
from tests.support.browser import PHONE, chromium
from tests.support.nginx import nginx
from tests.support.programs import installed
from tests.support.serving import audit_lines, free_port, wait_for_port

pytestmark = pytest.mark.live

OAUTH = {
    "issuer": "${ISSUER}",
    "scopes": ["mcp"],
    "roles_claim": "groups",
    "roles": {"Leads": ["lead"]},
    "client_id": "pages",
    "client_secret": "${PAGE_SECRET}",
}
ACCESS = {
    "oauth": OAUTH,
    "approvers": {"roles": ["lead"]},
    "credentials": OVERLAY["access"]["credentials"],
}


@pytest.fixture(scope="module")
def company(tmp_path_factory):
    node, packages = installed("oidc", "bin/node"), installed("oidc", "packages")
    place, authority = tmp_path_factory.mktemp("company"), trustme.CA()
    folder = build(place, OVERLAY | {"access": ACCESS}, FILES)
    front, back, provider_port = (free_port() for _ in range(3))
    root = f"https://127.0.0.1:{front}/tools/office"
    with ExitStack() as stack:
        script = Path(__file__).with_name("openid_provider.mjs")
        provider = subprocess.Popen([node, script, packages, str(provider_port), f"{root}/mcp"])
        stack.callback(provider.wait, 30)
        stack.callback(provider.terminate)
        upstream = stack.enter_context(Upstream(answer))
        env = {
            "UPSTREAM": upstream.url,
            "ISSUER": f"http://127.0.0.1:{provider_port}",
            "PAGE_SECRET": "a secret: with+signs%",
        }
        stack.enter_context(serve_http(folder, "--public-url", f"{root}/mcp", env=env, port=back))
        certificate = authority.issue_cert("127.0.0.1")
        stack.enter_context(nginx([back], "/tools/office", front, certificate))
        wait_for_port(provider_port, provider)
        authority.cert_pem.write_to_path(place / "ca.pem")
        stack.enter_context(pytest.MonkeyPatch.context()).setenv(
            "SSL_CERT_FILE", str(place / "ca.pem")
        )
        yield SimpleNamespace(root=root, folder=folder, upstream=upstream)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def new_page(browser):
    """Chromium takes no authority from a file. The SDK's client does check the certificate."""
    return browser.new_page(viewport=PHONE, locale="en-GB", ignore_https_errors=True)


def log_in(page, user):
    page.get_by_placeholder("login").fill(user)
    page.get_by_placeholder("password").fill("any")
    page.get_by_role("button", name="Sign-in").click()
    page.get_by_role("button", name="Continue").click()


def open_as(page, url, user):
    page.goto(url)
    page.get_by_role("link", name="single sign-on").click()
    log_in(page, user)
    page.get_by_role("button", name="Sign out").wait_for()


def assistant(company, user, era="modern"):
    """The SDK's client, which finds the provider, registers there, and has its user log in."""

    def visit(url):
        with chromium() as browser, new_page(browser) as page:
            page.goto(url)
            with page.expect_request("**/callback?*") as returned:
                log_in(page, user)
            return returned.value.url

    async def authorize(auth, challenge):
        request = await auth.start_authorization(challenge)
        await auth.finish_authorization(await asyncio.to_thread(visit, request.url))

    app = OAuthApp(
        "assistant",
        store=InMemoryOAuthStore(),
        redirect_uri=f"{company.upstream.url}/{{issuer_hash}}/callback",
        authorization_handler=authorize,
    )
    url = f"{company.root}/mcp"
    return connect(url, era, auth=app.auth(url, user_id=user))


@pytest.mark.parametrize("era", ERAS)
def test_an_assistant_asks_and_a_lead_approves_by_the_link(company, browser, era):
    with assistant(company, "ann", era) as ann, new_page(browser) as page:
        asked = ann.error("refund", {"order": era})
        assert asked["approval_url"].startswith(f"{company.root}/approvals/")
        open_as(page, asked["approval_url"], "lena")
        page.get_by_role("button", name="Approve").click()
        page.get_by_text("Approved by lena").wait_for()
        ann.data("refund", {"order": era, "approval_id": asked["approval_id"]})
        (cookie,) = (each for each in page.context.cookies() if each["name"] == "mcpgen_office")
    assert company.upstream.last.json == {"order": era}
    assert "Authorization" not in company.upstream.last.headers
    assert audit_lines(company.folder)[-1]["user"] == "ann"
    assert (cookie["secure"], cookie["httpOnly"], cookie["path"]) == (True, True, "/tools/office/")


def test_credentials_typed_before_the_session_ended_survive_the_provider(company, browser):
    with assistant(company, "bob") as bob, new_page(browser) as page:
        open_as(page, bob.error("get_stock")["url"], "bob")
        page.get_by_label("User name").fill("bob")
        page.get_by_label("Password").fill(PASSWORDS[0])
        page.context.clear_cookies(name="mcpgen_office")
        page.get_by_role("button", name="Save").click()
        page.get_by_role("link", name="single sign-on").click()
        page.get_by_text("Press Save again").wait_for()
        page.get_by_role("button", name="Save").click()
        page.get_by_text("Saved.").wait_for()
        assert bob.data("get_stock") == {"count": 3}
        assert page.goto(f"{company.root}/approvals").status == 403


def test_every_link_stays_under_the_path(company, browser):
    with new_page(browser) as page:
        open_as(page, f"{company.root}/approvals", "lena")
        for route in ("", "/approvals", "/credentials"):
            assert page.goto(company.root + route).status == 200
            targets = page.locator("a, form").evaluate_all(
                "all => all.map(a => a.href ?? a.action)"
            )
            assert targets and all(each.startswith(f"{company.root}/") for each in targets)


def test_cancelling_at_the_provider_signs_nobody_in(company, browser):
    with new_page(browser) as page:
        page.goto(f"{company.root}/approvals")
        page.get_by_role("link", name="single sign-on").click()
        page.get_by_role("link", name="Cancel").click()
        page.get_by_text("did not sign you in").wait_for()
        assert page.goto(f"{company.root}/approvals").status == 401
