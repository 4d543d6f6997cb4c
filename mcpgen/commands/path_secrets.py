"""The parts of a URL's path that may let whoever has them in."""

import re
from collections.abc import Callable, Iterator
from string import digits

from yarl import URL

from ..runtime.common.field_names import is_secret, mentions_credential
from ..sources.recordings.privacy import looks_like_name

_SUFFIX = re.compile(r"(?i)\.(json|ya?ml|wsdl|xsd|xml)$")
_RUN = re.compile("[A-Za-z0-9]{12,}")
_HEXADECIMAL = re.compile("(?i)[0-9a-f]+")
_SHORTEST_UNNAMED = 16
_NAMED = re.compile(r"(?=.*[A-Za-z])(?=.*\d).{8,}")


def path_secrets(url: URL) -> list[str]:
    """As they are written. A key cannot be told from another random id, such as a commit's."""
    return list(dict.fromkeys(_found_in(url.raw_path)))


def with_replaced(text: str, secrets: list[str], by: Callable[[int], str] = lambda _: "***") -> str:
    """`by` takes the secret's place in the list."""
    if not secrets:
        return text
    pattern = rf"(?<=[/=])({'|'.join(map(re.escape, secrets))})(?![\w%-])"
    return re.sub(pattern, lambda match: by(secrets.index(match[1])), text)


def _found_in(path: str) -> Iterator[str]:
    before = ""
    for segment in path.split("/"):
        text, *parameters = segment.split(";")
        text = _SUFFIX.sub("", text)
        is_named = (is_secret(before) or before.lower() == "key") and _NAMED.fullmatch(text)
        if is_named or _is_random(text):
            yield text
        for name, _, value in (parameter.partition("=") for parameter in parameters):
            if value and (mentions_credential(name) or _is_random(value)):
                yield value
        before = text


def _is_random(text: str) -> bool:
    # A name may end in a year or a version.
    return len(text) >= _SHORTEST_UNNAMED and any(
        _HEXADECIMAL.fullmatch(run) or not looks_like_name(run.rstrip(digits))
        for run in _RUN.findall(text)
    )
