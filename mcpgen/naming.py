"""Names that every host and Python accept, made from text in any script."""

import hashlib
import keyword
import re
from collections.abc import Container, Iterable
from pathlib import Path

from anyascii import anyascii

MAX_HOST_NAME = 64
MAX_DERIVED_SERVER_NAME = 13
MAX_PATH_CHARS = 8000
"""Of a URL: about where web servers refuse a request."""
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*|[0-9]+")
_HOST_SAFE_ARGUMENT = re.compile(r"[A-Za-z0-9_-]{1,64}")
_SAYS_NOTHING = re.compile(r"swagger|openapi|wsdl|api|docs?|specs?|schema|v?[0-9]+")
_HASH_LENGTH = 6


def words(text: str) -> list[str]:
    """Lower-case ASCII words. Chinese becomes pinyin, one word to a character."""
    return [word.lower() for word in _WORD.findall(anyascii(text))]


def snake_case(text: str) -> str:
    return "_".join(words(text))


def server_name(text: str) -> str:
    """A name for a server whose user gave none, cut between words; empty if no word tells."""
    name = "_".join(word for word in words(text) if not _SAYS_NOTHING.fullmatch(word))
    if len(name) > MAX_DERIVED_SERVER_NAME:
        name = name[: MAX_DERIVED_SERVER_NAME + 1].rsplit("_", 1)[0]
    return name[:MAX_DERIVED_SERVER_NAME]


def server_name_for(spec: Path) -> str:
    """`swagger-petstore-3.0.yaml` gives `petstore`, and `billing/openapi.json` gives `billing`."""
    return server_name(spec.stem) or server_name(spec.resolve().parent.name) or "service"


def tool_name_room(server: str) -> int:
    return MAX_HOST_NAME - len(f"mcp__{server}__")


def shorten(name: str, room: int) -> str:
    """Ends an overlong name in a hash of the whole, so that it stays distinct and stable."""
    if len(name) <= room:
        return name
    digest = hashlib.sha256(name.encode()).hexdigest()[:_HASH_LENGTH]
    return f"{name[: room - _HASH_LENGTH - 1].rstrip('_')}_{digest}"


def unique(name: str, taken: Container[str], room: int = MAX_HOST_NAME) -> str:
    """For one name. `UniqueNames` is for many, which may all be alike."""
    return _first_free(name, 1, taken, room)[0]


class UniqueNames:
    """Gives out the names that `unique` would, without trying each earlier suffix again."""

    def __init__(self, taken: Iterable[str] = (), room: int = MAX_HOST_NAME) -> None:
        self.taken = set(taken)
        self._room = room
        self._last_numbers: dict[str, int] = {}

    def take(self, name: str) -> str:
        start = self._last_numbers.get(name, 1)
        found, self._last_numbers[name] = _first_free(name, start, self.taken, self._room)
        self.taken.add(found)
        return found


def _first_free(name: str, number: int, taken: Container[str], room: int) -> tuple[str, int]:
    while (candidate := shorten(f"{name}_{number}" if number > 1 else name, room)) in taken:
        number += 1
    return candidate, number


def is_host_safe_argument(name: str) -> bool:
    return bool(_HOST_SAFE_ARGUMENT.fullmatch(name))


def argument_alias(name: str) -> str:
    """`$top` gives `top`, `page.size` gives `page_size` and `库存` gives `ku_cun`."""
    if not name.isascii():
        return snake_case(name) or "argument"
    return "_".join(re.findall(r"[A-Za-z0-9_-]+", name)) or "argument"


def python_name(text: str) -> str:
    name = snake_case(text) or "unnamed"
    if name[0].isdigit():
        return f"n{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def variable_name(*parts: str) -> str:
    """An environment variable, such as `PETSTORE_API_KEY`."""
    name = snake_case(" ".join(parts)).upper()
    return f"_{name}" if name[:1].isdigit() else name
