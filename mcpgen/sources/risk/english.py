"""Finds the verb in an English name or summary."""

import re
from itertools import pairwise

from ...naming import words
from .verbs import Verb


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _set("""get list find search query fetch retrieve lookup describe count browse exists is
    has inquire enquire inquiry enquiry calculate preview compare""")
# A POST that says one of these may well record something: a view, a choice, a verified address.
_WEAK_READS = _set("""read show view check validate verify select download export ping echo
    estimate compute evaluate render display obtain wait""")
_DESTROYS = _set("delete del remove purge destroy truncate erase wipe clear revoke terminate")
_CHANGES = _set(
    """create add insert update modify edit set save put upsert send resend submit cancel
    approve reject upload import register unregister deregister subscribe unsubscribe login logout
    logon logoff signin signout signup checkin enable disable activate deactivate start stop restart
    reboot shutdown execute exec invoke trigger sync synchronize assign unassign move rename change
    replace merge lock unlock pay reserve publish unpublish reset restore confirm generate
    regenerate rebuild refresh renew increment decrement mark close run rerun retry pause unpause
    resume suspend kill abort launch install uninstall reinstall upgrade deploy undeploy redeploy
    rollback revert apply accept decline deny dismiss invite join leave kick ban unban unblock
    follow unfollow unlike unstar pin unpin mute unmute attach detach bind unbind unlink connect
    disconnect enroll redeem withdraw toggle switch flush evict invalidate expire reload reindex
    recalculate migrate copy clone duplicate unarchive undelete finish finalize acknowledge notify
    write append remind impersonate initiate provision promote demote resize rotate reorder consume
    dequeue enqueue allocate make do recharge reopen answer"""
)
# Mostly nouns, so alone they raise nothing: `GET /order/{id}`, "Release notes".
_NOUN_CHANGES = _set("""order post issue release archive book refund transfer block hold process
    charge claim log store ship share open push pull request exchange end complete grant patch drop
    schedule build commit checkout like star vote comment reply tag flag record capture void place
    link load empty audit review sign forward dispatch purchase deposit scan backup touch ack
    mail email print convert handle manage maintain prepare init initialize receive fire
    indicate""")
_READ_NOUNS = _set("""list page info information detail details status count history stats
    statistics summary tree errors logs records results options types reasons""")
_JOINERS = _set("and or then")
_PARTICLES = _set("in out on off up down")
_DETERMINERS = _set("a an the all your this that one")
_RETURNS = _set("return provide give")
_RUN_TOGETHER = re.compile(
    r"(delete|remove|purge|destroy)(?!d(?!ata|oc|ev)|rs?$|able)([a-z]{2,}[0-9]*)"
)
_LEAD_IN = re.compile(
    r"""(?:deprecated\W+)?(?:
        (?:use\ )?(?:this|the)\ (?:\w+\ ){0,2}?
        (?:operation|method|endpoint|api|service|call|function)(?:\ operation)?
        (?:\ (?:will|(?:is|can\ be)\ used\ to|allows\ you\ to|lets\ you|to))?
        |(?:used|endpoint|api|method)\ to|allows\ you\ to
    )?\ ?(?:(?:bulk|batch|force|async|\w{4,}(?<!pp)ly)\ )?""",
    re.VERBOSE,
)
# In `IDisplay_getScreen` only the method's own name acts.
_CLASS_PREFIX = re.compile(r"^[A-Z][a-z0-9]*[A-Z][a-zA-Z0-9]*_(?=[a-z]+[A-Z])")
_SENTENCE_END = re.compile(r"[.;]\s|\n\s*\n")
_TAG = re.compile(r"<[^<>]*>")


def tokens_of(text: str) -> list[str]:
    tokens: list[str] = []
    for word in words(re.sub(r"[^\x00-\x7f]+", " ", text)):
        if tokens and word in _PARTICLES and _verb(tokens[-1] + word):
            tokens[-1] += word
        elif joined := _RUN_TOGETHER.fullmatch(word):
            tokens += joined.groups()
        else:
            tokens.append(word)
    return tokens


def name_verb(name: str) -> Verb | None:
    """The first verb acts, wherever it stands: `IMachine_getName`, `userDelete`."""
    tokens = tokens_of(_CLASS_PREFIX.sub("", name))
    if tokens[:1] == ["do"] or tokens[:2] in (["execute", "search"], ["run", "search"]):
        tokens = tokens[1:]
    found = [(at, verb) for at, token in enumerate(tokens) if (verb := _verb(token))]
    plain = [(at, verb) for at, verb in found if verb.certain or verb.risk == "read"]
    if not plain:
        return found[0][1] if found else _read_noun(tokens)
    at, verb = plain[0]
    if verb.risk != "read":
        return verb
    if joined := _joined_change(tokens[at:]):
        return joined
    # A noun may come first: `ListDelete`, `checkStatusUpdate`.
    may_be_noun = verb.word in ("list", "query", "search", "count") or not verb.certain
    if may_be_noun and plain[-1][0] == len(tokens) - 1 and plain[-1][1].risk != "read":
        return Verb(plain[-1][1].risk, plain[-1][1].word, certain=False)
    if at and may_be_noun:
        # It may be the object of a verb that is not known here: `ArchiveList`, `IssueCheck`.
        is_search = verb.word in ("query", "search") and at == len(tokens) - 1
        return Verb("read", verb.word, certain=is_search and found[0][0] == at)
    return Verb("read", verb.word, verb.certain or tokens[-1] in _READ_NOUNS)


def summary_verb(summary: str) -> Verb | None:
    """The verb that opens the first sentence."""
    sentence = _SENTENCE_END.split(_TAG.sub("", summary[:400]).strip())[0]
    if " " not in sentence:
        return name_verb(sentence)
    sentence = " ".join(sentence.lower().split())
    tokens = tokens_of(_LEAD_IN.sub("", sentence, count=1))
    if len(tokens) > 1 and tokens[1] in _PARTICLES and _verb(_stem(tokens[0]) + tokens[1]):
        tokens[:2] = [_stem(tokens[0]) + tokens[1]]
    if not tokens or tokens[0] in ("is", "has"):
        return None
    first, has_object = _stem(tokens[0]), not _DETERMINERS.isdisjoint(tokens[1:2])
    verb = Verb("read", first) if first in _RETURNS and first != tokens[0] else _verb(first)
    if verb is None:
        return _read_noun(tokens)
    if verb.risk == "read":
        # Further on, "and" mostly joins nouns: "Get the start and stop times".
        return _joined_change([_stem(token) for token in tokens], as_clause=True) or verb
    if has_object:
        return Verb(verb.risk, verb.word)
    # "Import errors" and "Login history" name things, and "Update status" may.
    names_thing = verb.risk == "write" and (tokens[-1] in _READ_NOUNS or tokens[1:2] == ["of"])
    return Verb(verb.risk, verb.word, verb.certain and not names_thing)


def _verb(word: str) -> Verb | None:
    if word in _READS or word in _WEAK_READS:
        return Verb("read", word, word in _READS)
    if word in _CHANGES or word in _NOUN_CHANGES:
        return Verb("write", word, word in _CHANGES)
    return Verb("danger", word) if word in _DESTROYS else None


def _stem(word: str) -> str:
    """Undoes the third person, as in `fetches`."""
    stems = (word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word))
    return next((stem for stem in stems if _verb(stem) or stem in _RETURNS), word)


def _read_noun(tokens: list[str]) -> Verb | None:
    return Verb("read", tokens[-1], certain=False) if tokens and tokens[-1] in _READ_NOUNS else None


def _joined_change(tokens: list[str], *, as_clause: bool = False) -> Verb | None:
    """What a read is joined to: `findOrCreate`, "Get the file and delete it"."""
    for at, (joiner, word) in enumerate(pairwise(tokens)):
        verb = _verb(word)
        if joiner in _JOINERS and verb and verb.risk != "read":
            has_object = not (_DETERMINERS | {"it", "them"}).isdisjoint(tokens[at + 2 : at + 3])
            if at == 1 or has_object:
                return Verb(verb.risk, word)
            if not as_clause:
                return verb
    return None
