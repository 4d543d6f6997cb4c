"""What a media type, or the start of a text, says about content."""

import re

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BINARY = "application/octet-stream"

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_JSON = re.compile(r".*[/+](x-)?json|application/x-amz-json.*")
_JSON_LINES = re.compile(r"application/(x-)?(ndjson|jsonl|jsonlines|json-seq|stream\+json)")
_XML = re.compile(r"(application|text)/(.*\+)?xml")
_TEXT = re.compile(r"text/.*|.*[/+](x-)?(yaml|xml|javascript|graphql|sql|jwt|toml|csv|diff|patch)")
HTML_PROLOGUE = r"[\s\ufeff]*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+"
_HTML_DOCUMENT = re.compile(rf"(?is){HTML_PROLOGUE}<(?:!doctype\s+html|html)[\s>/]")


def bare(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def is_json(media_type: str) -> bool:
    return bool(_JSON.fullmatch(bare(media_type)))


def is_json_lines(media_type: str) -> bool:
    return bool(_JSON_LINES.fullmatch(bare(media_type)))


def is_xml(media_type: str) -> bool:
    return bool(_XML.fullmatch(bare(media_type)))


def is_text(media_type: str) -> bool:
    name = bare(media_type)
    return bool(_TEXT.fullmatch(name)) or name == FORM or is_json(name) or is_json_lines(name)


def is_html_document(text: str) -> bool:
    """The label is not enough: older services call their JSON and XML text/html."""
    return bool(_HTML_DOCUMENT.match(text))


def charset_of(media_type: str) -> str | None:
    found = _CHARSET.search(media_type)
    return found[1] if found else None


def with_charset(media_type: str, charset: str) -> str:
    name, *parameters = media_type.split(";")
    others = [parameter for parameter in parameters if not _CHARSET.search(parameter)]
    return ";".join([name, *others, f" charset={charset}"])
