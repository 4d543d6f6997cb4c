openapi: 3.1.0
info: {title: Shop, version: 1.10, description: Sells things.}
servers: [{url: "http://127.0.0.1:9/{base}", variables: {base: {default: v1, enum: [v1]}}}]
security: [{key: []}, {oauth: [read], basic: []}]
tags: [{name: orders, description: Orders.}]
paths:
  /orders/{id}:
    parameters:
      - &id {name: id, in: path, required: true, style: matrix, schema: {type: integer, format: int64}}
    get:
      operationId: getOrder
      tags: [orders]
      summary: One order
      deprecated: false
      parameters:
        - {name: filter, in: query, style: deepObject, explode: true, schema: {$ref: "#/components/schemas/Line"}}
        - {<<: *id, name: page, in: query, style: form, example: 2}
        - {name: X-Tag, in: header, examples: {a: {value: b}}, schema: {type: string, pattern: "^[a-z]+$", default: a}}
        - {name: sid, in: cookie, content: {application/json: {schema: {type: object}}}}
      responses:
        200:
          description: It.
          headers: {ETag: {schema: {type: string}}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}, example: {id: 1}}}
        default: {$ref: "#/components/responses/Failed"}
    put:
      servers: [{url: /other}]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
      responses: {"204": {description: Done.}}
    patch:
      requestBody: {content: {application/xml: {schema: {$ref: "#/components/schemas/Line"}}}}
  /files:
    post:
      operationId: upload
      security: []
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {file: {type: string, format: binary}, tags: {type: array, items: {type: string}}}}
            encoding: {file: {contentType: image/png}}
components:
  responses:
    Failed: {description: Failed., content: {text/plain: {schema: {type: string}}}}
  securitySchemes:
    key: {type: apiKey, in: header, name: X-Key}
    basic: {type: http, scheme: basic}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token, scopes: {read: Read.}}}}
  schemas:
    Order:
      type: object
      required: [id, lines]
      additionalProperties: false
      properties:
        id: {type: integer, readOnly: true}
        state: {enum: [NO, open, null], x-enum-descriptions: [None, Open, Unknown], nullable: true}
        lines: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/components/schemas/Line"}}
        parent: {anyOf: [{$ref: "#/components/schemas/Order"}, {type: "null"}]}
        payment: {$ref: "#/components/schemas/Payment"}
        pair: {prefixItems: [{const: a}, true], not: {maxItems: 0}}
        extra: {patternProperties: {"^x": {type: [string, number]}}, additionalProperties: {type: boolean}}
    Line:
      xml: {name: line, namespace: "urn:shop", prefix: s}
      properties:
        sku: {type: string, minLength: 1, maxLength: 9, xml: {attribute: true}, examples: [A]}
        price: {type: number, minimum: 0, exclusiveMaximum: 100, multipleOf: 0.01}
        days: {type: array, xml: {wrapped: true}, items: {type: string, format: date}}
    Payment:
      discriminator: {propertyName: kind, mapping: {card: "#/components/schemas/Card"}}
      properties: {kind: {type: string}}
    Card:
      allOf: [{$ref: "#/components/schemas/Payment"}, {properties: {pin: {type: string, writeOnly: true}}}]
