"""Which of a spec's fields look personal enough to propose for masking."""

import re

import msgspec

from ...model import Spec
from ...naming import snake_case
from ...runtime.common.field_names import is_secret
from ...runtime.contract.backends.sql import TABLES_FILE, Catalog

_PERSONAL = re.compile(
    r"(^|_)("
    r"e_?mail(_address)?|(tele|cell|mobile)?phone|mobile|tel|fax|ssn|social_security|passport"
    r"|id_?card|identity_card|id_no|id_number|national_id|tax_id|driver_?s?_licen[cs]e|iban|cvv|cvc"
    r"|(credit|debit|bank)_?card|card_(no|num|number)|bank_account|account_(no|number)"
    r"|birth_?(day|date)|date_of_birth|dob|salary|wage|(home|street|postal)_address|salt"
    r"|sfzh?|sjhm?|lxdh|yhkh|shen_?fen_?zheng|shou_?ji(_?hao)?|dian_?hua"
    r")(_?(no|num|number|[0-9]))?s?$"
)
_PERSONAL_IN_CHINESE = re.compile(
    "(手机|电话|邮箱|电子邮件|身份证|证件号|护照|银行卡|银行账|卡号|住址|收货地址|详细地址"
    "|工资|薪资|薪水|生日|出生日期)(号码?|地址|户)?(?![\u4e00-\u9fff])"
)


def proposed_masks(spec: Spec) -> list[str]:
    paths = {path for each in spec.operations for path in each.reply_fields or ()}
    parents = {path.rpartition(".")[0] for path in paths}
    comments = dict.fromkeys((path.rpartition(".")[2] for path in paths - parents), "")
    if TABLES_FILE in spec.files:
        # A column called `lxfs` says what it holds only at the start of its comment.
        for table in msgspec.json.decode(spec.files[TABLES_FILE], type=Catalog).values():
            for column in table.columns:
                comments[column.name] = f"{comments.get(column.name, '')} {column.comment[:10]}"
    return sorted(
        name
        for name, comment in comments.items()
        if is_personal(name, comment) and not is_secret(name)
    )


def is_personal(name: str, comment: str) -> bool:
    words = snake_case(name) if name.isascii() else ""
    if words.startswith(("is_", "has_")):
        return False
    return bool(_PERSONAL.search(words) or _PERSONAL_IN_CHINESE.search(f"{name} {comment}"))
