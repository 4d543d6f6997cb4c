"""Changes to an input's bytes and tokens. Each takes the input, the dice and all the seeds."""

import re
from collections.abc import Callable, Sequence
from random import Random

Mutation = Callable[[bytes, Random, Sequence[bytes]], bytes]

# No text here names a host, or a file outside the input's folder.
ODD_TEXTS = (
    *"\"'`\\/[](){}<>,;:.#%$&*?!@=|^~-+_ \t\n\r\x00\x1b\x7f\x85\u2028\ufeff\uffff",
    *("", "0", "-1", "1e999", "-0.0", "1e-999", "NaN", "INF", "0x10", "9" * 30, "9" * 5000),
    *("²", "٣", "ß", "İ", "库存", "😀", "e\u0301", "\\ud800", "%00", "%zz", "&#0;", "&amp;"),
    *('"""', "'''", "${X}", "${", "{x}", "{{", "{0}", "%s", "..", "a.b.c.d", "a" * 300),
    *("null", "true", "None", "class", "self", "__class__", "http://[", "http://127.0.0.1:x"),
)
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\s+|.", re.DOTALL)
_PAIRS = (b"()", b"[]", b"{}", b"<>", b'""', (b"/*", b"*/"), (b"<a>", b"</a>"))


def _span(chance: Random, length: int, longest: int) -> slice:
    start = chance.randint(0, length)
    return slice(start, start + chance.randint(1, longest))


def change_byte(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    changed = bytearray(data)
    changed[_span(chance, len(data), 1)] = [chance.randrange(chance.choice((128, 128, 256)))]
    return bytes(changed)


def cut_short(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    return data[: chance.randint(0, len(data))]


def _on_tokens(change: Callable[[bytes, Random, Sequence[bytes]], bytes], longest: int) -> Mutation:
    def mutation(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
        tokens = _TOKEN.findall(data)
        span = _span(chance, len(tokens), longest)
        tokens[span] = [change(b"".join(tokens[span]), chance, seeds)]
        return b"".join(tokens)

    return mutation


def _borrowed(_: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    tokens = _TOKEN.findall(chance.choice(seeds))
    return b"".join(tokens[_span(chance, len(tokens), chance.choice((1, 3, 20)))])


def _nested(part: bytes, chance: Random, _: Sequence[bytes]) -> bytes:
    pair, depth = chance.choice(_PAIRS), chance.choice((1, 2, 45, 95, 240, 3000))
    opening, closing = (pair[:1], pair[1:]) if isinstance(pair, bytes) else pair
    return opening * depth + part + closing * chance.choice((depth, depth, 0))


def inserting(*texts: str) -> Mutation:
    """Puts one of these, such as a language's keywords, beside a token or in its place."""
    return _on_tokens(
        lambda part, chance, _: chance.choice((part, b"")) + chance.choice(texts).encode(), 1
    )


def swap_words(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    """One name in place of another, which makes clashes and cycles."""
    if not (found := list(re.finditer(rb"\w+", data))):
        return data
    old, new = chance.choice(found), chance.choice(found)[0]
    if chance.random() < 0.3:
        return data.replace(old[0], chance.choice((new, chance.choice(ODD_TEXTS).encode()))[:300])
    return data[: old.start()] + new + data[old.end() :]


def move_line(data: bytes, chance: Random, seeds: Sequence[bytes]) -> bytes:
    lines = data.split(b"\n")
    line = chance.choice(chance.choice((data, chance.choice(seeds))).split(b"\n"))
    at = chance.randrange(len(lines))
    lines[at : at + chance.randint(0, 1)] = chance.choice(([line], [line], []))
    return b"\n".join(lines)


drop_tokens = _on_tokens(lambda *_: b"", 4)
borrow_tokens = _on_tokens(_borrowed, 2)
nest = _on_tokens(_nested, 5)
# Long enough that work which grows with the square of the length passes the cap.
repeat_tokens = _on_tokens(
    lambda part, chance, _: part * (chance.choice((60, 2000, 100_000)) // (len(part) + 1) + 2), 6
)

TEXT: tuple[Mutation, ...] = (
    change_byte,
    cut_short,
    drop_tokens,
    borrow_tokens,
    swap_words,
    move_line,
    nest,
    repeat_tokens,
    inserting(*ODD_TEXTS),
)
