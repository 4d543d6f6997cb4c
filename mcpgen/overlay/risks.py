"""What a build does with a risk that a closer reading proposes, where the overlay states none.

It never lowers a guard and never takes a tool from anyone, so all it can do is raise a read to
write. The rest is for `init` to propose.
"""

from dataclasses import replace

from ..model import Tool
from ..runtime.contract.base import Policy
from ..runtime.contract.details import Paging
from .matching import MatchedOperation
from .reporting import Reporter


def reason_to_raise(tool: Tool) -> str | None:
    """Why a tool that was guessed to be a read is built as a write, if it is."""
    proposal = tool.operation.proposal
    if not proposal or proposal.risk == "read" or tool.risk != "read" or tool.config.risk:
        return None
    # Only a read may be repeated, so by asking for that the overlay says that it is one.
    is_repeated = tool.is_polled or isinstance(tool.reply_rules.paging, Paging)
    return None if is_repeated else proposal.reason


def as_write(matched: MatchedOperation, write_policy: Policy) -> MatchedOperation:
    # `write: deny` was not written to withhold this tool, so it asks instead.
    policy = matched.config.policy or ("confirm" if write_policy == "deny" else write_policy)
    config = matched.config.model_copy(update={"risk": "write", "policy": policy})
    return replace(matched, config=config)


def warn_of_carrier(tool: Tool, matched: MatchedOperation, reporter: Reporter) -> None:
    proposal = tool.operation.proposal
    if not proposal or not proposal.carries_requests or tool.withheld or tool.risk == "danger":
        return
    if not any(entry.exact and entry.config.risk for entry in matched.entries):
        message = f"{tool.operation.key} is offered as a {tool.risk}, but {proposal.reason}"
        fix = "state `risk: danger` for it, or the lower risk that you accept"
        reporter.warn("carries-requests", message, fix)
