import ast
import json
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support import mcpgen, serve

CLIENTS = ("cline", "claude-desktop", "claude-code", "codex", "cursor", "vscode")
URL = "https://mcp.example.com/mcp"
READS = ["shop_get_stock", "shop_get_detailed_result"]


def entry(folder, client, *flags):
    result = mcpgen("register", folder, "--client", client, *flags)
    assert result.exit_code == 0, result.output
    parsed = (tomllib if client == "codex" else json).loads(result.stdout)
    return parsed[{"codex": "mcp_servers", "vscode": "servers"}.get(client, "mcpServers")]["shop"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_local_snippet_is_absolute_and_holds_no_secret(shop, client, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "s3cret")
    monkeypatch.chdir(shop.parent)
    found = entry("shop", client)
    assert (found["command"], found["args"]) == (sys.executable, [str(shop / "server.py")])
    assert found["env"]["PYTHONUNBUFFERED"] == "1"
    assert "s3cret" not in json.dumps(found)


def test_the_command_works_from_another_folder_with_no_variables(shop, home):
    found = entry(shop, "claude-desktop")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [found["command"], *found["args"]]
    with subprocess.Popen(command, cwd=home, env=found["env"], **pipes) as server:
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "shop"


def test_only_reads_that_need_no_consent_are_approved(shop):
    assert entry(shop, "cline")["autoApprove"] == READS
    codex = entry(shop, "codex")
    assert codex["tools"] == {name: {"approval_mode": "approve"} for name in READS}
    assert codex["default_tools_approval_mode"] == "prompt"
    allowed = json.loads((shop / "clients/claude_code.permissions.json").read_bytes())
    assert allowed == {"permissions": {"allow": [f"mcp__shop__{name}" for name in READS]}}
    assert "shop:shop_get_stock" in mcpgen("register", shop, "--client", "cursor").stderr


def test_search_mode_approves_exactly_the_listed_reads(build_shop):
    folder = build_shop({"tools": {"addOrder": {"job": True}}}, listing="search")
    with serve(folder) as session:
        reads = {name for name, tool in session.tools().items() if tool.annotations.read_only_hint}
    approved = set(entry(folder, "cline")["autoApprove"])
    assert approved == reads
    assert approved >= {"shop_search_tools", "shop_call_read_tool", "shop_get_job"}
    assert "shop_call_write_tool" not in approved


def test_a_read_that_only_the_hosts_prompt_confirms_is_not_approved_through_search(build_shop):
    folder = build_shop(listing="search", policy={"fallback": "host"})
    assert "shop_call_read_tool" not in entry(folder, "cline")["autoApprove"]


def test_timeouts_outlast_the_slowest_tool_and_the_question_to_the_user(shop):
    assert entry(shop, "cline")["timeout"] == 130
    assert entry(shop, "codex")["tool_timeout_sec"] == 430
    assert entry(shop, "claude-code")["timeout"] == 430_000


def test_remote_snippets_name_the_tokens_variable(build_shop):
    folder = build_shop(access={"tokens": [{"token": "${HELPDESK}", "user": "helpdesk"}]})
    found = {client: entry(folder, client, "--url", URL) for client in CLIENTS}
    for client in ("cline", "cursor", "vscode"):
        assert found[client]["headers"] == {"Authorization": "Bearer ${env:SHOP_MCP_TOKEN}"}
    assert found["claude-code"]["headers"] == {"Authorization": "Bearer ${SHOP_MCP_TOKEN}"}
    assert found["codex"]["bearer_token_env_var"] == "SHOP_MCP_TOKEN"
    assert (found["cline"]["type"], found["vscode"]["type"]) == ("streamableHttp", "http")
    bridge = found.pop("claude-desktop")
    assert URL in bridge["args"]
    assert bridge["env"]["SHOP_MCP_TOKEN"] == ""
    assert all(each["url"] == URL and "command" not in each for each in found.values())


def test_text_in_the_python_snippet_stays_text(build_shop):
    text = "'''\"\"\" {kind} \\\nimport os"
    folder = build_shop(description=text)
    module = ast.parse((folder / "clients/semantic_kernel_plugin.py").read_bytes())
    assert text in [node.value for node in ast.walk(module) if isinstance(node, ast.Constant)]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--client", "clien"], "did you mean 'cline'"),
        (["--client", "cline", "--url", "mcp.example.com"], "bad-url"),
        (["--client", "cline", "--url", "https://me:s3cret@mcp.example.com"], "credentials"),
        (["--client", "cline", "--url", "https://mcp.example.com?token=s3cret"], "credentials"),
        (["--client", "cline", "--python", "nowhere/python"], "no such program"),
    ],
)
def test_bad_options_are_named(shop, flags, message):
    result = mcpgen("register", shop, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "s3cret" not in result.stderr


def csharp_strings(code):
    """The values of the string literals, and the code around them."""
    literal = re.compile(r'"(?:[ !#-\[\]-~]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"')
    return [json.loads(found) for found in literal.findall(code)], literal.sub("", code)


def test_text_in_the_csharp_snippet_stays_text(build_shop, shop):
    text = '"); Run(); // {name} \\u0022 \\\na\u2028订单 😀'
    path = "clients/semantic_kernel_dotnet.cs"
    _, plain = csharp_strings((shop / path).read_text("ascii"))
    folder = build_shop(description=text)
    strings, code = csharp_strings((folder / path).read_text("ascii"))
    assert {text, sys.executable, str(folder / "server.py")} <= set(strings)
    assert code.split("public static class")[0] == plain.split("public static class")[0]
    assert "AddFromFunctions(, , functions);" in code
    assert '"' not in code


def test_the_remote_csharp_snippet_reads_the_token_from_its_variable(build_shop):
    folder = build_shop(access={"tokens": [{"token": "${HELPDESK}", "user": "helpdesk"}]})
    code = mcpgen("register", folder, "--client", "semantic-kernel-dotnet", "--url", URL).stdout
    assert f'new Uri("{URL}")' in code
    assert 'GetEnvironmentVariable("SHOP_MCP_TOKEN")' in code
    assert "Stdio" not in code
