"""Turns one source's operations into tools."""

from dataclasses import dataclass, replace
from functools import cached_property

from msgspec import Struct, structs

from ..config import Policy, Risk, ToolConfig
from ..diagnostics import did_you_mean
from ..model import Operation, Source, Tool
from ..runtime.common.consent_arguments import with_consent_arguments
from ..runtime.common.listed_schema import MAX_LISTED_CHARS, list_schema
from ..runtime.common.values import json_text
from .arguments import ArgumentTuner
from .assets import Assets
from .descriptions import describe, purpose
from .limits import tool_budgets, tool_limits
from .matching import (
    Entry,
    combined,
    deselection,
    entries_for,
    fits_glob,
    keys_of,
    selector_matches,
    shared_keys,
)
from .reporting import Reporter

_CONSENT_ARGUMENTS_CHARS = 300


@dataclass(frozen=True)
class Draft:
    """An operation with its overlay entries, before it has a name."""

    operation: Operation
    entries: list[Entry]
    config: ToolConfig

    @property
    def risk(self) -> Risk:
        return self.config.risk or self.operation.guess.risk

    def origin(self, key: str) -> tuple[str, str, str]:
        """Where the overlay gives this key of the tool."""
        entry = next(entry for entry in self.entries[::-1] if key in entry.config.model_fields_set)
        return "tools", entry.key, key


class SourceTools:
    def __init__(self, source: Source, reporter: Reporter, assets: Assets) -> None:
        self.source = source
        self.reporter = reporter.under("sources", source.name)
        self._overlay = reporter.overlay.config
        self._assets = assets
        self._known = frozenset(key for each in source.spec.operations for key in keys_of(each))
        supplied = source.config.supplied_arguments()
        self._tuner = ArgumentTuner(source.spec.definitions, supplied, self.reporter)

    @cached_property
    def drafts(self) -> list[Draft]:
        drafts = []
        for operation in self.source.spec.operations:
            entries = entries_for(operation, self.source.config, self._known)
            drafts.append(Draft(operation, entries, combined(operation, entries)))
        return drafts

    def tool(self, draft: Draft, name: str, describe_tool: str) -> Tool:
        operation, config, source = draft.operation, draft.config, self.source
        levels = (self._overlay.limits, source.config.limits, config.limits)
        limits, policy = tool_limits(*levels), self._policy(draft)
        if config.job is True and config.limits.timeout is None:
            # A source's timeout is meant for calls that a host waits for.
            limits["timeout"] = self._overlay.jobs.timeout
        arguments = self._tuner.tune(operation, config, draft.entries)
        room = MAX_LISTED_CHARS - _CONSENT_ARGUMENTS_CHARS
        listed = list_schema(arguments.schema, source.spec.definitions, room)
        reply = source.config.model_dump(include={"error_when", "error_message"}, exclude_none=True)
        reply |= config.model_dump(
            include={"error_when", "error_message", "select"}, exclude_none=True
        )
        if arguments.paging and self._may_page(draft):
            reply["paging"] = arguments.paging
        elif config.paging is False:
            reply["paging"] = False
        if arguments.supplied:
            binding = (
                structs.replace(operation.binding, supplied=tuple(arguments.supplied))
                if isinstance(operation.binding, Struct)
                else {**(operation.binding or {}), "supplied": arguments.supplied}
            )
            operation = replace(operation, binding=binding)
        return Tool(
            name=name,
            source=source.name,
            operation=operation,
            config=config,
            purpose=purpose(operation, config),
            description=describe(
                operation,
                config,
                schema=listed.schema,
                risk=draft.risk,
                policy=policy,
                limits=limits,
                describe_tool=None if listed.complete else describe_tool,
                definitions=source.spec.definitions,
            ),
            icon=config.icon
            and self._assets.icon(config.icon, *self.reporter.keys, *draft.origin("icon")),
            risk=draft.risk,
            risk_reason="the overlay says so" if config.risk else operation.guess.reason,
            policy=policy,
            withheld=self._withheld(draft, policy),
            is_login=self._is_login(operation),
            job={} if config.job else None,
            schema=arguments.schema,
            listed_schema=with_consent_arguments(listed.schema, policy),
            is_listed_whole=listed.complete,
            argument_rules=arguments.rules,
            reply_options=reply,
            limits=limits,
            budgets=tool_budgets(*levels),
            checklist=self._checklist(draft, limits["max_chars"]),
        )

    def report_unmatched(self) -> None:
        config, skipped = self.source.config, self.source.spec.skipped
        for key, keys in shared_keys(self.source.spec.operations, config).items():
            message = f"{key!r} names several operations: {', '.join(keys)}"
            self.reporter.error("ambiguous-operation", message, "use one of those", "tools", key)
        matched = {entry.key for draft in self.drafts for entry in draft.entries}
        for key in (key for key in config.tools if key not in matched):
            if lost := next((each for each in skipped if fits_glob(key, [each.key])), None):
                message = f"{lost.key} is skipped: {lost.reason}"
                self.reporter.warn("skipped-operation", message, "remove its entry", "tools", key)
            else:
                self._report_unknown(key, "tools", key)
        for section in ("include", "exclude"):
            for at, selector in enumerate(getattr(config, section)):
                if isinstance(selector, str) and fits_glob(
                    selector, (each.key for each in skipped)
                ):
                    continue
                if not any(
                    selector_matches(selector, each.operation, each.risk) for each in self.drafts
                ):
                    shown = (
                        selector
                        if isinstance(selector, str)
                        else selector.model_dump(exclude_none=True)
                    )
                    self._report_unknown(str(shown), section, at)
        for key in config.login_operations():
            if key not in self._known:
                fix = did_you_mean(key, self._known, "name an operation of the spec")
                self.reporter.error(
                    "unknown-operation", f"there is no operation {key!r}", fix, "auth"
                )
        self._tuner.report_unknown()

    def _report_unknown(self, shown: str, *keys: str | int) -> None:
        tables = {draft.operation.table or "" for draft in self.drafts}
        fix = did_you_mean(shown, sorted(self._known | tables), "remove it, or correct it")
        message = f"{shown!r} matches no operation of {self.source.config.spec_file}"
        self.reporter.lost("unknown-operation", message, fix, *keys)

    def _policy(self, draft: Draft) -> Policy:
        by_risk: Policy = getattr(self._overlay.policy, draft.risk, "allow")
        policy = draft.config.policy or by_risk
        # A checklist travels with a confirmation.
        return "confirm" if draft.config.require and policy == "allow" else policy

    def _withheld(self, draft: Draft, policy: Policy) -> str | None:
        operation, config = draft.operation, draft.config
        if self._is_login(operation):
            return "the server uses it to sign in"
        if reason := deselection(operation, draft.risk, self.source.config):
            return reason
        if config.enabled is False:
            return "disabled in the overlay"
        if operation.opt_in and not config.enabled:
            return "off until the overlay enables it"
        if policy == "deny":
            return "its policy is deny" if config.policy else f"the policy for {draft.risk} is deny"
        return None

    def _is_login(self, operation: Operation) -> bool:
        return not set(self.source.config.login_operations()).isdisjoint(keys_of(operation))

    def _may_page(self, draft: Draft) -> bool:
        keys = draft.origin("paging")
        if draft.risk != "read" and keys[1] in keys_of(draft.operation):
            message = f"paging would repeat {draft.operation.key}, whose risk is {draft.risk}"
            self.reporter.error("paged-write", message, "if it only reads, add `risk: read`", *keys)
        return draft.risk == "read"

    def _checklist(self, draft: Draft, max_chars: int) -> str:
        readings = self._assets.readings
        for name in draft.config.require:
            if name not in readings:
                fix = did_you_mean(name, readings, "add it under `resources` or `prompts`")
                message = f"no prompt or resource is named {name!r}"
                self.reporter.error("unknown-reading", message, fix, *draft.origin("require"))
        checklist = "\n\n".join(readings.get(name, "") for name in draft.config.require)
        if len(json_text(checklist)) > max_chars - 750:
            message = f"the required reading has {len(checklist)} characters, too many for a result"
            fix = "shorten it, or raise the tool's `limits.max_chars`"
            self.reporter.error("long-checklist", message, fix, *draft.origin("require"))
        return checklist
