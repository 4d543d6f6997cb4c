"""`error_when`, from a service's replies that succeed in HTTP and report a failure."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...model import Tool
from ...runtime.common.web.paging_names import folded
from .findings import Findings
from .shapes import MESSAGE, OUTCOME, Keys, content_of, expression, is_empty, unwrapped

_CODE = re.compile(r"(?i)-?[0-9]{1,6}|[sefyn]|true|false|ok|success|error|fail(ed|ure)?")
"""The only values that evidence and expressions quote."""
_GOOD = re.compile(r"(?i)0+|2[0-9][0-9]|[sy]|true|ok|success")


@dataclass(frozen=True)
class _Wrapper:
    tool: Tool
    place: Keys
    fields: dict[str, Any]

    @property
    def has_content(self) -> bool:
        return not all(map(is_empty, content_of(self.fields).values()))

    @property
    def message(self) -> str | None:
        said = (name for name, value in self.fields.items() if value and not is_empty(value))
        return next((name for name in said if MESSAGE.fullmatch(folded(name))), None)


def learn_failures(replies: Sequence[tuple[Tool, Any]], findings: Findings) -> set[str]:
    """`replies` are one source's. Gives the names of the tools that got an `error_when`."""
    found = (_Wrapper(tool, *unwrapped(data)) for tool, data in replies)
    wrappers = [each for each in found if isinstance(each.fields, dict)]
    good = [each for each in wrappers if each.has_content]
    bad = [each for each in wrappers if not each.has_content]
    proposed: set[str] = set()
    for own in wrappers:
        tool = own.tool
        if tool.reply_rules.error_when or tool.name in proposed or _is_record(own):
            continue
        records = [each for each in good if each.tool is tool and _is_record(each)]
        taken = {name for record in records for name in record.fields}
        for failure in bad:
            # Another read's failure counts only if this one's reply has the same field.
            names = [name for name in failure.fields if failure.tool is tool or name in own.fields]
            rules = (_rule(name, failure, good) for name in names if name not in taken)
            if rule := next(filter(None, rules), None):
                # The wrapper of a SOAP reply has its operation's name.
                place = failure.place if failure.tool is tool else own.place
                _propose(tool, place, failure, rule, findings)
                proposed.add(tool.name)
                break
    return proposed


@dataclass(frozen=True)
class _Rule:
    field: str
    condition: str
    """With `{0}` for the field."""
    seen: str


def _is_record(wrapper: _Wrapper) -> bool:
    """An order's own `status` or `code` says nothing of the call."""
    content = content_of(wrapper.fields)
    has_parts = any(isinstance(value, dict | list) for value in content.values())
    return "id" in map(folded, content) or (
        len(content) > 1 and not has_parts and wrapper.has_content
    )


def _rule(name: str, failure: _Wrapper, good: list[_Wrapper]) -> _Rule | None:
    key, value = folded(name), failure.fields[name]
    usual = [each.fields[name] for each in good if name in each.fields and not _is_record(each)]
    if key in ("error", "errors"):
        is_telling = good and value and not any(usual)
        return _Rule(name, "{0} && {0} != `0`" if usual else "{0}", "set") if is_telling else None
    if not OUTCOME.fullmatch(key) or value in usual or not _CODE.fullmatch(str(value)):
        return None
    shown = json.dumps(value)
    if re.fullmatch("(?i)false|error|fail(ed|ure)?", str(value)):
        return _Rule(name, f"{{0}} == {_literal(value)}", shown)
    codes = {_literal(each) for each in usual}
    is_plain = all(_CODE.fullmatch(str(each)) for each in usual)
    if len(codes) != 1 or not is_plain or _GOOD.fullmatch(str(value)) or not failure.message:
        return None
    # A reply without the field is no failure.
    condition = f"{{0}} != `null` && {{0}} != {codes.pop()}"
    return _Rule(name, condition, f"{shown}, where replies with data have {json.dumps(usual[0])}")


def _literal(value: Any) -> str:
    return f"'{value}'" if isinstance(value, str) else f"`{json.dumps(value)}`"


def _propose(tool: Tool, place: Keys, failure: _Wrapper, rule: _Rule, findings: Findings) -> None:
    origin = f"A reply to {failure.tool.operation.key}"
    evidence = f"{origin} came as a success, with no data and {rule.field} {rule.seen}."
    condition = rule.condition.format(expression((*place, rule.field)))
    findings.propose(tool, "error_when", condition, evidence)
    if failure.message and not tool.reply_rules.error_message:
        message = expression((*place, failure.message))
        findings.propose(tool, "error_message", message, "That reply had its message there.")
