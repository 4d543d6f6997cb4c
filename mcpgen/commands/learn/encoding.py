"""`reply_encoding`, for a service whose text arrives garbled.

General detectors take a few Chinese words for Korean or Russian. So an encoding is proposed only
if it alone turns the bytes into everyday characters.
"""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any

from ...model import Source
from .findings import Findings, Proposal, Remark
from .plan import Read
from .scratch import Answer, Scratch, Session, Trial
from .shapes import values_in

Samples = dict[str, Answer]
"""By tool name."""
_KEYS = ("reply_encoding", "force_reply_encoding")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_EVERYDAY_SHARE = 0.85
_SHARE_IN_AN_ALPHABET = 0.98
_SURELY_KOREAN = 12
"""Each Korean syllable is also a common character in GBK, but many of those are no syllable."""


def _coded(codec: str, *ranges: tuple[int, int]) -> Callable[[str], bool]:
    def is_everyday(char: str) -> bool:
        code = char.encode(codec, "ignore")
        return len(code) == 2 and any(low <= code[0] <= high for low, high in ranges)

    return is_everyday


def _among(letters: str) -> Callable[[str], bool]:
    return lambda char: char.lower() in f"{letters}€°§«»–—‘’“”„…\xa0"


_EVERYDAY = {
    "gbk": _coded("gb2312", (0xA1, 0xA3), (0xB0, 0xD7)),
    "big5": _coded("big5", (0xA1, 0xA1), (0xA4, 0xC5)),
    "cp932": _coded("shift_jis", (0x81, 0x83), (0x88, 0x98)),
    "cp949": _coded("euc_kr", (0xB0, 0xC8)),
    "cp1252": _among("àáâãäåæçèéêëíîïñóôõöøùúûüßœ£¿¡"),
    "cp1250": _among("áäąćčďéęěíłńňóöőřśšťúůüűýźżžß"),
    "cp1251": _among("абвгдеёжзийклмнопрстуфхцчшщъыьэюяіїєґ№"),
}
# Bytes of another encoding give long runs of accents, or words of mixed scripts and cases.
_UNLIKE = {
    "cp1252": re.compile(r"[^\x00-\x7f]{4}"),
    "cp1250": re.compile(r"[^\x00-\x7f]{5}"),
    "cp1251": re.compile("[a-zA-Z][а-яА-Я]|[а-яА-Я][a-zA-Z]|[а-я][А-Я]|[А-Я]{2}[а-я]"),
}
_LATIN_WORD_WITH_IDEOGRAPH = re.compile(r"[a-zA-Z][^\x00-\x7f][a-z]")


def fitting_encodings(data: bytes) -> list[str]:
    with contextlib.suppress(UnicodeError):
        data.decode()
        return ["utf-8"]
    readings: dict[str, str] = {}
    for name, is_everyday in _EVERYDAY.items():
        with contextlib.suppress(UnicodeError):
            text = data.decode("gb18030" if name == "gbk" else name)
            chars = _NOT_ASCII.findall(text)
            is_unlike = _UNLIKE.get(name, _LATIN_WORD_WITH_IDEOGRAPH).search(text)
            share = _SHARE_IN_AN_ALPHABET if name in _UNLIKE else _EVERYDAY_SHARE
            if sum(map(is_everyday, chars)) >= share * len(chars) and not is_unlike:
                readings.setdefault(text, name)
    for text, name in readings.items():
        if name == "cp949" and len(set(_NOT_ASCII.findall(text))) >= _SURELY_KOREAN:
            return [name]
    return list(readings.values())


def learn_encoding(
    source: Source, reads: Sequence[Read], samples: Samples, scratch: Scratch, trial: Trial
) -> None:
    """`reads` are the source's. What it proposes goes into `trial`, and renews `samples`."""
    garbled = [read for read in reads if _is_garbled(samples[read.tool.name])]
    if not garbled:
        return None

    def sampled(chosen: Sequence[Read], key: str, encoding: str) -> Samples:
        async def work(session: Session) -> Samples:
            return {read.tool.name: await session.read(read) for read in chosen}

        return scratch.run(chosen, Trial({source.name: {key: encoding}}), work)

    def give_up(reason: str) -> None:
        text = f"the text of {garbled[0].tool.operation.key} is garbled, and {reason}"
        scratch.findings.notes.append(Remark(source.name, text))

    if stated := source.config.model_fields_set.intersection(_KEYS):
        return give_up(f"the overlay's `{min(stated)}` does not mend it")
    # Latin-1 has a character for each byte, so it gives the bytes back.
    raw = sampled(garbled, "force_reply_encoding", "latin-1")
    data = _text([each.data for each in raw.values()]).encode("latin-1", "ignore")
    fitting = [] if data.isascii() else fitting_encodings(data)
    if len(fitting) != 1:
        choice = " or ".join(fitting) or "an unknown encoding"
        return give_up(f"it may be {choice}: set `reply_encoding`, and look with `mcpgen call`")
    sound = [each for each in reads if each not in garbled and _letters(samples[each.tool.name])]
    for key in _KEYS:
        renewed = sampled([*garbled, *sound], key, fitting[0])
        is_mended = not any(each.error or _is_garbled(each) for each in renewed.values())
        names = (read.tool.name for read in sound)
        if is_mended and all(_letters(renewed[name]) == _letters(samples[name]) for name in names):
            _propose(source, key, fitting[0], garbled, scratch.findings)
            trial.sources[source.name] = {key: fitting[0]}
            return samples.update(renewed)
    return give_up(f"it looks like {fitting[0]}, which does not suit the source's other replies")


def _propose(source: Source, key: str, name: str, reads: list[Read], findings: Findings) -> None:
    evidence = (
        f"The text of {reads[0].tool.operation.key} was garbled. Of the usual encodings only "
        f"{name} gives everyday characters, and with it no reply loses any."
    )
    findings.proposals.append(Proposal(source.name, ("sources", source.name, key), name, evidence))


def _text(data: Any) -> str:
    return " ".join(str(value) for _, value in values_in(data))


def _letters(answer: Answer) -> set[str]:
    return set(_NOT_ASCII.findall(_text(answer.data)))


def _is_garbled(answer: Answer) -> bool:
    if answer.warns("reply_encoding") or "reply_encoding" in answer.error.get("message", ""):
        return True
    text = _text(answer.data)
    # An XML reply that cannot be decoded comes as text.
    if isinstance(answer.data, str) and "\ufffd" in text:
        return True
    with contextlib.suppress(UnicodeError):  # UTF-8 that is labelled Latin-1.
        return text.encode("latin-1").decode() != text
    return False
