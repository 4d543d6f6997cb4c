"""What both stores promise. `one` and `other` stand for two processes."""

import asyncio
import secrets
import sqlite3
import sys
from contextlib import closing

import pytest

from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.state import Rate, open_store

pytestmark = pytest.mark.anyio


@pytest.fixture(params=["embedded", "redis"])
def url(request):
    return request.getfixturevalue("redis").url if request.param == "redis" else ""


@pytest.fixture
async def opened(url, tmp_path):
    stores, name = [], secrets.token_hex(4)

    def open_one(server=name):
        stores.append(open_store(url, server, tmp_path))
        return stores[-1]

    yield open_one
    for store in stores:
        await store.close()


@pytest.fixture
def one(opened):
    return opened()


@pytest.fixture
def other(opened):
    return opened()


@pytest.mark.parametrize("bulky", [False, True])
async def test_a_record_comes_back_unchanged(one, other, bulky):
    value = {"名": ["张 三", 2**63 + 1, 0.1, "", [], {}, None, False]}
    key = "李四/a:b*\n[c]"
    await one.put("kind", key, value, 60, bulky=bulky)
    assert await other.get("kind", key) == value
    assert await other.keys("kind") == [key]
    assert await other.get("kin", key) is None
    assert await other.take("kind", key) == value
    assert await one.keys("kind") == []


async def test_many_records_are_put_and_deleted_together(one, other):
    for start in (0, 100):
        await one.put_many("chunk", {str(at): [at] for at in range(start, start + 100)}, 60)
    await one.put_many("chunk", {}, 60)
    assert await other.get("chunk", "150") == [150]
    await other.delete("chunk", [str(at) for at in range(1, 250)])
    assert await one.keys("chunk") == ["0"]


async def test_servers_share_nothing(one, opened):
    await one.put("kind", "key", 1, 60)
    stranger = opened("stranger")
    assert await stranger.get("kind", "key") is None
    assert await stranger.secret() != await one.secret()


async def test_records_expire(one):
    await one.put("kind", "long", 1, 60)
    await one.put("kind", "short", 1, 0.02)
    await one.put("kind", "past", 1, -1)
    await asyncio.sleep(0.05)
    assert await one.keys("kind") == ["long"]
    assert await one.take("kind", "short") is None
    assert await one.swap("kind", "past", None, 2, 60)


async def test_one_taker_gets_the_record(one, other):
    await one.put("token", "key", "call", 60)
    taken = await asyncio.gather(*(store.take("token", "key") for store in [one, other] * 10))
    assert [value for value in taken if value] == ["call"]


async def test_one_swap_wins(one, other):
    async def winners(old):
        racers = enumerate([one, other] * 5)
        swaps = (store.swap("job", "key", old, {"by": at, "old": old}, 60) for at, store in racers)
        return [at for at, won in enumerate(await asyncio.gather(*swaps)) if won]

    (first,) = await winners(None)
    (second,) = await winners({"old": None, "by": first})
    assert (await other.get("job", "key"))["by"] == second


async def test_the_secret_is_made_once(one, other):
    await one.get("kind", "key")
    (secret,) = set(await asyncio.gather(one.secret(), other.secret()))
    assert len(secret) >= 32


async def test_a_refused_call_is_counted_against_no_rate(one):
    wide, narrow = Rate("server", "3/minute"), Rate("tool", "1/hour")
    assert await one.spend([wide, narrow]) == 0
    assert 3000 < await one.spend([wide, narrow]) <= 3600
    assert 3000 < await one.spend([narrow, wide]) <= 3600
    assert [await one.spend([wide]) for _ in range(2)] == [0, 0]
    assert 0 < await one.spend([wide]) <= 60


async def test_a_call_is_withdrawn_only_if_it_is_old_enough(one):
    rates = [Rate("source", "2/hour")]
    assert await one.spend(rates) == 0
    await one.withdraw(rates, 600)
    assert [await one.spend(rates) > 0 for _ in range(2)] == [False, True]
    await one.withdraw(rates, 0)
    assert [await one.spend(rates) > 0 for _ in range(2)] == [False, True]


async def test_a_call_with_a_margin_counts_for_longer(one):
    rates = [Rate("source", "1/hour")]
    assert await one.spend(rates, margin=0.99) == 0
    await one.withdraw(rates, -0.99)
    assert await one.spend(rates, margin=0.99) == 0
    assert await one.spend(rates) > 3600


async def test_the_oldest_bulky_records_go_first(one, monkeypatch):
    for module in ("embedded", "redis.records"):
        monkeypatch.setattr(f"mcpgen.runtime.state.{module}.MAX_BULKY_BYTES", 3500)
    await one.put("token", "key", "x" * 9000, 30)
    for number in [0, 1, 2, 3, 4, 5, 5, 5]:
        await one.put("result", str(number), "x" * 1000, 60 + number, bulky=True)
    assert sorted(await one.keys("result")) == ["3", "4", "5"]
    assert await one.get("result", "2") is None
    assert await one.get("token", "key")


async def test_a_later_format_is_refused_and_kept(url, opened, tmp_path, request):
    await opened("later").put("kind", "key", 1, 60)
    if url:
        client = request.getfixturevalue("redis").client
        assert client.set("mcpgen:later:record:kind:key", "2 new", get=True) == b"1 1"
    else:
        with closing(sqlite3.connect(tmp_path / "later.state.db")) as database:
            database.execute("PRAGMA user_version = 2")
    store = opened("later")
    for use in (store.take, lambda *key: store.swap(*key, 1, 2, 60), store.get):
        with pytest.raises(ToolError, match="a later mcpgen wrote it, in format 2"):
            await use("kind", "key")


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted")
@pytest.mark.parametrize("deleted", ["shop.state.db", "shop.state.db*"])
async def test_a_process_that_starts_after_a_deletion_is_joined(tmp_path, deleted):
    earlier, later = open_store("", "shop", tmp_path), open_store("", "shop", tmp_path)
    await earlier.put("job", "old", 1, 60)
    for file in tmp_path.glob(deleted):
        file.unlink()
    await later.put("job", "new", 2, 60)
    for store in (earlier, later):
        assert sorted(await store.keys("job")) == ["new", "old"]
        await store.close()
