import json

import lxml.html
import pytest

from tests.support import mcpgen
from tests.support.browser import PHONE, chromium, fits_the_width

pytestmark = pytest.mark.slow

HOSTILE = '</script><img src=x onerror="alert(1)"><script>alert(2)</script>&amp;'
STOCK = {"shop_get_stock", "depot_get_stock"}
SEARCHES = {
    "q=库存": STOCK,
    "q=查询库存": STOCK,
    "q=怎么查库存": STOCK,
    "q=ＤＥＰＯＴ库存": {"depot_get_stock"},
    "q=running+low": {"depot_get_stock"},
    "q=shop+工资": {"shop_get_salary"},
    "q=shop+删除订单": {"shop_wipe_orders"},
    "q=天气": set(),
    "q=shop&risk=write": {"shop_add_order", "shop_wipe_orders"},
    "risk=write": {"shop_add_order", "depot_add_order", "depot_wipe_orders"},
    "risk=danger": {"depot_wipe_orders"},
}
MARKDOWN = """# Orders
Adds **one** order with `sku`:

- see [the manual](https://example.com/manual)
- not [this](javascript:alert(4)), [that](#top) or ![a picture](https://example.com/a.png)"""


@pytest.fixture(scope="module")
def site(shop, build_shop, tmp_path_factory):
    texts = {"title": HOSTILE, "description": f"{HOSTILE}\nSecond line."}
    tool = {**texts, "use_when": [HOSTILE, "a part is running low", "查询仓库库存"]}
    icon = 'data:image/png;base64,AAAA" onload="alert(3)'
    wipe = {"policy": "approve"}
    tools = {"getStock": tool, "addOrder": {"description": MARKDOWN}, "wipeOrders": wipe}
    depot = build_shop({"tools": tools}, name="depot", icon=icon, **texts)
    folder = tmp_path_factory.mktemp("site")
    result = mcpgen("catalog", shop, depot.parent, "-o", folder)
    assert result.exit_code == 0, result.output
    return folder


def test_the_json_has_what_is_offered_and_no_settings(site):
    text = (site / "catalog.json").read_text("utf-8")
    depot, shop = json.loads(text)["servers"]
    assert [(tool["name"], tool["risk"], tool["description"]) for tool in shop["tools"]] == [
        ("shop_get_stock", "read", "查询仓库库存数量"),
        ("shop_get_salary", "read", "Calls GET /salary."),
        ("shop_add_order", "write", "Calls POST /orders."),
    ]
    assert (shop["withheld"], shop["tools"][2]["arguments"]) == (1, [])
    assert depot["tools"][0]["description"] == f"{HOSTILE}\nSecond line."
    assert depot["tools"][0]["use_when"][1] == "a part is running low"
    assert [(tool["name"], tool["reason"]) for tool in shop["withheld_tools"]] == [
        ("shop_wipe_orders", "the policy for danger is deny")
    ]
    assert "SHOP_" not in text


def test_hostile_text_stays_text(site):
    page = lxml.html.fromstring((site / "index.html").read_bytes())
    assert len(page.xpath("//script")) == len(page.xpath("//img")) == 1
    assert not page.xpath("//@onerror | //@onload")
    assert page.xpath("//h2/bdi")[0].text == page.xpath("//li")[0].text == HOSTILE


@pytest.fixture(scope="module")
def open_page(site):
    with chromium() as browser:

        def opened(search, locale="en-GB"):
            page = browser.new_page(viewport=PHONE, locale=locale)
            page.goto(f"{(site / 'index.html').as_uri()}#{search}")
            return page

        yield opened


def shown(page):
    return set(page.locator("article:visible").evaluate_all("all => all.map(a => a.dataset.name)"))


@pytest.mark.parametrize("search", SEARCHES)
def test_search_in_a_browser(open_page, search):
    with open_page(search) as page:
        assert shown(page) == SEARCHES[search]
        assert bool(page.locator("#note").inner_text()) == (not SEARCHES[search])


def test_a_partial_match_says_that_it_is_one(open_page):
    with open_page("q=库存还剩多少") as page:
        assert shown(page) == STOCK
        assert "come closest" in page.locator("#note").inner_text()


def test_a_withheld_operation_is_found_with_its_reason_in_either_language(open_page):
    with open_page("", "zh-CN") as page:
        assert "shop_wipe_orders" not in shown(page)
        page.get_by_label("按名称").fill("shop wipe")
        assert "服务器的策略禁止高风险操作" in page.locator("article:visible").inner_text()
        page.get_by_role("button", name="English").click()
        page.reload()
        assert "policy forbids dangerous" in page.locator("article:visible").inner_text()
        assert fits_the_width(page)


def test_markdown_is_rendered_and_loads_nothing(site):
    page = lxml.html.fromstring((site / "index.html").read_bytes())
    (card,) = page.xpath("//article[@data-name='depot_add_order']")
    assert card.xpath(".//strong/text() | .//p/code/text()")[:2] == ["one", "sku"]
    assert (len(card.xpath(".//li")), card.xpath(".//h1 | .//img")) == (2, [])
    assert all(link.startswith("https://example.com/") for link in card.xpath(".//@href"))


def test_it_replaces_only_its_own_files(shop, tmp_path):
    assert [mcpgen("catalog", shop, "-o", tmp_path).exit_code for _ in range(2)] == [0, 0]
    before = (shop / "catalog.json").read_bytes()
    result = mcpgen("catalog", shop, "-o", shop)
    assert (result.exit_code, (shop / "catalog.json").read_bytes()) == (2, before)
