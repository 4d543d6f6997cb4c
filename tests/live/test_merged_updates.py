"""`merge` on Django REST framework's PUT, and on an update in JAX-WS."""

import os
from pathlib import Path

import pytest

from tests.live.first_use import User, listening
from tests.live.soap_services import run, running
from tests.live.test_django import ACCOUNT
from tests.live.test_jaxws import JARS
from tests.support import mcpgen, serve
from tests.support.programs import installed
from tests.support.serving import free_port

pytestmark = pytest.mark.live
HERE = Path(__file__).parent


def built_with_merge(folder, name, spec_url, masked, update, read, *flags):
    """From `init`'s overlay, extended by the two keys that no spec can tell."""
    started = mcpgen("init", spec_url, "-o", folder / "base" / f"{name}.mcpgen.yaml", *flags)
    assert started.exit_code == 0, started.output
    overlay = folder / f"{name}.mcpgen.yaml"
    overlay.write_text(
        f"extends: base/{name}.mcpgen.yaml\n"
        f"mask: {{fields: [{masked}]}}\n"
        f"sources: {{{name}: {{tools: {{{update}: {{merge: {read}}}}}}}}}\n"
    )
    built = mcpgen("build", overlay, "-o", folder / "out")
    assert built.exit_code == 0, built.output
    return folder / "out" / name


def test_a_put_to_django_needs_only_the_change(tmp_path):
    port, user = free_port(), User()
    command = [installed("django", "bin/python"), HERE / "django_shop.py", tmp_path, str(port)]
    with listening(command, port, tmp_path / "log") as url:
        tools = ("products_update", "products_retrieve")
        folder = built_with_merge(tmp_path, "shop", f"{url}/api/schema/", "sku", *tools, "--login")
        with serve(folder, env=ACCOUNT, elicitation_callback=user) as shop:
            product = {"sku": "W-77001", "name": "垫圈", "price": "1.10", "note": "thin"}
            made = shop.data("shop_products_create", product)
            changed = shop.data("shop_products_update", {"id": made["id"], "price": "2.50"})
            assert changed == made | {"price": "2.50"}
            assert "2.50" in user.asked[-1]
            assert "W-77001" not in user.asked[-1]
            # The masked value is still the stored one, since it is still taken.
            assert "sku" in shop.error("shop_products_create", product)["body"]
            missing = shop.error("shop_products_update", {"id": 999, "price": "1"})
            assert missing["code"] == "not_found"


def test_a_soap_update_keeps_what_it_is_not_given(tmp_path):
    jars = [str(installed("jaxws", f"/usr/share/java/{name}.jar")) for name in JARS]
    java, javac = (installed("jaxws", f"/usr/bin/{name}") for name in ("java", "javac"))
    path, url = ("-cp", os.pathsep.join([".", *jars])), f"http://127.0.0.1:{free_port()}"
    run(tmp_path, javac, *path, "-proc:none", "-d", ".", HERE / "orders" / "Orders.java")
    run(tmp_path, java, *path, "com.sun.tools.ws.WsGen", *path, "-d", ".", "orders.Orders")
    order = {
        "number": "007",
        "iban": "DE02120300000000202051",
        "count": 2,
        "serial": "9007199254740993",
        "total": "12345678901234567890.10",
        "placed": "2024-01-31T09:00:00.1234567+08:00",
        "address": {"city": "Lyon", "street": "螺丝 <1> & Co"},
        "tags": ["a", "b"],
    }
    with running(tmp_path, java, *path, "orders.Orders", url):
        wsdl = f"{url}/orders?wsdl"
        folder = built_with_merge(tmp_path, "orders", wsdl, "iban", "updateOrder", "getOrder")
        with serve(folder, elicitation_callback=User()) as orders:
            orders.data("orders_add_order", {"order": order})
            change = {"number": "007", "address": {"city": "Nice"}}
            orders.data("orders_update_order", {"order": change})
            moved = {"address": order["address"] | {"city": "Nice"}, "iban": "[masked]"}
            assert orders.data("orders_get_order", {"number": "007"}) == order | moved
            assert orders.data("orders_is_paid_from", {"number": "007", "account": order["iban"]})
            error = orders.error("orders_update_order", {"order": {"number": "8", "count": 1}})
            assert "not sent" in error["message"]
            assert orders.data("orders_get_order", {"number": "8"}) is None
