"""Files, tables and columns, named as SQLite wants them."""

from pathlib import PurePath


def file_uri(path: PurePath, mode: str) -> str:
    """`path` is absolute. SQLite refuses a host, so a Windows share's goes into the URI's path."""
    place = path.as_uri().removeprefix("file://")
    return f"file://{place if place.startswith('/') else f'//{place}'}?mode={mode}"


def quoted(name: str) -> str:
    doubled = name.replace('"', '""')
    return f'"{doubled}"'
