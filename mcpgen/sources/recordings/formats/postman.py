"""Postman collections 2.0 and 2.1, with an environment. Their scripts are not run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ....diagnostics import Diagnostics, Location, unusable
from ....documents import MAX_BYTES, Document
from ....runtime.common.field_names import is_secret, mentions_credential
from ....runtime.common.web.media import BINARY, FORM, JSON, MULTIPART
from ..calls import (
    Address,
    Body,
    Call,
    Credential,
    Pairs,
    Recording,
    header_value,
    query_pairs,
    split_address,
)
from ..privacy import looks_like_name
from .postman_file import Collection, Description, Entry, Environment, Item, Payload, Request, Url
from .structure import structured

_VARIABLE = re.compile(r"\{\{([^{}]+)\}\}")
_DEEPEST_VARIABLE = 5
_MOST_VARIABLES = 10_000
_URL = re.compile(r"((?:[^/?]*://)?[^/?]*)([^?#]*)\??([^#]*)")
_PART_OF_ROUTE = re.compile(r"(?i)version|path|prefix|base|url|endpoint|root|context")
_JSON_TOKEN = re.compile(r'("(?:[^"\\]|\\.)*+"?)|\{\{[^{}"]+\}\}|(//[^\n]*|/\*.*?(?:\*/|\Z))', re.S)
_LANGUAGES = {"json": JSON, "xml": "application/xml"}
_USUAL_KEY = "X-API-Key"
_BEARER = ("bearer", "oauth2", "jwt")


def read_postman(
    document: Document, environment: Document | None, diagnostics: Diagnostics
) -> Recording:
    if "requests" in document.data:
        message, fix = "this collection has Postman's format 1", "export it as Collection v2.1"
        raise unusable("bad-recording", message, Location(document.path, 1), fix)
    collection = structured(document, Collection, "a Postman collection", "collection")
    chosen = []
    if environment:
        chosen = structured(environment, Environment, "a Postman environment", "environment").values
    reader = _Reader(chosen, Location(document.path), diagnostics)
    root = Item(item=collection.item, auth=collection.auth, variable=collection.variable)
    calls = list(reader.calls([root]))
    title = (collection.info and collection.info.name) or ""
    return Recording(calls, title, reader.secrets, reader.variables, is_curated=True)


class _Reader:
    def __init__(self, chosen: list[Entry], location: Location, diagnostics: Diagnostics) -> None:
        self._environment = chosen
        self._location = location
        self._diagnostics = diagnostics
        self._values: dict[str, str] = {}
        self.secrets = [each.text for each in chosen if each.type == "secret"]
        self.variables: Pairs = [(each.name, each.text) for each in chosen]

    def calls(self, chain: list[Item]) -> Iterator[Call]:
        """`chain` leads from the collection through its folders to one item."""
        item = chain[-1]
        self.variables += [(each.name, each.text) for each in item.variable or ()]
        for child in item.item or ():
            yield from self.calls([*chain, child])
        if item.request is None:
            return
        scoped = [*(each for owner in chain for each in owner.variable or ()), *self._environment]
        self._values = {each.name: each.text for each in scoped if each.is_on and each.text}
        try:
            yield from self._with_examples(self._call(_request(item.request), chain), item)
        except ValueError:
            message = f"the request {item.name!r} is left out: its URL cannot be read"
            self._diagnostics.warn("bad-recording", message, self._location, "correct it")

    def _call(self, request: Request, chain: list[Item]) -> Call:
        item, address = chain[-1], self._address(request.url)
        headers = self._pairs([each for each in _headers(request.header) if each.is_on])
        auths = (request.auth, *(owner.auth for owner in reversed(chain)))
        auth = next((each for each in auths if each and each.get("type") != "inherit"), {})
        self.secrets += address.login
        url = request.url if isinstance(request.url, Url) else Url()
        described = [*(url.query or ()), *(url.variable or ())]
        return Call(
            method=(request.method or "GET").upper(),
            origin=address.origin,
            path=address.path,
            query=address.query,
            headers=headers,
            body=self._body(request.body, header_value(headers, "content-type")),
            credentials=(Credential("basic"),) if address.login else self._credentials(auth),
            title=item.name or "",
            description=_prose(request.description or item.description),
            folder=next((owner.name for owner in chain[:-1] if owner.name), ""),
            notes={each.name: _prose(each.description) for each in described},
        )

    def _with_examples(self, call: Call, item: Item) -> Iterator[Call]:
        yield call
        for example in item.response or ():
            if not 200 <= (status := example.code or 200) < 300:
                continue
            original = _request(example.original_request or "")
            media_type = header_value(self._pairs(_headers(example.header)), "content-type")
            yield replace(
                call,
                query=self._query(original.url) if original.url else call.query,
                body=self._body(original.body, call.header("content-type")) or call.body,
                status=status,
                reply=Body(media_type, example.body or ""),
            )

    def _filled(self, text: str) -> str:
        for _ in range(_DEEPEST_VARIABLE):
            values = [
                self._values[name] for name in _VARIABLE.findall(text) if name in self._values
            ]
            if len(values) > _MOST_VARIABLES or sum(map(len, values)) > MAX_BYTES:
                message, fix = "the variables expand to too much text", "write out their values"
                raise unusable("too-large", message, self._location, fix)
            text = _VARIABLE.sub(lambda found: self._values.get(found[1], found[0]), text)
        return text

    def _pairs(self, entries: Sequence[Entry]) -> Pairs:
        return [(self._filled(each.name), self._filled(each.text)) for each in entries if each.name]

    def _query(self, url: Url | str | None) -> Pairs:
        # A parameter that is switched off is still one that the service takes.
        if isinstance(url, Url) and url.query:
            pairs = query_pairs("&".join(f"{each.name}={each.text}" for each in url.query))
        else:
            pairs = query_pairs(_url_parts(url)[2])
        return [(self._filled(name), self._filled(value)) for name, value in pairs if name]

    def _address(self, url: Url | str | None) -> Address:
        def in_path(found: re.Match[str]) -> str:
            """A variable is a parameter, unless it holds a part of the route."""
            value = self._filled(found[0])
            is_route = "/" in value or _PART_OF_ROUTE.search(found[1])
            return value if is_route and not is_secret(found[1]) else found[0]

        host, path, _ = _url_parts(url)
        base = re.sub(r"^\w+://(?=\w+://)", "", self._filled(host))
        path = re.sub(r"(?<=/):(\w[\w-]*)", r"{{\1}}", _VARIABLE.sub(in_path, path))
        if "{{" in base or not base:
            # Only the variables' names are kept, as the rest may hold a password.
            origin = "".join(f"{{{{{name}}}}}" for name in _VARIABLE.findall(base))
            return Address(origin or "{{url}}", path or "/", self._query(url), [])
        address = split_address(base if "://" in base else f"http://{base}")
        return address._replace(path=address.path.rstrip("/") + path or "/", query=self._query(url))

    def _body(self, payload: Payload | str | None, media_type: str) -> Body | None:
        if not isinstance(payload, Payload):
            return None
        if payload.mode == "urlencoded" and isinstance(payload.urlencoded, str):
            return Body(FORM, self._filled(payload.urlencoded))
        if payload.mode == "urlencoded" and isinstance(payload.urlencoded, list):
            return Body(FORM, "", self._pairs(payload.urlencoded)) if payload.urlencoded else None
        if payload.mode == "formdata" and payload.formdata:
            files = tuple(each.name for each in payload.formdata if each.type == "file")
            texts = [each for each in payload.formdata if each.type != "file"]
            return Body(MULTIPART, "", self._pairs(texts), files)
        if payload.mode == "graphql":
            return Body(JSON, '{"query": "", "variables": {}}')
        if payload.mode == "file":
            return Body(media_type or BINARY)
        if payload.mode not in ("raw", None) or not (raw := (payload.raw or "").strip()):
            return None
        options = (payload.options or {}).get("raw")
        language = str(options.get("language")) if isinstance(options, dict) else ""
        if not raw.startswith(("{", "[")):
            return Body(media_type or _LANGUAGES.get(language, "text/plain"), self._filled(raw))
        return Body(media_type or JSON, _JSON_TOKEN.sub(self._as_json, raw))

    def _as_json(self, token: re.Match[str]) -> str:
        """Postman allows comments, and a variable in the place of a value."""
        if token[2]:
            return ""
        filled = self._filled(token[0])
        return filled if Body(text=f"[{filled}]").data else token[1] or "null"

    def _credentials(self, auth: dict[str, Any]) -> tuple[Credential, ...]:
        kind = str(auth.get("type") or "noauth")
        stated = auth.get(kind) or {}
        # 2.0 has an object here, and 2.1 a list of keys and values.
        if isinstance(stated, list):
            stated = {str(e.get("key")): e.get("value") for e in stated if isinstance(e, dict)}
        listed = stated.items() if isinstance(stated, dict) else ()
        settings = {key: self._filled(value) for key, value in listed if isinstance(value, str)}
        self.variables += settings.items()
        if kind == "apikey":
            self.secrets.append(settings.get("value", ""))
            place = "query" if settings.get("in") == "query" else "header"
            return (Credential(place, self._key_name(settings.get("key") or _USUAL_KEY)),)
        if kind == "basic" or kind in _BEARER:
            return (Credential("basic" if kind == "basic" else "bearer"),)
        if kind != "noauth":
            message = f"the collection signs in by {kind!r}, which OpenAPI's schemes do not cover"
            fix = "give the source `auth` in the overlay, or sign requests in hooks.py"
            self._diagnostics.warn("unusable-security", message, self._location, fix)
        return ()

    def _key_name(self, name: str) -> str:
        """Postman labels the name's field "Key", so people paste the secret there."""
        if looks_like_name(name) or mentions_credential(name):
            return name
        self.secrets.append(name)
        message = f"the API key's name looks like a secret, so {_USUAL_KEY} stands in for it"
        fix = "correct the name under `securitySchemes` in the spec"
        self._diagnostics.warn("unusable-security", message, self._location, fix)
        return _USUAL_KEY


def _request(request: Request | str) -> Request:
    return Request(url=request) if isinstance(request, str) else request


def _url_parts(url: Url | str | None) -> tuple[str, str, str]:
    """Scheme and host, path and query, with their variables."""
    if isinstance(url, Url) and url.host:
        host = url.host if isinstance(url.host, str) else ".".join(url.host)
        segments = [url.path.lstrip("/")] if isinstance(url.path, str) else url.path or []
        path = "".join(f"/{e.text if isinstance(e, Entry) else e or ''}" for e in segments)
        scheme, port = f"{url.protocol}://" if url.protocol else "", f":{url.port or ''}"
        query = "" if url.query is not None else (url.raw or "").partition("?")[2]
        url = f"{scheme}{host}{port.rstrip(':')}{path}?{query}"
    text = (url.raw if isinstance(url, Url) else url) or ""
    if not (text.strip() and (found := _URL.match(text.strip()))):
        raise ValueError
    return found[1], found[2], found[3]


def _headers(headers: Sequence[Entry | str] | str | None) -> list[Entry]:
    def entry(line: str) -> Entry:
        name, _, value = line.partition(":")
        return Entry(key=name.strip(), value=value.strip())

    listed = headers.splitlines() if isinstance(headers, str) else headers or ()
    return [entry(each) if isinstance(each, str) else each for each in listed]


def _prose(description: Description) -> str:
    text = description.get("content") if isinstance(description, dict) else description
    return text if isinstance(text, str) else ""
