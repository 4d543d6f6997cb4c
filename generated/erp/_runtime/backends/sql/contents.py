"""What a plan may learn from the values that a database holds."""

from typing import Any


class Contents:
    """In SQLite a declared type does not say how values are stored; only the values do."""

    def __init__(self, connection: Any = None) -> None:
        self._connection = connection
        self.wanted = False
        self.warnings: list[str] = []

    def connection(self) -> Any:
        """None while planning for a preview. Asking has the call planned again on a connection."""
        self.wanted = True
        return self._connection

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)
