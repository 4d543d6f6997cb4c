"""From recorded calls to an OpenAPI document. Only `init` reads a recording."""
