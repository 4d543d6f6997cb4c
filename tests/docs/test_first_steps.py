"""A new user's slips, and the step that each command names next."""

import pytest

from tests.support import build, mcpgen, rest_spec


@pytest.mark.parametrize("command", ["build", "lint", "refresh"])
@pytest.mark.parametrize("scheme", ["http", "postgresql+psycopg"])
def test_a_url_in_place_of_a_file_leads_to_init_and_is_not_repeated(command, scheme):
    result = mcpgen(command, f"{scheme}://ann:s3cret@127.0.0.1:9/shop")
    assert result.exit_code == 2
    assert "mcpgen init URL" in result.stderr
    assert "s3cret" not in result.output


@pytest.mark.parametrize(
    ("url", "step"),
    [("http://127.0.0.1:9", "Next: mcpgen doctor"), ("${SHOP_URL}", "Next: fill in")],
)
def test_register_asks_for_variables_only_if_there_are_any(tmp_path, url, step):
    overlay = {"name": "shop", "sources": {"shop": {"openapi": "shop.json", "url": url}}}
    server = build(tmp_path, overlay, {"shop.json": rest_spec({"GET /a": "a"})})
    options = ("--client", "cline", "--write", "--config", tmp_path / "cline.json")
    result = mcpgen("register", server, *options, env={"MCPGEN_CONFIG_DIR": str(tmp_path)})
    assert step in result.stderr
