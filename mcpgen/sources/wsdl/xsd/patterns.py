"""XSD regular expressions in the dialect of JSON Schema."""

import re

import jsonschema_rs

_NAME_START = r"\p{L}_:"
_NAME = _NAME_START + r"\p{M}\p{Nd}.\-\u00B7"
# XSD leaves `_` out of \w, but .NET and Java do not, and authors write for those.
_WORD = r"\p{L}\p{M}\p{N}\p{S}_"
_CLASSES = {"i": _NAME_START, "c": _NAME, "w": _WORD, "s": r" \t\n\r"}
_BLOCKS = {
    "BasicLatin": r"\u0000-\u007F",
    "Latin-1Supplement": r"\u0080-\u00FF",
    "LatinExtended-A": r"\u0100-\u017F",
    "LatinExtended-B": r"\u0180-\u024F",
    "Greek": r"\u0370-\u03FF",
    "Cyrillic": r"\u0400-\u04FF",
    "CJKUnifiedIdeographs": r"\u4E00-\u9FFF",
}
_TOKEN = re.compile(r"\\[pP]\{[^{}]*\}|\\.|-\[|.", re.DOTALL)


def translate(patterns: list[str]) -> str:
    """One anchored pattern that matches where any of these does. Raises ValueError."""
    pattern = f"^(?:{'|'.join(map(_translate, patterns))})$"
    try:
        jsonschema_rs.validator_for({"pattern": pattern})
    except jsonschema_rs.ValidationError:
        raise ValueError("it is no valid regular expression") from None
    return pattern


def _translate(pattern: str) -> str:
    # In XSD these two are ordinary characters, but at the ends their author meant anchors.
    tokens = _TOKEN.findall(re.sub(r"\A\^|(?<!\\)\$\Z", "", pattern))[::-1]
    out = []
    while tokens:
        token = tokens.pop()
        if token in ("[", "-["):
            out.append(token[:-1] + _character_class(tokens))
        elif members := _members(token):
            out.append(f"[{'^' * token[1].isupper()}{members}]")
        else:
            out.append({"^": r"\^", "$": r"\$", r"\-": "-"}.get(token, token))
    return "".join(out)


def _character_class(tokens: list[str]) -> str:
    """Consumes a class up to its `]`. XSD's `[a-z-[aeiou]]` becomes a look-ahead."""
    inside, subtracted = "", ""
    complements: list[str] = []
    negated = tokens[-1:] == ["^"] and bool(tokens.pop())
    while tokens:
        token = tokens.pop()
        if token == "]":
            whole = f"[{'^' * negated}{inside}]"
            if complements:
                whole = f"(?:{'|'.join([f'[{inside}]'] * bool(inside) + complements)})"
                whole = rf"(?:(?!{whole})[\s\S])" if negated else whole
            return f"(?:(?!{subtracted}){whole})" if subtracted else whole
        if token == "-[":
            subtracted = _character_class(tokens)
        elif (members := _members(token)) and token[1].isupper():
            complements.append(f"[^{members}]")
        else:
            # Doubled, `&` and `~` are set operators to the validator.
            inside += members or {"[": r"\[", "&": r"\x26", "~": r"\x7E"}.get(token, token)
    raise ValueError("a [ is never closed")


def _members(token: str) -> str | None:
    """What an escape such as `\\i` stands for, if JSON Schema lacks it or means something else."""
    if token[1:].lower().startswith("p{is"):
        if token[5:-1] not in _BLOCKS:
            raise ValueError(f"the Unicode block {token} has no equivalent")
        return _BLOCKS[token[5:-1]]
    return _CLASSES.get(token[1:].lower()) if token[0] == "\\" else None
