"""What a build does with a risk that a closer reading proposes, where the overlay states none.

It never lowers a guard and never takes a tool from anyone, so all it can do is raise a read to
write. The rest is for `init` to propose.
"""

from dataclasses import replace

from ..config import Policy
from ..model import Tool
from .source_tools import Draft, SourceTools


def with_raised_risk(
    tool: Tool, maker: SourceTools, draft: Draft, write_policy: Policy, describe_tool: str
) -> Tool:
    proposal = draft.operation.proposal
    if not proposal or proposal.risk == "read" or tool.risk != "read" or draft.config.risk:
        return tool
    # Only a read may be repeated, so by asking for that the overlay says that it is one.
    if tool.is_polled or tool.reply_options.get("paging"):
        return tool
    # `write: deny` was not written to withhold this tool, so it asks instead.
    policy = draft.config.policy or ("confirm" if write_policy == "deny" else write_policy)
    config = draft.config.model_copy(update={"risk": "write", "policy": policy})
    return replace(
        maker.tool(replace(draft, config=config), tool.name, describe_tool),
        config=tool.config,
        risk_reason=proposal.reason,
        is_raised=True,
        withheld=tool.withheld,
        job=tool.job,
    )


def warn_of_carrier(tool: Tool, maker: SourceTools, draft: Draft) -> None:
    proposal = draft.operation.proposal
    if not proposal or not proposal.carries_requests or tool.withheld or tool.risk == "danger":
        return
    if not any(entry.exact and entry.config.risk for entry in draft.entries):
        message = f"{draft.operation.key} is offered as a {tool.risk}, but {proposal.reason}"
        fix = "state `risk: danger` for it, or the lower risk that you accept"
        maker.reporter.warn("carries-requests", message, fix)
