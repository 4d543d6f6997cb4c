"""`parse`: turns strings that hold a whole JSON or XML document into data."""

from collections.abc import Callable
from typing import Any

from ..common.values import MAX_NESTING, nests_too_deep, parse_json
from ..common.web.media import is_html_document
from ..common.web.xml import read_document


def parsed(data: Any, is_masked: Callable[[str], bool]) -> tuple[Any, tuple[str, ...]]:
    """The data, and warnings of what reading it dropped."""
    warnings: list[str] = []
    if isinstance(data, str):
        try:
            result = _document(data, warnings, is_masked)
        except ValueError as error:
            return data, (f"The reply looks like JSON or XML, and stays text: {error}.",)
    else:
        result = _with_documents(data, warnings, is_masked)
    if nests_too_deep(result):
        return data, (f"The reply stays as it came: it would nest over {MAX_NESTING} levels deep.",)
    return result, tuple(dict.fromkeys(warnings))


def _with_documents(node: Any, warnings: list[str], is_masked: Callable[[str], bool]) -> Any:
    if isinstance(node, dict):
        return {key: _with_documents(item, warnings, is_masked) for key, item in node.items()}
    if isinstance(node, list):
        return [_with_documents(item, warnings, is_masked) for item in node]
    try:
        return _document(node, warnings, is_masked) if isinstance(node, str) else node
    except ValueError:  # Inside a reply, ordinary text may start with a bracket too.
        return node


def _document(text: str, warnings: list[str], is_masked: Callable[[str], bool]) -> Any:
    trimmed = text.removeprefix("\ufeff").lstrip()
    if trimmed.startswith(("{", "[")):
        return parse_json(trimmed, warnings.append)
    if not trimmed.startswith("<") or is_html_document(trimmed):
        return text
    losses: list[str] = []
    # It is text by now, whatever encoding it declares.
    name, content = read_document(trimmed.encode(), "utf-8", losses.append)
    # Data leaves out the root's name, which is all that labels such a value, also for masks.
    if not isinstance(content, dict) or "#text" in content or is_masked(name):
        return text
    warnings += losses
    return content
