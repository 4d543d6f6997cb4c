"""A closer reading of an operation's risk, from its name, path and summary together."""

import re
from dataclasses import dataclass

from ...model import Operation, RiskGuess
from ...runtime.contract.base import Risk
from .carriers import carrier_word, may_run_any_query
from .chinese import chinese_verb
from .english import name_verb, summary_verb, tokens_of
from .verbs import Verb

_PLACEHOLDER = re.compile(r"\{[^}]*\}")
_GENERATED_ENDING = re.compile(r"Using[A-Z]+(?:_[0-9]+)?$|[_-](?:get|post)$")
_VERB_LAST = re.compile(r"_[^_]+_(list|retrieve)$")
_READ_SEGMENTS = {"page", "detail", "details", "stats", "statistics", "tree"}
_EXTENSION = re.compile(r"\.(?:do|action|php|aspx?|ashx|jsp|json|xml|html?)$")
# To "get" one of these is often to have it made, sent or used up.
_ISSUED = re.compile(r"(?i)token|captcha|otp\b|ticket\b|(?:sms|verif\w*)[ _-]?code|验证码|令牌")
_MENTIONS_CHANGE = re.compile(r"(?i)\b(?:add|creat|updat|delet|remov|sav|persist)(?:e?s|ed?)?\b")
_GENERIC_VERBS = {"execute", "exec", "run", "send", "submit", "process", "post", "invoke", "make"}
_GENERIC_VERBS |= {"query", "request", "handle", "执行", "提交", "发送", "处理"}


@dataclass(frozen=True)
class _Clue:
    place: str
    verb: Verb

    def guess(self) -> RiskGuess:
        risk = self.verb.risk
        reason = f"its {self.place} says {self.verb.word!r}"
        return RiskGuess(risk, reason, raised_by_name=risk != "read")


@dataclass(frozen=True)
class _Clues:
    all: list[_Clue]

    def first(self, *risks: Risk, sure: bool = True, but: str = "") -> _Clue | None:
        """The first clue to the first of these risks that has one. `but` leaves a place out."""
        fitting = (
            clue
            for risk in risks
            for clue in self.all
            if clue.verb.risk == risk and (clue.verb.certain or not sure) and clue.place != but
        )
        return next(fitting, None)

    def says(self, place: str, risk: Risk) -> bool:
        return any(
            (clue.place, clue.verb.risk) == (place, risk) and clue.verb.certain for clue in self.all
        )


def proposed_risk(operation: Operation) -> RiskGuess | None:
    """None where the operation's guess stands."""
    path = _PLACEHOLDER.sub("", operation.path or "").partition("?")[0]
    segments = [_EXTENSION.sub("", part) for part in path.split("/") if part]
    name = _name(operation, segments)
    summary = operation.summary or operation.description
    last = segments[-1] if segments else ""
    verbs = {
        "name": chinese_verb(name) or name_verb(name),
        "summary": chinese_verb(summary) or summary_verb(summary),
        "path": chinese_verb(last) or name_verb(last),
    }
    clues = _Clues([_Clue(place, verb) for place, verb in verbs.items() if verb])
    has_verb = any(
        clue.place != "path" and clue.verb.certain and clue.verb.word not in _GENERIC_VERBS
        for clue in clues.all
    )
    proposal: RiskGuess | None
    if word := carrier_word(operation, name, segments, has_verb=has_verb):
        reason = f"{word!r} carries other requests, and one may delete"
        proposal = RiskGuess("danger", reason, raised_by_name=True, carries_requests=True)
    elif operation.method in ("GET", "HEAD"):
        proposal = _for_get(operation, clues, name, last)
    elif operation.method in ("OPTIONS", "QUERY"):
        proposal = RiskGuess("read", f"the method is {operation.method}")
    elif operation.method == "DELETE":
        proposal = None
    else:
        proposal = _for_others(operation, clues, last)
        if (
            proposal
            and proposal.risk == "read"
            and (
                operation.method not in (None, "POST")
                or may_run_any_query(operation, segments)
                or _ISSUED.search(f"{name} {last} {operation.summary}")
            )
        ):
            proposal = None
    return proposal if proposal and proposal.risk != operation.guess.risk else None


def _name(operation: Operation, segments: list[str]) -> str:
    """Empty for an operationId that only repeats the method and the path."""
    if not operation.method:
        # Without aliases, the key starts with a service's name.
        return operation.key if operation.aliases else operation.key.rpartition(".")[2]
    name = _GENERATED_ENDING.sub("", "".join(operation.aliases[:1]))
    tokens, in_path = tokens_of(name), tokens_of(" ".join(segments))
    is_generated = tokens == [operation.method.lower(), *in_path] and len(segments) > 1
    return "" if is_generated else name


def _for_get(operation: Operation, clues: _Clues, name: str, last: str) -> RiskGuess | None:
    # Some generators put the verb last, after words of the path: `stages_user_logout_list`.
    # They do so for any GET, so it does not count against `GET /users/{id}/delete`.
    openers = (name_verb(word) for text in (name, last) for word in tokens_of(text)[:1])
    opens_with_change = any(verb and verb.certain and verb.risk != "read" for verb in openers)
    ending = None if opens_with_change else _VERB_LAST.search(name)
    if ending:
        others = [clue for clue in clues.all if clue.place != "name"]
        clues = _Clues([_Clue("name", Verb("read", ending[1])), *others])
    read = clues.first("read", sure=False, but="path")
    # A path is mostly nouns, so it yields to a name or a summary: `GET /pulls/{id}/merge`.
    change = clues.first("danger", "write", but="path" if read else "")
    if change and change.place == "name" and clues.says("summary", "read"):
        return None
    if change:
        return None if operation.guess.risk == "danger" else change.guess()
    # A summary may have been copied from another operation, so `/delete` needs two reads.
    agreeing = sum(clue.verb.risk == "read" for clue in clues.all)
    is_outweighed = operation.guess.risk == "danger" and agreeing < 2 and not ending
    return read.guess() if read and not is_outweighed else None


def _for_others(operation: Operation, clues: _Clues, last: str) -> RiskGuess | None:
    read = clues.first("read")
    if destroys := clues.first("danger"):
        # `unpinMessage` destroys nothing, though its summary says "remove".
        return None if clues.says("name", "write") else destroys.guess()
    if operation.guess.risk == "read":
        # A WSDL's documentation is often shared by a getter and its setter.
        change = clues.first("write", but="summary" if clues.says("name", "read") else "")
        return change.guess() if change else None
    # Beside a plain read, an uncertain verb is a noun: `POST /order`, "Search orders".
    may_change = clues.first("danger", "write", sure=False, but="path")
    if clues.first("write") or (may_change and not read):
        return None
    # Where nothing but prose says that it reads, the rest of the prose must not say otherwise.
    is_only_prose = not clues.first("read", sure=False, but="summary")
    if is_only_prose and _MENTIONS_CHANGE.search(f"{operation.summary} {operation.description}"):
        return None
    if not read and last.lower() in _READ_SEGMENTS:
        read = _Clue("path", Verb("read", last))
    return read.guess() if read else None
