"""Routes as an OpenAPI document."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from ...naming import snake_case
from ...runtime.common.web.media import BINARY, FORM, JSON, MULTIPART, bare, is_json, is_text
from .calls import Body, Call, Pairs
from .credentials import credentials_of, scheme_name, security_scheme
from .headers import own_headers
from .privacy import PrivateValues
from .routes import Route
from .shapes import Schema, Shapes, text_schema

_MEDIA_TYPE = re.compile(r"[a-z]+/[a-z0-9.+-]{1,80}")
_MEDIA_VERSION = re.compile(r"(?i); *(version=[\d.]{1,8}|odata=[a-z]{1,16})\b")
# jQuery's cache breaker, and JSONP, whose reply is a script.
_BROWSERS_OWN = ("_", "callback", "jsonp")
_STEP = re.compile(r"^\d[\d.]*[a-z]?[.):]? +(- +)?")
_FILE = {"type": "string", "format": "binary"}


class DocumentWriter:
    def __init__(self, private: PrivateValues, constant_headers: Collection[str]) -> None:
        self._private = private
        self._constant_headers = constant_headers
        self._requests = Shapes(private, is_reply=False)
        self._replies = Shapes(private, is_reply=True)
        self._schemes: dict[str, Any] = {}

    def document(self, title: str, url: str | None, routes: list[Route]) -> dict[str, Any]:
        titles = [self._private.cleaned(_STEP.sub("", route.calls[0].title)) for route in routes]
        uses = Counter(map(snake_case, titles))
        paths: dict[str, dict[str, Any]] = {}
        for route, summary in zip(routes, titles, strict=True):
            # A title of several merged requests describes only one of them.
            is_own = len({call.title for call in route.calls}) == 1
            name = snake_case(summary) if is_own and summary.isascii() else ""
            named = {"operationId": name if uses[name] == 1 else "", "summary": summary}
            paths.setdefault(route.path, {})[route.method.lower()] = _filled(
                named | self._operation(route)
            )
        return _filled(
            {
                "openapi": "3.1.0",
                "info": {"title": self._private.cleaned(title), "version": "1"},
                "servers": url and [{"url": url}],
                "paths": paths,
                "components": _filled({"securitySchemes": self._schemes}),
            }
        )

    def _operation(self, route: Route) -> dict[str, Any]:
        first = route.calls[0]
        folder = self._private.cleaned(first.folder)
        return {
            "description": self._private.cleaned(first.description),
            "tags": folder and [folder],
            "parameters": list(self._parameters(route)),
            "requestBody": self._request_body(route),
            "responses": self._responses(route.calls),
            "security": self._security(route.calls),
        }

    def _parameters(self, route: Route) -> Iterator[dict[str, Any]]:
        calls = route.calls
        notes = {name: note for call in calls for name, note in call.notes.items() if note}
        keys = {each.name for call in calls for each in credentials_of(call)}
        skipped = {*keys, *route.fixed, *_BROWSERS_OWN}
        headers = self._fields([own_headers(call) for call in calls])
        places = {
            "path": {name: text_schema(name, values) for name, values in route.values.items()},
            "query": {
                name: schema
                for name, schema in self._fields([call.query for call in calls]).items()
                if name not in skipped
            },
            "header": {
                name: {"type": "string"} for name in headers if name not in self._constant_headers
            },
        }
        for place, schemas in places.items():
            for name, schema in schemas.items():
                description = self._private.cleaned(notes.get(name, ""))
                parameter = {"name": name, "in": place, "required": place == "path"}
                yield _filled(parameter | {"description": description, "schema": schema})

    def _fields(self, samples: list[Pairs]) -> dict[str, Schema]:
        values: dict[str, list[str]] = {}
        repeated = set()
        for pairs in samples:
            repeated |= {name for name, times in Counter(n for n, _ in pairs).items() if times > 1}
            for name, value in pairs:
                values.setdefault(name, []).append(value)
        schemas = {}
        for name in filter(self._private.is_name, values):
            schema = text_schema(name, values[name]) | self._private.examples(name, values[name])
            is_list = name in repeated or name.endswith("[]")
            schemas[name] = {"type": "array", "items": schema} if is_list else schema
        return schemas

    def _request_body(self, route: Route) -> dict[str, Any] | None:
        bodies = [call.body for call in route.calls if call.body and _has_content(call.body)]
        if not bodies:
            return None
        if parsed := [body for body in bodies if body.data is not None]:
            samples = [body.data for body in parsed]
            media_type, schema = _json_type(parsed[0].media_type), self._requests.of(samples)
            # A PUT replaces the record, so a field that is left out may be erased.
            if route.method == "PUT" and schema["type"] == "object":
                names = schema.get("properties", ())
                schema |= _filled({"required": [n for n in names if all(n in s for s in samples)]})
        elif forms := [body for body in bodies if body.fields or body.files]:
            media_type = MULTIPART if bare(forms[0].media_type) == MULTIPART else FORM
            files = filter(self._private.is_name, (name for body in forms for name in body.files))
            fields = self._fields([body.fields for body in forms])
            schema = {"type": "object", "properties": fields | {n: dict(_FILE) for n in files}}
        else:
            media_type = _media_type(bodies[0].media_type) or BINARY
            is_data = is_json(media_type) or media_type in (FORM, MULTIPART)
            schema = {} if is_data else {"type": "string"} if is_text(media_type) else dict(_FILE)
        # Postman keeps the body of a request whose method was changed.
        is_required = route.method not in ("GET", "HEAD")
        return {"required": is_required, "content": {media_type: {"schema": schema}}}

    def _responses(self, calls: list[Call]) -> dict[str, Any]:
        replies = [call.reply for call in calls if call.reply and call.status != 204]
        status = min((call.status for call in calls if call.status), default=200)
        accepted = _media_type(calls[0].header("accept").split(",")[0])
        content: dict[str, Any] = {}
        if parsed := [reply for reply in replies if reply.data is not None]:
            media_type = accepted if is_json(accepted) else _json_type(parsed[0].media_type)
            content[media_type] = {"schema": self._replies.of([each.data for each in parsed])}
        elif stated := next(filter(None, (_media_type(e.media_type) for e in replies)), accepted):
            content[stated] = {}
        response = _filled({"description": "As recorded.", "content": content})
        return {str(200 if status == 304 else status): response}

    def _security(self, calls: list[Call]) -> list[dict[str, list[str]]]:
        # A call without any may be from before the login, so it does not make the route public.
        ways = [way for way in dict.fromkeys(map(credentials_of, calls)) if way]
        self._schemes |= {scheme_name(each): security_scheme(each) for way in ways for each in way}
        return [{scheme_name(each): [] for each in way} for way in ways]


def _has_content(body: Body) -> bool:
    is_file = not is_text(body.media_type) and bare(body.media_type) != MULTIPART
    return bool(body.text or body.parts or body.files) or is_file


def _media_type(stated: str) -> str:
    """Without parameters other than a version, since a boundary or a profile is a sample."""
    if not _MEDIA_TYPE.fullmatch(bare(stated)):
        return ""
    return "; ".join([bare(stated), *_MEDIA_VERSION.findall(stated)])


def _json_type(stated: str) -> str:
    return (is_json(stated) and _media_type(stated)) or JSON


def _filled(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value}
