"""Changes to what holds for a whole server."""

from collections.abc import Iterator
from typing import Any

from ...phrases import shown
from ...runtime.common.access import authenticates
from ...runtime.common.field_names import MaskedNames
from ...runtime.contract.names import builtin_name
from .builds import Json
from .changes import Change
from .limits import limit_changes
from .tools import POLICIES, ranked_change

_FALLBACKS = ("host", "token", "deny")
_JOB_LIMITS = ("timeout", "per_caller", "workers")
_COMPARED_ELSEWHERE = {
    *("format", "name", "listing", "describe", "tool_limits", "budgets", "policy", "mask", "roles"),
    *("access", "sources", "variables", "prompts", "resources", "overlay_folder"),
}


def server_changes(old: Json, new: Json) -> Iterator[Change]:
    """Compares the settings of two builds."""
    if old["name"] != new["name"]:
        yield Change("server-renamed", old["name"], f"is now named {new['name']}", new["name"])
    if old["listing"] != new["listing"]:
        message = f"was {old['listing']}, is {new['listing']}; register the server again"
        yield Change("listing-changed", "listing", message, new["listing"])
    yield from _policy_changes(old["policy"], new["policy"])
    yield from limit_changes("server", old["budgets"], new["budgets"])
    if "jobs" in old and "jobs" in new:
        jobs = ({key: each["jobs"][key] for key in _JOB_LIMITS} for each in (old, new))
        yield from limit_changes("jobs", *jobs)
    yield from _mask_changes(old["mask"], new["mask"])
    if old["roles"] and not new["roles"]:
        yield Change(
            "roles-widened", "roles", "there are none now, so every caller gets every tool"
        )
    if new["roles"] and not old["roles"]:
        yield Change("roles-narrowed", "roles", "a caller without a role now gets no tool")
    if authenticates(old) and not authenticates(new):
        yield Change("access-removed", "access", "callers over HTTP no longer sign in")
    elif authenticates(new) and not authenticates(old):
        yield Change("access-narrowed", "access", "callers over HTTP must now sign in")
    else:
        yield from _access_changes("access", old.get("access") or {}, new.get("access") or {})
    for tool in _file_tools(new) - _file_tools(old):
        yield Change("write-exposed", tool, "the model may now write files on the server")
    for tool in _file_tools(old) - _file_tools(new):
        yield Change("tool-removed", tool, "the model may no longer write such files")
    for section in ("prompts", "resources"):
        for name in old[section].keys() - new[section].keys():
            yield Change("reading-removed", name, f"is no longer among the {section}")
    for key in (old.keys() | new.keys()) - _COMPARED_ELSEWHERE:
        if old.get(key) != new.get(key):
            yield Change("setting-changed", "server", f"its {key} changed", key)


def _file_tools(settings: Json) -> set[str]:
    exports = settings.get("exports")
    names = {"export_result": exports, "write_report": exports and exports["reports"]}
    return {builtin_name(settings["prefix"], name) for name in names if names[name]}


def _policy_changes(old: Json, new: Json) -> Iterator[Change]:
    for key, order in (("write", POLICIES), ("danger", POLICIES), ("fallback", _FALLBACKS)):
        yield from ranked_change("policy", key, order, old[key], new[key])
    waits = ({key: each[key] for key in each if key.endswith("_timeout")} for each in (old, new))
    yield from limit_changes("policy", *waits)


def _mask_changes(old: Json, new: Json) -> Iterator[Change]:
    for kind, verb, one, other in (
        ("mask-dropped", "no longer", old, new),
        ("mask-added", "now", new, old),
    ):
        # A wider glob may have taken a name's place.
        still_masked = MaskedNames(other["fields"], other["reveal"]).covers
        fields = [name for name in one["fields"] if not still_masked(name)]
        fields += [name for name in other["reveal"] if name not in one["reveal"]]
        for name in fields:
            yield Change(kind, "mask", f"the field {name} is {verb} masked", ["field", name])
        for pattern in one["patterns"]:
            if pattern not in other["patterns"]:
                message = f"the pattern {shown(pattern)} is {verb} masked"
                yield Change(kind, "mask", message, ["pattern", pattern])


def _access_changes(subject: str, old: Any, new: Any) -> Iterator[Change]:
    """More entries let more callers in, apart from demands such as scopes. No value is shown."""
    if old == new:
        return
    if subject == "access.tokens":
        old, new = _by_user(old), _by_user(new)
    elif subject == "access.credentials":
        old, new = list(old or ()), list(new or ())
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from _access_changes(f"{subject}.{key}", old.get(key), new.get(key))
        return
    olds, news = (each if isinstance(each, list) else [each] if each else [] for each in (old, new))
    gained, lost = [each for each in news if each not in olds], [e for e in olds if e not in news]
    is_demand = subject in ("access.oauth.scopes", "access.credentials")
    if gained and lost:
        yield Change("access-widened", subject, "changed, which may let others in", [lost, gained])
    elif gained or lost:
        kind = "access-widened" if bool(gained) != is_demand else "access-narrowed"
        count = f"{len(gained or lost)} {'more' if gained else 'fewer'}"
        message = f"has {count}" if olds and news else "is new" if gained else "is gone"
        yield Change(kind, subject, message, [lost, gained])


def _by_user(tokens: list[Json] | None) -> Json:
    users: Json = {}
    for token in tokens or ():
        user = str(token.get("user"))
        users[user if user not in users else f"{user}.{len(users)}"] = token
    return users
