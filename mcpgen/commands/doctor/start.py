"""Starts a server as a desktop host does, and says why that failed."""

import asyncio
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mcp import Client, StdioServerParameters
from mcp.client.stdio import get_default_environment, stdio_client

from ...folder import ServerFolder

_SECONDS = 60
_FRAME = re.compile(r'^\W*File "(.+)", line (\d+)', re.MULTILINE)
_MISSING_MODULE = re.compile(r"No module named '([^'.]+)")


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "failed"]
    subject: str
    message: str
    fix: str = ""


@dataclass(frozen=True)
class Launch:
    """A host's entry. It runs in another folder, with next to nothing of the shell's variables."""

    command: str
    args: Sequence[str]
    env: Mapping[str, str]

    def run(self, *args: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [self.command, *args],
            env={**get_default_environment(), **self.env},
            cwd=Path.cwd().anchor,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
        )

    def install(self, *requirements: str) -> str:
        return " ".join([f'"{self.command}" -m pip install', *(f'"{r}"' for r in requirements)])


def check_start(server: ServerFolder, launch: Launch) -> Finding:
    parameters = StdioServerParameters(
        command=launch.command, args=list(launch.args), env=dict(launch.env), cwd=Path.cwd().anchor
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:

        async def count_tools() -> int:
            async with Client(stdio_client(parameters, errlog=log)) as client:
                return len((await client.list_tools()).tools)

        try:
            count = asyncio.run(asyncio.wait_for(count_tools(), _SECONDS))
        except TimeoutError:
            fix = "look for code in hooks.py that waits while it is imported"
            return Finding("failed", "start", f"the server was silent for {_SECONDS} seconds", fix)
        except Exception:
            log.seek(0)
            return explain_crash("start", log.read(), server, launch)
    return Finding("ok", "start", f"the server lists {count} tools")


def explain_crash(subject: str, log: str, server: ServerFolder, launch: Launch) -> Finding:
    lines = log.strip().splitlines() or ["the server ended without a message"]
    last_frame = max((at for at, line in enumerate(lines) if _FRAME.match(line)), default=-1)
    # An exception's text may take several lines, of which the first names it.
    causes = [line for line in lines[last_frame + 1 :] if line[:1].strip()] or lines
    cause = causes[0] if last_frame >= 0 else causes[-1]
    hooks = (server.path / "hooks.py").resolve()
    places = [line for file, line in _FRAME.findall(log) if Path(file).resolve() == hooks]
    message = f"{hooks}:{places[-1]}: {cause}" if places else cause.removeprefix("error: ")
    if module := _MISSING_MODULE.search(cause):
        fix = f"install the package that provides it, such as {launch.install(module[1])}"
    elif places:
        fix = "correct hooks.py, or delete it and build again for a fresh one"
    else:
        fix = f'run "{launch.command}" "{server.script}" to see its whole log'
    return Finding("failed", subject, message, fix)
