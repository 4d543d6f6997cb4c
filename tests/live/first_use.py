"""What a new user does with a running web service."""

import subprocess
from contextlib import contextmanager

from mcp import types

from tests.support import mcpgen
from tests.support.serving import wait_for_port


@contextmanager
def listening(command, port, log, **options):
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        wait_for_port(port, process)
        yield f"http://127.0.0.1:{port}"
    finally:
        process.kill()
        process.wait(30)


def init_and_build(folder, name, spec_url, *flags):
    """The server's folder, from an overlay that stays as `init` wrote it."""
    overlay = folder / "specs" / f"{name}.mcpgen.yaml"
    for command in (
        ("init", spec_url, "-o", overlay, *flags),
        ("build", overlay, "-o", folder / "generated"),
    ):
        result = mcpgen(*command)
        assert result.exit_code == 0, result.output
    return folder / "generated" / name


class User:
    """Answers a host's confirmations, and keeps the questions."""

    def __init__(self, action="accept"):
        self.action = action
        self.asked = []

    async def __call__(self, context, question):
        self.asked.append(question.message)
        content = dict.fromkeys(question.requested_schema.get("properties", {}), True)
        return types.ElicitResult(action=self.action, content=content)
