"""One JSON line for each call, and one more before a write is sent."""

import asyncio
import contextlib
import glob
import logging
import os
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from ..common.abbreviation import abbreviate
from ..common.errors import ToolError
from ..common.values import encode_json
from ..contract.audit import AuditLine, audit_time
from ..contract.settings import Settings
from ..model.context import Result
from ..model.tool_call import ToolCall
from ..results.masking import Masker
from ..system.environment import Environment
from .audit_summary import change_summary, result_summary

if sys.platform != "win32":
    import fcntl

FORMAT = 1
_MAX_ARGUMENT_CHARS = 16_000
_MAX_SUMMARY_CHARS = 1000
_APPEND = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_log = logging.getLogger("mcpgen")


class Audit:
    def __init__(
        self,
        settings: Settings,
        folder: Path,
        environment: Environment,
        masker: Masker,
        observe: Callable[[AuditLine], None] | None,
    ) -> None:
        """`observe` is given the line of every finished call."""
        self._server = settings.name
        self._options = settings.audit
        self._folder = folder
        self._environment = environment
        self._masker = masker
        self._path: Path | None = None
        self._failing = False
        self._observe = observe

    def answered(self, tool_call: ToolCall, result: Result) -> None:
        if result.audited:
            self.finished(tool_call, *result.audited)
        elif tool_call.change:
            self.finished(tool_call, "ok", change_summary(tool_call.change, self._masker))
        else:
            status = "dry_run" if tool_call.context.dry_run else "ok"
            self.finished(tool_call, status, result_summary(result))

    def finished(
        self, tool_call: ToolCall, status: str, summary: str, problems: list[str] | None = None
    ) -> None:
        line = self._line(tool_call, status, summary)
        if problems:
            line = msgspec.structs.replace(line, argument_errors=problems)
        if self._observe:
            self._observe(line)
        self._try_to_append(line)

    def decided(self, decision: ToolCall, risk: str, status: str, requester: str) -> None:
        """Records who approved or rejected a request."""
        line = self._line(decision, status, f"decided the request of {requester}")
        self._try_to_append(msgspec.structs.replace(line, risk=risk))

    def _try_to_append(self, line: AuditLine) -> None:
        try:
            self._append(line)
            self._failing = False
        except (OSError, ToolError) as error:
            if not self._failing:
                _log.error("Cannot write the audit file: %s", error)
            self._failing = True

    async def sending(self, tool_call: ToolCall) -> None:
        """Puts a write on disk before it leaves, or refuses it."""
        line = self._line(tool_call, "sending", "about to be sent")
        try:
            await asyncio.to_thread(self._append, line, sync=True)
        except OSError as error:
            message = f"The audit file cannot be written ({error.strerror}), so nothing was sent."
            raise ToolError("unavailable", f"{message} Tell the user.") from error

    def _line(self, tool_call: ToolCall, status: str, summary: str) -> AuditLine:
        call_context = tool_call.context
        arguments = self._masker.message(tool_call.arguments, tool_call.quoted)
        parent = call_context.trace_headers.get("traceparent")
        return AuditLine(
            format=FORMAT,
            time=audit_time(datetime.now(UTC)),
            server=self._server,
            tool=tool_call.name[:128],
            risk=tool_call.tool.risk if tool_call.tool else None,
            request_id=tool_call.request_id,
            user=call_context.caller.user,
            session=call_context.session,
            arguments=abbreviate(arguments, _MAX_ARGUMENT_CHARS),
            status=status,
            http_status=tool_call.http_status,
            duration_ms=round((time.monotonic() - tool_call.started) * 1000, 3),
            summary=summary[:_MAX_SUMMARY_CHARS],
            consent=tool_call.consent,
            trace_id=parent[3:35] if parent else None,
        )

    def _append(self, line: AuditLine, *, sync: bool = False) -> None:
        # Opened for each line: another process may rotate the file, which Windows allows only
        # while it is closed.
        path = self._path = self._path or self._folder / self._environment.expand(
            self._options.file
        )
        data = encode_json(line) + b"\n"
        try:
            size = _write(path, data, sync=sync)
        except FileNotFoundError:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            size = _write(path, data, sync=sync)
        if size > self._options.max_megabytes * 1_000_000:
            self._rotate(path)

    def _rotate(self, path: Path) -> None:
        stamp = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%f")
        # Another process may have it open, or get there first.
        with contextlib.suppress(OSError), _alone_with(path):
            path.rename(path.with_stem(f"{path.stem}.{stamp}"))
            older = sorted(path.parent.glob(f"{glob.escape(path.stem)}.????????T*{path.suffix}"))
            for expired in older[: -self._options.keep]:
                expired.unlink()


def _write(path: Path, data: bytes, *, sync: bool) -> int:
    """Returns the file's size."""
    file = None
    try:
        with _alone_with(path):
            file = os.open(path, _APPEND, 0o600)
            _flock(file, held=True)
            size = os.lseek(file, 0, os.SEEK_END)
            if size and _ends_torn(file):
                data = b"\n" + data
            size += len(data)
            while data:
                data = data[os.write(file, data) :]
        if sync:
            _flock(file, held=False)  # Otherwise closing does it.
            os.fsync(file)
        return size
    finally:
        if file is not None:
            os.close(file)


def _flock(file: int, *, held: bool) -> None:
    """Without it, a line that another writer has half written would look torn."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(file, fcntl.LOCK_EX if held else fcntl.LOCK_UN)


def _ends_torn(file: int) -> bool:
    """A full disk or a killed process can leave half a line, which would spoil the next one."""
    os.lseek(file, -1, os.SEEK_END)
    return os.read(file, 1) != b"\n"


def _alone_with(path: Path) -> contextlib.AbstractContextManager[None]:
    """On Windows an append is a seek and then a write, so two writers overwrite each other."""
    if sys.platform == "win32":
        from ..system.windows import locked

        return locked(path.with_name(f"{path.name}.lock"))
    return contextlib.nullcontext()
