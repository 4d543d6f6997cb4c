"""What a user does after `init`."""

import json
import re
from pathlib import Path

from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client

from tests.support import connect, mcpgen


def succeed(*arguments, **options):
    result = mcpgen(*arguments, **options)
    assert result.exit_code == 0, result.output
    return result


def written():
    """The text of everything under specs/."""
    files = (path for path in Path("specs").rglob("*") if path.is_file())
    return "\n".join(path.read_text(encoding="utf-8") for path in files)


def build_register_and_call(name, tool, arguments=None, **variables):
    """Calls the server as the client's own file says to start it."""
    succeed("build")
    succeed(
        "register", f"generated/{name}", "--client", "cline", "--write", "--config", "host.json"
    )
    entry = json.loads(Path("host.json").read_text(encoding="utf-8"))["mcpServers"][name]
    places = {"MCPGEN_STATE_DIR": "state", "MCPGEN_CONFIG_DIR": "config"}
    env = {**entry.get("env", {}), **places, **variables}
    command = StdioServerParameters(command=entry["command"], args=entry["args"], env=env)
    with Path("server.log").open("w") as log, connect(stdio_client(command, errlog=log)) as session:
        return session.data(tool, arguments)


def uncomment_queries(name):
    path = Path(f"specs/{name}.mcpgen.yaml")
    text = re.sub(
        r"(?m)(?<=^    queries:\n)(      # .*\n)+",
        lambda block: re.sub(r"(?m)^      # ", "      ", block[0]),
        path.read_text(encoding="utf-8"),
    )
    path.write_text(text, encoding="utf-8")
