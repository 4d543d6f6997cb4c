"""A rebuilt server goes on with what a killed server of 7965e77 had stored."""

import base64
import csv
import re
import shutil
import sqlite3
import time
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.released import shop
from tests.support.redis import redis_server

# The overlay keeps everything for a century, but no setting reaches the store's own lifetime for
# open jobs and credentials, so that is renewed here. Leases are ended, whatever this clock says.
_LATER = time.time() + 86400


def _without_lease(record):
    return re.sub(r'"lease_ends":[\d.]+', '"lease_ends":1.0', record)


def _renew(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.create_function("unleased", 1, lambda data: _without_lease(data.decode()).encode())
        database.execute("UPDATE records SET expires = ?, value = unleased(value)", (_LATER,))


def _restore(client, keys):
    for key, value in keys.items():
        if isinstance(value, str):
            client.set(key, _without_lease(value))
        elif isinstance(value, dict):
            client.hset(key, mapping=value)
        else:
            client.zadd(key, dict.fromkeys(value, int(_LATER * 1000)))


@pytest.fixture(scope="module", params=shop.STORES)
def store(request):
    return request.param


@pytest.fixture(scope="module")
def held(store, recorded):
    """The results, tokens and ids that the caller got before the upgrade."""
    return recorded[store]


@pytest.fixture(scope="module")
def state(store, released, tmp_path_factory):
    return shutil.copytree(released / store, tmp_path_factory.mktemp(store) / "state")


@pytest.fixture(scope="module")
def upstream(store):
    with shop.Shop() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def team(store, state, rebuilt, recorded, upstream):
    with ExitStack() as stack:
        redis = stack.enter_context(redis_server()) if store == "redis" else None
        if redis:
            _restore(redis.client, recorded["redis keys"])
        else:
            _renew(state / "shop.state.db")
        yield stack.enter_context(shop.running(rebuilt, upstream, state, redis))


def ended(team, job_id):
    return team.call("ann", "erp_get_job", {"job_id": job_id, "wait": 50})["data"]


def bodies(upstream, path, sku):
    return [request.json for request in upstream.at(path) if request.json["sku"] == sku]


def test_a_half_done_export_goes_on_from_its_last_page(team, upstream, held):
    job = ended(team, held["export"])
    assert job["status"] == "completed", job
    with Path(job["result"]["path"]).open(encoding="utf-8-sig", newline="") as file:
        assert [int(row["id"]) for row in csv.DictReader(file)] == list(range(1, 18))
    assert [request.query["page"] for request in upstream.at("/items")][:2] == ["3", "4"]


@pytest.mark.parametrize("name", shop.PAGED)
def test_more_leads_to_the_same_pages(team, held, name):
    assert len(held["all pages"][name]) > 2
    assert shop.data_from(team, held["first pages"][name]) == held["all pages"][name]


def test_a_confirm_token_works_once(team, upstream, held):
    arguments = shop.RESERVATION | {"confirm_token": held["confirm_token"]}
    assert "data" in team.call("ann", "erp_reserve", arguments)
    assert team.call("ann", "erp_reserve", arguments)["error"]["code"] == "confirmation_required"
    assert [request.json for request in upstream.at("/reservations")] == [shop.RESERVATION]


def test_an_approved_call_runs_once(team, upstream, held):
    arguments = {"sku": "approved", "approval_id": held["approved"]}
    assert "data" in team.call("ann", "erp_refund", arguments)
    assert team.call("ann", "erp_refund", arguments)["error"]["code"] == "approval_required"
    assert bodies(upstream, "/refunds", "approved") == [{"sku": "approved"}]


def test_a_pending_approval_can_be_decided(team, upstream, held):
    again = team.call("ann", "erp_refund", {"sku": "pending"})["error"]
    assert (again["approval_id"], again["status"]) == (held["pending"], "pending")
    with team.signed_in("boss") as boss:
        assert "The goods are back." in boss.get(team.at("/approvals")).text
        team.submit(boss, "/approvals", id=held["pending"], decision="approve")
    team.call("ann", "erp_refund", {"sku": "pending", "approval_id": held["pending"]})
    assert bodies(upstream, "/refunds", "pending") == [{"sku": "pending"}]


def test_a_finished_job_keeps_its_whole_result(team, held):
    result = team.call("ann", "erp_get_job", {"job_id": held["finished"]})
    assert result == held["scan"]
    first, *rest = shop.data_from(team, result)
    assert [row["id"] for page in (first["result"], *rest) for row in page] == list(range(1, 18))


def test_a_queued_write_is_sent_once(team, upstream, held):
    assert ended(team, held["queued"])["status"] == "completed"
    assert bodies(upstream, "/recounts", "queued") == [{"sku": "queued"}]


def test_a_write_that_had_left_is_not_sent_again(team, upstream, held):
    assert ended(team, held["sent"])["status"] == "outcome_unknown"
    assert bodies(upstream, "/recounts", "sent") == []


def test_a_polled_job_goes_on_polling(team, upstream, held):
    assert ended(team, held["polled"])["result"] == "built"
    assert upstream.at("/builds") == []


def test_a_callers_credentials_are_unsealed(team, upstream):
    assert "data" in team.call("ann", "read_inbox")
    expected = base64.b64encode(":".join(shop.MAILBOX).encode()).decode()
    assert upstream.at("/inbox")[0].headers["Authorization"] == f"Basic {expected}"


def test_a_seeded_database_keeps_what_was_written_to_it(team):
    assert team.call("ann", "erp_customers_get", {"id": 50})["data"]["name"] == "New"


def test_the_audit_file_grows(team, store, state, released):
    team.call("ann", "erp_customers_count")
    before, now = ((home / "audit.jsonl").read_bytes() for home in (released / store, state))
    assert now.startswith(before)
    assert len(now) > len(before)
