"""A build says when it did not check a spec against the standard."""

import pytest

from tests.support import mcpgen, operation, rest_spec, write_files

PLAIN = rest_spec({"GET /a": "getA"})
LARGE = PLAIN | {"x-filler": "x" * 1_000_000}
SPLIT = rest_spec({"GET /a": operation("getA", query={"q": {"$ref": "other.json"}})})


@pytest.mark.parametrize(
    ("spec", "reason"),
    [(PLAIN, None), (LARGE, "more than 1,000,000 characters"), (SPLIT, "refers to other files")],
    ids=["checked", "large", "split"],
)
def test_a_skipped_check_is_told_and_passes_a_strict_build(tmp_path, spec, reason):
    write_files(tmp_path, {"shop.json": spec, "other.json": {"type": "string"}})
    result = mcpgen("build", tmp_path / "shop.json", "-o", tmp_path / "out", "--strict")
    said = " ".join(result.output.split())
    assert result.exit_code == 0, said
    assert reason in said if reason else "unchecked-spec" not in said
