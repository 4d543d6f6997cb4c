"""Finds the verb in a Chinese name or summary, where it may come first or last."""

import re

from .verbs import Verb

_READS = "查询 获取 获得 搜索 查看 读取 查找 检索 取得 得到 列出 返回 预览 判断"
_WEAK_READS = "下载 导出 校验 检查 验证 检测 计算 显示 展示 加载"
_READ_NOUNS = "列表 分页 详情 明细 统计 清单 下拉"
_DESTROYS = "删除 清空 清除 销毁 移除 清理"
_CHANGES = """新增 添加 增加 新建 创建 修改 更新 更改 变更 保存 提交 取消 发送 上传 编辑 重置
    启用 禁用 停用 启动 停止 暂停 重启 恢复 执行 触发 刷新 生成 绑定 解绑 解除 撤销
    撤回 驳回 拒绝 关闭 开启 切换 复制 移动 锁定 解锁 冻结 解冻 作废 退出 登出 注销
    强退 踢出 标记 设为 置顶 领取 扣减 加入 终止 中止 写入"""
# These name things as often as they act: 支付方式, 登录日志.
_NOUN_CHANGES = """登录 注册 设置 导入 审核 审批 支付 退款 发布 同步 运行 分配 授权 确认 上架 下架
    发货 收藏 点赞 关注 签到 下单 充值 提现 推送 分享 共享 部署 安装 卸载 升级 备份
    还原 激活 完成 处理 初始化"""
_VERBS = {
    **{word: Verb("read", word) for word in _READS.split()},
    **{word: Verb("read", word, certain=False) for word in _WEAK_READS.split()},
    **{word: Verb("write", word) for word in _CHANGES.split()},
    **{word: Verb("write", word, certain=False) for word in _NOUN_CHANGES.split()},
    **{word: Verb("danger", word) for word in _DESTROYS.split()},
}
_WORDS = "|".join(_VERBS)
# 已删除的用户 are deleted users, and a 验证码 is a code.
_VERB = re.compile(rf"(?<![已未待可被否])(?:{_WORDS})(?![的码人者器]|时间|日期)")
_JOINED = re.compile(rf"(?:并且?|然后|同时|或者?|则)(?:自动)?({_WORDS})")
_READ_NOUN = re.compile("|".join(_READ_NOUNS.split()))
_NAMES_THING = re.compile(
    r"(?:记录|日志|历史|信息|结果|状态|进度|方式|类型|数量?|配置|页面?)(?:接口)?$"
)
_CLAUSE_END = re.compile(r"[。；;\n（(]")


def chinese_verb(text: str) -> Verb | None:
    clause = _CLAUSE_END.split(text[:200].strip())[0]
    verbs = [_VERBS[word] for word in _VERB.findall(clause)]
    plain = next((verb for verb in verbs if verb.certain), None)
    if plain and plain.risk != "read":
        # After a verb that is not first, a read at the end is what acts: 订单取消原因查询.
        ends_in_read = clause.endswith(("查询", "列表", "详情")) and not clause.startswith(
            plain.word
        )
        return Verb(plain.risk, plain.word, certain=not ends_in_read)
    for word in _JOINED.findall(clause):
        if _VERBS[word].risk != "read":
            return Verb(_VERBS[word].risk, word)
    if plain:
        return plain
    if noun := _READ_NOUN.search(clause):
        starts_with_change = (
            bool(verbs) and verbs[0].risk != "read" and clause.startswith(verbs[0].word)
        )
        return Verb("read", noun[0], certain=not starts_with_change)
    if verbs and verbs[0].risk == "write":
        return Verb("write", verbs[0].word, certain=not _NAMES_THING.search(clause))
    return verbs[0] if verbs else None
