"""Everyday words for what services call something else, in English and Chinese.

Each line is a set of words that stand in for each other. Before a `>`, words lead only to those
after it. An overlay's `use_when` is the place for the words of one business.
"""

ACTIONS = {
    "get": """get, list, retrieve, fetch, query, show, view, see, read, display, look up, look at,
        check, find, search, tell me, pull up, give me the,
        查询, 获取, 查看, 列表, 查找, 搜索, 看看, 看下, 查下, 找, 查, 看, 列出, 显示""",
    "create": """create, add, new, make, insert, set up, register, sign up, start, generate, put in,
        创建, 新建, 新增, 添加, 增加, 建, 加, 录入, 注册, 生成, 登记""",
    "update": """update, edit, change, modify, set, rename, adjust, correct, switch, raise, lower,
        更新, 修改, 编辑, 更改, 改变, 调整, 变更, 改, 换, 设置""",
    "delete": """delete, remove, drop, erase, destroy, get rid, kick out, take off, wipe, revoke,
        删除, 移除, 删, 去掉, 清除, 清空, 踢, 不要""",
}
QUESTIONS = (
    r"^\W*(what|which|who|whose|when|where|how|is|are|was|were|did|does|do|has|have|any)\b"
    r"|哪|什么|多少|几[个条次种]?$|谁|是否|有没有|怎么样|吗|啥"
)
# These ask for a read, and say nothing of a table called `show` or of giving access.
OPENINGS = r"(?:^|[.?!] )(?:please |also |can you )*(?:show(?: me| us)?|(?:give|tell) (?:me|us)) "
SYNONYMS = """
search, find, look up, 搜索, 查找
cancel, stop, abort, call off, terminate, end, 取消, 撤销, 终止
cancel, stop, undo > delete, void, reverse
close, shut, resolve, 关闭, 关掉, 结束
close, reopen, archive > update, state
resume, unpause, reactivate, restart, continue, 恢复
pause, suspend, hold, freeze, 暂停, 挂起
enable, turn on, switch on, activate, 启用, 开启, 上架
disable, turn off, switch off, deactivate, 禁用, 停用, 下架
rerun, retry, again, redo, 重试, 重新
run, trigger, launch, execute, kick off, dispatch, 执行, 运行, 触发
open, file, submit, log, leave, post, write, publish, cut > create
send, email, mail, notify, 发送, 通知
approve, accept, sign off, 批准, 同意, 通过
reject, decline, deny, refuse, turn down, 拒绝, 驳回
review, audit, 审核, 审批
ask, request, 请求, 申请
assign, hand over, reassign, 分配, 指派, 转给, 转交
give, grant, invite, let > add
copy, duplicate, clone, 复制, 拷贝, 克隆
upload, attach, 上传, 传
download, export, 下载, 导出
compare, diff, difference, different, versus, 比较, 对比
verify, validate, confirm, 验证, 校验, 确认
report, 报告, 上报, 汇报, 报表
receive, take over, 接收, 接单, 受理
share, 分享, 共享
move, transfer, 移动, 转移
block, ban, 拉黑, 屏蔽
subscribe, watch, follow, 关注, 订阅
unfollow, unsubscribe, 取消关注, 取关
login, log in, sign in, 登录
count, how many, number of, total, 数量, 多少, 总数, 统计, 几个
batch, bulk, several, 批量, 一起, 这几个, 这些, 一批
detail, info, information, 详情, 信息, 明细, 详细
latest, newest, most recent, last, 最新, 最近
next, upcoming, 下次, 下一
current, now, 当前, 现在
daily, per day, each day, 每天, 每日, 按天
hourly, per hour, each hour, 每小时, 按小时
history, past, earlier, 历史, 之前, 以前
log, record, 日志, 记录
status, state, progress, 状态, 进度
config, configuration, setting, preference, 配置, 设置
type, kind, category, 类型, 分类, 类别, 种类
group, 分组
label, tag, 标签
comment, note, remark, reply, 评论, 备注, 留言
message, 消息
conversation, chat, 会话, 对话, 聊天
feedback, 反馈, 评价, 点赞
file, document, attachment, 文件, 附件, 文档
file > content
image, picture, photo, icon, avatar, 图片, 图标, 头像, 照片
speech, voice, audio, 语音, 录音, 音频, 朗读
text, 文字, 文本
key, token, credential, secret, 密钥, 秘钥, 令牌
password, 密码
permission, access, role, right, 权限, 角色
access > collaborator, member
user, person, people, 用户, 人员
member, 成员
who, 谁 > user, member, 用户, 成员
my, me, mine, myself > authenticated, current user
employee, staff, worker, 员工, 职工
organization, org, company, 组织, 公司
department, dept, 部门
team, 团队
customer, client, buyer, 客户, 顾客
supplier, vendor, 供应商, 供货商, 厂家
contact, 联系人
address, 地址
phone, mobile, telephone, 电话, 手机
order, purchase, 订单, 单子
product, goods, item, merchandise, 商品, 产品, 货品
material, part, 物料, 零件
stock, inventory, on hand, 库存, 存货, 有货
warehouse, 仓库
shipment, shipping, delivery, parcel, 物流, 发货, 快递, 配送
price, cost, 价格, 单价, 费用
invoice, bill, 发票, 账单
payment, charge, pay, 支付, 付款
refund, money back, reimburse, 退款, 退钱
dispute, chargeback, 争议
balance, money, funds, 余额
payout, withdraw, cash out, 提现
coupon, discount, voucher, promo, promotion, 优惠券, 折扣
quote, quotation, estimate, 报价
tax, vat, 税
account, 账户, 账号
contract, agreement, 合同
salary, wage, 工资, 薪资
task, job, 任务
project, 项目
issue, bug, ticket, problem, 工单, 问题
error, exception, abnormal, failure, fault, 异常, 故障, 错误
alert, alarm, warning, 告警, 报警
device, equipment, machine, 设备, 机器
workshop, 车间
line, 产线, 生产线
shift, 班次
application, app, 应用
workspace, 工作空间, 空间
dataset, knowledge base, 数据集, 知识库
model, 模型
plugin, extension, 插件
webhook, hook, callback, 回调
repository, repo
pr, prs > pull request
ci, build, pipeline > workflow, run
quota, allowance, api calls > rate limit, usage
"""
