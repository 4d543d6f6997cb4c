"""A response's body as JSON data, with a warning for whatever that drops or replaces."""

import contextlib
import json
from functools import cached_property
from typing import Any

from ...common.errors import too_deep
from ...common.values import parse_json
from ...common.web.charsets import codec_for
from ...common.web.media import BINARY, is_json, is_json_lines, is_text, is_xml
from ...contract.sources import WebSource
from ..web.messages import WebResponse


class Decoder:
    def __init__(self, response: WebResponse, settings: WebSource) -> None:
        self._response = response
        self._stated = settings.force_reply_encoding or response.charset
        self._charset = self._stated or settings.reply_encoding
        self.warnings: list[str] = []
        self.is_binary = False
        self.lost_characters = False
        self.json_text: str | None = None
        self.root_name: str | None = None

    def data(self) -> Any:
        """Sets `is_binary` if the body is no text."""
        media_type = self._response.media_type
        if is_json_lines(media_type):
            return self._json_lines()
        if is_json(media_type):
            return self._json()
        if is_xml(media_type):
            return self._xml()
        if is_text(media_type) or (not media_type and self._is_readable()):
            return self._json_if_it_is()
        # As a file, JSON would escape masks and `error_when`, and a model could not read it.
        data = self._json_if_it_is() if media_type == BINARY and self._is_readable() else ""
        self.is_binary = isinstance(data, str)
        return data

    @cached_property
    def codec(self) -> str:
        detected = json.detect_encoding(self._response.body)
        # Anything but plain UTF-8 is told by a byte order mark or zero bytes, and so is certain.
        return codec_for(self._charset) or detected if detected == "utf-8" else detected

    @cached_property
    def text(self) -> str:
        try:
            return self._response.body.decode(self.codec)
        except UnicodeError:
            key = "force_reply_encoding" if self._stated else "reply_encoding"
            self.lost_characters = True
            self._warn(
                f"The reply is not {self.codec} text, so some characters are lost and shown as "
                f"\ufffd. Tell the user; the overlay's `{key}` names a service's encoding."
            )
            return self._response.body.decode(self.codec, "replace")

    def _json_if_it_is(self) -> Any:
        """Older services label their JSON text/html or text/plain."""
        if self.text.lstrip().startswith(("{", "[")):
            with contextlib.suppress(ValueError):
                return self._parsed()
        return self.text

    def _json_lines(self) -> Any:
        lines = self.text.replace("\x1e", "").split("\n")
        try:
            return [parse_json(line, self._warn) for line in lines if line.strip()]
        except ValueError:
            self._warn("The reply is labelled JSON Lines and is not, so it is given as text.")
            return self.text

    def _json(self) -> Any:
        try:
            return self._parsed()
        except json.JSONDecodeError as error:
            self._warn(
                f"The reply is labelled JSON and is not ({error.msg}), so it is given as text."
            )
            return self.text
        except ValueError:
            if not self._response.succeeded:  # Its status says more than its depth.
                return self.text
            raise too_deep(self._response.status) from None

    def _parsed(self) -> Any:
        data = parse_json(self.text, self._warn)
        self.json_text = self.text
        return data

    def _xml(self) -> Any:
        from ...common.web.xml import read_document

        body = self._response.body
        declares_encoding = b"encoding" in body[:100].partition(b"?>")[0]
        charset = self._stated if declares_encoding else self._charset
        try:
            self.root_name, content = read_document(body, charset, self._warn)
        except ValueError as error:
            self._warn(f"The reply is given as text, because {error}.")
            return self.text
        return content

    def _is_readable(self) -> bool:
        try:
            return "\0" not in self._response.body.decode(self.codec)
        except UnicodeError:
            return False

    def _warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
