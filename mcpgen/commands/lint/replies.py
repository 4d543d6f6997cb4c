"""Masks and expressions, against the fields that the specs describe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import jmespath

from ...diagnostics import Diagnostic, did_you_mean
from ...model import Tool
from ...overlay.masks import unmatched_masks
from ...phrases import listed
from ...runtime.contract.details import Paging
from .subject import Subject

_PASSING_ON = ("identity", "current", "index", "slice")
_CHAINS = ("subexpression", "index_expression", "projection", "pipe", "flatten")


def check_masks(subject: Subject) -> Iterator[Diagnostic]:
    """Also those of which a build only makes a note."""
    for finding in unmatched_masks(subject.server, subject.documents):
        yield replace(finding, severity="warning")


def check_selects(subject: Subject) -> Iterator[Diagnostic]:
    for tool in subject.server.offered:
        for path, fix in _missing_fields(tool, tool.config.select).items():
            said = f"selects {path}, which its reply does not have"
            yield subject.finding("error", "unmatched-select", tool, said, fix, "select")


def check_paging(subject: Subject) -> Iterator[Diagnostic]:
    """Its paths are also tried on what `select` gives, which no spec describes."""
    for tool in subject.server.offered:
        paging = tool.reply_rules.paging
        if not isinstance(paging, Paging) or tool.config.select:
            continue
        for expression in (paging.items, paging.next, paging.total, paging.has_more):
            for path, fix in _missing_fields(tool, expression).items():
                if path != "headers":
                    said = f"pages by {path}, which its reply does not have"
                    yield subject.finding("warning", "unmatched-paging", tool, said, fix, "paging")


def check_error_rules(subject: Subject) -> Iterator[Diagnostic]:
    """Only a warning, since many specs describe no failure. One reply with the field is enough."""
    for key in ("error_when", "error_message"):
        users: dict[tuple[str, str], list[Tool]] = {}
        for tool in subject.server.offered:
            if (rule := getattr(tool.reply_rules, key)) and tool.operation.reply_fields:
                users.setdefault((tool.source, rule), []).append(tool)
        for (source, rule), tools in users.items():
            first, *others = (_missing_fields(tool, rule) for tool in tools)
            is_own = getattr(tools[0].config, key)
            place = (
                subject.place(tools[0], key) if is_own else subject.locate("sources", source, key)
            )
            for path, fix in first.items():
                if all(path in other for other in others):
                    message = f"`{key}` reads {path}, which no reply in the spec has"
                    yield Diagnostic("warning", "unmatched-error-rule", message, place, fix)


def _missing_fields(tool: Tool, expression: str | None) -> dict[str, str]:
    """Each path that the expression reads and the reply lacks, with a fix."""
    if not (expression and tool.operation.reply_fields):
        return {}
    walk = _Walk(tool.operation.reply_fields)
    walk.follow(jmespath.compile(expression).parsed, "")
    fixes = {}
    for prefix, name in walk.missing:
        known = walk.names_under(prefix)
        fixes[prefix + name] = did_you_mean(name, known, f"choose among {listed(known)}")
    return fixes


class _Walk:
    """Follows an expression through a reply's dotted paths. None is a place nobody described."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._fields = fields
        self.missing: list[tuple[str, str]] = []

    def names_under(self, prefix: str) -> list[str]:
        return [path.removeprefix(prefix) for path in self._fields if self._is_under(path, prefix)]

    def follow(self, node: Any, prefix: str | None) -> str | None:
        kind, children = node["type"], node["children"]
        if prefix is None or kind in _PASSING_ON:
            return prefix
        if kind == "field":
            return self._field(node["value"], prefix)
        if kind in _CHAINS:
            for child in children:
                prefix = self.follow(child, prefix)
            return prefix
        if kind == "filter_projection":
            items = self.follow(children[0], prefix)
            self.follow(children[2], items)
            return self.follow(children[1], items)
        if kind == "or_expression":
            # `a || b` allows for either being absent.
            walks = [_Walk(self._fields) for _ in children]
            for walk, child in zip(walks, children, strict=True):
                walk.follow(child, prefix)
            self.missing += walks[0].missing if all(walk.missing for walk in walks) else []
        elif kind != "expref":
            for child in children[:1] if kind == "value_projection" else children:
                self.follow(child, prefix)
        return None

    def _field(self, name: str, prefix: str) -> str | None:
        if prefix + name in self._fields:
            return f"{prefix}{name}."
        if self.names_under(prefix):
            self.missing.append((prefix, name))
        return None

    @staticmethod
    def _is_under(path: str, prefix: str) -> bool:
        return path.startswith(prefix) and "." not in path.removeprefix(prefix)
