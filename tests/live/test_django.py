"""Django REST framework, from the spec that drf-spectacular serves."""

import json
import re
import urllib.request
from pathlib import Path

import pytest

from tests.live.first_use import User, init_and_build, listening
from tests.support import build, serve
from tests.support.programs import installed
from tests.support.serving import audit_lines, free_port, log_file, wait_until

pytestmark = pytest.mark.live
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
ACCOUNT = {"SHOP_USERNAME": "clerk", "SHOP_PASSWORD": "clerk-pass-1"}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("django") / "log"


@pytest.fixture(scope="module")
def url(log):
    python, port = installed("django", "bin/python"), free_port()
    command = [python, Path(__file__).with_name("django_shop.py"), log.parent, str(port)]
    with listening(command, port, log) as url:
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
    with DIRECT.open(f"{url}/api/token/", form) as reply:
        token = json.load(reply)["token"]
    folder = init_and_build(tmp_path, "shop", f"{url}/api/schema/")
    with serve(folder, env={"SHOP_AUTHORIZATION": token}) as shop:
        assert shop.data("shop_products_retrieve", {"id": 7})["name"] == "螺丝 7"


@pytest.fixture(scope="module")
def form_folder(url, tmp_path_factory):
    fields = {"username": "${SHOP_USERNAME}", "password": "${SHOP_PASSWORD}"}
    auth = {"type": "form", "page": "/accounts/login/", "fields": fields}
    tools = {"versioned_partial_update": {"params": {"If-Match": {"add": "header"}}}}
    source = {"openapi": "a.yaml", "url": url, "auth": auth, "tools": tools}
    overlay = {"name": "shop", "sources": {"shop": source}}
    with DIRECT.open(f"{url}/api/schema/") as reply:
        return build(tmp_path_factory.mktemp("form"), overlay, {"a.yaml": reply.read().decode()})


def test_the_login_form_opens_reads_and_writes_also_after_a_session_ends(url, form_folder):
    product = {"sku": "F1", "name": "Nut", "price": "1.00"}
    env = ACCOUNT | {"MCPGEN_LOG": "debug"}
    with serve(form_folder, env=env, elicitation_callback=User()) as shop:
        for tool in ("shop_internal_retrieve", "shop_products_retrieve") * 2:
            assert shop.data(tool, {"id": 7})["name"] == "螺丝 7"
            DIRECT.open(f"{url}/test/end-sessions/").close()
        assert "did not make the change" in shop.error("shop_internal_create", product)["message"]
        assert shop.data("shop_internal_create", product)["sku"] == "F1"
    written = log_file(form_folder).read_text("utf-8") + json.dumps(audit_lines(form_folder))
    assert "> POST" in written
    assert not re.search("clerk-pass|sessionid=|csrftoken=|csrfmiddlewaretoken", written)


def test_a_wrong_password_is_posted_to_the_form_once(form_folder, log):
    def refusals():
        return log.read_text("utf-8").count('"POST /accounts/login/ HTTP/1.1" 200')

    with serve(form_folder, env=ACCOUNT | {"SHOP_PASSWORD": "mistaken-1"}) as shop:
        errors = [shop.error("shop_internal_list") for _ in range(3)]
    assert {error["code"] for error in errors} == {"not_configured"}
    assert all("showed its login form again" in error["message"] for error in errors)
    wait_until(refusals)
    assert refusals() == 1


def test_an_etag_guards_a_write_although_django_compresses(form_folder):
    with serve(form_folder, env=ACCOUNT, elicitation_callback=User()) as shop:
        # Django compresses only a reply of some length.
        shop.data("shop_versioned_partial_update", {"id": 9, "note": "long " * 200})
        change = {"id": 9, "If-Match": shop.call("shop_versioned_retrieve", {"id": 9})["etag"]}
        assert shop.data("shop_versioned_partial_update", change | {"price": "9.5"})
        late = shop.error("shop_versioned_partial_update", change | {"price": "9.7"})
        assert late["code"] == "conflict"
        assert shop.data("shop_versioned_retrieve", {"id": 9})["price"] == "9.50"
