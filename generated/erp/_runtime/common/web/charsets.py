"""Text encodings: Python's codec for each charset."""

import codecs

# Python's own. One takes quadratic time, and another fails even when told to replace.
_NO_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "charmap")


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
    if name in _NO_CHARSETS:
        return None
    # Services that say GB2312 or GBK use characters from the larger set as well.
    return "gb18030" if name in ("gb2312", "gbk") else name
