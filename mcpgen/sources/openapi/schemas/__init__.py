"""OpenAPI's schemas as JSON Schema 2020-12."""
