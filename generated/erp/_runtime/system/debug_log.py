"""What backends send and receive, logged when MCPGEN_LOG is `debug`.

The log's formatter, in serve/logs.py, applies the server's masks to each entry.
"""

import logging
from typing import Any, NamedTuple

logger = logging.getLogger("mcpgen.wire")


class Entry(NamedTuple):
    lines: list[str]
    body: Any
    """Text, or JSON data."""
    arguments: dict[str, Any]
    """The call's own. A masked one may stand anywhere in a request, such as in its path."""


def is_on() -> bool:
    return logger.isEnabledFor(logging.DEBUG)


def write(lines: list[str], body: Any, arguments: dict[str, Any]) -> None:
    logger.debug(Entry(lines, body, arguments))
