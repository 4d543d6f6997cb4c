"""What Chromium records of Django REST framework, and the tutorial that starts from it."""

import json
import re
import shlex
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client

from mcpgen.sources.recordings.formats.curl import read_curl
from tests.authoring.steps import succeed
from tests.live.first_use import listening
from tests.support import ROOT, connect
from tests.support.programs import installed
from tests.support.serving import free_port

pytestmark = pytest.mark.live
BROWSE = """async account => {
  const headers = {"Accept": "application/json", "Content-Type": "application/json"};
  const send = async (url, options) => (await fetch(url, {headers, ...options})).json();
  const {token} = await send("/api/token/", {method: "POST", body: JSON.stringify(account)});
  headers.Authorization = `Token ${token}`;
  for (const list of ["products", "offsets", "cursors"]) {
    await send((await send(`/api/${list}/`)).next);
  }
  await send("/api/products/7/");
  await send("/api/products/31/");
  return token;
}"""
# The function behind the Network panel's "Copy as cURL".
COPY = """async ([url, body, platform]) => {
  const {NetworkLogView} = await import("./panels/network/network.js");
  return NetworkLogView.NetworkLogView.generateCurlCommand({
    url: () => url, requestMethod: "PUT", requestFormData: async () => body,
    requestHeaders: () => [{name: "Cookie", value: "sid=a%b"}, {name: "X-Empty", value: ""}],
    securityState: () => "secure", requestContentType: () => "application/json",
  }, platform);
}"""


@contextmanager
def chromium():
    """No fixture, since Playwright's event loop would be running during `mcpgen call`."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def url(tmp_path):
    python, port = installed("django", "bin/python"), free_port()
    command = [python, Path(__file__).with_name("django_shop.py"), tmp_path, str(port)]
    with listening(command, port, tmp_path / "log") as url:
        yield url


def record(url, path):
    """Signs in and reads two pages of each list. Gives the token."""
    with chromium() as browser, browser.new_context(record_har_path=path) as context:
        page = context.new_page()
        page.goto(f"{url}/api/products/")
        return page.evaluate(BROWSE, {"username": "clerk", "password": "clerk-pass-1"})


def test_four_commands_lead_to_a_registered_server_that_pages_whole(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    token = record(url, tmp_path / "shop.har")
    places = {name: str(tmp_path / name) for name in ("MCPGEN_STATE_DIR", "MCPGEN_CONFIG_DIR")}
    env = places | {"CLINE_MCP_SETTINGS_PATH": str(tmp_path / "cline.json")}
    block = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text("utf-8"))[0]
    init, build, register, call = (shlex.split(line)[1:] for line in block.splitlines())

    assert "SHOP_AUTHORIZATION" in succeed(*init, env=env).output
    Path("shop.har").unlink()
    succeed(*build, env=env)
    succeed(*register, env=env)
    Path("MCPGEN_CONFIG_DIR/shop.env").write_text(f"SHOP_AUTHORIZATION={token}\n")
    first = json.loads(succeed(*call, env=env).stdout)
    assert (first["data"]["results"][0]["sku"], "more" in first) == ("P1", True)

    files = "".join(path.read_text("utf-8") for path in Path("specs").glob("shop.*"))
    assert [each for each in (token, "clerk", "螺丝") if each in files] == []
    entry = json.loads(Path("cline.json").read_bytes())["mcpServers"]["shop"]
    command = StdioServerParameters(
        command=entry["command"], args=entry["args"], env=entry.get("env", {}) | places
    )
    with Path("server.log").open("w") as log, connect(stdio_client(command, errlog=log)) as shop:
        for name in ("products", "offsets", "cursors"):
            pages = shop.pages(f"shop_get_api_{name}")
            assert [row["id"] for page in pages for row in page["data"]["results"]] == [
                *range(1, 76)
            ]
            assert not any("warnings" in page or "incomplete" in page for page in pages)
        assert shop.data("shop_get_api_products_by_id", {"id": 50})["sku"] == "P50"


@pytest.mark.parametrize("platform", ["unix", "win"])
def test_a_command_that_chromium_copies_reads_back_exactly(platform):
    body = json.dumps({"a": 'it\'s "5%x" & ^|<>!$`\\', "b": "", "c": ["C:\\"]}, indent=1)
    with chromium() as browser, browser.new_page() as page:
        page.goto("devtools://devtools/bundled/devtools_app.html")
        text = page.evaluate(COPY, ["http://127.0.0.1:9/a?f[x]=%20{y}&n=1", body, platform])
    [call] = read_curl(text, Path("calls.txt")).calls
    assert (call.method, call.path, call.query) == ("PUT", "/a", [("f[x]", " {y}"), ("n", "1")])
    assert (call.header("cookie"), call.body.text) == ("sid=a%b", body)
