"""A rebuild that reuses earlier steps gives what a fresh build gives."""

import json
import os

from tests.support import build, mcpgen, operation, rest_spec, write_files

OVERLAY = {"name": "shop", "sources": {"api": {"openapi": "a.json"}}}
SPEC = rest_spec({"GET /a": operation("find", query={"key": {"$ref": "key.json"}})})


def key_type(folder):
    (tool,) = json.loads((folder / "catalog.json").read_bytes())["tools"]
    return tool["inputSchema"]["properties"]["key"]["type"]


def test_a_change_in_a_referenced_file_is_seen_even_under_the_same_date(tmp_path):
    folder = build(tmp_path, OVERLAY, {"a.json": SPEC, "key.json": {"type": "string"}})
    saved = (tmp_path / "key.json").stat()
    write_files(tmp_path, {"key.json": {"type": "number"}})
    os.utime(tmp_path / "key.json", ns=(saved.st_atime_ns, saved.st_mtime_ns))
    assert (key_type(folder), key_type(build(tmp_path, OVERLAY))) == ("string", "number")


def test_a_damaged_cache_is_ignored(tmp_path, monkeypatch):
    monkeypatch.setenv("MCPGEN_CACHE_DIR", str(tmp_path / "cache"))
    build(tmp_path, OVERLAY, {"a.json": SPEC, "key.json": {"type": "string"}})
    steps = list((tmp_path / "cache").iterdir())
    assert steps
    for step in steps:
        step.write_bytes(step.read_bytes()[:20])
    build(tmp_path, OVERLAY)
    assert mcpgen("build", tmp_path, "-o", tmp_path / "out", "--check").exit_code == 0


def test_a_merge_that_is_added_later_knows_the_read_only_fields(tmp_path):
    note = {"type": "object", "properties": {"text": {}, "seen": {"readOnly": True}}}
    replies = {"200": {"description": "ok", "content": {"application/json": {"schema": note}}}}
    spec = rest_spec(
        {
            "GET /note": operation("read") | {"responses": replies},
            "PUT /note": operation("save", body={"text": "string"}),
        }
    )
    build(tmp_path, OVERLAY, {"a.json": spec})
    source = {"openapi": "a.json", "tools": {"save": {"merge": "read"}}}
    folder = build(tmp_path, OVERLAY | {"sources": {"api": source}})
    (details,) = (json.loads(path.read_bytes()) for path in (folder / "tools").glob("*.json"))
    assert details["shop_save"]["merge"]["read_only"] == ["seen"]
