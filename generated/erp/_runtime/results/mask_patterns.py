"""What personal data and credentials look like in running text.

Boundaries test for ASCII digits or letters, never `\\b`: Chinese text runs right up to a number.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ..contract.settings import CustomPattern


class Pattern(NamedTuple):
    regex: re.Pattern[str]
    accepts: Callable[[str], bool] = bool


def _passes_luhn(text: str) -> bool:
    digits = [int(digit) for digit in reversed(text) if digit.isdigit()]
    doubled = sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + doubled) % 10 == 0


def _has_phone_length(text: str) -> bool:
    return 8 <= sum(map(str.isdigit, text)) <= 17 and not re.fullmatch(r"\+\d+\.\d{1,4}", text)


def _passes_taiwan_check(text: str) -> bool:
    """Order numbers such as P202401001 have the same form."""
    if not re.fullmatch(r"[A-Z]\d{9}", text):
        return True
    digits = f"{'ABCDEFGHJKLMNPQRSTUVXYWZIO'.index(text[0]) + 10}{text[1:]}"
    weights = (1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 1)
    return sum(int(digit) * weight for digit, weight in zip(digits, weights, strict=True)) % 10 == 0


def _number(*forms: str, accepts: Callable[[str], bool]) -> Pattern:
    """Forms that are no part of a longer number, nor the digits after a decimal point."""
    # An escape such as %20 or \u53f7 ends in digits that belong to no number.
    start = r"(?=[0-9A-Z+(（])(?:(?<![0-9])(?<![0-9]\.)|(?<=%[0-9A-F]{2})|(?<=\\u[0-9a-fA-F]{4}))"
    # The digits in a UUID or a hash can look like anything. Each is found back from its end.
    in_uuid = r"[-0-9a-f]{0,35}(?<=[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"
    in_hash = r"[0-9a-f]{0,23}(?<=[0-9a-f]{24})"
    in_amount = r"\.(?!0+\b)[0-9]{1,4}(?![\w.])"
    end = rf"(?![0-9]|{in_amount}|(?i:{in_uuid}|{in_hash}))"
    return Pattern(re.compile(rf"{start}(?:{'|'.join(forms)}){end}", re.ASCII), accepts)


_DISTRICT = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])\d{4}"
_BIRTHDAY = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
_NAMED = {
    "email": Pattern(
        re.compile(r"(?<![\w.%+-])[\w.%+-]{1,64}(?:@|%40)(?:[\w-]{1,63}\.)+[A-Za-z]{2,24}", re.A),
        lambda text: not re.search(r"(@|%40)\dx\.\w+$", text),  # Such as logo@2x.png.
    ),
    "phone": _number(
        r"(?:(?:\+|00)?86[- ]?)?1[3-9]\d[- ]?\d{4}[- ]?\d{4}",  # Chinese mobile
        r"(?:[(（]0\d{2,3}[)）] ?|0\d{2,3}[- ])\d{3,4}[- ]?\d{4}",  # with an area code
        r"\+[1-9]\d{0,2}(?:[-. ]?\(\d{1,4}\))?(?:[-. ]?\d){6,13}",  # international
        r"(?:\([2-9]\d\d\) ?|[2-9]\d\d[-. ])\d{3}[-. ]\d{4}",  # North American
        accepts=_has_phone_length,
    ),
    "id_card": _number(
        rf"{_DISTRICT} ?(?:18|19|20){_BIRTHDAY} ?\d{{3}}[\dXx]",  # Chinese resident
        rf"{_DISTRICT}{_BIRTHDAY}\d{{3}}",  # its older form
        r"(?<![A-Za-z])[A-Z]{1,2}\d{6}[(（][\dA][)）]",  # Hong Kong
        r"(?<![A-Za-z])[A-Z][12]\d{8}",  # Taiwan
        r"(?<![-\w])\d{3}-\d{2}-\d{4}",  # US social security
        r"(?<![A-Za-z])[A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D](?![A-Za-z])",  # UK national insurance
        accepts=_passes_taiwan_check,
    ),
    "card": _number(
        # No card starts with 20, as times and order numbers do.
        r"(?!2[01])[2-6]\d{12,18}",
        r"(?!2[01])[2-6]\d{3}(?:[- ]\d{4}){3}(?:[- ]?\d{3})?",
        r"3\d{3}[- ]\d{6}[- ]\d{5}",
        accepts=_passes_luhn,
    ),
    "secret": Pattern(
        re.compile(
            r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]*-----|\Z)"
            r"|(?<![\w-])(?:eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"
            r"|(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-)[\w-]{16,}"
            r"|(?:AKIA|ASIA|LTAI)[A-Za-z0-9]{12,}"
            r"|Bearer [\w.~+/-]{16,}=*)",
            re.ASCII,
        )
    ),
}


def pattern_for(setting: str | CustomPattern) -> Pattern:
    return _NAMED[setting] if isinstance(setting, str) else Pattern(re.compile(setting.regex))
