# Every key that a server gets, each with a value that is not its default.
name: shop
title: The shop
icon: https://shop.example/icon.png
description: Sells things.
prefix: store
listing: search
limits:
  {timeout: 11, retries: 2, max_items: 21, max_chars: 8001, concurrency: 5, rate: 61/minute,
   rate_per_caller: 11/minute, queue: 6}
policy: {write: approve, danger: confirm, fallback: host, confirm_timeout: 31, approval_timeout: 32}
mask: {fields: phone, patterns: [email, {regex: "ID-[0-9]+"}], reveal: page_token}
roles:
  clerk: {tools: "*", risks: [read]}
access:
  tokens:
    - {token: ann-token, user: ann, roles: clerk, claims: {org: north}}
  oauth:
    issuer: https://issuer.example
    audience: shop-audience
    jwks_url: https://issuer.example/keys
    scopes: use
    implied_scopes: {admin: use}
    user_claim: email
    roles_claim: groups
    roles: {staff: clerk}
    client_id: pages-client
    client_secret: pages-secret
  approvers: {users: bob, roles: clerk}
  credentials:
    OWN_TOKEN: {label: Your token, description: From your profile., secret: false}
  origins: https://app.example
  hosts: mcp.example
audit: {file: calls.jsonl, max_megabytes: 7, keep: 3}
state: redis://127.0.0.1:9
result_ttl: 33
jobs: {timeout: 34, max_wait: 35, ttl: 36, lease: 37, per_caller: 38, workers: 39}
exports: {folder: files, ttl: 41, max_megabytes: 42, page_size: 43, reports: true}
prompts:
  greet: {title: Greeting, description: Says hello., text: "Hello, {who}.", arguments: {who: A name}}
resources:
  rules: {title: Rules, description: Read first., text: Check twice., media_type: text/plain}
sources:
  rest:
    openapi: a.json
    url: http://127.0.0.1:9/rest
    origin: {url: http://127.0.0.1:9/spec, schemas: a, allow_origins: b, headers: {c: d}, encoding: gbk}
    limits: {timeout: 12, concurrency: 2}
    breaker: {failures: 2, cooldown: 3}
    error_when: failed
    error_message: why
    auth:
      - {type: bearer, token: "${OWN_TOKEN}"}
      - {type: basic, username: basic-user, password: basic-password}
      - {type: api_key, name: key, in: query, value: key-value}
      - {type: oauth2, token_url: /token, client_id: own-client, client_secret: own-secret,
         scopes: read, client_auth: body, params: {audience: api}}
      - {type: session, login: login, arguments: {user: robot}, token: session.id, cookies: true,
         in: query, name: sid, prefix: s-, max_age: 44, expired_when: expired, resend_writes: true,
         url_from: address, withhold: logout}
      - {type: session, login: login, token_header: X-Session}
      - {type: session, login: login, token_cookie: session-cookie}
    headers: {X-Team: blue}
    tls: {ca: ca.pem, cert: own.pem, key: own.key, password: key-password, verify: false, legacy: true}
    proxy: http://127.0.0.1:9/proxy
    reply_encoding: gbk
    force_reply_encoding: big5
    request_encoding: cp1252
    tools:
      pages:
        name: list_pages
        title: Pages
        icon: https://shop.example/pages.png
        description: Lists the pages.
        use_when: a page is wanted
        avoid_when: none is
        scopes: pages
        limits: {max_items: 5, rate: 7/minute}
        select: rows
        summarize: true
        error_when: broken
        error_message: cause
        params:
          a: {name: first, description: The first., example: x, pattern: "^x", enum: [x], required: true}
          b: {hidden: true}
          c: {default: usual}
          d: {value: fixed}
          e: {caller: user}
          f: {add: query}
        paging: {page: number, size: size, first: 0, items: rows, total: count, has_more: more, guessed: true}
      offsets:
        paging: {offset: skip}
      cursors:
        paging: {cursor: token, next: following}
      "off":
        enabled: false
      start:
        risk: danger
        policy: allow
        job: {poll: state, arguments: {a: reply.id}, done_when: done, failed_when: lost, every: 2, timeout: 45}
      plain:
        require: rules
        parse: true
      save:
        merge: {read: record, arguments: {code: id}, record: found}
  selected:
    openapi: a.json
    include: [{operation: state}, {tag: start}, {path: /pages}]
  windows:
    openapi: a.json
    auth:
      - {type: ntlm, username: ntlm-user, password: ntlm-password}
      - {type: form, page: /sign-in, fields: {name: form-user}}
    csrf: {fetch: /service/, header: x-guard}
  narrowed:
    openapi: a.json
    include: {method: POST}
    exclude: {risk: write}
    tools: {start: {risk: read}}
  soap:
    wsdl: a.wsdl
    auth:
      type: wsse
      username: wsse-user
      password: wsse-password
      digest: true
      cert: wsse-cert.pem
      key: wsse-key.pem
      key_password: wsse-key-password
      algorithm: rsa-sha1
    reply_headers: GetFile
    reply_files: GetFile
    soap_headers: <Tenant>north</Tenant>
    wsse_timestamp: false
  db:
    sql: a.sql
    seed: rows.sql
    free_query: true
    null_as_empty: true
    max_rows: 46
    max_examined_rows: 47
    exclude: {table: logs}
    tables:
      notes:
        {description: Our notes., hide: pin, where: {org: north}, lookup: phone, key: id,
         columns: {org: {description: Whose it is., values: {north: The north}, references: notes.id}}}
    queries:
      recent:
        sql: SELECT id FROM notes WHERE id IN (:ids) AND id > :least AND org IN (:org, :own)
        description: The recent notes.
        params:
          ids: {type: array, items: integer, description: Some notes., required: false}
          least: {type: integer, default: 2, example: 3, minimum: 1, maximum: 9}
          org: {enum: [north], pattern: "^n"}
          own: {value: south}
      move:
        steps: [{sql: UPDATE notes SET org = 'north', expect_rows: 1}]
  oracle:
    sql: a.sql
    dialect: oracle
    queries:
      total:
        sql: BEGIN count_notes(:total); END;
        params:
          total: {out: true}
  mysql:
    sql: a.sql
    dialect: mysql
    queries:
      doubled:
        sql: CALL double_it(:n)
        params:
          n: {inout: true}
