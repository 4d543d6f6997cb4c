"""Starts a SOAP service, and a server made from its `?wsdl` as a user would make it."""

import subprocess
from contextlib import contextmanager

from mcp.types import ElicitResult

from tests.support import mcpgen, serve


def run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def running(folder, *command):
    """Until the program prints `ready`, it may listen and yet not know all its paths."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert "ready\n" in process.stdout, f"{command[0]} ended before it was ready"
            yield
        finally:
            process.kill()


async def _confirm(context, question):
    fields = question.requested_schema.get("properties", ())
    return ElicitResult(action="accept", content=dict.fromkeys(fields, True))


@contextmanager
def serving(folder, name, address, added_keys=""):
    """`added_keys` are lines for the source, for what no WSDL can tell `init`."""
    overlay = folder / f"{name}.mcpgen.yaml"
    started = mcpgen("init", f"{address}?wsdl", "-o", overlay)
    assert started.exit_code == 0, started.output
    text = overlay.read_text(encoding="utf-8")
    overlay.write_text(text.replace("    wsdl:", f"{added_keys}    wsdl:"), encoding="utf-8")
    built = mcpgen("build", overlay, "-o", folder / "out")
    assert built.exit_code == 0, built.output
    with serve(folder / "out" / name, elicitation_callback=_confirm) as session:
        yield session
