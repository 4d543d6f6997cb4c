"""A page's login form, and what a browser would post for it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode, urljoin

from lxml import etree, html

from ....common.web.charsets import codec_for
from ..messages import WebResponse


@dataclass(frozen=True, slots=True)
class HtmlForm:
    action: str
    names: frozenset[str]
    values: list[tuple[str, str]]
    """What the page has filled in, such as a hidden CSRF token, and the first button."""
    codec: str
    asks_for_password: bool

    def body(self, fields: Mapping[str, str]) -> bytes:
        kept = [(name, value) for name, value in self.values if name not in fields]
        pairs = [*kept, *fields.items()]
        return urlencode(pairs, encoding=self.codec, errors="xmlcharrefreplace").encode()


def form_with(names: Collection[str], page: WebResponse, url: str) -> HtmlForm | None:
    """The form that has most of these fields; of equals, the one with the fewest others."""
    try:
        parser = html.HTMLParser(encoding=page.charset)
        root = html.document_fromstring(page.body, parser=parser)
    except (etree.LxmlError, LookupError):
        return None
    codec = codec_for(page.charset or root.getroottree().docinfo.encoding) or "utf-8"
    forms = [_form(element, url, codec) for element in root.iter("form")]
    return max(
        (form for form in forms if not form.names.isdisjoint(names)),
        key=lambda form: (len(form.names.intersection(names)), -len(form.names)),
        default=None,
    )


def _form(element: Any, url: str, codec: str) -> HtmlForm:
    buttons = element.xpath(".//input[@type='submit'] | .//button[not(@type) or @type='submit']")
    pressed = [(each.get("name"), each.get("value", "")) for each in buttons[:1]]
    return HtmlForm(
        action=urljoin(url, element.get("action", "").strip()),
        names=frozenset(element.xpath(".//*/@name")),
        values=[(name, value or "") for name, value in element.form_values() + pressed if name],
        codec=codec,
        asks_for_password=any(each.type == "password" for each in element.xpath(".//input")),
    )
