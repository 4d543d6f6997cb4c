"""Logs go to stderr, masked, since stdout carries the protocol."""

import io
import logging
import sys
import traceback

from ..results.masking import Masker


class _MaskingFormatter(logging.Formatter):
    def __init__(self, masker: Masker) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._masker = masker

    def format(self, record: logging.LogRecord) -> str:
        return self._masker.log_line(super().format(record))

    def formatException(self, exc_info: "logging._SysExcInfoType") -> str:
        # An exception's text may quote a row or a reply, so only its type and its place are kept.
        kind, _, trace = exc_info
        return "".join(traceback.format_tb(trace)) + (kind.__name__ if kind else "")


def start_logging(masker: Masker) -> None:
    if isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_MaskingFormatter(masker))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("mcpgen").setLevel(logging.INFO)
