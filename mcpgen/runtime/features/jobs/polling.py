"""Follows an upstream that is asynchronous itself: one submit, then polls until it is done."""

import asyncio
import time
from dataclasses import replace
from urllib.parse import unquote, urlsplit

import msgspec

from ...common.errors import ToolError, outcome_unknown
from ...common.paths import with_path
from ...contract.catalog import PolledJob
from ...contract.names import LINK_ROOTS
from ...contract.requests import Arguments
from ...model.reply import Reply
from ...model.stages import Page
from ...model.tool_call import Admission, Continuation, ToolCall
from ...results.expressions import evaluate, is_true
from .run import Run, may_pass

_FIRST_PAUSE = 0.5


class _Submitted(msgspec.Struct):
    """A polled job's checkpoint."""

    arguments: Arguments
    give_up_at: float


class Polling:
    def __init__(
        self, run: Run, tool_call: ToolCall, options: PolledJob, admission: Admission
    ) -> None:
        """`admission` is that of the polls."""
        self._run = run
        self._tool_call = tool_call
        self._options = options
        self._continues = Continuation(admission)

    async def submit_and_poll(self) -> Page:
        run, options = self._run, self._options
        submitted = msgspec.convert(await run.checkpoint(), _Submitted | None)
        if submitted is None:
            arguments = self._linked_arguments((await run.send(self._tool_call)).reply)
            submitted = _Submitted(arguments, time.time() + options.timeout)
            await run.save(submitted)
        pause = _FIRST_PAUSE
        while True:
            await asyncio.sleep(min(pause, options.every))
            pause = min(pause * 2, options.every)
            # Even after the time is up, as after a long stop of the server, one poll is made.
            if page := await self._poll(submitted.arguments):
                return page
            if time.time() > submitted.give_up_at:
                cause = f"it was not done after {options.timeout:g} s."
                raise self._lost_track(ToolError("timeout", cause), submitted.arguments)

    async def _poll(self, arguments: Arguments) -> Page | None:
        options = self._options
        try:
            fetched = await self._run.read(
                self._tool_call, options.poll, arguments, self._continues
            )
            # The reply as it came, since masks and `select` may hide what the conditions look at.
            data, page = fetched.reply.data, fetched.page
            has_failed = options.failed_when and is_true(evaluate(options.failed_when, data))
            is_done = is_true(evaluate(options.done_when, data))
        except ToolError as error:
            if may_pass(error):
                return None
            raise self._lost_track(error, arguments) from error
        if has_failed:
            raise ToolError("upstream_error", "The service says the work failed.", body=page.data)
        if not is_done:
            self._run.progress = "The service has accepted the work and is not done yet."
            return None
        if page.cursor is None:
            return page
        warning = f"This is only the first page of {options.poll}."
        return replace(page, cursor=None, warnings=(*page.warnings, warning))

    def _linked_arguments(self, reply: Reply) -> Arguments:
        headers = {name.lower(): value for name, value in reply.headers.items()}
        location = headers.get("operation-location") or headers.get("location") or ""
        location_id = unquote(urlsplit(location).path.rstrip("/").rpartition("/")[2]) or None
        given = (reply.data, self._tool_call.arguments, headers, location_id)
        roots = dict(zip(LINK_ROOTS, given, strict=True))
        arguments: Arguments = {}
        for link in self._options.arguments:
            try:
                value = evaluate(link.expression, roots)
                if value is None:
                    message = f"its answer has nothing at {link.expression}."
                    raise ToolError("upstream_error", message, body=reply.data)
            except ToolError as error:
                raise self._lost_track(error, None) from error
            as_text = link.text and type(value) is int
            arguments = with_path(arguments, link.path, str(value) if as_text else value)
        return arguments

    def _lost_track(self, error: ToolError, arguments: Arguments | None) -> ToolError:
        cause = "The service accepted the work, but it cannot be followed to its end: "
        details = error.details | {"poll_arguments": arguments}
        if self._run.job.is_write:
            return outcome_unknown(cause + error.message, **details)
        return ToolError(error.code, cause + error.message, **details)
