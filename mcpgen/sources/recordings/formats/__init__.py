"""The files that hold recorded calls, and how to tell them from their content."""

import re
from typing import Literal

import msgspec

Format = Literal["a HAR file", "a Postman collection", "a Postman environment", "curl commands"]
COMMENT = r"(?:#|::|(?i:@?rem\b|@echo off))[^\n]*"
CURL = r"(?:[$>] +)?curl(?:\.exe)?(?=\s)"
_CURL_FILE = re.compile(rf"(?:\s|{COMMENT})*+{CURL}")


def recorded_format(text: str) -> Format | None:
    if _CURL_FILE.match(text):
        return "curl commands"
    try:
        keys = msgspec.json.decode(text, type=dict[str, msgspec.Raw]).keys()
    except (msgspec.DecodeError, RecursionError):
        return None
    if keys & {"openapi", "swagger", "paths", "sources", "extends"}:
        return None
    if "log" in keys:
        return "a HAR file"
    if keys & {"item", "collection", "requests"}:
        return "a Postman collection"
    return "a Postman environment" if keys & {"values", "environment"} else None
