"""`tools` and `call`, against a real server."""

import json

import pytest

from tests.support import (
    CORPUS,
    ERAS,
    Upstream,
    build,
    mcpgen,
    needs_corpus,
    operation,
    rest_spec,
    serve,
)

pytestmark = pytest.mark.slow

SPEC = rest_spec({"GET /find": "find", "POST /pay": operation("pay", body={"amount": "number"})})
OVERLAY = """
name: shop
sources:
  api:
    openapi: a.json
    url: ${URL}
    auth: {type: bearer, token: "${TOKEN}"}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return build(tmp_path_factory.mktemp("commands"), OVERLAY, {"a.json": SPEC})


@pytest.fixture
def upstream():
    with Upstream(lambda request: {"名称": "轴承"}) as upstream:
        yield upstream


def test_tools_lists_without_any_variable_or_upstream(folder):
    rows = [line.split()[:2] for line in mcpgen("tools", folder).stdout.splitlines()]
    assert rows == [
        ["shop_find", "read"],
        ["shop_pay", "write"],
        ["shop_get_detailed_result", "read"],
    ]


def test_call_reads_credentials_from_the_users_env_file(folder, upstream, tmp_path):
    (tmp_path / "shop.env").write_text(f"URL={upstream.url}\r\nTOKEN='a$b#c'\r\n", "utf-8-sig")
    result = mcpgen("call", folder, "find", env={"MCPGEN_CONFIG_DIR": str(tmp_path)})
    assert (result.exit_code, json.loads(result.stdout)) == (0, {"data": {"名称": "轴承"}})
    assert upstream.last.headers["Authorization"] == "Bearer a$b#c"


def test_a_change_is_sent_only_with_yes(folder, upstream):
    env = {"URL": upstream.url, "TOKEN": "the-token"}
    command = ("call", folder, "shop_pay", "--args", '{"amount": 0.12345678901234567890}')
    dry, unconfirmed = mcpgen(*command, "--dry-run", "--yes", env=env), mcpgen(*command, env=env)
    assert json.loads(dry.stdout)["data"]["url"] == f"{upstream.url}/pay"
    assert "the-token" not in dry.output
    assert (unconfirmed.exit_code, upstream.requests) == (1, [])
    assert mcpgen(*command, "--yes", env=env).exit_code == 0
    assert [request.body for request in upstream.requests] == [b'{"amount":0.12345678901234567890}']


def test_call_explains_a_withheld_tool(tmp_path):
    folder = build(tmp_path, f"{OVERLAY}policy: {{write: deny}}", {"a.json": SPEC})
    assert "shop_pay is withheld: the policy" in mcpgen("call", folder, "pay").stderr


def test_unusable_input_exits_with_two(folder, tmp_path):
    assert "[bad-arguments]" in mcpgen("call", folder, "find", "--args", "{a: 1}").stderr
    assert "[not-a-server]" in mcpgen("tools", tmp_path).stderr
    broken = build(tmp_path, OVERLAY, {"a.json": SPEC})
    (broken / "hooks.py").write_text("import no_such_module")
    result = mcpgen("tools", broken)
    assert (result.exit_code, "No module named 'no_such_module'" in result.stderr) == (2, True)


@needs_corpus
@pytest.mark.parametrize("era", ERAS)
def test_petstore_works_with_no_overlay(tmp_path, upstream, era):
    spec = CORPUS / "openapi" / "swagger-petstore-3.0.yaml"
    summary = mcpgen("build", spec, "-o", tmp_path / "out", "--url", upstream.url).stdout
    assert "PETSTORE_API_KEY" in summary
    upstream.reset(lambda request: {"id": int(request.path.split("/")[-1]), "name": "旺财"})
    with serve(tmp_path / "out" / "petstore", era, {"PETSTORE_API_KEY": "k"}) as petstore:
        assert petstore.data("petstore_get_pet_by_id", {"petId": 7}) == {"id": 7, "name": "旺财"}
    assert (upstream.last.target, upstream.last.headers["api_key"]) == ("/pet/7", "k")
