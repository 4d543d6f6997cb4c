"""What a listing costs a model."""

from ..model import Server
from ..runtime.common.values import json_text


def listing_tokens(server: Server) -> int:
    """An estimate for listing every tool: four ASCII characters to a token, or one of any other."""
    tools = [
        {"name": tool.name, "description": tool.description, "parameters": tool.listed_schema}
        for tool in server.offered
    ]
    text = json_text(tools)
    in_ascii = len(text.encode("ascii", errors="ignore"))
    return in_ascii // 4 + len(text) - in_ascii
