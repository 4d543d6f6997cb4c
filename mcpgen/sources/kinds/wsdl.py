"""SOAP services, from WSDL."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import structs

from ...changes.change import BuiltSource, Change
from ...model import Source, Spec
from ...runtime.contract.sources import RestSource, SoapSource
from ..context import SourceContext
from .base import Evidence, SaveLinked
from .soap_changes import contract_changes
from .web import WebKind, with_risk_proposals


class WsdlKind(WebKind):
    name = "wsdl"
    settings_type = SoapSource
    backend_package = "soap"
    has_links = True

    def recognise(self, text: str, suffix: str) -> Evidence:
        return Evidence.FIRST_BYTES if re.match(r"\s*<", text) else Evidence.NONE

    def load(self, context: SourceContext) -> Spec:
        from ..wsdl import load

        return with_risk_proposals(load(context))

    def settings(self, source: Source) -> RestSource | SoapSource:
        soap_headers = source.config.soap_headers or None
        return structs.replace(super().settings(source), soap_headers=soap_headers)

    def proposed_keys(self, spec: Spec) -> dict[str, Any]:
        from ..wsdl.reply_files import proposed_reply_files

        return proposed_reply_files(spec)

    def download_name(self, content: bytes) -> str:
        return "service.wsdl"

    def compare(self, old: BuiltSource, new: BuiltSource) -> Iterator[Change]:
        yield from super().compare(old, new)
        yield from contract_changes(old, new)

    def relink(self, path: Path, encoding: str | None, save_linked: SaveLinked) -> None:
        from ..links import relink_xml

        relink_xml(path, encoding, lambda link: save_linked(link, ".xsd"))

    def title(self, path: Path) -> str:
        from ..wsdl.files import parse_file

        return str(parse_file(path, None).xpath("string(*[local-name()='service']/@name)"))
