"""Finds a list of codes in a column's comment, such as `状态：0正常 1停用` or `1 = yes, 0 = no`."""

import re
from itertools import pairwise
from typing import NamedTuple

_HAN = "\u4e00-\u9fff"
_START = r"(?<![^\s,;:(\[|/，；：、（。])"
_NUMBER = r"-?\d{1,6}(?!\d|[.:]\d)(?!(?<=19\d\d|20\d\d)-)"
_ARROW = r"(?:=>|->|=|→)"
_SIGN = rf"\s*(?:{_ARROW}|[:：]|[-–—]+(?!\d)|表示|代表)\s*"
_SIGNED = re.compile(
    rf"{_START}'?(?P<code>{_NUMBER}|[A-Z]|[A-Za-z]\w{{0,19}}(?='?\s*{_ARROW}))'?{_SIGN}", re.ASCII
)
_BARE = re.compile(
    rf"{_START}(?P<code>{_NUMBER}|[A-Z](?=[{_HAN}]|{_SIGN}))(?:{_SIGN}|[、.)）]?\s*)(?=[^\W\d])"
)
_AMOUNT = re.compile(r"[个位天年月日周次元条件张倍分秒岁人米]|小时")
# What is left of an entry for several codes, such as `1-5=low` or `1/2=open`.
_PART_OF_LIST = re.compile(rf"{_ARROW}|{_START}\d+[,/|，、]$")
_SENTENCE_END = re.compile(r"\.\s|。|\n")
_EDGES = " \t\r\n,;:|/，；：、。."
_CLOSERS = {"(": ")", "（": "）", "[": "]"}
_LONGEST_LABEL = 60


class Coded(NamedTuple):
    description: str
    """The comment without its list."""
    codes: dict[str, str]


def comment_codes(comment: str) -> Coded | None:
    """A wrong list misleads more than none, so a doubtful one stays in the comment."""
    signed, bare = list(_SIGNED.finditer(comment)), list(_BARE.finditer(comment))
    if len(signed) > 1 and not _goes_on_unsigned(signed, bare):
        return _split(comment, signed)
    coded = _split(comment, bare)
    return coded if coded and _is_no_prose(coded.codes, comment[: bare[0].start()]) else None


def _goes_on_unsigned(signed: list[re.Match[str]], bare: list[re.Match[str]]) -> bool:
    """As in `1:open 2:paid 3 void`, and unlike `1:within 30 days 2:at once`."""
    starts = {mark.start("code") for mark in signed}
    numbers = {int(mark["code"]) for mark in signed if mark["code"].isdigit()}
    others = (mark["code"] for mark in bare if mark.start("code") not in starts)
    return any(code.isdigit() and {int(code) - 1, int(code) + 1} & numbers for code in others)


def _split(comment: str, marks: list[re.Match[str]]) -> Coded | None:
    if len(marks) < 2:
        return None
    head, last = comment[: marks[0].start()].rstrip(), comment[marks[-1].end() :]
    tail = ""
    if (closer := _CLOSERS.get(head[-1:])) and closer in last:
        head, (last, _, tail) = head[:-1], last.rpartition(closer)
    elif end := _SENTENCE_END.search(last):
        last, tail = last[: end.start()], last[end.end() :]
    texts = [*(comment[one.end() : other.start()] for one, other in pairwise(marks)), last]
    labels = [re.sub(r"\s(or|and)$", "", text.strip(_EDGES)).strip(_EDGES) for text in texts]
    codes = dict(zip((mark["code"] for mark in marks), labels, strict=True))
    is_distinct = len(codes) == len(set(labels)) == len(marks)
    is_of_one_sort = len({code[-1].isdigit() for code in codes}) == 1
    if any(map(_PART_OF_LIST.search, (head, *texts))):
        return None
    if not (is_distinct and is_of_one_sort and all(map(_is_label, labels))):
        return None
    return Coded(". ".join(filter(None, (head.strip(_EDGES), tail.strip(_EDGES)))), codes)


def _is_label(text: str) -> bool:
    is_balanced = all(text.count(one) == text.count(other) for one, other in _CLOSERS.items())
    return is_balanced and len(text) <= _LONGEST_LABEL and any(map(str.isalpha, text))


def _is_no_prose(codes: dict[str, str], head: str) -> bool:
    """Without a sign after each number, `2 decimals, 3 for fuel` looks like a list too."""
    if not all(code[-1].isdigit() for code in codes):
        return True
    numbers = sorted(map(int, codes))
    counts_up = numbers[0] in (-1, 0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1
    if re.search(f"[{_HAN}]", head + "".join(codes.values())):
        return counts_up or not any(map(_AMOUNT.match, codes.values()))
    return counts_up and head.rstrip()[-1:] in ("", ":", "(", "[")
