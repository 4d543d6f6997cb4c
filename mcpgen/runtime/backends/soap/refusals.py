"""Errors that name the argument which cannot be written."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...common.errors import ToolError


def join(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


def invalid(path: str, problem: str) -> ToolError:
    message = f"{path or 'The arguments'} {problem}. Correct this and call again."
    return ToolError("invalid_arguments", message)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Names the argument behind a ValueError, be it ours or lxml's for what XML cannot hold."""
    try:
        yield
    except ValueError as error:
        problem = str(error)
        if not problem.startswith(("must ", "is ")):
            problem = f"cannot be written as XML ({problem})"
        raise invalid(path, problem) from error
