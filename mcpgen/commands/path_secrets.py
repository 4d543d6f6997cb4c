"""The parts of a URL's path that may let whoever has them in."""

import re
from collections.abc import Callable, Iterator
from string import digits
from urllib.parse import unquote

from yarl import URL

from ..runtime.common.field_names import is_secret, mentions_credential
from ..sources.recordings.privacy import looks_like_name

_SUFFIX = re.compile(r"(?i)\.(json|ya?ml|wsdl|xsd|xml)$")
_RUN = re.compile("[A-Za-z0-9]{12,}")
_HEXADECIMAL = re.compile("(?i)[0-9a-f]+")
_SHORTEST_UNNAMED = 16
_NAMED = re.compile(r"(?=.*[A-Za-z])(?=.*\d).{8,}")
_COMMIT = re.compile("(.+@)?[0-9a-f]{40}")
_BEFORE_COMMIT = re.compile("raw|blob|src|commits?")
_BEFORE_ID = re.compile(
    "(?i)(tenant|org|organi[sz]ation|project|workspace|environment|build|release|version|revision)s?"
)
_TIMESTAMP = re.compile(r"20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d\d{0,5}")
_PLAIN = re.compile(
    r"(?i)(openapi|swagger|v\d+(alpha|beta)|20\d\d-\d\d-\d\d)[\w.-]{0,11}"
    r"|[a-z_]+\d*\.(asmx|svc|jws|php)"
    r"|flv_[0-9a-z]{12}"  # By this, SAP names the form of a WSDL.
)


def path_secrets(url: URL) -> list[str]:
    """As they are written. Only its place tells a key from another random id."""
    return list(dict.fromkeys(_found_in(url)))


def with_replaced(text: str, secrets: list[str], by: Callable[[int], str] = lambda _: "***") -> str:
    """`by` takes the secret's place in the list."""
    if not secrets:
        return text
    pattern = rf"(?<=[/=])({'|'.join(map(re.escape, secrets))})(?![\w%-])"
    return re.sub(pattern, lambda match: by(secrets.index(match[1])), text)


def _found_in(url: URL) -> Iterator[str]:
    before = ""
    for segment in url.raw_path.split("/"):
        text, *parameters = segment.split(";")
        text = _SUFFIX.sub("", text)
        is_named = (is_secret(before) or before.lower() == "key") and _NAMED.fullmatch(text)
        if (is_named or _is_random(text)) and not _is_harmless(text, before, url):
            yield text
        for name, _, value in (parameter.partition("=") for parameter in parameters):
            if value and (mentions_credential(name) or _is_random(value)):
                yield value
        before = text


def _is_harmless(text: str, before: str, url: URL) -> bool:
    if _PLAIN.fullmatch(text) or _BEFORE_ID.fullmatch(before):
        return True
    is_in_repository = url.host == "raw.githubusercontent.com" or _BEFORE_COMMIT.fullmatch(before)
    return bool(_COMMIT.fullmatch(text) and (is_in_repository or "@" in text))


def _is_random(text: str) -> bool:
    # A name may end in a year or a version.
    return len(text) >= _SHORTEST_UNNAMED and any(
        _HEXADECIMAL.fullmatch(run) or not looks_like_name(run.rstrip(digits))
        for run in _RUN.findall(unquote(text))
        if not _TIMESTAMP.fullmatch(run)
    )
