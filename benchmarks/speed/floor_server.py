"""The floor: the SDK's low-level server as it comes, with one tool that does no work."""

import asyncio
import sys
from typing import Any

import mcp_types as types
from mcp.server import Server
from mcp.server.stdio import stdio_server

TOOLS = types.ListToolsResult(tools=[types.Tool(name="nothing", input_schema={"type": "object"})])
RESULT = types.CallToolResult(content=[types.TextContent(text="旺财")])


async def list_tools(*_: Any) -> types.ListToolsResult:
    return TOOLS


async def call_tool(*_: Any) -> types.CallToolResult:
    return RESULT


async def serve(options: list[str]) -> None:
    server = Server(
        "floor",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda _: None,
    )
    if "--http" in options:
        import uvicorn

        config = uvicorn.Config(
            server.streamable_http_app(), port=int(options[-1]), log_level="warning"
        )
        await uvicorn.Server(config).serve()
        return
    open_streams: Any = stdio_server
    if "--pipes" in options:
        from mcpgen.runtime.serve.pipes import open_streams
    async with open_streams() as (reader, writer, *_):
        await server.run(reader, writer, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(serve(sys.argv[1:]))
