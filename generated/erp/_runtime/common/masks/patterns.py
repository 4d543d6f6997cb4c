"""What personal data and credentials look like in running text.

Boundaries test for ASCII digits or letters, never `\\b`: Chinese text runs right up to a number.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class Pattern(NamedTuple):
    regex: re.Pattern[str]
    clue: re.Pattern[str]
    """Found in every match, and far quicker to look for."""
    accepts: Callable[[str], bool] = bool


_DIGITS = re.compile(r"[0-9](?:[-. ()]{0,3}+[0-9]){5}")
# The numbers with which each issuer's cards start, and their lengths.
_ISSUERS = (
    ("4", (13, 16, 19)),  # Visa
    ("5[1-5]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720", (16,)),  # Mastercard
    ("3[47]", (15,)),  # American Express
    ("30[0-5]|3095|3[689]", (14, 16)),  # Diners Club
    ("352[89]|35[3-8]", range(16, 20)),  # JCB
    ("6011|64[4-9]|65", (16, 19)),  # Discover
    ("62|60[1-3]", range(16, 20)),  # UnionPay, and older Chinese debit cards
    ("220[0-4]", range(16, 20)),  # Mir
    ("5018|5020|5038|5893|6304|6759|676[1-3]", range(13, 20)),  # Maestro
    ("50[6-9]|60|636", (16,)),  # RuPay, Elo, Verve, Hipercard
)


def _is_card(text: str) -> bool:
    number = re.sub("[- ]", "", text)
    if not any(len(number) in lengths and re.match(start, number) for start, lengths in _ISSUERS):
        return False
    digits = [int(digit) for digit in reversed(number)]
    # Hardly a card is as short as a barcode, which has a check digit of its own.
    is_barcode = len(text) <= 14 and (sum(digits[::2]) + 3 * sum(digits[1::2])) % 10 == 0
    doubled = sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])
    return (sum(digits[::2]) + doubled) % 10 == 0 and not is_barcode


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
    return Pattern(re.compile(rf"{start}(?:{'|'.join(forms)}){end}", re.ASCII), _DIGITS, accepts)


_DISTRICT = r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])\d{4}"
_BIRTHDAY = r"\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])"
NAMED = {
    "email": Pattern(
        re.compile(
            # The letters of an escape such as \n are no part of an address.
            r"(?<![\w.%+-])(?!(?<=\\)(?:[nrt]|u[0-9a-fA-F]{4})[\w.%+-])"
            r"[\w.%+-]{1,64}(?:@|%40)(?:[\w-]{1,63}\.){1,127}[A-Za-z]{2,24}",
            re.ASCII,
        ),
        re.compile("[@%]"),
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
        r"(?!2[01])[2-6]\d{12,18}",
        r"(?!2[01])[2-6]\d{3}(?:[- ]\d{4}){3}(?:[- ]?\d{3})?",
        r"3\d{3}[- ]\d{6}[- ]\d{4,5}",
        accepts=_is_card,
    ),
    "secret": Pattern(
        re.compile(
            r"-----BEGIN [A-Z ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:[^-]++|-(?!----END [A-Z ]{0,60}-----))*+(?:-----END [A-Z ]*-----)?"
            r"|(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*"
            r"|(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[abprs]-)[\w-]{16,}"
            r"|(?:AKIA|ASIA|LTAI)[A-Za-z0-9]{12,}"
            r"|Bearer [\w.~+/-]{16,}=*)",
            re.ASCII,
        ),
        re.compile(r"-----B|eyJ|k[-_]|gh[pousr]_|_pat_|glpat-|xox|AKIA|ASIA|LTAI|Bearer "),
    ),
}
