"""A request that holds only changes, filled in from the record as it stands."""

from dataclasses import replace
from typing import Any

from ...common.errors import ToolError
from ...common.paths import get_path, with_path
from ...contract.details import Merge
from ...contract.requests import UNSET, Arguments, Http, OpenObject, Soap, without_unset


def unusable(cause: str, **details: Any) -> ToolError:
    return ToolError("upstream_error", f"{cause} Tell the user.", **details)


def merged_request(request: Http | Soap, record: Arguments, merge: Merge) -> Http | Soap:
    declared = merge.fields.get("")
    if declared and record.keys().isdisjoint(declared):
        raise unusable(f"{merge.read} gave none of the record's fields, so nothing was sent.")
    sent = request.arguments if isinstance(request, Soap) else _body_fields(request.body)
    changes = get_path(sent, merge.request_path) or {}
    whole = _merged(_writable(record, "", merge), changes, "", merge)
    sent = with_path(sent, merge.request_path, whole) if merge.request_path else whole
    if isinstance(request, Soap):
        return replace(request, arguments=sent)
    return replace(request, body=sent)


def with_etag(request: Http | Soap, etag: str | None) -> Http | Soap:
    """The caller's own If-Match wins."""
    if not etag or isinstance(request, Soap) or states_etag(request):
        return request
    return replace(request, headers=request.headers | {"If-Match": etag})


def states_etag(request: Http) -> bool:
    headers = without_unset(request.headers)
    return any(value and name.lower() == "if-match" for name, value in headers.items())


def _body_fields(body: Any) -> Arguments:
    if isinstance(body, OpenObject):
        return (body.others or {}) | without_unset(body.fields)
    return {} if body is UNSET or body is None else without_unset(body)


def _writable(value: Any, path: str, merge: Merge) -> Any:
    if isinstance(value, list):
        return [_writable(item, path, merge) for item in value]
    if not isinstance(value, dict):
        return value
    allowed = merge.fields.get(path, ()) if path in merge.closed else value
    return {
        key: _writable(item, _inside(path, key), merge)
        for key, item in value.items()
        if key in allowed and _inside(path, key) not in merge.read_only
    }


def _merged(current: Any, changes: Any, path: str, merge: Merge) -> Any:
    """Objects merge field by field. Anything else, a list or a null too, replaces the value."""
    if not isinstance(changes, dict) or path in merge.unmerged:
        return changes
    whole = dict(current) if isinstance(current, dict) else {}
    for key, change in changes.items():
        whole[key] = _merged(whole.get(key), change, _inside(path, key), merge)
    if missing := [_inside(path, key) for key in merge.required.get(path, ()) if key not in whole]:
        message = f"The record has no {', '.join(missing)}, which the update needs."
        raise ToolError("invalid_arguments", f"{message} Nothing was sent. Ask the user for it.")
    return whole


def _inside(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key
