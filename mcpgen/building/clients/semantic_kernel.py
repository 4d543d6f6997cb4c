"""Semantic Kernel has no configuration file, so its snippet is a Python module."""

import re

from ...runtime.contract.names import SEMANTIC_KERNEL
from .connection import Connection

_HOST_VARIABLE = {"MCPGEN_HOST": SEMANTIC_KERNEL}
_MODULE = '''\
"""A Semantic Kernel plugin. Run this file to list its tools.

    async with make_plugin() as plugin:
        kernel.add_plugin(plugin)

Semantic Kernel needs a virtual environment of its own: it uses an older MCP SDK than the server.
The server must run with MCPGEN_HOST=semantic_kernel, which lists arguments in a form that it reads.
"""

import asyncio
import os

from semantic_kernel import Kernel
from semantic_kernel.connectors.mcp import {kind}


def make_plugin() -> {kind}:
    return {kind}(
{options}
    )


async def main() -> None:
    async with make_plugin() as plugin:
        print(*Kernel().add_plugin(plugin).functions, sep="\\n")


if __name__ == "__main__":
    asyncio.run(main())
'''


def plugin_module(connection: Connection) -> str:
    settings = connection.server.settings
    options = {
        "name": repr(re.sub(r"\W", "_", connection.server.name)),
        "description": repr(settings.description),
        "request_timeout": repr(connection.timeout(asks_user=False)),
        "load_prompts": repr(bool(settings.prompts)),
    }
    if connection.url:
        options["url"] = repr(connection.url)
    else:
        options |= {key: repr(value) for key, value in connection.launch.items()}
        options["env"] = f"os.environ | {connection.env | _HOST_VARIABLE}"
    if variable := connection.token_variable:
        options["headers"] = f"{{'Authorization': 'Bearer ' + os.environ[{variable!r}]}}"
    return _MODULE.format(
        kind="MCPStreamableHttpPlugin" if connection.url else "MCPStdioPlugin",
        options="\n".join(f"        {key}={code}," for key, code in options.items()),
    )
