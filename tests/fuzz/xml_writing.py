"""Writes one tree of elements as the many byte strings that all mean it."""

import base64
import re
from dataclasses import dataclass, field
from random import Random
from urllib.parse import quote

_NAMED = {"<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&quot;", "'": "&apos;"}
_PIECES = (
    *("a", "Ann Lee", " ", "\n", "\r\n", "\t", "<", "&", ">", '"', "'", "]]>", "&amp;", "&#1;"),
    *("库存", "镕", "é", "€", "😀", "\x85", "\u2028", "\ufeff", "007", "<!--", "<![CDATA[", "--b"),
    *("</e:Envelope>", "<e:Envelope>", '<?xml version="1.0" encoding="gbk"?>'),
)
_CHARSETS = (
    *("utf-8", "utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32"),
    *("gbk", "gb18030", "big5", "shift_jis", "iso-8859-1", "windows-1252", "us-ascii"),
)
_XOP = "http://www.w3.org/2004/08/xop/include"


@dataclass
class Element:
    name: str
    content: "str | bytes | list[Element]" = ""
    attributes: dict[str, str] = field(default_factory=dict)


def some_text(chance: Random) -> str:
    return "".join(chance.choices(_PIECES, k=chance.choice((0, 1, 1, 2, 4))))


def some_bytes(chance: Random) -> bytes:
    pieces = (b"\r\n", b"\n", b"\r", b"--", b"\r\n--part-x", b"\0", chance.randbytes(40), b"From ")
    return b"".join(chance.choices(pieces, k=chance.randint(0, 5)))


class Writer:
    def __init__(self, chance: Random, *, mtom: bool = False) -> None:
        self._chance, self._mtom = chance, mtom
        self._charset = chance.choice(_CHARSETS)
        self._gap = chance.choice(("", "", "\n  ", "\r\n\t"))
        self._files: list[bytes] = []

    def reply(self, root: Element) -> tuple[str, bytes]:
        """The Content-Type and the body."""
        chance, charset = self._chance, self._charset
        label = charset.removesuffix("-sig")
        in_header, declared = chance.choice(((True, True), (True, False), (False, True)))
        # Where the header names the charset, the declaration may be wrong.
        stated = chance.choice((label, "utf-16", "utf-8")) if in_header else label
        start = f'<?xml version="1.0" encoding="{stated}"?>{self._gap}' if declared else ""
        body = (start + self._element(root)).encode(charset)
        parameter = f"; charset={label}" * in_header
        if not self._mtom:
            return f"text/xml{parameter}", body
        return self._multipart(f"application/xop+xml{parameter}", body)

    def _element(self, element: Element) -> str:
        chance, content = self._chance, element.content
        mark = chance.choice('""\'')
        pairs = chance.sample(list(element.attributes.items()), len(element.attributes))
        start = element.name + "".join(
            f" {name}={mark}{self._escaped(text, mark + chr(9) + chr(10))}{mark}"
            for name, text in pairs
        )
        if isinstance(content, list):
            inner = "".join(self._gap + self._noise() + self._element(each) for each in content)
            inner += self._gap * bool(content)
        else:
            inner = self._text(content) if isinstance(content, str) else self._binary(content)
        if not inner and chance.random() < 0.5:
            return f"<{start}{chance.choice(('', ' '))}/>"
        return f"<{start}>{inner}</{element.name}>"

    def _noise(self) -> str:
        return self._chance.choice(("",) * 20 + ("<!-- a <note> -->", "<?step 1?>"))

    def _text(self, text: str) -> str:
        cut = self._chance.choice((0, self._chance.randint(0, len(text))))
        first, rest = self._escaped(text[:cut]), text[cut:]
        if self._chance.random() < 0.2 and "\r" not in rest and self._can_encode(rest):
            return f"{first}<![CDATA[{rest.replace(']]>', ']]]]><![CDATA[>')}]]>"
        return first + self._noise() + self._escaped(rest)

    def _escaped(self, text: str, marks: str = "") -> str:
        def spelled(character: str) -> str:
            is_needed = character in f"<>&\r{marks}" or not self._can_encode(character)
            if not is_needed and (character.isalnum() or self._chance.random() < 0.9):
                return character
            if character in _NAMED and self._chance.random() < 0.8:
                return _NAMED[character]
            codes = [ord(character)]
            if codes[0] > 0xFFFF and self._chance.random() < 0.5:  # As Axis writes it.
                codes = [0xD7C0 + (codes[0] >> 10), 0xDC00 + (codes[0] & 0x3FF)]
            return "".join(map(self._chance.choice(("&#{};", "&#x{:X};")).format, codes))

        return "".join(map(spelled, text))

    def _can_encode(self, text: str) -> bool:
        return text.encode(self._charset, "replace").decode(self._charset) == text

    def _binary(self, content: bytes) -> str:
        if self._mtom and self._chance.random() < 0.8:
            self._files.append(content)
            address = self._chance.choice((str, quote))(f"{len(self._files)}@shop.example/a")
            return f'{self._gap}<x:Include xmlns:x="{_XOP}" href="cid:{address}"/>{self._gap}'
        text = base64.b64encode(content).decode()
        return re.sub(".{16}", "\\g<0>\n", text) if self._chance.random() < 0.3 else text

    def _multipart(self, root_type: str, envelope: bytes) -> tuple[str, bytes]:
        chance = self._chance
        parts = [(root_type, "root", envelope)] + [
            (chance.choice(("image/png", "message/rfc822", "text/plain")), f"{n}@shop.example/a", c)
            for n, c in enumerate(self._files, 1)
        ]
        names_start = chance.random() < 0.7
        if names_start:
            chance.shuffle(parts)
        end = chance.choice(("\r\n", "\r\n", "\n"))
        body = chance.choice(("", end, f"A message in parts.{end}")).encode()
        for media_type, name, content in parts:
            coding = chance.choice(("binary", "binary", "8bit", "base64"))
            headers = [
                f"Content-Type: {media_type.replace('; ', chance.choice(('; ', f';{end} ')))}",
                f"{chance.choice(('Content-ID', 'content-id'))}: <{name}>",
                f"Content-Transfer-Encoding: {coding}",
            ]
            body += end.join(["--part", *chance.sample(headers, 3), "", ""]).encode()
            body += (base64.encodebytes(content) if coding == "base64" else content) + end.encode()
        start = '; start="<root>"' * names_start
        return f'multipart/related; boundary="part"{start}', body + b"--part--"
