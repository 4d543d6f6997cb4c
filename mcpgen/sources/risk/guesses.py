"""Guesses a risk from a method and a name. Doubt means write.

Overlays rely on these guesses, so they never change: a better rule belongs in proposals.py.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from ...model import RiskGuess
from ...naming import words
from ...runtime.contract.base import Risk

_READ = """get list find search query read fetch retrieve lookup describe show view count check
    validate verify calculate compute browse exists is has ping echo select download preview
    estimate inquire enquire inquiry"""
_WRITE = """create add insert update modify edit set save put patch upsert send submit cancel
    approve reject upload import register unregister subscribe unsubscribe login logout logon
    logoff signin signout signup checkout checkin enable disable activate deactivate start stop
    restart reboot execute exec invoke trigger sync assign unassign move rename change replace
    merge lock unlock pay refund reserve publish unpublish reset restore confirm generate
    rebuild refresh renew increment decrement mark close grant"""
_DANGER = "delete del remove drop purge destroy truncate erase wipe clear revoke terminate shutdown"
_CHINESE = {
    "read": "查询 获取 搜索 查看 读取 查找 检索 统计 列表",
    "write": "新增 添加 创建 修改 更新 保存 提交 取消 发送 上传 导入 设置 编辑 登录 退出",
    "danger": "删除 清空 清除 销毁 移除 注销",
}
_VERBS: dict[str, Risk] = {
    **dict.fromkeys(f"{_READ} {_CHINESE['read']}".split(), "read"),
    **dict.fromkeys(f"{_WRITE} {_CHINESE['write']}".split(), "write"),
    **dict.fromkeys(f"{_DANGER} {_CHINESE['danger']}".split(), "danger"),
}
# These are nouns as often as verbs, so they count only after a joiner: `GetOrderAndShip`.
_LATER_WRITES = """ship archive ban block issue hold release transfer post process consume
    acknowledge ack charge book claim touch notify log store write"""
# After a read word that is also a noun, these act: `ListDelete`, `ViewCreate`.
_NOUNS = ("list", "view", "query", "search", "check", "estimate", "download")
_PLAIN_WRITES = ("create", "add", "insert", "save", "modify", "rename", "rebuild")
_RUN_TOGETHER = re.compile(
    r"(delete|remove|purge|destroy)(?!d(?!ata|oc|ev)|rs?$|able)([a-z]{2,}[0-9]*)"
)
_JOINERS = {"and", "or", "then", "并", "或"}
_PARTICLES = {"in", "out", "on", "off", "up", "down"}
_TOKEN = re.compile("|".join([*" ".join(_CHINESE.values()).split(), "并", "或", "[A-Za-z0-9]+"]))
_ORDER: tuple[Risk, ...] = ("read", "write", "danger")


def http_risk(method: str, path: str, operation_id: str = "") -> RiskGuess:
    by_method: Risk = "write"
    if method in ("GET", "HEAD"):
        by_method = "read"
    elif method == "DELETE":
        by_method = "danger"
    guess = RiskGuess(by_method, f"the method is {method}")
    fixed_segments = [part for part in re.sub(r"\{[^}]*\}", "", path).split("/") if part]
    # Earlier segments name things, unless one is nothing but a verb: `/user/delete/byName`.
    acting = [part for part in fixed_segments if _VERBS.get(part.lower()) == "danger"]
    acting += [part for part in fixed_segments if part.lower() in (*_PLAIN_WRITES, "update")]
    for name in (operation_id, *fixed_segments[-1:], *acting):
        for verb in _verbs(name):
            guess = _raised(guess, verb)
    return guess


def soap_risk(name: str) -> RiskGuess:
    verbs = list(_verbs(name))
    # A read verb later in a name may be a noun: `IssueCheck`, `ArchiveList`.
    if verbs and _VERBS[verbs[0]] == "read" and _tokens(name)[0] == verbs[0]:
        guess = RiskGuess("read", f"its name starts with {verbs[0]!r}")
    elif any(_VERBS[verb] != "read" for verb in verbs):
        guess = RiskGuess("read", "")
    else:
        return RiskGuess("write", "its name does not say that it only reads", doubtful=True)
    for verb in verbs:
        guess = _raised(guess, verb)
    if guess.risk == "read" and _may_also_change(_tokens(name)):
        return RiskGuess("write", "its name joins a read to something else", doubtful=True)
    return guess


def _may_also_change(tokens: list[str]) -> bool:
    later = _LATER_WRITES.split()
    if any(first in _JOINERS and second in later for first, second in pairwise(tokens)):
        return True
    ends_in_change = tokens[-1] in _PLAIN_WRITES or _VERBS.get(tokens[-1]) == "danger"
    return bool(_JOINERS & set(tokens[1:2])) or (tokens[0] in _NOUNS and ends_in_change)


def _raised(guess: RiskGuess, verb: str) -> RiskGuess:
    if _ORDER.index(_VERBS[verb]) > _ORDER.index(guess.risk):
        return RiskGuess(_VERBS[verb], f"its name says {verb!r}", raised_by_name=True)
    return guess


def _tokens(name: str) -> list[str]:
    tokens: list[str] = []
    for found in _TOKEN.findall(name):
        for word in words(found) if found.isascii() else [found]:
            if tokens and word in _PARTICLES and tokens[-1] + word in _VERBS:
                tokens[-1] += word
            elif joined := _RUN_TOGETHER.fullmatch(word):
                tokens += joined.groups()
            else:
                tokens.append(word)
    return tokens


def _verbs(name: str) -> Iterator[str]:
    """The words that act. After a leading read they are objects (`getDeleteStatus`) until "and"."""
    acting = True
    for token in _tokens(name):
        if token in _JOINERS:
            acting = True
        elif acting and token in _VERBS:
            yield token
            acting = _VERBS[token] != "read"
