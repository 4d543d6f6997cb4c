import json
import os
import stat
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mcpgen.building.clients import jsonc
from tests.support import mcpgen

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links and modes")
COMMENTED = """\
// my servers
{
    "mcpServers": {
        "other": {"url": "http://x/*y*/", "note": "a // b ,}", "size": 1.50}, /* 保留 */
        "shop": {
            "command": "old-python", // moved
            "env": {"SHOP_TOKEN": "mine", "PYTHONUNBUFFERED": "x",},
            "disabled": true,
            "timeout": 900,
            "autoApprove": ["shop_add_order"], // was a read
        },
    },
    "theme": "dark" // last
}
"""
TOML = """\
# my settings
model = "x"  # 保留

[mcp_servers.shop]
command = "old-python"  # moved
env_vars = ["MINE"]

[projects."/work"]
trust_level = "trusted"

[mcp_servers.shop.env]
SHOP_TOKEN = "mine"

[mcp_servers.shop.tools.shop_add_order]
approval_mode = "approve"

[mcp_servers.shop.tools.shop_get_stock]
approval_mode = "prompt"
"""


def register(folder, path, client="cline", *flags):
    result = mcpgen("register", folder, "--client", client, "--write", "--config", path, *flags)
    assert result.exit_code == 0, result.output
    return path.read_bytes()


def assert_idempotent(folder, path, client="cline"):
    before = {each: each.read_bytes() for each in path.parent.iterdir() if each.is_file()}
    register(folder, path, client)
    assert {each: each.read_bytes() for each in path.parent.iterdir() if each.is_file()} == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_rest_of_the_file_stays_as_it_was_saved(shop, home, encoding, newline):
    path, original = home / "c.json", COMMENTED.replace("\n", newline).encode(encoding)
    path.write_bytes(original)
    data = register(shop, path)
    text = data.decode(encoding)
    lines, given_lines = text.split(newline), COMMENTED.split("\n")
    assert data[:3] == original[:3]
    assert (lines[:5], lines[-5:]) == (given_lines[:5], given_lines[-5:])
    assert not any("\n" in line or "\r" in line for line in lines)
    assert "// moved" in text
    assert "// was a read" in text
    entry = jsonc.loads(text)["mcpServers"]["shop"]
    assert (entry["command"], entry["disabled"], entry["timeout"]) == (sys.executable, True, 900)
    assert (entry["env"]["SHOP_TOKEN"], entry["env"]["PYTHONUNBUFFERED"]) == ("mine", "x")
    assert "shop_add_order" not in entry["autoApprove"]
    assert (home / "c.json.bak").read_bytes() == original
    assert_idempotent(shop, path)


@pytest.mark.parametrize(
    "text",
    [
        *("", " \n", "{}", '{"mcpServers":{}}', '{"mcpServers": null}', '{"a": NaN}'),
        '{"mcpServers": {"a": {}}, "mcpServers": {"shop": {"env": null}}}',
    ],
)
def test_plain_json_stays_plain_json(shop, home, text):
    (home / "c.json").write_text(text)
    assert json.loads(register(shop, home / "c.json"))["mcpServers"]["shop"]["env"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_toml_keeps_comments_values_and_stricter_choices(shop, home, newline):
    path = home / "config.toml"
    path.write_bytes(TOML.replace("\n", newline).encode("utf-8-sig"))
    text = register(shop, path, "codex").decode("utf-8-sig")
    assert text.split(newline)[:2] == TOML.split("\n")[:2]
    assert text.count("\n") == text.count(newline)
    assert "# moved" in text
    config = tomllib.loads(text)
    entry = config["mcp_servers"]["shop"]
    assert config["projects"] == {"/work": {"trust_level": "trusted"}}
    assert entry["env"]["SHOP_TOKEN"] == "mine"
    assert entry["env_vars"] == ["MINE", "SHOP_TOKEN", "SHOP_URL"]
    assert entry["tools"] == {
        "shop_get_stock": {"approval_mode": "prompt"},
        "shop_get_detailed_result": {"approval_mode": "approve"},
    }
    assert_idempotent(shop, path, "codex")


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = {other = {command = "x"}}',
        'mcp_servers.other.command = "x"\nmodel = "m"\n',
        '[mcp_servers]\nother = {command = "x"}\nshop = {command = "y", env = {A = "1"}}',
        '[mcp_servers.other]\ncommand = "x"\n[a]\nb = 1\n[mcp_servers.third]\ncommand = "z"',
    ],
)
def test_every_toml_layout_takes_the_entry(shop, home, text):
    (home / "c.toml").write_text(text)
    servers = tomllib.loads(register(shop, home / "c.toml", "codex").decode())["mcp_servers"]
    assert (servers["other"], servers["shop"]["command"]) == ({"command": "x"}, sys.executable)


@pytest.mark.parametrize(
    ("client", "data", "message"),
    [
        ("cline", b'{\n"a": 1\n"b": 2}', "c:3: error [bad-client-config]"),
        ("cline", b"[]", "should hold keys"),
        ("cline", b'{"mcpServers": ["a"]}', "mcpServers should hold keys"),
        ("cline", b'{"a": 1} /* open', "bad-client-config"),
        ("cline", '{"a": "库存"}'.encode("gbk"), "bad-encoding"),
        ("codex", b"a = \n", "line 1"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(shop, home, client, data, message):
    (home / "c").write_bytes(data)
    result = mcpgen("register", shop, "--client", client, "--write", "--config", home / "c")
    assert result.exit_code == 2
    assert message in result.stderr
    assert {path.name: path.read_bytes() for path in home.iterdir()} == {"c": data}


@pytest.mark.parametrize(("client", "loads"), [("cline", json.loads), ("codex", tomllib.loads)])
def test_another_transport_replaces_the_first_and_no_backup_is_lost(shop, home, client, loads):
    def entry(data):
        (servers,) = loads(data.decode()).values()
        return servers["shop"]

    local = register(shop, home / "c", client)
    remote = register(shop, home / "c", client, "--url", "https://mcp.example.com/mcp")
    assert entry(remote).keys().isdisjoint({"command", "args", "env", "env_vars"})
    assert entry(register(shop, home / "c", client)) == entry(local)
    assert [(home / name).read_bytes() for name in ("c.bak", "c.2.bak")] == [local, remote]


def test_headers_follow_an_address_only_on_its_own_host(shop, home):
    entry = {"url": "https://a.example/old", "headers": {"Authorization": "Bearer s3cret"}}
    (home / "c").write_text(json.dumps({"mcpServers": {"shop": entry}}))
    assert b"s3cret" in register(shop, home / "c", "cline", "--url", "https://a.example/mcp")
    assert b"s3cret" not in register(shop, home / "c", "cline", "--url", "https://b.example/mcp")


@posix
def test_a_link_stays_a_link_and_modes_are_kept(shop, home):
    (home / "real.json").write_text("{}")
    (home / "real.json").chmod(0o640)
    (home / "c.json").symlink_to("real.json")
    assert b"shop" in register(shop, home / "c.json")
    assert (home / "c.json").is_symlink()
    modes = {"real.json": 0o640, "c.json.bak": 0o640, "config/shop.env": 0o600}
    assert {name: stat.S_IMODE((home / name).stat().st_mode) for name in modes} == modes


def test_a_full_disk_leaves_the_file_whole(shop, home, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    (home / "c.json").write_text("{}")
    monkeypatch.setattr(os, "fsync", fail)
    result = mcpgen("register", shop, "--client", "cline", "--write", "--config", home / "c.json")
    assert (result.exit_code, "No space left" in result.stderr) == (2, True)
    assert [path.read_text() for path in home.iterdir()] == ["{}"]


@pytest.mark.parametrize(
    ("client", "file"),
    [
        ("cline", ".cline/data/settings/cline_mcp_settings.json"),
        ("claude_desktop", "**/Claude/claude_desktop_config.json"),
        ("claude-code", ".claude.json"),
        ("codex", ".codex/config.toml"),
        ("cursor", ".cursor/mcp.json"),
        ("VS Code", "**/Code/User/mcp.json"),
    ],
)
def test_each_client_has_its_usual_file(shop, home, client, file):
    mcpgen("register", shop, "--client", client)
    assert not list(home.iterdir())
    mcpgen("register", shop, "--client", client, "--write")
    assert "server.py" in next(home.glob(file)).read_text("utf-8")


def test_the_env_file_gains_names_and_keeps_values(build_shop, home):
    folder = build_shop(roles={"clerk": {"tools": ["*"]}})
    path = home / "config" / "shop.env"
    path.parent.mkdir()
    path.write_bytes(b"export SHOP_TOKEN='a#b'")
    register(folder, home / "c.json")
    lines = [line for line in path.read_text().splitlines() if line and line[0] != "#"]
    assert lines == ["export SHOP_TOKEN='a#b'", "SHOP_URL=", "MCPGEN_ROLE="]


WORDS = st.sampled_from(["a", "b", "//", "/*", '",}', "\\", "库"])
GAPS = st.sampled_from(["", " ", "\n", " // c, }\n", '/* " */', "\r\n\t"])


@settings(max_examples=100, deadline=None, database=None)
@given(st.dictionaries(WORDS, WORDS | st.lists(WORDS, max_size=2)), WORDS, st.data())
def test_edits_hold_wherever_comments_and_commas_stand(members, key, data):
    tokens = [token for pair in members.items() for token in (*map(json.dumps, pair), ",")]
    tokens[::3] = [f"{name}{data.draw(GAPS)}:" for name in tokens[::3]]
    tokens = tokens if data.draw(st.booleans()) else tokens[:-1]
    text = "".join(data.draw(GAPS) + token for token in ("{", *tokens, "}", ""))
    added = jsonc.put(text, [key], {"new": [1]})
    assert jsonc.loads(added) == members | {key: {"new": [1]}}
    assert added.count("// c") == text.count("// c")
    members.pop(key, None)
    assert jsonc.loads(jsonc.remove(added, [key])) == members
