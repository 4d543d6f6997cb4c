import pytest

from tests.support import Upstream, build

OK = {"responses": {"200": {"description": "ok"}}}
SPEC = {
    "openapi": "3.0.3",
    "info": {"title": "Shop", "version": "1"},
    "paths": {
        "/stock": {"get": {"operationId": "getStock", "summary": "查询仓库库存数量", **OK}},
        "/salary": {"get": {"operationId": "getSalary", **OK}},
        "/orders": {
            "post": {"operationId": "addOrder", **OK},
            "delete": {"operationId": "wipeOrders", **OK},
        },
    },
}


@pytest.fixture(scope="session")
def build_shop(tmp_path_factory):
    def built(source=None, **top):
        tools = {"getSalary": {"policy": "confirm"}, "addOrder": {"limits": {"timeout": 100}}}
        api = {
            "openapi": "api.json",
            "url": "${SHOP_URL:-http://127.0.0.1:9}",
            "auth": {"type": "bearer", "token": "${SHOP_TOKEN}"},
            "tools": tools,
        }
        overlay = {"name": "shop", "sources": {"api": api | (source or {})}, **top}
        return build(tmp_path_factory.mktemp("my 项目"), overlay, {"api.json": SPEC})

    return built


@pytest.fixture(scope="session")
def shop(build_shop):
    return build_shop()


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test may reach the user's own files."""
    cline = ("CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH")
    for name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR", "LOCALAPPDATA", "XDG_CONFIG_HOME", *cline):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setenv("MCPGEN_CONFIG_DIR", str(tmp_path / "config"))
    monkeypatch.setenv("MCPGEN_STATE_DIR", str(tmp_path / "state"))
    return tmp_path
