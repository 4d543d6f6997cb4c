"""Turns one source's operations into tools."""

from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from ..diagnostics import did_you_mean
from ..model import Operation, Source, Tool
from ..runtime.common.consent_arguments import with_consent_arguments
from ..runtime.common.listed_schema import MAX_LISTED_CHARS, list_schema
from ..runtime.common.values import json_text
from ..runtime.contract.base import Policy
from ..runtime.contract.details import Paging, ReplyRules
from ..runtime.contract.limits import Limits
from .arguments import ArgumentBuilder
from .arguments.added_parameters import with_added_parameters
from .arguments.etags import with_etags
from .arguments.results import result_arguments, with_result_arguments
from .assets import Assets
from .descriptions import describe, purpose, record_arguments
from .jobs import with_polls
from .limits import tool_budgets, tool_limits
from .matching import MatchedOperation, Matcher, deselection, keys_of, known_keys
from .merging import plan_merge, with_merge
from .reporting import Reporter
from .risks import as_write, reason_to_raise, warn_of_carrier
from .tool_names import pin_key
from .unmatched import report_unmatched

_CONSENT_ARGUMENTS_CHARS = 300
_CONFIRMATION_CHARS = 750


class ToolBuilder:
    def __init__(
        self, source: Source, reporter: Reporter, assets: Assets, describe_tool: str
    ) -> None:
        """`describe_tool` is that built-in tool's name in this server."""
        self.source = source
        self.reporter = reporter.under("sources", source.name)
        matcher = Matcher(source.config, known_keys(source.spec.operations))
        matched = map(matcher.match, source.spec.operations)
        self.operations = with_etags(
            [with_added_parameters(each, self.reporter) for each in matched]
        )
        self._overlay = reporter.overlay.config
        self._assets = assets
        self._describe_tool = describe_tool
        supplied = source.config.supplied_arguments()
        self._arguments = ArgumentBuilder(source.spec.definitions, supplied, self.reporter)

    def build(self, names: Mapping[str, str]) -> list[Tool]:
        """`names` are the tools' names, by `pin_key`."""
        definitions, reporter = self.source.spec.definitions, self.reporter
        merges = [
            plan_merge(each, self.operations, definitions, reporter) for each in self.operations
        ]
        operations = [
            merge.write if merge else matched
            for matched, merge in zip(self.operations, merges, strict=True)
        ]
        tools = [
            self._tool(matched, names[pin_key(self.source.name, matched.operation.key)])
            for matched in operations
        ]
        tools = with_polls(operations, tools, definitions, reporter)
        tools = list(map(self._with_raised_risk, operations, tools))
        tools = [
            with_merge(tool, merge, tools) if merge else tool
            for tool, merge in zip(tools, merges, strict=True)
        ]
        for matched, tool in zip(operations, tools, strict=True):
            warn_of_carrier(tool, matched, self.reporter)
        report_unmatched(self.source, self.operations, self.reporter)
        self._arguments.report_unknown()
        return tools

    def _tool(self, matched: MatchedOperation, name: str) -> Tool:
        operation, config, source = matched.operation, matched.config, self.source
        limits, policy = self._limits(matched), self._policy(matched)
        arguments = self._arguments.build(matched)
        room = MAX_LISTED_CHARS - _CONSENT_ARGUMENTS_CHARS
        own_arguments = result_arguments(matched, arguments.schema)
        schema = with_result_arguments(arguments.schema, own_arguments)
        listed = list_schema(schema, source.spec.definitions, room)
        if arguments.supplied and operation.binding:
            binding = structs.replace(operation.binding, supplied=arguments.supplied)
            operation = replace(operation, binding=binding)
        is_replacing = matched.risk != "read" and not config.merge
        record = record_arguments(operation, source.spec.definitions) if is_replacing else ()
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
                risk=matched.risk,
                policy=policy,
                limits=limits,
                describe_tool=None if listed.complete else self._describe_tool,
                may_clear=bool(record),
                result_arguments=own_arguments,
            ),
            icon=config.icon
            and self._assets.icon(config.icon, *self.reporter.keys, *matched.origin("icon")),
            risk=matched.risk,
            risk_reason="the overlay says so" if config.risk else operation.guess.reason,
            policy=policy,
            withheld=self._withheld(matched, policy),
            is_login=self._is_login(operation),
            job=bool(config.job),
            schema=schema,
            listed_schema=with_consent_arguments(listed.schema, policy),
            is_listed_whole=listed.complete,
            argument_rules=arguments.rules,
            reply_rules=self._reply_rules(matched, arguments.paging, own_arguments),
            record_arguments=record,
            limits=limits,
            budgets=tool_budgets(self._overlay.limits, source.config.limits, config.limits),
            checklist=self._checklist(matched, limits.max_chars),
        )

    def _with_raised_risk(self, matched: MatchedOperation, tool: Tool) -> Tool:
        reason = reason_to_raise(tool)
        if reason is None:
            return tool
        return replace(
            self._tool(as_write(matched, self._overlay.policy.write), tool.name),
            config=tool.config,
            risk_reason=reason,
            is_raised=True,
            withheld=tool.withheld,
            job=tool.job,
        )

    def _limits(self, matched: MatchedOperation) -> Limits:
        config = matched.config
        limits = tool_limits(self._overlay.limits, self.source.config.limits, config.limits)
        if config.job is True and config.limits.timeout is None:
            # A source's timeout is meant for calls that a host waits for.
            return structs.replace(limits, timeout=self._overlay.jobs.timeout)
        return limits

    def _policy(self, matched: MatchedOperation) -> Policy:
        by_risk: Policy = getattr(self._overlay.policy, matched.risk, "allow")
        policy = matched.config.policy or by_risk
        # A checklist travels with a confirmation.
        return "confirm" if matched.config.require and policy == "allow" else policy

    def _withheld(self, matched: MatchedOperation, policy: Policy) -> str | None:
        operation, config, risk = matched.operation, matched.config, matched.risk
        if self._is_login(operation):
            return "the server uses it to sign in"
        if reason := deselection(operation, risk, self.source.config):
            return reason
        if config.enabled is False:
            return "disabled in the overlay"
        if operation.opt_in and not config.enabled:
            return "off until the overlay enables it"
        if policy == "deny":
            return "its policy is deny" if config.policy else f"the policy for {risk} is deny"
        return None

    def _is_login(self, operation: Operation) -> bool:
        return not set(self.source.config.login_operations()).isdisjoint(keys_of(operation))

    def _reply_rules(
        self, matched: MatchedOperation, paging: Paging | None, arguments: tuple[str, ...]
    ) -> ReplyRules:
        tool, source = matched.config, self.source.config
        cap = tool.limits.max_items or source.limits.max_items or self._overlay.limits.max_items
        return ReplyRules(
            error_when=tool.error_when or source.error_when,
            error_message=tool.error_message or source.error_message,
            parse=tool.parse,
            select=tool.select,
            paging=paging if paging and self._may_page(matched) else tool.paging is not False,
            arguments=arguments,
            item_cap=cap if arguments else None,
        )

    def _may_page(self, matched: MatchedOperation) -> bool:
        keys = matched.origin("paging")
        if matched.risk != "read" and keys[1] in keys_of(matched.operation):
            message = f"paging would repeat {matched.operation.key}, whose risk is {matched.risk}"
            self.reporter.error("paged-write", message, "if it only reads, add `risk: read`", *keys)
        return matched.risk == "read"

    def _checklist(self, matched: MatchedOperation, max_chars: int) -> str:
        texts = self._assets.texts
        for name in matched.config.require:
            if name not in texts:
                fix = did_you_mean(name, texts, "add it under `resources` or `prompts`")
                message = f"no prompt or resource is named {name!r}"
                self.reporter.error("unknown-reading", message, fix, *matched.origin("require"))
        checklist = "\n\n".join(texts.get(name, "") for name in matched.config.require)
        if len(json_text(checklist)) > max_chars - _CONFIRMATION_CHARS:
            message = f"the required reading has {len(checklist)} characters, too many for a result"
            fix = "shorten it, or raise the tool's `limits.max_chars`"
            self.reporter.error("long-checklist", message, fix, *matched.origin("require"))
        return checklist
