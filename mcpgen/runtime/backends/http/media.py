"""What a media type says about its content."""

import codecs
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
BINARY = "application/octet-stream"

_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_JSON = re.compile(r".*[/+](x-)?json|application/x-amz-json.*")
_JSON_LINES = re.compile(r"application/(x-)?(ndjson|jsonl|jsonlines|json-seq|stream\+json)")
_XML = re.compile(r"(application|text)/(.*\+)?xml")
_TEXT = re.compile(r"text/.*|.*[/+](x-)?(yaml|xml|javascript|graphql|sql|jwt|toml|csv|diff|patch)")


@dataclass(frozen=True, slots=True)
class Encodings:
    """The text encodings that the overlay names for a source."""

    usual: str | None
    """Of a reply that names none."""
    forced: str | None
    """Of every reply, whatever it names."""
    request: str | None

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        keys = ("reply_encoding", "force_reply_encoding", "request_encoding")
        return cls(*map(settings.get, keys))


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


def charset_of(media_type: str) -> str | None:
    found = _CHARSET.search(media_type)
    return found[1] if found else None


def with_charset(media_type: str, charset: str) -> str:
    name, *parameters = media_type.split(";")
    others = [parameter for parameter in parameters if not _CHARSET.search(parameter)]
    return ";".join([name, *others, f" charset={charset}"])


def writing_codec(charset: str | None) -> str:
    """Never the larger set that `codec_for` reads: a GBK service would garble the rest of it."""
    name = codecs.lookup(charset).name if charset and codec_for(charset) else "utf-8"
    return "gbk" if name == "gb2312" else name


def url_codec(charset: str | None) -> str:
    """As in a browser, an encoding that is not based on ASCII is not used in an address."""
    codec = writing_codec(charset)
    return codec if "a".encode(codec) == b"a" else "utf-8"


def codec_for(charset: str | None) -> str | None:
    """Python's name for a charset; None if it is no text encoding that Python knows."""
    try:
        name = codecs.lookup(charset or "").name
        "".encode(name)
    except (LookupError, ValueError):
        return None
    # Services that say GB2312 or GBK use characters from the larger set as well.
    return "gb18030" if name in ("gb2312", "gbk") else name
