"""What a host is given: risks, names and the size of the listing."""

from collections.abc import Iterator, Sequence

from ...diagnostics import Diagnostic
from ..tokens import listing_tokens
from .subject import Subject

_MOST_TOKENS = 10_000


def check_listing(subject: Subject) -> Iterator[Diagnostic]:
    server = subject.server
    if not server.searchable and (tokens := listing_tokens(server)) > _MOST_TOKENS:
        message = f"the listing costs about {tokens:,} tokens in every conversation"
        fix = "set `listing: search`, or offer fewer tools with `include` or `exclude`"
        yield Diagnostic("warning", "large-listing", message, subject.locate("listing"), fix)


def check_risks(subject: Subject) -> Iterator[Diagnostic]:
    for tool in subject.server.offered:
        if tool.doubt:
            said = f"is guessed to be {tool.risk}: {tool.doubt}"
            fix = "state its `risk`: read, write or danger"
            yield subject.finding("warning", "guessed-risk", tool, said, fix, "risk")


def check_clashes(subjects: Sequence[Subject]) -> Iterator[Diagnostic]:
    servers: dict[str, Subject] = {}
    owners: dict[str, Subject] = {}
    for subject in subjects:
        server = subject.server
        if (first := servers.setdefault(server.name.lower(), subject)) is not subject:
            message = f"{first.locate().file} also makes a server named {server.name}"
            yield Diagnostic("error", "name-clash", message, subject.locate("name"), "rename one")
            continue
        for tool in server.offered:
            owner = owners.setdefault(tool.name, subject)
            if owner is not subject and not _are_alternatives(owner, subject):
                said = f"has the same name as a tool of the server {owner.server.name}"
                fix = "rename one, or give each server a `prefix` of its own"
                yield subject.finding("error", "name-clash", tool, said, fix, "name")


def _are_alternatives(one: Subject, other: Subject) -> bool:
    """Overlays that build on the same file offer the same tools to different people."""
    paths = [{document.path.resolve() for document in each.documents} for each in (one, other)]
    return not paths[0].isdisjoint(paths[1])
