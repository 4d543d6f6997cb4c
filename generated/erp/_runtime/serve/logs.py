"""Logs go to stderr, masked, since stdout carries the protocol."""

import io
import json
import logging
import sys
import traceback

from ..common.errors import ToolError
from ..common.values import json_text
from ..contract.names import LOG_VARIABLE
from ..results.masking import Masker
from ..system import debug_log
from ..system.environment import Environment

_LEVELS = ("debug", "info", "warning", "error")
_MAX_BODY_CHARS = 20_000


class _MaskingFormatter(logging.Formatter):
    def __init__(self, masker: Masker) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._masker = masker

    def format(self, record: logging.LogRecord) -> str:
        if isinstance(record.msg, debug_log.Entry):
            record.msg = self._entry_text(record.msg)
        return self._masker.log_line(super().format(record))

    def formatException(self, exc_info: "logging._SysExcInfoType") -> str:
        # An exception's text may quote a row or a reply, so only its type and its place are kept.
        kind, _, trace = exc_info
        return "".join(traceback.format_tb(trace)) + (kind.__name__ if kind else "")

    def _entry_text(self, entry: debug_log.Entry) -> str:
        lines, body = self._masker.message([entry.lines, entry.body], entry.arguments)
        if body is not None:
            # Masked in full before it is cut, since half of a secret would not be recognised.
            text = self._masker.log_line(body if isinstance(body, str) else json_text(body))
            rest = len(text) - _MAX_BODY_CHARS
            lines += [text[:_MAX_BODY_CHARS], *([f"({rest} more characters)"] if rest > 0 else [])]
        return printable("\n  ".join("\n".join(lines).splitlines()))


def printable(text: str) -> str:
    """Text from a caller or a service must not steer the terminal that shows it."""
    return "".join(
        char if char.isprintable() or char in "\n\t" else json.dumps(char)[1:-1] for char in text
    )


def start_logging(masker: Masker, environment: Environment) -> None:
    level = (environment.get(LOG_VARIABLE) or "info").lower()
    if level not in _LEVELS:
        message = f"{LOG_VARIABLE} is {level!r}, which is not one of {', '.join(_LEVELS)}."
        raise ToolError("not_configured", message)
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_MaskingFormatter(masker))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    # Libraries stay at WARNING: their debug lines quote whole messages.
    logging.getLogger("mcpgen").setLevel(level.upper())
