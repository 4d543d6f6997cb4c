"""The SOAP operations that a first overlay lists under `reply_files`."""

import glob

import msgspec

from ...model import Spec
from ...runtime.contract.backends.soap import CONTRACT_FILE, Contract, Type


def proposed_reply_files(spec: Spec) -> dict[str, list[str]]:
    contract = msgspec.json.decode(spec.files[CONTRACT_FILE], type=Contract)
    keys = [
        glob.escape(key)
        for key, operation in contract.operations.items()
        if operation.output and _returns_a_file(contract.types, operation.output.type)
    ]
    return {"reply_files": keys} if keys else {}


def _returns_a_file(types: dict[str, Type], type_id: str) -> bool:
    """Lists do not count: their rows come a page at a time, but their files would all at once."""
    reached, pending = {type_id}, [type_id]
    while pending:
        kind = types[pending.pop()]
        if kind.kind == "base64Binary":
            return True
        inner = {field.type for field in kind.fields.values() if not field.repeats} - reached
        reached |= inner
        pending += inner
    return False
