openapi: 3.1.0
info: { title: Stock, version: "1" }
servers: [{ url: "http://127.0.0.1:9" }]
x-shared:
  - &replies { "200": { description: The reply. } }
  - &text { type: string }
  - &integer { type: integer }
  - &body
    required: true
    content:
      application/json:
        schema:
          type: object
          required: [sku]
          properties: { sku: *text, quantity: *integer, price: { type: number }, 2fa: *text }
paths:
  /items/{sku}:
    get:
      operationId: getItem
      parameters:
        - { name: sku, in: path, required: true, schema: *text }
        - { name: from, in: query, schema: *text }
        - { name: region, in: query, schema: *text }
        - { name: view, in: query, schema: *text }
        - { name: unit, in: query, schema: *text }
        - { name: debug, in: query, schema: *text }
        - { name: $top, in: query, schema: *integer }
        - { name: X-Trace, in: header, schema: *text }
      responses: *replies
  /items:
    get:
      operationId: listItems
      parameters:
        - { name: page, in: query, schema: *integer }
        - { name: size, in: query, schema: *integer }
      responses: *replies
  /moves:
    get:
      operationId: listMoves
      parameters: [{ name: after, in: query, schema: *text }]
      responses: *replies
  /shelves: { get: { operationId: listShelves, responses: *replies } }
  /scan: { get: { operationId: scan, responses: *replies } }
  /inbox: { get: { operationId: readInbox, responses: *replies } }
  /reservations: { post: { operationId: reserve, requestBody: *body, responses: *replies } }
  /refunds: { post: { operationId: refund, requestBody: *body, responses: *replies } }
  /recounts: { post: { operationId: recount, requestBody: *body, responses: *replies } }
  /builds: { post: { operationId: startBuild, requestBody: *body, responses: *replies } }
  /builds/{id}:
    get:
      operationId: getBuild
      parameters: [{ name: id, in: path, required: true, schema: *text }]
      responses: *replies
