"""File names that stay in their folder and mean the same on every system."""

import hashlib
import re
import unicodedata

from ...common.errors import ToolError

_FORBIDDEN = set('/\\:*?"<>|')
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]", re.IGNORECASE)
# File systems allow 255, and a number may be added.
_MAX_BYTES = 200


def checked_name(name: str) -> str:
    if fault := _fault_of(name):
        advice = "Give a plain file name, such as orders-2025.csv."
        raise ToolError("invalid_arguments", f"The file name {fault}. {advice}")
    return unicodedata.normalize("NFC", name)


def _fault_of(name: str) -> str | None:
    if any(char in _FORBIDDEN or unicodedata.category(char)[0] == "C" for char in name):
        return 'holds a folder, a control character or one of : * ? " < > |'
    if not name or name != name.strip().strip("."):
        return "is empty, or begins or ends with a dot or a space"
    if _WINDOWS_DEVICE.fullmatch(name.partition(".")[0].rstrip()):
        return "is that of a device on Windows"
    return f"is longer than {_MAX_BYTES} bytes" if len(name.encode()) > _MAX_BYTES else None


def folder_name(user: str) -> str:
    """Readable, and still distinct where names differ only in case or punctuation."""
    readable = re.sub(r"\W+", "_", user)[:24]
    return f"{readable}-{hashlib.sha256(user.encode()).hexdigest()[:12]}"
