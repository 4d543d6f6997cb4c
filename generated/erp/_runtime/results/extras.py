"""What a result holds beside its data: the reply's headers, and a file's own bytes."""

from dataclasses import replace

from ..common.field_names import MASK
from ..common.values import encode_json
from ..model.reply import Reply, ReplyFile
from ..model.stages import Page
from .masking import Masker

_AS_DATA = "The spec calls this reply a file. It is given as data, not byte for byte, because"


def with_extras(page: Page, reply: Reply, masker: Masker, max_chars: int) -> Page:
    if reply.etag:
        page = replace(page, etag=masker.message(reply.etag, reply.data))
    if reply.shown_headers:
        headers = {
            name: MASK if masker.covers_field(name.lower().removeprefix("x-")) else value
            for name, value in reply.shown_headers.items()
        }
        # A header may repeat a masked field's value, as `Location` does a key.
        page = replace(page, headers=masker.message(headers, reply.data))
    return _with_file(page, reply.file, masker, max_chars) if reply.file else page


def _with_file(page: Page, file: ReplyFile, masker: Masker, max_chars: int) -> Page:
    """No guard can look into an attachment, so it goes out only if none had anything to change."""
    is_changed = encode_json(page.data) != file.read_as
    # What reading the file dropped, such as a repeated key, has met no mask yet.
    if is_changed or (file.losses and masker.message(file.text) != file.text):
        return _warned(page, f"{_AS_DATA} the server masks or reshapes some of it.")
    if page.cursor is not None:
        return _warned(page, f"{_AS_DATA} it is one page of a list.")
    if file.shown is None:
        if len(file.text) > max_chars:
            return _warned(page, f"{_AS_DATA} the service does not, and it is too long for both.")
        return replace(page, attachments=(file.attachment,))
    of_reading = masker.message(list(file.losses))
    warnings = tuple(warning for warning in page.warnings if warning not in of_reading)
    shown = masker.data(file.shown)
    is_exact = isinstance(shown, str) and shown.encode() == file.attachment.content
    attachments = () if is_exact else (file.attachment,)
    return replace(page, data=shown, attachments=attachments, warnings=warnings)


def _warned(page: Page, warning: str) -> Page:
    return replace(page, warnings=(*page.warnings, warning))
