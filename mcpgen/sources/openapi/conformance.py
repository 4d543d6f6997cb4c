"""Warns of a spec that breaks the OpenAPI standard. Nothing here stops a build."""

from collections.abc import Iterator
from itertools import islice

import jsonschema_rs

from ...diagnostics import Diagnostics
from .nodes import Node

# The largest specs are slow to check, and their users are rarely their authors.
_MAX_CHARACTERS = 1_000_000
_SHOWN = 3
_COUNTED = 100
_MAX_MESSAGE = 160


def warn_of_repeated_paths(root: Node, diagnostics: Diagnostics) -> None:
    """Whoever edits a spec by hand adds a path twice, and loses the first one's operations."""
    for path in dict.fromkeys(root.document.repeated_keys):
        if path in root["paths"]:
            diagnostics.warn(
                "repeated-path",
                f"the path {path} stands twice, and only the later one's operations are read",
                root["paths"][path].location,
                "put all its methods under one entry",
            )


def warn_of_violations(root: Node, diagnostics: Diagnostics) -> None:
    if len(root.document.text) + root.document.repeated_chars > _MAX_CHARACTERS:
        _note_unchecked(root, f"it has more than {_MAX_CHARACTERS:,} characters", diagnostics)
    elif len(root.files.paths) > 1:
        _note_unchecked(root, "it refers to other files", diagnostics)
    else:
        try:
            _warn_of(list(islice(_violations(root), _COUNTED)), root, diagnostics)
        except ValueError:  # Such as half a surrogate pair.
            _note_unchecked(root, "it holds text that is not Unicode", diagnostics)


def _note_unchecked(root: Node, reason: str, diagnostics: Diagnostics) -> None:
    message = f"the spec was not checked against the OpenAPI standard, since {reason}"
    diagnostics.note("unchecked-spec", message, root.location)


def _warn_of(
    errors: list[jsonschema_rs.ValidationError], root: Node, diagnostics: Diagnostics
) -> None:
    causes = [_cause(error) for error in errors]
    for number, cause in enumerate(causes[:_SHOWN], 1):
        message = cause.message
        if len(message) > _MAX_MESSAGE:
            message = f"...{message[-_MAX_MESSAGE:]}"
        if number == _SHOWN and len(causes) > _SHOWN:
            message += f" (and at least {len(causes) - _SHOWN} more)"
        diagnostics.warn(
            "nonstandard-spec",
            f"the spec breaks the OpenAPI standard: {message}",
            root.document.locate(cause.instance_path),
            "nothing, if the tools look right; else correct the spec or patch it with `patches`",
        )


def _violations(root: Node) -> Iterator[jsonschema_rs.ValidationError]:
    # Slow to import. Only its schemas are used, since its own checks fetch references.
    from openapi_spec_validator import schemas

    by_version = {"3.0": schemas.schema_v30, "3.1": schemas.schema_v31, "3.2": schemas.schema_v32}
    standard = dict(by_version.get(root.text("openapi")[:3], schemas.schema_v2))
    validator = jsonschema_rs.validator_for(standard, validate_formats=False, offline=True)
    return validator.iter_errors(root.value)


def _cause(error: jsonschema_rs.ValidationError) -> jsonschema_rs.ValidationError:
    """Where a value fits none of several forms, the failure that got furthest into it."""
    while forms := getattr(error.kind, "context", None):
        causes = [cause for form in forms for cause in form if '"$ref"' not in cause.message[:8]]
        if not causes:
            break
        error = max(causes, key=lambda cause: len(cause.instance_path))
    return error
