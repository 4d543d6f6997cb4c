"""What Windows needs done differently. pywin32 comes with the MCP SDK there."""

import sys

# ruff: noqa: E402
assert sys.platform == "win32"  # Elsewhere mypy skips the rest.

import asyncio
import contextlib
import msvcrt
import os
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pywintypes
import win32con
import win32file


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Waits until no other process or thread holds this lock file."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT)
    try:
        handle, start = msvcrt.get_osfhandle(file), pywintypes.OVERLAPPED()
        try:
            win32file.LockFileEx(handle, win32con.LOCKFILE_EXCLUSIVE_LOCK, 1, 0, start)
        except pywintypes.error as error:
            raise OSError(None, error.strerror, str(path), error.winerror) from error
        try:
            yield
        finally:
            win32file.UnlockFileEx(handle, 1, 0, start)
    finally:
        os.close(file)


class _Proactor(asyncio.IocpProactor):
    """asyncio closes the listening socket on any error in an accept, even a client's reset."""

    def accept(self, listener: socket.socket) -> asyncio.Future[Any]:
        return asyncio.ensure_future(self._accept_next(listener))

    async def _accept_next(self, listener: socket.socket) -> Any:
        while True:
            accepted = super().accept(listener)  # An error here is the listener's own.
            with contextlib.suppress(OSError):
                return await accepted


def new_event_loop() -> asyncio.AbstractEventLoop:
    return asyncio.ProactorEventLoop(_Proactor())
