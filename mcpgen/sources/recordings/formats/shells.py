"""Splits one command into words, as bash or cmd would. Nothing is expanded or run.

shlex knows neither bash's `$'...'` nor cmd, and browsers write both.
"""

import re

_BASH = re.compile(
    r"""(?P<gap>[ \t]+)|(?P<joined>\\[ \t]*\n)|(?P<end>[\n;]|&&|&(?=\s)|\|[^\n]*|(?<=\s)[#>][^\n]*)
    |\$'(?P<ansi>(?:[^'\\]|\\.)*+)'|'(?P<single>[^']*+)'|"(?P<double>(?:[^"\\]|\\.)*+)"
    |\\(?P<escaped>.)|(?P<plain>[^'"])""",
    re.VERBOSE | re.DOTALL,
)
_ANSI_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{4})|([0-7]{1,3})|(.))", re.S)
_ANSI_LETTERS = {"n": "\n", "r": "\r", "t": "\t"}
# A caret before a quote or a line end, or the doubled quotes of older browsers.
_LOOKS_LIKE_CMD = re.compile(r"""[^'\n]*?(\^"|\^ *\n|[{\[]""\w)|curl\.exe [^'\n]*\n""")
_CMD = re.compile(
    r"""(?P<newline>\^\n\n)|(?P<joined>\^[ \t]*\n)|\^?\\\^?(?P<escaped>[\\"])|(?P<quote>\^?")
    |\^(?P<caret>.)|(?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)


class UnclosedQuoteError(ValueError):
    pass


def command_at(text: str, start: int) -> tuple[list[str], int]:
    """The words of the command that begins at `start`, and where it ends."""
    return (_cmd if _LOOKS_LIKE_CMD.match(text, start) else _bash)(text, start)


def _bash(text: str, at: int) -> tuple[list[str], int]:
    words: list[list[str]] = [[]]
    while at < len(text):
        if not (found := _BASH.match(text, at)):
            raise UnclosedQuoteError
        at, kind = found.end(), found.lastgroup or ""
        if kind == "end":
            break
        if kind == "gap":
            words.append([])
        elif kind == "ansi":
            words[-1].append(_ANSI_ESCAPE.sub(_unescaped, found[kind]))
        elif kind == "double":
            words[-1].append(re.sub(r'\\(?:(["\\$`])|\n)', r"\1", found[kind]))
        elif kind != "joined":
            words[-1].append(found[kind])
    return ["".join(word) for word in words if word], at


def _unescaped(found: re.Match[str]) -> str:
    if digits := found[1] or found[2]:
        return chr(int(digits, 16))
    return chr(int(found[3], 8)) if found[3] else _ANSI_LETTERS.get(found[4], found[4])


def _cmd(text: str, at: int) -> tuple[list[str], int]:
    """Undoes what browsers do: they put carets inside quotes too, and double each backslash."""
    words: list[list[str]] = [[]]
    is_quoted = False
    while found := _CMD.match(text, at):
        at, kind = found.end(), found.lastgroup or ""
        if kind == "quote":
            if is_quoted and text.startswith('"', at):
                words[-1].append('"')
                at += 1
            else:
                words[-1].append("")
                is_quoted = not is_quoted
        elif kind == "newline":
            words[-1].append("\n")
        elif kind == "plain" and not is_quoted and found[0] in "\n&":
            break
        elif kind == "plain" and not is_quoted and found[0].isspace():
            words.append([])
        elif kind != "joined":
            words[-1].append(found[kind])
    if is_quoted:
        raise UnclosedQuoteError
    return ["".join(word) for word in words if word], at
