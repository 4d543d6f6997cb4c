"""Texts and icons that an overlay names, read so that the server needs no file of the user's."""

import base64
from pathlib import Path

from ..documents import is_file, read_bytes, read_text
from .reporting import Reporter

_ICON_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
_MAX_ICON_BYTES = 100_000


class Assets:
    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self.files: list[Path] = []
        self.texts: dict[str, str] = {}
        """The text of each prompt and resource, by name."""
        config = reporter.overlay.config
        for section, entries in (("prompts", config.prompts), ("resources", config.resources)):
            for name, entry in entries.items():
                if name in self.texts:
                    message = f"a prompt is also named {name}"
                    reporter.error("name-clash", message, "rename one of them", section, name)
                path = self._file(entry.file, section, name, "file") if entry.file else None
                self.texts[name] = (read_text(path) if path else entry.text or "").strip()

    def icon(self, setting: str | None, *keys: str) -> str | None:
        if not setting or setting.startswith(("https://", "data:image/")):
            return setting
        if not (path := self._file(setting, *keys)):
            return None
        data, media_type = read_bytes(path), _ICON_TYPES.get(path.suffix.lower())
        if not media_type or len(data) > _MAX_ICON_BYTES:
            fix = "use a PNG, JPEG, SVG or WebP file of at most 100 kB"
            self._reporter.error("bad-icon", f"{setting} cannot be an icon", fix, *keys)
        return f"data:{media_type};base64,{base64.b64encode(data).decode()}"

    def _file(self, name: str, *keys: str) -> Path | None:
        path = self._reporter.overlay.folder / name
        if not is_file(path):
            fix = "paths start at the overlay's folder"
            self._reporter.error("missing-file", f"there is no file {path}", fix, *keys)
            return None
        self.files.append(path)
        return path
