"""`mcpgen learn` on real services, from the overlay that `init` wrote."""

# ruff: noqa: F811
# The services' fixtures come from their own tests.

import re

import pytest
import yaml
from typer.testing import CliRunner

from mcpgen.cli import app
from tests.live.test_django import ACCOUNT, log, url  # noqa: F401
from tests.live.test_gitea import gitea, read  # noqa: F401
from tests.live.test_mono import addresses  # noqa: F401
from tests.support import mcpgen, serve

pytestmark = pytest.mark.live


def learnt(folder, name, spec_url, *flags, env=None):
    """What `learn --write` printed, the overlay's text before it, and the overlay."""
    overlay = folder / f"{name}.mcpgen.yaml"
    started = mcpgen("init", spec_url, "-o", overlay, *flags)
    assert started.exit_code == 0, started.output
    before = overlay.read_text(encoding="utf-8")
    result = CliRunner().invoke(
        app, ["learn", str(overlay), "--write"], input="y\n", env=env, catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.output, before, overlay


def test_djangos_three_paginators_need_nothing(url, tmp_path):
    said, before, overlay = learnt(tmp_path, "shop", f"{url}/api/schema/", "--login", env=ACCOUNT)
    for name in ("products", "offsets", "cursors"):
        assert re.search(f"GET /api/{name}/ +it needs no `paging`: .* 25 new", said)
    assert overlay.read_text(encoding="utf-8") == before


def test_gitea_gets_masks_and_paging(gitea, tmp_path):
    for number in range(5):
        gitea.repository(f"repo{number}")
        gitea.api("/user/applications/oauth2", {"name": f"app{number}", "redirect_uris": ["x:y"]})
    env = {"GITEA_AUTHORIZATION": gitea.token}
    said, _, overlay = learnt(tmp_path, "gitea", f"{gitea.url}/swagger.v1.json", env=env)
    assert not re.search("admin1|member1|example.com", said)
    written = yaml.safe_load(overlay.read_bytes())
    assert "email" in written["mask"]["fields"]
    paging = written["sources"]["gitea"]["tools"]["GET /user/applications/oauth2"]["paging"]
    assert paging == {"page": "page", "size": "limit", "first": 1}
    assert mcpgen("build", overlay, "-o", tmp_path / "out").exit_code == 0
    with serve(tmp_path / "out" / "gitea", env=env) as server:
        assert server.data(*read("user_get_current"))["email"] == "[masked]"
        pages = server.pages(*read("user_get_oauth2_application", limit=2))
    names = [each["name"] for page in pages for each in page["data"]]
    assert sorted(names) == [f"app{number}" for number in range(5)]


def test_asmx_replies_need_nothing(addresses, tmp_path):
    said, before, overlay = learnt(tmp_path, "ledger", f"{addresses[0]}?wsdl")
    assert re.search("GetFailure +upstream_error", said)
    assert "库存不足" not in said
    assert overlay.read_text(encoding="utf-8") == before
