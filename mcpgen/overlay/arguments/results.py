"""Which reads take `result_fields` and `result_limit`, and how their description says so."""

from collections.abc import Sequence

from ...config import ToolConfig
from ...config.jobs import PolledJob
from ...model import Operation
from ...runtime.common.web.result_arguments import FIELDS, RESULT_ARGUMENTS
from ...runtime.contract.backends.rest import RestBinding
from ...runtime.contract.base import Schema
from ..matching import MatchedOperation

_FIELDS_OF_A_SMALL_REPLY = 15
_FIELDS_OF_A_WRAPPER = 8
_MAX_NAMES_CHARS = 200


def result_arguments(matched: MatchedOperation, schema: Schema) -> tuple[str, ...]:
    """`schema` is the tool's. A real parameter keeps its name."""
    operation, config = matched.operation, matched.config
    is_web_read = matched.risk == "read" and operation.request.kind in ("Http", "Soap")
    if not is_web_read or isinstance(config.job, PolledJob) or not _may_be_large(operation, config):
        return ()
    taken = {*schema["properties"], *operation.schema["properties"]}
    return tuple(name for name in RESULT_ARGUMENTS if name not in taken)


def with_result_arguments(schema: Schema, names: Sequence[str]) -> Schema:
    added = {name: RESULT_ARGUMENTS[name] for name in names}
    return {**schema, "properties": schema["properties"] | added} if added else schema


def _may_be_large(operation: Operation, config: ToolConfig) -> bool:
    if operation.reply_lists or config.parse or config.paging:
        return True
    if operation.reply_fields is not None:
        return len(operation.reply_fields) > _FIELDS_OF_A_SMALL_REPLY
    declared = operation.binding.reply if isinstance(operation.binding, RestBinding) else None
    is_document = declared and not declared.data and (declared.file or declared.page)
    return not is_document and operation.method not in ("HEAD", "OPTIONS")


def result_line(operation: Operation, config: ToolConfig, names: Sequence[str], room: int) -> str:
    """For the description, in at most `room` characters."""
    line = f"Ask for less or more with {' and '.join(names)}."
    if not names or len(line) > room:
        return ""
    # The spec no longer describes a reply that the overlay reshapes.
    fields = [] if config.select or config.parse else _field_names(operation)
    listed, room = ", ".join(fields), min(room - len(line) - len(" ()"), _MAX_NAMES_CHARS)
    if len(listed) > room:
        start = listed[: max(room - 1, 0)].rpartition(", ")[0]
        listed = start and f"{start}, …"
    return line.replace(FIELDS, f"{FIELDS} ({listed})") if listed else line


def _field_names(operation: Operation) -> list[str]:
    """Those of a page's items, or else the reply's own. Short ones first, so that more fit."""
    paths = operation.reply_fields or ()
    parents = {path.rpartition(".")[0] for path in paths}
    prefix = _items_prefix(paths, [path for path in operation.reply_lists if path in parents])
    own = [path for path in paths if path.startswith(prefix) and "." not in path[len(prefix) :]]
    names = [path.removeprefix(prefix) + (".*" if path in parents else "") for path in own]
    return names if len(", ".join(names)) <= _MAX_NAMES_CHARS else sorted(names, key=len)


def _items_prefix(paths: Sequence[str], lists: list[str]) -> str:
    if not lists or "" in lists:
        return ""
    outermost = [path for path in lists if not any(path.startswith(f"{o}.") for o in lists)]
    longest = max(outermost, key=lambda each: sum(path.startswith(f"{each}.") for path in paths))
    beside = [path for path in paths if not path.startswith(f"{longest}.")]
    holder = longest.rpartition(".")[0]
    siblings = [path for path in beside if path.rpartition(".")[0] in ("", holder)]
    is_record = any(path.rpartition(".")[2].lower() == "id" for path in siblings)
    return "" if is_record or len(siblings) > _FIELDS_OF_A_WRAPPER else f"{longest}."
