"""`parse` and `select`, for replies whose content is wrapped."""

from typing import Any

from ...model import Tool
from ...runtime.common.paths import get_path
from ...runtime.common.web.paging_names import folded
from .findings import Findings
from .shapes import MESSAGE, OUTCOME, Keys, content_of, expression, names_content, unwrapped


def document_place(data: Any) -> Keys | None:
    """Where the reply's content stands, if it is a string that starts like JSON or XML."""
    keys, content = _content(data)
    is_document = isinstance(content, str) and content.lstrip("\ufeff \t\r\n")[:1] in tuple("{[<")
    return keys if is_document else None


def propose_parse(tool: Tool, place: Keys, parsed: Any, findings: Findings) -> bool:
    """`parsed` is the reply that came with `parse` on."""
    if not isinstance(get_path(parsed, place), dict | list):
        return False
    subject = expression(place) or "The reply"
    evidence = f"{subject} is a string that holds a whole document, and `parse` made it data."
    findings.propose(tool, "parse", True, evidence)
    return True


def propose_select(tool: Tool, data: Any, findings: Findings, *, detects_failure: bool) -> None:
    keys, content = _content(data)
    if tool.config.select or not keys or not isinstance(content, dict | list):
        return
    holder, parent = get_path(data, keys[:-1]), ".".join(keys[:-1])
    paths = (path.rpartition(".") for path in tool.operation.reply_fields or ())
    declared = {name: None for start, _, name in paths if start == parent}
    beside = {name: value for name, value in (declared | holder).items() if name != keys[-1]}
    if content_of(beside):
        return
    # Without the wrapper, a failure that nothing detects would look like an empty result.
    may_fail = any(OUTCOME.fullmatch(key) or MESSAGE.fullmatch(key) for key in map(folded, beside))
    if not detects_failure and (may_fail or keys[-1] == "data"):
        text = f"no failure was seen: state `error_when`, and then `select: {expression(keys)}`"
        findings.note(tool, text)
        return
    rest = f"only {', '.join(beside)}" if beside else "nothing"
    findings.propose(tool, "select", expression(keys), f"Beside it, the reply holds {rest}.")


def _content(data: Any) -> tuple[Keys, Any]:
    keys, inner = unwrapped(data)
    if isinstance(inner, dict) and len(content := content_of(inner)) == 1:
        ((name, value),) = content.items()
        if names_content(name):
            return (*keys, name), value
    return keys, inner
