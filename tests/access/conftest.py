import pytest

from tests.support import Upstream, build, serve_http
from tests.support.browser import PHONE, chromium

from .issuer import Issuer
from .office import running_office
from .team import FILES, OVERLAY, Team, variables


@pytest.fixture(scope="session")
def issuer():
    with Issuer() as running:
        yield running


@pytest.fixture(scope="session")
def shop():
    with Upstream() as running:
        yield running


@pytest.fixture
def upstream(shop):
    shop.reset()
    return shop


@pytest.fixture(scope="session")
def team(tmp_path_factory, shop, issuer):
    folder = build(tmp_path_factory.mktemp("team"), OVERLAY, FILES)
    with serve_http(folder, "--stream-seconds", "0.4", env=variables(shop, issuer)) as server:
        yield Team(server.url, folder)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    with running_office(tmp_path_factory.mktemp("office")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    with browser.new_context(viewport=PHONE, locale="en-GB") as context:
        yield context.new_page()
