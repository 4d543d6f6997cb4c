"""Processes race for the same records while their state file is deleted again and again."""

import asyncio
import contextlib
import itertools
import random
import shutil
import subprocess
import sys
import time

import pytest

from mcpgen.runtime.common.errors import ToolError
from mcpgen.runtime.state import loss_notice, open_store
from tests.support.building import ROOT

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be deleted"),
]
KEYS = [str(number) for number in range(1000)]
_TAKER = """
import asyncio, pathlib, sys
from tests.replicas.test_deletions import take_all
asyncio.run(take_all(pathlib.Path(sys.argv[1])))
"""


async def take_all(folder):
    store = open_store("", "shop", folder)
    print(len(await store.keys("token")), flush=True)
    input()
    for key in random.sample(KEYS, len(KEYS)):
        while True:
            with contextlib.suppress(ToolError):  # The folder can vanish while a file is made.
                if await store.take("token", key):
                    print(key)
                break
        await asyncio.sleep(0.002)
    assert not await loss_notice(store)
    await store.close()


@pytest.mark.slow
async def test_each_record_is_taken_once(tmp_path):
    folder = tmp_path / "state"
    store = open_store("", "shop", folder)
    for start in range(0, len(KEYS), 100):
        await store.put_many("token", dict.fromkeys(KEYS[start : start + 100], 1), 600)
    await store.close()
    command, pipes = [sys.executable, "-c", _TAKER, folder], dict.fromkeys(
        ("stdin", "stdout"), subprocess.PIPE
    )
    takers = [subprocess.Popen(command, cwd=ROOT, text=True, **pipes) for _ in range(3)]
    assert [int(taker.stdout.readline()) for taker in takers] == [len(KEYS)] * 3
    for taker in takers:
        print(file=taker.stdin, flush=True)
    for suffix in itertools.islice(itertools.cycle(["", "-wal", None, "-shm"]), 20):
        time.sleep(0.09)
        if suffix is None:
            shutil.rmtree(folder, ignore_errors=True)
        else:
            (folder / f"shop.state.db{suffix}").unlink(missing_ok=True)
    taken = [key for taker in takers for key in taker.communicate(timeout=120)[0].split()]
    assert (sorted(taken), [taker.returncode for taker in takers]) == (sorted(KEYS), [0] * 3)


async def test_a_state_file_may_be_a_link(tmp_path):
    (tmp_path / "shop.state.db").symlink_to(tmp_path / "disk" / "real.db")
    store = open_store("", "shop", tmp_path)
    await store.put("job", "key", 1, 60)
    (tmp_path / "disk" / "real.db").unlink()
    assert await store.get("job", "key") == 1
    assert (tmp_path / "shop.state.db").exists()
    await store.close()
