"""One WSDL or XSD file as XML, and the local file that an import means."""

import contextlib
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from lxml import etree

from ...diagnostics import Location, unusable
from ...documents import is_file, read_bytes, read_text
from ...documents.files import too_deep
from ...runtime.common.soap.names import Node
from ...runtime.common.values import MAX_NESTING


def parse_file(path: Path, encoding: str | None) -> Node:
    data = read_text(path, encoding).encode() if encoding else read_bytes(path)
    # XML allows nothing before its declaration, but a pasted file often has blank lines there.
    data = re.sub(rb"\A(?:\xef\xbb\xbf)?(\s+)(<\?xml\s[^>]*>)", rb"\2\1", data)
    # .NET writes this declaration into UTF-8 files. In real UTF-16 these bytes would not match.
    is_utf8 = encoding or re.match(rb"(?i)[^>]{,40}encoding=.utf-16", data)
    parser = etree.XMLParser(
        encoding="utf-8" if is_utf8 else None,
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        recover=True,  # Only for namespaces that are no URIs, such as `My Service`.
    )
    with contextlib.suppress(etree.XMLSyntaxError):  # The log holds it too.
        root = etree.fromstring(data or b" ", parser)
    log: Any = parser.error_log
    for error in log.filter_from_errors():
        if error.type_name != "WAR_NS_URI":
            raise _syntax_error(error, Location(path, error.line))
    if root.xpath(f"boolean({'*/' * (MAX_NESTING - 1)}*)"):
        raise too_deep(Location(path))
    dtd: Any = root.getroottree().docinfo.internalDTD
    if dtd is not None and re.search(rb"&(?!#|(?:amp|lt|gt|quot);)", etree.tostring(root)):
        raise _entities(locate(path, next(root.iter(etree.Entity), root)))
    return root


def locate(path: Path, node: Any) -> Location:
    return Location(path, node.sourceline)


def imported_file(importer: Path, location: str) -> Path | None:
    """An address counts as the file of the same name beside the importer: builds are offline."""
    location = location.strip().replace("\\", "/")
    if re.match(r"[A-Za-z][\w+.-]*:|/", location):
        location = location.rpartition("/")[2]
    paths = (importer.parent / name for name in (location, unquote(location)))
    return next(filter(is_file, paths), None)


def _syntax_error(error: Any, location: Location) -> Exception:
    if "ENCODING" in error.type_name:
        message = f"the file is not in the encoding that it declares: {error.message}"
        fix = "save it as UTF-8, or name its encoding on the source, such as `encoding: gbk`"
        return unusable("bad-encoding", message, location, fix)
    if "depth" in error.message:
        return too_deep(location)
    if "amplification" in error.message:
        return _entities(location)
    fix = "correct the XML, or save the file again from the service"
    return unusable("bad-syntax", f"not well-formed XML: {error.message}", location, fix)


def _entities(location: Location) -> Exception:
    message = "the file uses XML entities, which are never expanded"
    return unusable("xml-entity", message, location, "write out each entity's text in its place")
