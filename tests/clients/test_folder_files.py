"""What the commands say of a generated folder whose files they cannot use."""

import json
import shutil

import pytest

from tests.support import mcpgen


@pytest.mark.parametrize(
    ("name", "edit", "code", "words"),
    [
        ("settings.json", {"format": 2, "policy": "new"}, "later-format", "upgrade mcpgen"),
        ("settings.json", {"listing": 7}, "damaged-file", "listing"),
        ("catalog.json", {"tools": [{"name": "x"}]}, "damaged-file", "tools[0]"),
        ("catalog.json", {"format": None}, "damaged-file", "--force"),
    ],
)
def test_an_unusable_file_is_named_with_its_cause(shop, tmp_path, name, edit, code, words):
    path = shutil.copytree(shop, tmp_path / "shop") / name
    path.write_text(json.dumps(json.loads(path.read_bytes()) | edit))
    result = mcpgen("register", path.parent, "--client", "cline")
    assert result.exit_code == 2
    assert [text for text in (name, f"[{code}]", words) if text not in result.stderr] == []


@pytest.mark.parametrize(("suffix", "text"), [(".json", "{}"), (".json", "["), (".py", "def (")])
def test_a_damaged_module_of_tools_is_named(shop, tmp_path, suffix, text):
    copy = shutil.copytree(shop, tmp_path / "shop")
    path = min((copy / "tools").glob("[a-z]*.py")).with_suffix(suffix)
    path.write_text(text)
    result = mcpgen("diff", shop, copy)
    assert result.exit_code == 2
    assert f"{path.name}: error [damaged-file]" in result.stderr
