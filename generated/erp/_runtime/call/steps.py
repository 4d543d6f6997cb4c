"""The steps of a call, in order. Each takes only the type that the step before it gives.

    ToolCall -> Allowed -> Validated -> PreparedCall -> AdmittedCall
             -> Reply -> Answered -> Paged -> Fetched -> Result

Every request to an upstream goes this way, also a next page, a job's and a poll.
`Reporter.answer` runs around it all, to mask errors and write the audit line.
Huge replies take turns from `Answered` on, so each way out of the steps ends the call's turn.
"""

from dataclasses import dataclass

from ..common.errors import ToolError, too_deep
from ..guards.arguments import validate
from ..guards.consent import Consent
from ..guards.dispatch import Dispatcher
from ..model.context import Result
from ..model.stages import AdmittedCall, Answered, Fetched, LastCheck, PreparedCall
from ..model.tool_call import ToolCall
from ..results.paging.pager import Pager
from ..results.stored import Results
from ..results.wanted import wanted_by
from ..system.big_replies import end_turn
from ..system.environment import Environment
from .preparing import Preparer
from .registry import ToolRegistry
from .replies import Replies


class _Ending:
    """Around each way through the steps that send."""

    def __init__(self, admitted: AdmittedCall) -> None:
        self._admitted = admitted

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        end_turn()
        # One level of XML can make several of data, and a hook or a driver can give any depth.
        if kind is RecursionError and self._admitted.call.sent:
            raise too_deep(self._admitted.tool_call.http_status) from None


@dataclass(frozen=True, kw_only=True)
class Steps:
    registry: ToolRegistry
    environment: Environment
    preparer: Preparer
    consent: Consent
    dispatcher: Dispatcher
    replies: Replies
    pager: Pager
    results: Results

    async def prepare(self, tool_call: ToolCall) -> PreparedCall:
        """A dry run ends here."""
        allowed = self.registry.allow(tool_call)  # roles, scopes
        if merge := allowed.tool.details.merge:
            self.registry.find_callable(merge.read, tool_call.context.caller)
        validated = validate(allowed, self.environment)  # schema, the overlay's `params`
        return await self.preparer.prepare(validated)  # before_call, the request

    async def admit(self, tool_call: ToolCall) -> AdmittedCall:
        """A job is stored here, and starts again from the top when its turn comes."""
        end_turn()  # No huge reply should wait for the hooks or the upstream of a further page.
        return await self.consent.admit(await self.prepare(tool_call))  # confirm, approve

    async def fetch(self, admitted: AdmittedCall, check: LastCheck | None = None) -> Fetched:
        """Exports, resources and the calls of extra tools end here, untrimmed."""
        with _Ending(admitted):
            return await self._fetch(admitted, check)

    async def gather(self, admitted: AdmittedCall, check: LastCheck | None = None) -> Fetched:
        """A job ends here."""
        with _Ending(admitted):
            return await self._gather(admitted, check)

    async def finish(self, admitted: AdmittedCall, start: int = 0) -> Result:
        with _Ending(admitted):
            fetched = await self._gather(admitted, None)
            fetched.reply.data = fetched.reply.file = None  # Storing needs the memory.
            return await self.results.present(fetched, start)  # trim, store

    async def _send(self, admitted: AdmittedCall, check: LastCheck | None) -> Answered:
        if merge := admitted.tool.details.merge:
            from .merging import Merger

            reply = await Merger(self).send(merge, admitted, check)  # the read, then as below
        else:
            reply = await self.dispatcher.send(admitted, check)  # rate, slot, breaker, backend
        return await self.replies.read(admitted, reply)  # parse, error_when, after_call

    async def _fetch(self, admitted: AdmittedCall, check: LastCheck | None) -> Fetched:
        try:
            answered = await self._send(admitted, check)
        except ToolError as error:
            paged = await self.pager.end_at(admitted, error, self._other_page)
        else:
            paged = await self.pager.find_next(answered, self._other_page)  # where `more` leads
        return await self.replies.mask(paged)  # select, masks, result_fields

    async def _gather(self, admitted: AdmittedCall, check: LastCheck | None) -> Fetched:
        fetched = await self._fetch(admitted, check)
        if max_items := wanted_by(admitted.tool_call).max_items:  # result_limit
            from ..results.paging.joining import gathered

            return await gathered(fetched, max_items, self._next_page)
        return fetched

    async def _other_page(self, tool_call: ToolCall) -> Answered:
        return await self._send(await self.admit(tool_call), None)

    async def _next_page(self, tool_call: ToolCall) -> Fetched:
        return await self._fetch(await self.admit(tool_call), None)
