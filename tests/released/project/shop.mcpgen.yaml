# Written against 7965e77, as are the files beside it. Do not modernise them.
version: 1
extends: base.yaml
name: shop
title: Parts shop
description: Stock, orders and customers.
prefix: erp
listing: all
state: ${STATE:-}
result_ttl: &century 3155760000
policy: { write: confirm, danger: approve, fallback: token, confirm_timeout: *century, approval_timeout: *century }
# Three workers, so that a fourth job stays queued.
jobs: { timeout: *century, max_wait: *century, ttl: *century, lease: 3, per_caller: 10, workers: 3 }
exports: { ttl: *century, max_megabytes: 10, page_size: 5, reports: true }
audit: { file: audit.jsonl, max_megabytes: 5, keep: 2 }
roles:
  staff: { tools: ["*"] }
  visitor: { tools: ["erp_customers_*"], risks: [read] }
access:
  tokens:
    - { token: "${ANN}", user: ann, roles: staff, claims: { region: 华东 } }
    - { token: "${BOSS}", user: boss, roles: [staff] }
    - { token: "${GUEST}", user: guest, roles: [visitor] }
  approvers: [boss]
  credentials:
    MAIL_USER: { label: Mailbox, secret: false }
    MAIL_KEY: { label: Mail key, description: Under Settings. }
  origins: ["http://127.0.0.1:6274"]
  hosts: [mcp.test]
prompts:
  review: { description: Checks an order., arguments: { order: Its number. }, text: "Check {order}." }
resources:
  rules: { title: Before a refund, text: The goods are back., media_type: text/plain }

sources:
  stock:
    openapi: stock.yaml
    url: ${UPSTREAM}
    auth: { type: api_key, name: X-Key, in: header, value: "${STOCK_KEY:-stock-key-0123}" }
    headers: { X-Client: shop }
    proxy: ""
    reply_encoding: utf-8
    breaker: { failures: 0, cooldown: 1 }
    limits: { concurrency: 8, queue: 16 }
    error_when: "success == `false`"
    error_message: msg
    exclude: [{ path: /inbox }]
    tools:
      "*": { limits: { retries: 0 } }
      getItem:
        title: One item
        description: The stock of one part.
        use_when: [the user names a SKU]
        avoid_when: the SKU is unknown
        select: data
        params:
          from: { name: since, description: A day., example: "2025-01-01", pattern: "^20" }
          region: { caller: claims.region }
          view: { value: full }
          unit: { default: piece, enum: [piece, box] }
          debug: { hidden: true }
      listItems:
        policy: confirm
        paging: { page: page, size: size, first: 1, items: rows, total: total }
      listMoves:
        paging: { cursor: after, items: moves, next: next }
      reserve: { risk: write }
      refund: { policy: approve, require: [rules] }
      scan: { job: true }
      recount: { job: true, risk: write }
      startBuild:
        risk: write
        job: { poll: getBuild, arguments: { id: reply.id }, done_when: "state == 'done'", failed_when: "state == 'broken'", every: 0.2 }
      getBuild: { enabled: false, select: output }
  mail:
    openapi: stock.yaml
    url: ${UPSTREAM}
    include: [readInbox]
    auth: { type: basic, username: "${MAIL_USER}", password: "${MAIL_KEY}" }
    tools:
      readInbox: { name: read_inbox }
  orders:
    wsdl: orders.wsdl
    url: ${UPSTREAM}/soap
    tools:
      QueryOrder:
        name: query_order
        risk: read
        params:
          orderNo: { name: order_no }
  crm:
    sql: customers.sql
    dialect: sqlite
    url: sqlite:///crm.db
    seed: rows.sql
    free_query: true
    max_rows: 100
    tables:
      customers: { description: Who buys., hide: [notes], where: { deleted: 0 }, lookup: [phone] }
    queries:
      in_cities:
        sql: SELECT id, name FROM customers WHERE city IN (:cities) AND id >= :least ORDER BY id
        description: The customers of some cities.
        params:
          cities: { type: array, items: string }
          least: { type: integer, default: 1, minimum: 1 }
    tools:
      customers.create: { enabled: true, policy: allow }
