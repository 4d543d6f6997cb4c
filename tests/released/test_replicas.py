"""During an upgrade, a server of 7965e77 and a rebuilt one share their state."""

import shutil
import sys
from contextlib import ExitStack

import pytest

from tests.released import shop
from tests.support.redis import redis_server

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("store", shop.STORES)
def test_the_old_server_refuses_a_new_result_and_the_new_reads_an_old_one(
    store, released, rebuilt, tmp_path
):
    folder = shutil.copytree(released / "generated", tmp_path / "generated") / "shop"
    with ExitStack() as stack:
        upstream = stack.enter_context(shop.Shop())
        redis = stack.enter_context(redis_server()) if store == "redis" else None
        old, new = (
            stack.enter_context(shop.running(each, upstream, tmp_path / "state", redis))
            for each in (folder, rebuilt)
        )
        for call in shop.PAGED.values():
            more = shop.confirmed(new, *call)["more"]
            assert old.call("ann", more["tool"], more["arguments"])["error"]["code"] == "not_found"
            first = shop.confirmed(old, *call)
            assert shop.data_from(new, first) == shop.data_from(old, first)


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
def test_a_confirmation_is_used_once_although_the_old_server_keeps_a_deleted_file(
    released, rebuilt, tmp_path
):
    folder = shutil.copytree(released / "generated", tmp_path / "generated") / "shop"
    with (
        shop.Shop() as upstream,
        shop.running(folder, upstream, tmp_path / "state") as old,
        shop.running(rebuilt, upstream, tmp_path / "state") as new,
    ):
        token = old.call("ann", "erp_reserve", shop.RESERVATION)["error"]["confirm_token"]
        new.call("ann", "erp_reserve", shop.RESERVATION)
        (tmp_path / "state" / "shop.state.db").unlink()
        for server in (new, old):
            server.call("ann", "erp_reserve", shop.RESERVATION | {"confirm_token": token})
        assert [request.method for request in upstream.requests].count("POST") == 1
