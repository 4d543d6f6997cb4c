"""Tools and results in MCP's own shapes."""

import base64
from typing import Any
from urllib.parse import quote

from ...contract.names import RISK
from ...model.context import Result
from ...model.reply import Attachment
from ...model.tool import Tool
from .host import Context

# Given structuredContent, these hosts show the model nothing else.
_ONLY_STRUCTURED = ("claude-code", "codex-mcp-client")
# The image types that models take. A host fails the whole request on any other.
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")


def listed_tool(tool: Tool) -> dict[str, Any]:
    entry = tool.entry
    listed: dict[str, Any] = {
        "name": tool.name,
        "description": entry.description,
        "inputSchema": entry.input_schema,
        "annotations": {
            "readOnlyHint": tool.risk == "read",
            # False would promise that the tool only adds, and a write may overwrite.
            "destructiveHint": tool.risk != "read",
        },
    }
    if tool.risk != "read":
        listed["_meta"] = {RISK: tool.risk}
    if entry.title:
        listed["title"] = entry.title
    if entry.icon:
        listed["icons"] = [{"src": entry.icon}]
    return listed


def tool_result(result: Result, context: Context) -> dict[str, Any]:
    fields = {
        "resultType": "complete",
        "content": [{"type": "text", "text": result.text}, *map(_content, result.attachments)],
        "structuredContent": result.value,
        "isError": result.is_error,
    }
    client = context.session.client_params
    if result.attachments and client and client.client_info.name in _ONLY_STRUCTURED:
        del fields["structuredContent"]
    return fields


def _content(attachment: Attachment) -> dict[str, Any]:
    encoded = base64.b64encode(attachment.content).decode()
    if attachment.media_type in _IMAGE_TYPES:
        return {"type": "image", "data": encoded, "mimeType": attachment.media_type}
    uri = f"attachment:///{quote(attachment.name or 'file', safe='')}"
    resource = {"uri": uri, "mimeType": attachment.media_type, "blob": encoded}
    return {"type": "resource", "resource": resource}
