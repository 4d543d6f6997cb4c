"""Django REST framework, from the spec that drf-spectacular serves."""

import json
import urllib.request
from pathlib import Path

import pytest

from tests.live.first_use import User, init_and_build, listening
from tests.support import serve
from tests.support.programs import installed
from tests.support.serving import free_port

pytestmark = pytest.mark.live
ACCOUNT = {"SHOP_USERNAME": "clerk", "SHOP_PASSWORD": "clerk-pass-1"}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    python, port = installed("django", "bin/python"), free_port()
    folder = tmp_path_factory.mktemp("django")
    command = [python, Path(__file__).with_name("django_shop.py"), folder, str(port)]
    with listening(command, port, folder / "log") as url:
        yield url


@pytest.fixture(scope="module")
def folder(url, tmp_path_factory):
    return init_and_build(tmp_path_factory.mktemp("user"), "shop", f"{url}/api/schema/", "--login")


@pytest.fixture(scope="module")
def shop(folder):
    with serve(folder, env=ACCOUNT, elicitation_callback=User()) as session:
        yield session


@pytest.mark.parametrize("paginator", ["products", "offsets", "cursors"])
def test_more_leads_to_all_75_rows(shop, paginator):
    pages = shop.pages(f"shop_{paginator}_list", {"search": "螺丝"})
    assert [row["id"] for page in pages for row in page["data"]["results"]] == [*range(1, 76)]
    assert not any("warnings" in page or "incomplete" in page for page in pages)


def test_a_filter_and_an_order_hold_on_every_page(shop):
    pages = shop.pages("shop_products_list", {"search": "螺丝", "ordering": "-price"})
    assert [row["id"] for page in pages for row in page["data"]["results"]] == [*range(75, 0, -1)]


def test_a_validation_error_names_the_field_to_correct(shop):
    product = {"sku": "P1", "name": "Washer", "price": "1.10"}
    error = shop.error("shop_products_create", product)
    assert error["body"] == {"sku": ["product with this sku already exists."]}
    assert "correct the arguments" in error["message"]
    made = shop.data("shop_products_create", product | {"sku": "W1", "note": "thin"})
    assert (made["sku"], made["price"], made["note"]) == ("W1", product["price"], "thin")
    changed = shop.data("shop_products_partial_update", {"id": made["id"], "note": None})
    assert changed == made | {"note": None}


def test_a_missing_row_is_not_found(shop):
    assert shop.error("shop_products_retrieve", {"id": 999})["code"] == "not_found"


def test_the_login_page_is_no_result(shop):
    assert "login page" in shop.error("shop_internal_list")["message"]
    error = shop.error("shop_internal_create", {"sku": "Z", "name": "Nut", "price": "1"})
    assert "The change was not made" in error["message"]


def test_the_login_is_withheld_and_a_wrong_password_is_named(shop, folder):
    assert "shop_token_create" not in shop.tools()
    with serve(folder, env=ACCOUNT | {"SHOP_PASSWORD": "mistaken-1"}) as mistaken:
        error = mistaken.error("shop_products_list")
    assert error["code"] == "not_configured"
    assert "Unable to log in" in json.dumps(error["body"])


def test_a_bare_token_serves_without_the_login(url, tmp_path):
    form = b"username=clerk&password=clerk-pass-1"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(f"{url}/api/token/", form) as reply:
        token = json.load(reply)["token"]
    folder = init_and_build(tmp_path, "shop", f"{url}/api/schema/")
    with serve(folder, env={"SHOP_AUTHORIZATION": token}) as shop:
        assert shop.data("shop_products_retrieve", {"id": 7})["name"] == "螺丝 7"
