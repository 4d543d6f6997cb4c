"""Recordings to give to `init`, and what it makes of them."""

import json
from pathlib import Path

from mcpgen.documents import load_document
from tests.authoring.steps import succeed

SHOP = "http://127.0.0.1:9"


def entry(target, reply=None, *, method="GET", body=None, headers=None, status=200, media=None):
    request = {
        "method": method,
        "url": target if ":" in target[:6] else SHOP + target,
        "headers": [{"name": name, "value": value} for name, value in (headers or {}).items()],
    }
    if body is not None:
        request["postData"] = {"mimeType": "application/json", "text": json.dumps(body)}
    text = reply if isinstance(reply, str) else json.dumps({} if reply is None else reply)
    content = {"mimeType": media or "application/json", "text": text}
    return {"request": request, "response": {"status": status, "content": content}}


def har(*entries):
    return json.dumps({"log": {"version": "1.2", "entries": entries}}, indent=1)


def init(text, *flags):
    """The spec that it writes, and what it prints."""
    Path("shop.txt").write_bytes(text if isinstance(text, bytes) else text.encode())
    output = succeed("init", "shop.txt", *flags).output
    return load_document(Path("specs/shop.openapi.yaml")).data, output


def routes(spec):
    return {f"{method.upper()} {path}" for path, item in spec["paths"].items() for method in item}


def parameters(operation):
    return {each["name"]: each["schema"]["type"] for each in operation.get("parameters", ())}


def body_fields(operation):
    [(media_type, content)] = operation["requestBody"]["content"].items()
    fields = content["schema"]["properties"]
    return media_type, {name: schema.get("type") for name, schema in fields.items()}


def reply_schema(operation):
    return operation["responses"]["200"]["content"]["application/json"]["schema"]
