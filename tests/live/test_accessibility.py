"""Every page against the rules of axe-core: WCAG 2.2 AA and its best practices."""

import pytest

from tests.access.office import running_office
from tests.support import mcpgen
from tests.support.browser import DESKTOP, chromium, fits_the_width
from tests.support.programs import installed

pytestmark = pytest.mark.live

NARROWEST = {"width": 320, "height": 600}
RUN = "axe.run({rules: {'target-size': {enabled: true}}}).then(result => result.violations)"


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    place = tmp_path_factory.mktemp("pages")
    with running_office(place) as office:
        rejected = office.ask("ann", order="SO-1", note="包装破损")["approval_id"]
        with office.signed_in("boss") as boss:
            office.submit(boss, "/approvals", id=rejected, decision="reject", reason="Not yet")
        repeat = office.ask("ann", order="SO-1", note="包装破损")
        change = office.call("ann", "change_customer", {"id": 7, "credit": 1})["error"]
        assert mcpgen("catalog", office.folder, "-o", place / "catalog").exit_code == 0
        routes = ["/", "/approvals", "/approvals?show=decided&q=ann", f"/approvals/{rejected}"]
        urls = [office.at(route) for route in (*routes, "/credentials", "/nowhere")]
        catalog = (place / "catalog" / "index.html").as_uri()
        yield office, [*urls, repeat["approval_url"], change["approval_url"], f"{catalog}#q=o"]


@pytest.mark.parametrize(
    ("viewport", "locale", "colours"),
    [(NARROWEST, "en-GB", "dark"), (DESKTOP, "zh-CN", "light")],
    ids=["phone", "desktop"],
)
def test_no_rule_is_broken(pages, viewport, locale, colours):
    office, urls = pages
    axe = installed("oidc", "packages/node_modules/axe-core/axe.min.js").read_text("utf-8")
    broken = []

    def check(page, url):
        page.goto(url)
        page.evaluate(axe)
        for rule in page.evaluate(RUN):
            broken.append((url, rule["id"], rule["nodes"][0]["html"]))
        assert fits_the_width(page), url

    with chromium() as browser:
        page = browser.new_page(viewport=viewport, locale=locale, color_scheme=colours)
        check(page, office.at("/approvals"))
        office.open(page, "/approvals", "boss")
        for url in urls:
            check(page, url)
    assert broken == []
