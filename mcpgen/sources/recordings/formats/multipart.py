"""The fields of a multipart body that a browser recorded as text."""

import re

from ....runtime.common.web.media import MULTIPART, bare
from ..calls import Body

# Not the `email` package: browsers leave out files' content, and at times the line ends.
_PART = re.compile(
    r'(?im)^content-disposition: *form-data; *name="([^"\r\n]*)"(; *filename)?.*\s*((?!--)[^\r\n]*)'
)


def body_of(media_type: str, text: str) -> Body:
    if bare(media_type) != MULTIPART:
        return Body(media_type, text)
    found = _PART.findall(text)
    parts = [(name, value) for name, is_file, value in found if not is_file]
    return Body(MULTIPART, "", parts, tuple(name for name, is_file, _ in found if is_file))
