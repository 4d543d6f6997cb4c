"""Makes the archive of what the release built, stored and answered.

git worktree add ../released 7965e77
python -m tests.released.make ../released
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.access.team import bearer
from tests.released import shop
from tests.support.redis import redis_server
from tests.support.serving import wait_until

_LEFT_OUT = {"__pycache__", "clients", "stderr.log"}


def _build(checkout, home):
    def mcpgen(*arguments):
        env = os.environ | {"PYTHONPATH": str(checkout), "MCPGEN_CACHE_DIR": str(home / "cache")}
        command = [sys.executable, "-m", "mcpgen", *arguments]
        return subprocess.run(command, cwd=home, env=env, check=True, stdout=subprocess.PIPE).stdout

    # The first build publishes a name that only the lock remembers afterwards.
    shutil.copytree(shop.PROJECT, home / "specs")
    for path in (home / "specs").glob("*.yaml"):
        path.write_bytes(path.read_bytes().replace(b"getItem", b"fetchItem"))
    mcpgen("build", "specs/shop.mcpgen.yaml")
    shutil.copytree(shop.PROJECT, home / "specs", dirs_exist_ok=True)
    mcpgen("build", "specs/shop.mcpgen.yaml")
    shutil.copy(shop.PROJECT / "hooks.py", home / "generated" / "shop")
    return mcpgen


def _answers(team, upstream):
    return {
        "tools": {
            user: team.post(bearer(user)).json()["result"]["tools"] for user in ("ann", "guest")
        },
        "calls": {name: shop.exchange(team, upstream, *call) for name, call in shop.CALLS.items()},
    }


def _leave_unfinished(team, upstream):
    """Begins one of everything that is stored, kills the server, and gives what a caller holds."""

    def refusal(tool, arguments):
        return team.call("ann", tool, arguments)["error"]

    def job(tool, arguments=None):
        return shop.confirmed(team, tool, arguments or {})["data"]["job_id"]

    team.enter("ann", *shop.MAILBOX)
    assert "data" in team.call("ann", "erp_customers_create", {"id": 50, "name": "New"})
    first = {name: shop.confirmed(team, *call) for name, call in shop.PAGED.items()}
    held = {
        "first pages": first,
        "all pages": {
            name: shop.data_from(team, shop.confirmed(team, *call))
            for name, call in shop.PAGED.items()
        },
        "confirm_token": refusal("erp_reserve", shop.RESERVATION)["confirm_token"],
        "pending": refusal("erp_refund", {"sku": "pending"})["approval_id"],
        "approved": refusal("erp_refund", {"sku": "approved"})["approval_id"],
        "finished": job("erp_scan"),
    }
    with team.signed_in("boss") as boss:
        team.submit(boss, "/approvals", id=held["approved"], decision="approve")
    held["scan"] = team.call("ann", "erp_get_job", {"job_id": held["finished"], "wait": 50})

    upstream.requests.clear()
    upstream.is_slow = True
    held["polled"] = job("erp_start_build", {"sku": "A1"})
    held["sent"] = job("erp_recount", {"sku": "sent"})
    held["export"] = job("erp_export_result", {"tool": "erp_list_items", "name": "items.csv"})
    wait_until(lambda: len(upstream.at("/builds/b1")) > 1 and upstream.at("/recounts"))
    wait_until(lambda: len(upstream.at("/items")) == 3)
    held["queued"] = job("erp_recount", {"sku": "queued"})
    assert team.call("ann", "erp_get_job", {"job_id": held["queued"]})["data"]["status"] == "queued"
    team.process.kill()
    return held


def _keys_of(client):
    readers = {
        b"string": lambda key: client.get(key).decode(),
        b"zset": lambda key: [name.decode() for name in client.zrange(key, 0, -1)],
        b"hash": lambda key: {name.decode(): int(n) for name, n in client.hgetall(key).items()},
    }
    lasting = [key for key in sorted(client.keys()) if not 0 <= client.ttl(key) < 3600]
    return {key.decode(): readers[client.type(key)](key) for key in lasting}


def _pack(home, checkout):
    def portable(member):
        path = home / member.name
        if path.name in _LEFT_OUT or path.name.endswith("-shm"):
            return None
        for local in (home, checkout, Path(sys.prefix)) if member.isfile() else ():
            assert os.fsencode(local) not in path.read_bytes(), f"{member.name} names {local}"
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(shop.ARCHIVE, "w:xz") as archive:
        for name in ("generated", *shop.STORES, "recorded.json"):
            archive.add(home / name, name, filter=portable)


def main(checkout, home):
    mcpgen = _build(checkout, home)
    folder, recorded = home / "generated" / "shop", {}
    with shop.Shop() as upstream, shop.running(folder, upstream, home / "sqlite") as team:
        recorded |= _answers(team, upstream)
        recorded["sqlite"] = _leave_unfinished(team, upstream)
    with redis_server() as redis, shop.Shop() as upstream:
        with shop.running(folder, upstream, home / "redis", redis) as team:
            recorded["redis"] = _leave_unfinished(team, upstream)
        recorded["redis keys"] = _keys_of(redis.client)
    recorded["report"] = json.loads(mcpgen("report", "sqlite/audit.jsonl", "--json"))
    (home / "recorded.json").write_text(json.dumps(recorded, indent=1), "utf-8")
    _pack(home, checkout)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(sys.argv[1]).resolve(), Path(temporary))
