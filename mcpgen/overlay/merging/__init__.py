"""A tool's `merge`, checked against the operation that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from msgspec import UNSET, structs

from ...config.tools import Merge as StatedMerge
from ...diagnostics import did_you_mean
from ...model import Tool
from ...runtime.common.schemas import Definitions
from ...runtime.contract.details import Rules
from ..matching import MatchedOperation, keys_of
from ..reporting import Reporter
from .links import Link, links_between, read_argument
from .records import Record, record_of

_LOOSEST_FIRST = ("allow", "confirm", "approve", "deny")


@dataclass(frozen=True)
class MergePlan:
    read: MatchedOperation
    record: Record
    links: list[Link]
    write: MatchedOperation
    """With a schema that no longer requires what the read supplies."""
    reporter: Reporter


def plan_merge(
    write: MatchedOperation,
    siblings: Sequence[MatchedOperation],
    definitions: Definitions,
    reporter: Reporter,
) -> MergePlan | None:
    """None if the tool has no `merge`, or one with an error."""
    stated = write.config.merge
    if stated is None:
        return None
    stated = StatedMerge(read=stated) if isinstance(stated, str) else stated
    reporter = reporter.under(*write.origin("merge"))
    read = _read_for(write, stated.read, siblings, reporter)
    record = read and record_of(write.operation, read, stated.record, definitions, reporter)
    if not (read and record):
        return None
    links = links_between(read, record, stated.arguments, reporter)
    if links is None:
        return None
    record.warn_of_unread_fields(reporter)
    operation = record.relaxed([link.write_path for link in links])
    return MergePlan(read, record, links, replace(write, operation=operation), reporter)


def with_merge(tool: Tool, plan: MergePlan, siblings: Sequence[Tool]) -> Tool:
    read = next(each for each in siblings if each.operation.key == plan.read.operation.key)
    if tool.withheld is None:
        _check_is_callable(read, tool, plan.reporter)
    arguments = tuple(read_argument(link, read, plan.record.definitions) for link in plan.links)
    rules = tool.argument_rules
    for path in plan.record.argument_paths - {link.write_path for link in plan.links}:
        rules = _without_defaults(rules, path)
    return replace(tool, merge=plan.record.merge(read.name, arguments), argument_rules=rules)


def _read_for(
    write: MatchedOperation, key: str, siblings: Sequence[MatchedOperation], reporter: Reporter
) -> MatchedOperation | None:
    by_key = {name: each for each in siblings for name in keys_of(each.operation)}
    folded = {name.casefold(): each for name, each in by_key.items()}
    read = by_key.get(key) or folded.get(key.casefold())
    if read is None:
        fix = did_you_mean(key, by_key, "name an operation of the same source")
        reporter.error("unknown-operation", f"there is no operation {key!r}", fix)
    elif read.risk != "read":
        message = f"merging would first call {read.operation.key}, whose risk is {read.risk}"
        reporter.error("bad-merge", message, "if it only reads, give it `risk: read`")
    elif write.risk == "read":
        message = f"{write.operation.key} is a read, so it has nothing to merge"
        reporter.error("bad-merge", message, "put `merge` on the update")
    else:
        return read
    return None


def _check_is_callable(read: Tool, write: Tool, reporter: Reporter) -> None:
    if read.withheld or read.risk != "read":
        why = read.withheld or f"its risk is {read.risk}"
        message = f"{write.operation.key} must read with {read.operation.key}, and cannot: {why}"
        reporter.error("bad-merge", message, "offer that read, or remove `merge`")
    elif _LOOSEST_FIRST.index(read.policy) > _LOOSEST_FIRST.index(write.policy):
        message = f"{read.operation.key} has the policy {read.policy}, which merging would skip"
        reporter.error("bad-merge", message, f"give the update `policy: {read.policy}` too")


def _without_defaults(rules: Rules, path: tuple[str, ...]) -> Rules:
    """At the path and below it, a default would replace the record's own value."""
    changed = dict(rules)
    for name in rules.keys() & set(path[:1] or rules):
        rule = rules[name]
        default = rule.default if path[1:] else UNSET
        inner = _without_defaults(rule.fields, path[1:])
        changed[name] = structs.replace(rule, default=default, fields=inner)
    return changed
