swagger: "2.0"
info: {title: 库存, version: "1"}
host: 127.0.0.1:9
basePath: /api
schemes: [http]
consumes: [application/json]
produces: [application/json]
securityDefinitions:
  key: {type: apiKey, in: query, name: key}
  oauth: {type: oauth2, flow: application, tokenUrl: "http://127.0.0.1:9/token", scopes: {}}
parameters:
  ids: {name: ids, in: query, type: array, collectionFormat: pipes, items: {type: integer, enum: [1, 2]}}
paths:
  /stock/{sku}.{format}:
    get:
      security: [{key: []}]
      parameters:
        - $ref: "#/parameters/ids"
        - {name: sku, in: path, required: true, type: string}
        - {name: size, in: query, type: integer, default: 10, maximum: 50, exclusiveMaximum: true}
      responses:
        "200": {description: Some., schema: {type: array, items: {$ref: "#/definitions/Item«T»"}}, examples: {application/json: []}}
    post:
      operationId: deleteStockUsingPOST
      parameters: [{name: body, in: body, schema: {$ref: "#/definitions/Item«T»"}}]
  /login:
    post:
      consumes: [multipart/form-data]
      parameters:
        - {name: username, in: formData, type: string}
        - {name: password, in: formData, type: string, format: password}
        - {name: photo, in: formData, type: file}
      responses: {"200": {description: In., schema: {properties: {token: {type: string}}}}}
definitions:
  Item«T»:
    discriminator: kind
    properties:
      kind: {type: string, x-nullable: true, required: true}
      parts: {type: object, additionalProperties: {$ref: "#/definitions/Item«T»"}}
