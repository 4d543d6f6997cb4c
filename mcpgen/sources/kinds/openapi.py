"""REST services, from OpenAPI or Swagger."""

import re
from pathlib import Path

from ...config.upstream import WsseAuth
from ...documents import load_document
from ...model import Spec
from ...runtime.contract.sources import RestSource
from ..context import SourceContext
from .base import Evidence, SaveLinked
from .web import WebKind, with_risk_proposals

_KEYWORD = re.compile(r"""^["']?(openapi|swagger|paths)["']?\s*:|\A\s*\{""", re.MULTILINE)


class OpenApiKind(WebKind):
    name = "openapi"
    settings_type = RestSource
    backend_package = "rest"
    has_links = True

    def recognise(self, text: str, suffix: str) -> Evidence:
        if _KEYWORD.search(text):
            return Evidence.KEYWORD
        # Weak, since `---` also starts a comment in SQL.
        is_data = re.match(r"---\s", text) or suffix in (".yaml", ".yml", ".json")
        return Evidence.WEAK if is_data else Evidence.NONE

    def load(self, context: SourceContext) -> Spec:
        from ..openapi import load

        if any(isinstance(auth, WsseAuth) for auth in context.config.auth_entries()):
            message = "`auth: wsse` goes in a SOAP envelope, so an OpenAPI source sends none"
            fix = "use basic, bearer, api_key, oauth2 or session"
            context.diagnostics.warn("unsent-credential", message, context.locate("auth"), fix)
        return with_risk_proposals(load(context))

    def download_name(self, content: bytes) -> str:
        is_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
        return "openapi.json" if is_json else "openapi.yaml"

    def relink(self, path: Path, encoding: str | None, save_linked: SaveLinked) -> None:
        from ..links import relink_data

        relink_data(path, encoding, lambda link: save_linked(link, ".yaml"))

    def title(self, path: Path) -> str:
        from ..openapi.nodes import Files

        return Files(load_document(path), None).root["info"].text("title")

    def relative_address(self, path: Path) -> str | None:
        from ..openapi.nodes import Files
        from ..openapi.servers import addresses, first_usable

        stated = addresses(Files(load_document(path), None).root)
        if first_usable(stated):
            return None
        # OpenAPI reads a relative or missing address against the spec's own.
        return next((each for each in stated if not re.search("[{}:]", each)), "") or "/"
