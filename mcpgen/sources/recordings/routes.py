"""Merges calls into routes, and makes parameters of the ids in their paths."""

import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import unquote

from ...naming import UniqueNames, snake_case
from ..risk.english import name_verb
from .calls import Call, Pairs, named_texts
from .privacy import PEOPLE, SELECTORS, PrivateValues, looks_like_name

_VERSION = re.compile(r"(?i)v\d{1,2}([._]\d{1,2}){0,2}((alpha|beta)\d?)?|\d{1,2}\.\d{1,2}")
_VERSION_AT_ROOT = re.compile(r"\d|20\d\d-\d\d(-\d\d)?")
_ROOT = re.compile(r"(?i)|api|rest|services?|v[\d.]+")
_WORD_WITH_DIGIT = re.compile(r"(?i)oauth[12]|2fa|[es]c?[23]|ipv[46]|k8s|i18n|[a-z]2[a-z]")
_EXTENSION = re.compile(r"(?i)(\.(json|xml|csv|pdf|xlsx?|txt|zip|html?|php|as[hmp]x|do|action))?$")
_KEY_IN_BRACKETS = re.compile(r"(?<=[(,=])(?:\w*'[^']*'|[^'(),=]+)(?=[,)])")
_MARKED = re.compile(r"\{\{([^{}]+)\}\}|\$?\{(\w+)\}|^\$([A-Z_]+)$|^:(\w+)$")
_IDENTIFIER = re.compile(r"(.*_)?(id|key|code|slug|sku|name|login|username|handle|ref|no)")
_ROUTE_WORDS = re.compile(
    r"me|self|current|my|all|new|page|info|details?|count|batch|bulk|log_?(in|out)|sign_?(in|up|out)"
    r"|(profile|setting|role|group|permission|preference|stat|session|token|password|invitation"
    r"|issue|notification|type|option|attribute|email)s?|auth|status|summary|active|register"
)
_ROUTERS = re.compile(r"(?i)[acmr]|module|mod|controller|route|service|task")
_FORMAT = re.compile(r"(?i)[$_]?(format|f|alt|output|wt)=(json|xml)")
_API_VERSION = re.compile(r"(?i)api[-_]?version=[\d.-]{1,10}(-preview)?")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    """With `{name}` for each parameter, and the query that selects the operation."""
    calls: list[Call]
    values: dict[str, list[str]]
    """What the calls had for each parameter of the path."""
    fixed: set[str]
    """The names in that query."""


@dataclass(frozen=True)
class _Slot:
    name: str
    """Empty unless the file states one."""
    value: str


def routes_of(calls: list[Call], private: PrivateValues) -> list[Route]:
    splitter = _Splitter(calls, private)
    groups: dict[tuple[str, str], list[tuple[Call, list[_Slot]]]] = defaultdict(list)
    stated: dict[str, list[str]] = {}
    for call in calls:
        shape, slots = splitter.split(call.path)
        names = stated.setdefault(shape, [""] * len(slots))
        names[:] = [name or slot.name for name, slot in zip(names, slots, strict=True)]
        query = "&".join(f"{name}={value}" for name, value in _fixed(call, private))
        groups[call.method, f"{shape}?{query}"].append((call, slots))
    routes = []
    for (method, key), members in groups.items():
        shape, _, query = key.partition("?")
        names = _parameter_names(shape, stated[shape])
        path = shape.format(*(f"{{{name}}}" for name in names)) + f"?{query}".rstrip("?")
        values = {name: [slots[at].value for _, slots in members] for at, name in enumerate(names)}
        fixed = {pair.partition("=")[0] for pair in query.split("&")}
        routes.append(Route(method, path, [call for call, _ in members], values, fixed))
    return sorted(routes, key=lambda route: route.path)


def _fixed(call: Call, private: PrivateValues) -> Pairs:
    """`?action=list` and `?action=delete` are two operations, each with a risk of its own."""
    is_script = call.path.lower().endswith((".php", ".ashx", ".aspx", ".asp", ".do", ".cgi"))

    def is_fixed(name: str, value: str) -> bool:
        if SELECTORS.fullmatch(name) or (is_script and _ROUTERS.fullmatch(name)):
            return private.is_operation_name(value)
        return any(each.fullmatch(f"{name}={value}") for each in (_FORMAT, _API_VERSION))

    return sorted({pair for pair in call.query if is_fixed(*pair)})


def _parameter_names(shape: str, stated: list[str]) -> list[str]:
    names, free = [], UniqueNames()
    for before, name in zip(shape.split("{}"), stated, strict=False):
        noun = re.sub(
            r"(?<!s)s$", "", re.sub(r"ies$", "y", snake_case(before.rstrip("/").split("/")[-1]))
        )
        guess = (
            f"{noun.removesuffix('_id')}_id"
            if noun[:1].isalpha() and noun != "id" and len(stated) > 1
            else "id"
        )
        names.append(free.take(name or guess))
    return names


def _echoed(calls: list[Call]) -> set[str]:
    """The starts of paths whose last segment is an id or a name in a reply on that path."""
    identifiers: dict[str, set[str]] = defaultdict(set)
    for call in calls:
        named = set(named_texts(call.received))
        fields = {name for name in dict(named) if _IDENTIFIER.fullmatch(snake_case(name))}
        identifiers[call.path.rstrip("/")] |= {value for name, value in named if name in fields}
    found = set()
    for path in list(identifiers):
        segments = path.split("/")
        for at, segment in enumerate(segments):
            parent, own = "/".join(segments[:at]), "/".join(segments[: at + 1])
            stem = _EXTENSION.sub("", unquote(segment), count=1)
            if any(stem in identifiers.get(each, ()) for each in (parent, own, path)):
                found.add(own)
    return found


class _Splitter:
    def __init__(self, calls: list[Call], private: PrivateValues) -> None:
        self._private = private
        self._echoed = _echoed(calls)

    def split(self, path: str) -> tuple[str, list[_Slot]]:
        """The path with `{}` for each id, and those ids."""
        raw = path.split("/")
        shape: list[str] = []
        slots: list[_Slot] = []
        for at, encoded in enumerate(raw):
            # After a semicolon stands a Java session's id.
            segment = unquote(encoded.partition(";")[0])
            stem = _EXTENSION.sub("", segment, count=1)
            is_echoed = "/".join(raw[: at + 1]) in self._echoed
            text, found = self._segment(stem, shape[-1] if shape else "", is_echoed)
            shape.append(text + segment[len(stem) :])
            slots += found
        return "/".join(shape), slots

    def _segment(self, text: str, before: str, is_echoed: bool) -> tuple[str, list[_Slot]]:
        if not text or (_VERSION.fullmatch(text) and not (is_echoed or before.endswith("s"))):
            return text, []
        if before.lower() in ("", "api", "rest") and _VERSION_AT_ROOT.fullmatch(text):
            return (text, []) if before or len(text) > 1 else ("{}", [_Slot("", text)])
        if marked := _MARKED.fullmatch(text):
            name = re.sub(r"\W", "_", marked[marked.lastindex or 0]).strip("_")
            return "{}", [_Slot(name if self._private.is_name(name) else "", "")]
        if keyed := self._with_keys(text):
            return keyed
        if self._is_word(text) and not self._names_a_record(text, before, is_echoed):
            return text, []
        return "{}", [_Slot("", text)]

    def _with_keys(self, text: str) -> tuple[str, list[_Slot]] | None:
        """OData's `Orders(7)` and `Lines(Order='A',Line=2)`, or a collection's `key={{key}}`."""
        if "\0" in text:  # It marks the keys below.
            return None
        slots = []

        def slot(found: re.Match[str]) -> str:
            before, quote, value = found[0].rpartition("'")[0].partition("'")
            slots.append(_Slot("", f"'{value}" if quote else found[0]))
            return f"{before}'\0'" if quote else "\0"

        def stated(found: re.Match[str]) -> str:
            name = re.sub(r"\W", "_", found[0]).strip("_")
            slots.append(_Slot(name if self._private.is_name(name) else "", ""))
            return "\0"

        shape = _KEY_IN_BRACKETS.sub(slot, text) if "(" in text else _MARKED.sub(stated, text)
        rest = re.split(r"[\0(),=':]+", shape)
        if shape == text.removesuffix("()") or not all(self._is_word(w) for w in rest if w):
            return None
        return shape.replace("\0", "{}"), slots

    def _is_word(self, text: str) -> bool:
        if _WORD_WITH_DIGIT.fullmatch(text) or _VERSION.fullmatch(text):
            return True
        if not text.isascii() or "@" in text or self._private.holds(text):
            return False
        # `getOrders2` is a route, and `bob2` or `A7` is not.
        has_digit = re.search(r"\d", re.sub(r"[a-z][A-Z][A-Za-z]+\d$|[_.a-z][vV]\d\b", "", text))
        return not has_digit and looks_like_name(text.removeprefix("."))

    def _names_a_record(self, text: str, before: str, is_echoed: bool) -> bool:
        if _ROOT.fullmatch(before) or _ROUTE_WORDS.fullmatch(snake_case(text)):
            return False
        # `POST /users/purge` must keep the word that shows its risk.
        if (verb := name_verb(text)) and verb.certain:
            return False
        return is_echoed or bool(PEOPLE.fullmatch(before.lower()))
