"""Saves a spec from its URL, with every file that it imports or refers to."""

import base64
import re
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace
from yarl import URL

from ...diagnostics import Diagnostic, Diagnostics, InputError, unusable
from ...documents import MAX_BYTES
from ...naming import server_name, snake_case, unique
from ...runtime.common.web.media import is_html_document
from ...runtime.common.web.urls import origin
from ...sources.detect import detect_kind
from ...sources.kinds.base import SourceKind
from ..path_secrets import path_secrets, with_replaced
from ..web import Web, as_link, shown, web_address
from .addresses import (
    is_secret_parameter,
    overridable,
    spec_url,
    stated_origin,
    variable,
    with_path_variables,
)
from .starting_point import InitOptions, StartingPoint

_MOST_REDIRECTS = 10
_MOST_FILES = 5000
_SPEC_SUFFIXES = (".xsd", ".wsdl", ".json", ".yaml", ".yml")
_PROSE_SUFFIXES = (".md", ".txt")
# A build has these schemas itself.
_STANDARDS_HOSTS = ("schemas.xmlsoap.org", "www.w3.org")


class Download:
    def __init__(self, options: InitOptions, scratch: Path, diagnostics: Diagnostics) -> None:
        self._options, self._scratch, self._diagnostics = options, scratch, diagnostics
        given = web_address(options.spec)
        self._url = given.with_user(None).with_fragment(None)
        self._path_secrets = path_secrets(self._url)
        self._user = options.user or given.user
        self._headers = dict(map(_header, options.headers))
        self._authorization = _authorization(
            self._user, options.password or given.password, options
        )
        self._origins = {origin(url) for url in (given, *map(web_address, options.origins))}
        self._own_web = Web(options.tls, timeout=60)
        self._other_web = Web(replace(options.tls, cert=None, key=None), timeout=60)
        self._paths: dict[URL, Path] = {}
        self._pending: list[tuple[URL, Path]] = []
        self._size = 0
        self.saved: dict[Path, str] = {}
        self.missed: dict[str, tuple[Diagnostic, ...]] = {}
        """Why each link that still points at the web was not fetched."""

    def run(self, main_name: str | None = None, secret: str | None = None) -> StartingPoint:
        """`secret` names a query parameter that holds a credential, whatever it is called."""
        url, body = self._get(self._url)
        probe = self._scratch / "download"
        probe.write_bytes(body)
        self.saved[probe] = shown(url)
        kind = detect_kind(probe)
        if kind is None:
            raise unusable("unknown-kind", f"{shown(url)} is an overlay", fix="name a spec")
        del self.saved[probe]
        probe.unlink()
        main = self._save(url, body, main_name or kind.download_name(body))
        self._paths[self._url] = main
        if kind.has_links:
            self._follow_links(kind)
        self._cut_echoed_credentials(secret)
        self._warn_of_echoed_path()
        title = kind.title(main)
        stem = "" if self._is_secret(url.raw_name) else PurePosixPath(url.name).stem
        server = self._options.name or server_name(stem) or server_name(title) or "service"
        keys: dict[str, Any] = {
            "origin": stated_origin(
                spec_url(server, self._url),
                allow_origins=[str(web_address(each).origin()) for each in self._options.origins],
                encoding=kind.has_links and self._options.encoding,
            )
        }
        if self._options.encoding and not kind.has_links:
            keys["encoding"] = self._options.encoding
        if relative := kind.relative_address(main):
            service = with_path_variables(server, url.join(URL(relative)), self._url)
            keys["url"] = overridable(server, service.rstrip("/"))
        return StartingPoint(
            name=server,
            kind=kind,
            spec=main,
            saved=self.saved,
            keys=keys,
            credentials=self._credentials(server) if origin(url) == origin(self._url) else {},
            address=shown(url),
        )

    def _cut_echoed_credentials(self, secret: str | None) -> None:
        """A generated WSDL may repeat the request's query in its address."""
        for name, value in self._url.query.items():
            if (name == secret and value) or is_secret_parameter(name, value):
                spellings = "|".join(map(re.escape, {value, quote(value, safe="")}))
                pair = rf"{re.escape(name)}=(?:{spellings})(?![\w%-])"
                echo = re.compile(rf"(?<=[?&;]){pair}&(amp;)?|(\?|&|&amp;){pair}(?!&)".encode())
                for path in self.saved:
                    path.write_bytes(echo.sub(b"", path.read_bytes()))

    def _warn_of_echoed_path(self) -> None:
        """It cannot be cut, since the service's address may need it."""
        for path in self.saved if self._path_secrets else ():
            if any(secret.encode() in path.read_bytes() for secret in self._path_secrets):
                message = f"{path.name} repeats a part of its URL's path that may be a key"
                fix = "if it is one, take it out of the file, and give the source a `url`"
                self._diagnostics.warn("key-in-spec", message, fix=fix)

    def _is_secret(self, name: str) -> bool:
        return any(secret in name for secret in self._path_secrets)

    def without_path_secrets(self, link: str) -> str:
        return with_replaced(link, self._path_secrets)

    def _follow_links(self, kind: SourceKind) -> None:
        while self._pending:
            base, path = self._pending.pop(0)
            if path.suffix not in _PROSE_SUFFIXES:
                kind.relink(path, self._options.encoding, partial(self._local, base))

    def _local(self, base: URL, link: str, usual_suffix: str) -> str:
        try:
            url = base.join(URL(link.replace("\\", "/"))).with_fragment(None)
        except ValueError:
            return link
        if url.host in _STANDARDS_HOSTS or url.scheme not in ("http", "https"):
            return link
        if url not in self._paths:
            try:
                found_at, body = self._get(url)
            except InputError as error:
                if error.findings[0].code == "too-large":
                    raise
                # The spec may not need this file. If it does, reading the spec will say so.
                for each in error.findings:
                    self._diagnostics.warn(each.code, each.message, fix=each.fix)
                link = self.without_path_secrets(as_link(url))
                self.missed[link] = error.findings
                return link
            path = PurePosixPath(url.name)
            known = path.suffix.lower() in _SPEC_SUFFIXES + _PROSE_SUFFIXES
            suffix = ".wsdl" if "wsdl" in url.query else path.suffix if known else usual_suffix
            stem = "" if self._is_secret(url.raw_name) else path.stem
            parts = [stem, *url.query.getall("xsd", ()), *url.query.getall("wsdl", ())]
            stem = snake_case(" ".join(parts))[:60] or "part"
            stem = unique(stem, {each.stem for each in self.saved})
            self._paths[url] = self._save(found_at, body, stem + suffix.lower())
        return self._paths[url].name

    def _save(self, url: URL, body: bytes, name: str) -> Path:
        if url not in self._paths:
            path = self._paths[url] = self._scratch / name
            path.write_bytes(body)
            self.saved[path] = shown(url)
            self._pending.append((url, path))
        return self._paths[url]

    def _get(self, url: URL) -> tuple[URL, bytes]:
        """The address after redirects, and what it holds."""
        for _ in range(_MOST_REDIRECTS):
            if origin(url) not in self._origins:
                message = f"{shown(url)} is on another origin, so it was not fetched"
                fix = (
                    "if you trust it, add --allow-origin with that address; it gets no credentials"
                )
                raise unusable("other-origin", message, fix=fix)
            if origin(url) == origin(self._url):
                answer = self._own_web.send(url, self._authorization | self._headers)
            else:
                answer = self._other_web.send(url, {})
            if not answer.redirect:
                self._check(url, answer.status, answer.body)
                return url, answer.body
            try:
                url = url.join(URL(answer.redirect)).with_fragment(None)
            except ValueError:
                break
        message = f"the redirects from {shown(url)} lead nowhere"
        raise unusable("download-failed", message, fix="name the spec's final address")

    def _check(self, url: URL, status: int, body: bytes) -> None:
        own_address = "name the spec itself, often at /openapi.json, /v3/api-docs or ?wsdl"
        if status != 200:
            fix = "give --user and --password, --token or --header"
            message = f"{shown(url)} answered with status {status}"
            raise unusable(
                "download-failed", message, fix=fix if status in (401, 403) else own_address
            )
        if is_html_document(body[:2000].decode(errors="replace")):
            raise unusable("web-page", f"{shown(url)} is a web page, not a spec", fix=own_address)
        self._size += len(body)
        if self._size > MAX_BYTES or len(self.saved) >= _MOST_FILES:
            message = f"the spec has more than 100 MB or {_MOST_FILES} files"
            raise unusable("too-large", message, fix="bundle the part that you need")

    def _credentials(self, server: str) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        if self._options.token:
            keys["auth"] = {"type": "bearer", "token": variable(server, "token")}
        elif self._user:
            login = {key: variable(server, key) for key in ("username", "password")}
            keys["auth"] = {"type": "basic", **login}
        if self._headers:
            keys["headers"] = {header: variable(server, header) for header in self._headers}
        return keys


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon or not re.fullmatch(r"[\w-]+", name.strip(), re.ASCII):
        raise unusable("bad-header", "a --header has no name", fix="write it as 'Name: value'")
    return name.strip(), value.strip()


def _authorization(user: str | None, password: str | None, options: InitOptions) -> dict[str, str]:
    if options.token:
        return {"Authorization": f"Bearer {options.token.strip()}"}
    login = base64.b64encode(f"{user}:{password or ''}".encode()).decode()
    return {"Authorization": f"Basic {login}"} if user else {}
