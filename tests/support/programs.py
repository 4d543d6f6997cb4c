"""Finds what the scripts in .ci/programs install."""

import os
from pathlib import Path

import pytest

PROGRAMS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mcpgen-programs"


def installed(script, path):
    """`path` is absolute, or starts at that script's own folder. Skips the test if it is absent."""
    found = PROGRAMS / script / path
    if not found.exists():
        pytest.skip(f"{script} is not installed: run .ci/programs/{script}")
    return found
