"""Keys that only a WSDL source takes."""

from typing import Annotated

from .base import InputFile, Mark, Section, Texts


class WsdlOptions(Section):
    wsdl: InputFile = None
    """A WSDL 1.1 file."""
    service: Annotated[Texts, Mark.BUILD_ONLY] = []
    """The WSDL services to offer; by default all."""
    port: Annotated[Texts, Mark.BUILD_ONLY] = []
    """The WSDL ports to call; by default each operation's first, SOAP 1.1 before SOAP 1.2."""
    imports: Annotated[dict[str, str], Mark.PATH, Mark.BUILD_ONLY] = {}
    """Local files for the WSDL's imports, keyed by the location or namespace that it gives."""
    reply_headers: Texts = []
    """Operations or globs whose data is `{result, headers}`, with the reply's SOAP headers."""
    reply_files: Texts = []
    """Operations or globs whose binary results come as files, in place of base64 in `data`."""
    soap_headers: str | None = None
    """XML to add to every request's SOAP header. Its texts and attribute values may hold ${VAR}."""
    wsse_timestamp: bool | None = None
    """Whether to send a WS-Security Timestamp; by default with `wsse` auth, if the policy asks."""
