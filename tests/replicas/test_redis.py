"""What only Redis must get right: shared budgets, and its own failures."""

import asyncio
import secrets
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import pytest
from limits import parse
from limits.storage import RedisStorage
from limits.strategies import MovingWindowRateLimiter

from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.state import Rate, open_store
from mcpgen.runtime.state.redis import link as redis_link
from mcpgen.runtime.state.redis import slots as redis_slots
from tests.support.redis import PASSWORD, redis_server
from tests.support.serving import free_port, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.anyio]


@pytest.fixture
async def opened(redis, tmp_path):
    stores, name = [], secrets.token_hex(4)

    def open_one(url=redis.url):
        stores.append(open_store(url, name, tmp_path))
        return stores[-1]

    yield open_one
    for store in stores:
        await store.close()


@asynccontextmanager
async def slot(store, size, **options):
    slots = store.slots("source", size)
    await slots.take(**options)
    try:
        yield
    finally:
        slots.release()


async def enter(store, size=1, **options):
    async with slot(store, size, **options):
        return True


async def stays_waiting(task, seconds=0.2):
    return not (await asyncio.wait([task], timeout=seconds))[0]


async def recovered(store):
    async with asyncio.timeout(30):
        while True:
            with suppress(ToolError):
                return await store.keys("any")
            await asyncio.sleep(0.02)


async def test_rates_are_shared(opened):
    stores = [opened(), opened(), opened()] * 10
    rates = [Rate("source", "7/minute")]
    assert (await asyncio.gather(*(store.spend(rates) for store in stores))).count(0) == 7


async def test_rates_are_shared_with_an_earlier_version(redis, tmp_path):
    """Which counts with the limits package, and may run beside this one during a rollout."""
    storage = RedisStorage("redis://", redis.client.connection_pool, "mcpgen:rollout:rate")
    earlier, window = MovingWindowRateLimiter(storage), parse("3/minute")
    store, rates = open_store(redis.url, "rollout", tmp_path), [Rate("source", "3/minute")]
    assert earlier.hit(window, "source") and await store.spend(rates) == 0
    assert earlier.hit(window, "source") and await store.spend(rates) > 0
    assert not earlier.hit(window, "source")
    await store.close()


async def test_a_busy_replica_does_not_starve_another(opened):
    busy, quiet, served = opened(), opened(), []
    await enter(busy), await enter(quiet)

    async def work(store):
        async with slot(store, 1):
            served.append(store)
            await asyncio.sleep(0.005)

    await asyncio.gather(*(work(store) for store in [busy] * 40 + [quiet]))
    assert served.index(quiet) < 30


async def test_cancelled_waiters_leak_no_slot(opened, redis):
    store = opened()
    for delay in range(40):
        waiters = [asyncio.create_task(enter(store, 2)) for _ in range(3)]
        await asyncio.sleep(delay / 20_000)
        for waiter in waiters:
            waiter.cancel()
        await asyncio.wait(waiters)
    other = opened()
    async with asyncio.timeout(30), slot(other, 2), slot(other, 2):
        (key,) = redis.client.keys("*:slots:*")
        assert [claim.split()[0] for claim in redis.client.hvals(key)] == [b"2"]


async def test_a_slot_is_kept_beyond_its_lease_and_across_a_forgetful_restart(opened, monkeypatch):
    monkeypatch.setattr(redis_slots, "LEASE_SECONDS", 1.2)
    with redis_server(options=()) as forgetful:
        holder, other = opened(forgetful.url), opened(forgetful.url)
        secret = await holder.secret()
        async with slot(holder, 1):
            waiter = asyncio.create_task(enter(other, or_local=True))
            assert await stays_waiting(waiter, 1.4)
            with forgetful.down():
                await asyncio.sleep(0.05)
            newcomer = asyncio.create_task(enter(opened(forgetful.url)))
            assert await stays_waiting(newcomer, 1.4) and not waiter.done()
        assert await waiter and await newcomer
        assert await holder.secret() == await other.secret() == secret


@pytest.mark.parametrize("fault", ["down", "stalled"])
async def test_without_redis_changes_are_refused_and_reads_go_on(opened, redis, monkeypatch, fault):
    monkeypatch.setattr(redis_link, "_TIMEOUT", 0.5)
    monkeypatch.setattr(redis_slots, "PATIENCE_SECONDS", 0.1)
    store, rates = opened(), [Rate("source", "1/minute")]
    await store.put("token", "key", "call", 60)
    with getattr(redis, fault)():
        for change in (store.take("token", "key"), store.spend(rates), enter(store)):
            with pytest.raises(ToolError, match=f"Redis at 127.0.0.1:{redis.port}") as refusal:
                await change
            assert refusal.value.code == "unavailable"
        assert await store.spend(rates, or_local=True) == 0
        assert await store.spend(rates, or_local=True) > 0
        async with slot(store, 1, or_local=True):
            second = asyncio.create_task(enter(store, or_local=True))
            assert await stays_waiting(second, 0.05)
        assert await second
    await recovered(store)
    assert await store.take("token", "key") == "call"


@pytest.mark.parametrize("query", ["", "?retry_on_timeout=true"])
async def test_a_command_whose_answer_is_lost_is_not_sent_again(opened, redis, query):
    await opened().put("token", "key", "call", 60)
    scripts = []

    async def relay(client_in, client_out):
        redis_in, redis_out = await asyncio.open_connection("127.0.0.1", redis.port)

        async def answers():
            while answer := await redis_in.read(65536):
                client_out.write(answer)

        async with AsyncExitStack() as stack:
            stack.callback(client_out.close), stack.callback(redis_out.close)
            stack.callback(asyncio.create_task(answers()).cancel)
            while command := await client_in.read(65536):
                redis_out.write(command)
                if b"EVALSHA" in command:
                    scripts.append(command)
                    break

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as proxy:
        port = proxy.sockets[0].getsockname()[1]
        store = opened(redis.url.replace(f":{redis.port}/", f":{port}/") + query)
        with pytest.raises(ToolError):
            await store.take("token", "key")
        await store.close()
    assert len(scripts) == 1
    assert await opened().get("token", "key") is None


async def test_a_primary_that_has_become_a_replica_is_left(opened, redis):
    store = opened(f"{redis.url}?client_name=demoted")
    await store.put("token", "key", "call", 60)
    assert "demoted" in {client["name"] for client in redis.client.client_list()}
    redis.client.replicaof("127.0.0.1", free_port())
    try:
        with pytest.raises(ToolError, match=r"read.only"):
            await store.take("token", "key")
        wait_until(lambda: all(not client["name"] for client in redis.client.client_list()))
    finally:
        redis.client.replicaof("NO", "ONE")
    assert await store.take("token", "key") == "call"


async def test_results_cannot_fill_a_small_redis(opened, caplog):
    with redis_server(options=("--maxmemory", "8mb")) as small:
        store = opened(small.url)
        await store.keys("result")
        for number in range(60):
            await store.put("result", str(number), "x" * 200_000, 60 + number, bulky=True)
        assert await store.swap("job", "key", None, "queued", 60)
        assert await store.get("result", "59")
        small.client.config_set("maxmemory", "1mb")
        with pytest.raises(ToolError, match="maxmemory"):
            await store.put("token", "key", "call", 60)
    assert "Set `appendonly yes` in Redis" in caplog.text


async def test_a_wrong_password_is_named_and_not_shown(opened, redis, caplog):
    with pytest.raises(ToolError, match="password") as refusal:
        await opened(redis.url.replace(PASSWORD, "hunter2@x/y")).get("kind", "key")
    assert "hunter2" not in refusal.value.message + caplog.text


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgres://me:hunter2@127.0.0.1/db", "is no Redis URL"),
        ("hunter2@127.0.0.1:6379", "is no Redis URL"),
        ("redis://me:hunter2", "port"),
        ("redis://:hunter2@/0", "names no host"),
        ("redis://:hunter2@127.0.0.1/main", "no number"),
        ("redis://127.0.0.1?pasword=hunter2", "option"),
    ],
)
def test_a_bad_url_is_named_and_not_shown(url, cause, tmp_path):
    with pytest.raises(ToolError, match=cause) as refusal:
        open_store(url, "shop", tmp_path)
    assert refusal.value.code == "not_configured"
    assert "hunter2" not in refusal.value.message


def test_a_missing_package_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "redis", None)
    for module in ("redis", "redis.link"):
        monkeypatch.delitem(sys.modules, f"mcpgen.runtime.state.{module}", raising=False)
    with pytest.raises(ToolError, match='pip install "redis'):
        open_store("redis://127.0.0.1", "shop", tmp_path)


async def test_the_rights_that_an_earlier_version_needed_still_do(opened, redis):
    commands = "ping get set time evalsha script|load hset hdel hgetall pexpire lindex lpush ltrim"
    rights = " ".join(f"+{command}" for command in commands.split())
    redis.client.execute_command(f"ACL SETUSER few on >word ~mcpgen:* resetchannels {rights}")
    store = opened(f"redis://few:word@127.0.0.1:{redis.port}/0")
    for _ in range(3):  # The third finds that the first has left its window.
        assert await enter(store) and await store.spend([Rate("source", "9/second")]) == 0
        await asyncio.sleep(0.6)


async def test_the_subscription_takes_no_connection_from_the_pool(opened, redis):
    store, other = opened(f"{redis.url}?max_connections=1"), opened()
    await store.put("kind", "key", 1, 60)
    assert await other.is_alive(await store.presence())


async def test_an_account_that_may_not_subscribe_still_shares_slots(opened, redis, caplog):
    redis.client.execute_command("ACL SETUSER plain on >word ~* resetchannels +@all -@pubsub")
    url = f"redis://plain:word@127.0.0.1:{redis.port}/0"
    holder, other = opened(url), opened(url)
    async with slot(holder, 1):
        (key,) = (key for key in redis.client.keys("*:slots:*") if redis.client.hlen(key))
        redis.client.hset(key, "dead", f"1 0 {(redis.client.time()[0] - 10) * 1000}")
        waiter = asyncio.create_task(enter(other))
        assert await stays_waiting(waiter)
    assert await waiter and not await other.is_alive("dead")
    assert "Redis refuses a subscription" in caplog.text
