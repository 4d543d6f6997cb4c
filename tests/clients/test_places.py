"""Where `register` finds a host's file, and what it warns of."""

import sys

import pytest

from mcpgen.building.clients.hosts import HOSTS
from tests.support import mcpgen
from tests.support.building import write_files

PRIVATE = "Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude/claude_desktop_config.json"


@pytest.mark.parametrize(("variable", "below"), [("CLINE_DIR", "data"), ("CLINE_DATA_DIR", "")])
def test_clines_variables_move_its_file(shop, home, monkeypatch, variable, below):
    monkeypatch.setenv(variable, str(home / "moved"))
    assert mcpgen("register", shop, "--client", "cline", "--write").exit_code == 0
    assert (home / "moved" / below / "settings/cline_mcp_settings.json").exists()


def test_the_store_build_of_claude_desktop_reads_its_own_file_first(home, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))
    find = HOSTS["claude-desktop"].config
    usual = find()
    (home / PRIVATE).parents[3].mkdir(parents=True)
    assert find() == home / PRIVATE
    write_files(home, {usual: {}})
    assert find() == usual  # A new private file would hide the servers in this one.
    write_files(home, {PRIVATE: {}})
    assert find() == home / PRIVATE


@pytest.mark.parametrize("client", ["claude-desktop", "vscode"])
def test_macos_hosts_ignore_xdg(home, monkeypatch, client):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / "xdg"))
    monkeypatch.setattr(sys, "platform", "darwin")
    assert HOSTS[client].config().is_relative_to(home / "Library/Application Support")


def test_a_timeout_that_claude_desktop_does_not_wait_for_is_named(shop):
    notes = {each: mcpgen("register", shop, "--client", each).stderr for each in HOSTS}
    assert [each for each in HOSTS if "shop_add_order" in notes[each]] == ["claude-desktop"]
