"""What trimming and storing a result cost the server."""

import asyncio
import tracemalloc
from types import SimpleNamespace

import pytest

from mcpgen.runtime.common import values
from mcpgen.runtime.contract.limits import Limits
from mcpgen.runtime.model.caller import Caller
from mcpgen.runtime.model.context import CallContext
from mcpgen.runtime.model.stages import Page
from mcpgen.runtime.model.tool_call import ToolCall
from mcpgen.runtime.results.stored import Results
from mcpgen.runtime.state import open_store

LIMITS = Limits(timeout=1, retries=0, max_items=20, max_chars=7500)
SETTINGS = SimpleNamespace(prefix="", result_ttl=60)
CALL = ToolCall("things", {}, CallContext(caller=Caller("ann")))
SIZE = 30_000_000
ROW = {"id": 1, "note": "轴承 " * 430}
SHAPES = {
    "list": lambda: [dict(ROW) for _ in range(10_000)],
    "wrapped": lambda: {"total": 1, "page": {"rows": SHAPES["list"]()}},
    "text": lambda: ROW["note"] * 10_000,
    "text in a list": lambda: [SHAPES["text"]()],
}


async def trimmed(folder, page):
    store = open_store("", "shop", folder)
    try:
        return await Results(SETTINGS, store, None).trim(CALL, page, LIMITS)
    finally:
        await store.close()


def peak_of_storing(folder, data):
    tracemalloc.start()
    try:
        assert "more" in asyncio.run(trimmed(folder, Page(data, size=SIZE))).value
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("shape", SHAPES)
def test_storing_a_large_result_holds_little_of_its_text(tmp_path, shape):
    assert peak_of_storing(tmp_path, SHAPES[shape]()) < SIZE / 2


def test_a_large_object_is_held_only_as_its_bytes(tmp_path):
    data = {f"😀{number}": ROW for number in range(10_000)}
    assert peak_of_storing(tmp_path, data) < SIZE * 2


def test_a_result_that_fits_is_serialised_once_and_not_stored(monkeypatch):
    results, encoded, encoder = Results(SETTINGS, None, None), [], values._ENCODER
    counting = SimpleNamespace(encode=lambda value: encoded.append(value) or encoder.encode(value))
    monkeypatch.setattr(values, "_ENCODER", counting)
    data = {"rows": [{"id": number} for number in range(20)]}
    result = asyncio.run(results.trim(CALL, Page(data), LIMITS))
    assert encoded == [result.value] == [{"data": data}]
