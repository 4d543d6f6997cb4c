"""Applies OpenAPI Overlay files (1.0 and 1.1) to a spec."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import jsonpath

from ...diagnostics import Diagnostics, InputError, unusable
from ...documents import Document
from ...documents.files import most_growth, too_deep
from ...runtime.common.values import MAX_NESTING, nests_too_deep


def patched(spec: Document, patch: Document, diagnostics: Diagnostics) -> Document:
    actions = patch.data.get("actions") if isinstance(patch.data, dict) else None
    if not isinstance(actions, list):
        fix = "start it with `overlay: 1.0.0`, and list its changes under `actions`"
        raise unusable("bad-patch", "the file is no OpenAPI Overlay", patch.locate(), fix)
    data = _copy(spec.data)
    room = allowed = most_growth(len(spec.text) + len(patch.text))
    for index, action in enumerate(actions):
        room -= _Action(patch, index, action).apply(data, room, diagnostics)
    return replace(spec, data=data, repeated_chars=spec.repeated_chars + allowed - room)


def _copy(value: Any) -> Any:
    """Unlike deepcopy, this parts what YAML aliases share, so a change reaches only its target."""
    return json.loads(json.dumps(value))


class _Action:
    def __init__(self, patch: Document, index: int, action: Any) -> None:
        self._patch = patch
        self._keys = ("actions", index)
        self._action = action if isinstance(action, dict) else {}

    def apply(self, data: Any, room: int, diagnostics: Diagnostics) -> int:
        """Gives the number of characters that it adds, which `room` limits."""
        matches = self._select("target", data)
        if not matches:
            message = f"the target {self._action['target']} matches nothing in the spec"
            location = self._patch.locate((*self._keys, "target"))
            diagnostics.warn("unused-patch", message, location, "correct it, or remove the action")
        elif self._action.get("remove") is True:
            self._remove(matches)
        else:
            return self._change_all(matches, self._update(data), room)
        return 0

    def _change_all(self, matches: list[jsonpath.JSONPathMatch], update: Any, room: int) -> int:
        if (added := len(json.dumps(update)) * len(matches)) > room:
            raise self._error("the actions make the spec too large", "target", "select less")
        if nests_too_deep(update, MAX_NESTING - max(len(match.parts) for match in matches)):
            raise too_deep(self._patch.locate(self._keys))
        for match in matches:
            self._change(match, _copy(update))
        return added

    def _select(self, key: str, data: Any) -> list[jsonpath.JSONPathMatch]:
        expression = self._action.get(key)
        example = "write one such as $.paths['/pets'].get"
        if not isinstance(expression, str):
            raise self._error(f"the action needs a JSONPath as its {key}", key, example)
        try:
            matches = _matches(expression, data)
        except RecursionError:
            raise self._error("the JSONPath nests too deep", key, example) from None
        # The library lets the errors of an odd number or regular expression through.
        except (jsonpath.JSONPathError, ValueError, OverflowError, re.error) as error:
            cause = getattr(error, "message", error)
            raise self._error(f"{expression} is no JSONPath: {cause}", key, example) from error
        if not all(map(_is_value, matches)):
            raise self._error(f"{expression} selects a key or a part of a text", key, example)
        return matches

    def _update(self, data: Any) -> Any:
        if "update" in self._action:
            return self._action["update"]
        if "copy" not in self._action:
            raise self._error("the action does nothing", "target", "add update, copy or remove")
        sources = self._select("copy", data)
        if len(sources) != 1:
            raise self._error(f"copy matches {len(sources)} values", "copy", "select exactly one")
        return _copy(sources[0].obj)

    def _remove(self, matches: list[jsonpath.JSONPathMatch]) -> None:
        # Later list items go first, so that the indexes of earlier ones stay true.
        for match in sorted(matches, key=lambda match: _index(match.parts), reverse=True):
            if match.parent is None:
                raise self._error("the whole spec cannot be removed", "target", "select a part")
            holder: Any = match.parent.obj
            del holder[_key(match)]

    def _change(self, match: jsonpath.JSONPathMatch, update: Any) -> None:
        if isinstance(match.obj, list):
            match.obj.extend(update if isinstance(update, list) else [update])
        elif isinstance(match.obj, dict):
            if not isinstance(update, dict):
                fix = "give a mapping, or select the value to replace"
                raise self._error("the target is a mapping and the update is not", "update", fix)
            _merge(match.obj, update)
        elif match.parent is not None:
            holder: Any = match.parent.obj
            holder[_key(match)] = update

    def _error(self, message: str, key: str, fix: str) -> InputError:
        return unusable("bad-patch", message, self._patch.locate((*self._keys, key)), fix)


def _matches(expression: str, data: Any) -> list[jsonpath.JSONPathMatch]:
    path = jsonpath.compile(expression)
    if isinstance(path, jsonpath.CompoundJSONPath):
        return _distinct(path.finditer(data))
    # Step by step, since each further `..` would multiply the repeats of the one before.
    segments, path.segments = path.segments, ()
    matches = list(path.finditer(data))
    for segment in segments:
        matches = _distinct(segment.resolve(matches))
    return matches


def _distinct(matches: Iterable[jsonpath.JSONPathMatch]) -> list[jsonpath.JSONPathMatch]:
    return list({match.parts: match for match in matches}.values())


def _is_value(match: jsonpath.JSONPathMatch) -> bool:
    holder = match.parent.obj if match.parent else []
    return isinstance(holder, list) or (isinstance(holder, dict) and _key(match) in holder)


def _key(match: jsonpath.JSONPathMatch) -> int | str:
    """The library lets `responses[200]` select the key "200"."""
    is_member = match.parent is not None and isinstance(match.parent.obj, dict)
    return str(match.parts[-1]) if is_member else match.parts[-1]


def _index(parts: tuple[int | str, ...]) -> int:
    return parts[-1] if parts and isinstance(parts[-1], int) else 0


def _merge(target: dict[str, Any], update: dict[str, Any]) -> None:
    for key, value in update.items():
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            _merge(target[key], value)
        elif isinstance(value, list) and isinstance(target.get(key), list):
            target[key].extend(value)
        else:
            target[key] = value
