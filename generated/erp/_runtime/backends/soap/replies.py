"""An HTTP response as a SOAP result, or as the error that it reports."""

from collections.abc import Callable, Iterator
from typing import Any

from multidict import CIMultiDict

from ...common.errors import AnswerLost, CredentialsRejected, ToolError
from ...common.soap.names import (
    ENCODING,
    ENVELOPE,
    Node,
    child,
    children,
    local,
    own_text,
    qualified,
)
from ...common.values import MAX_NESTING
from ...common.web.media import is_html_document
from ...contract.backends.soap import ANY_TYPE, Contract, Message, Operation, result_path
from ...model.reply import Attachment, Reply
from ..web.failures import bounded, failure
from ..web.messages import WebResponse
from .decoding import Decoder
from .multipart import unpack
from .reader import Reader
from .references import id_of

_FAULTS = [qualified(namespace, "Fault") for namespace in ENVELOPE.values()]
_RPC_RESULT = "{http://www.w3.org/2003/05/soap-rpc}result"
_ROOT = qualified(ENCODING["1.1"], "root")
_STATUSES_THAT_SAY_MORE = (401, 429, 503)
_REFUSED_LOGIN = ("FailedAuthentication", "InvalidSecurityToken", "InvalidSecurity")
_MAX_REASON_CHARS = 500
_LONGEST_HEADER_PATH = 500


def read_reply(
    contract: Contract,
    operation: Operation,
    response: WebResponse,
    decoder: Decoder,
    masks_field: Callable[[str], bool],
) -> Reply:
    is_success = 200 <= response.status < 300
    if is_success and not response.body.strip():
        expected = operation.output and contract.types[operation.output.type].fields
        warnings: tuple[str, ...] = (
            ("The service sent an empty reply in place of a result.",) if expected else ()
        )
        return Reply({"status": response.status}, response.status, response.headers, (), warnings)
    notes: list[str] = []
    try:
        envelope, attachments = _envelope(response, decoder, notes.append)
        body = child(envelope, "Body")
        if local(envelope.tag) != "Envelope" or body is None:
            raise ValueError("it is no SOAP envelope")
        encoded = (operation.output or operation.input).encoded
        reader = Reader(contract, envelope, encoded=encoded)
        for node in children(body, "Fault"):
            if node.tag in _FAULTS or child(node, "faultcode", "faultstring") is not None:
                raise _fault_error(_fault(node, reader, contract, operation), response)
        if not is_success:
            raise ValueError("its status is no success")
        message = operation.output or Message(type=ANY_TYPE)
        data, unwrapped = _result(body, reader, contract, message)
        soap_headers = _soap_headers(envelope, contract, operation, reader)
    except RecursionError:
        raise _unreadable(
            response, decoder, f"it nests more than {MAX_NESTING} levels deep"
        ) from None
    except ValueError as error:
        raise _unreadable(response, decoder, str(error)) from None
    headers = CIMultiDict(response.headers)
    headers.extend([(f"soap:{path}", text) for path, text in _leaves(soap_headers, "")])
    # As in a masked field, these give nothing away.
    is_blank = data is None or isinstance(data, bool) or data in ("", [])
    masked_name = None if is_blank else next(filter(masks_field, unwrapped), None)
    if operation.returns_files and not masked_name:
        from .files import extract_files

        data, files = extract_files(data, reader.binaries, masks_field)
        attachments += files
    if operation.shows_reply_headers:
        data = {"result": data, "headers": soap_headers}
    warnings = (*dict.fromkeys(notes), *reader.warnings)
    return Reply(data, response.status, headers, attachments, warnings, masked_name=masked_name)


def _envelope(
    response: WebResponse, decoder: Decoder, warn: Callable[[str], None]
) -> tuple[Node, tuple[Attachment, ...]]:
    if response.media_type == "multipart/related":
        return unpack(response, decoder, warn)
    return decoder.parse(response.body, response.charset, warn), ()


def _result(
    body: Node, reader: Reader, contract: Contract, message: Message
) -> tuple[Any, list[str]]:
    """Also gives the keys around the data that were dropped."""
    kind, entries = contract.types[message.type], children(body)
    if message.encoded:
        # Beside the result, an entry with an id is only there to be referred to.
        entries = [e for e in entries if e.get(_ROOT) != "0"]
        is_named = entries and local(entries[0].tag) == local(message.wrapper or "")
        if len(entries) > 1 and id_of(entries[0]) and not is_named:
            entries.sort(key=reader.references.is_referred_to)
        entries[1:] = [entry for entry in entries[1:] if not id_of(entry)]
    if own_text(body).strip():
        reader.warn("Body", "holds text outside any element, which is left out")
    if not entries and (message.wrapper or kind.fields):
        reader.warn("Body", "is empty")
        return None, []
    if message.wrapper is None:
        return _unwrapped(reader.fields(entries, kind), contract, message)
    if len(entries) == 1 and (message.rpc or local(entries[0].tag) == local(message.wrapper)):
        if message.rpc:
            _align_parts(entries[0], contract, message)
        return _unwrapped(reader.value(entries[0], message.type), contract, message)
    return _beside_wrapper(entries, reader, message), []


def _unwrapped(data: Any, contract: Contract, message: Message) -> tuple[Any, list[str]]:
    """Stops wherever it would drop something unexpected."""
    dropped = []
    for field in result_path(contract.types, message):
        if not isinstance(data, dict) or data.keys() - {field.key}:
            break
        data = data.get(field.key)
        dropped.append(field.key)
    return data, dropped


def _beside_wrapper(entries: list[Node], reader: Reader, message: Message) -> dict[str, Any]:
    """A body that holds other elements than the expected one, keyed by their names."""
    data: dict[str, list[Any]] = {}
    for entry in entries:
        is_expected = local(entry.tag) == local(message.wrapper or "")
        if not is_expected:
            reader.warn(entry.tag, "is not in the service's description")
        value = reader.value(entry, message.type if is_expected else ANY_TYPE)
        data.setdefault(local(entry.tag), []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in data.items()}


def _align_parts(wrapper: Node, contract: Contract, message: Message) -> None:
    """In an RPC reply, the return value may have any name, and SOAP 1.2 adds a pointer to it."""
    for pointer in wrapper.findall(_RPC_RESULT):
        wrapper.remove(pointer)
    parts, found = list(contract.types[message.type].elements.values()), children(wrapper)
    names = {local(part.name) for part in parts}
    if parts and len(found) == len(parts) and local(found[0].tag) not in names:
        found[0].tag = parts[0].name


def _soap_headers(
    envelope: Node, contract: Contract, operation: Operation, reader: Reader
) -> dict[str, Any]:
    header = child(envelope, "Header")
    if header is None:
        return {}
    if not operation.shows_reply_headers:  # Warnings about what the model never sees only confuse.
        reader = Reader(contract, envelope, encoded=operation.input.encoded)
    declared = operation.output.headers if operation.output else None
    return reader.fields(children(header), contract.types[declared or ANY_TYPE], quiet=True)


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and len(path) < _LONGEST_HEADER_PATH:
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else key)
    elif isinstance(value, str | int):
        yield path, str(value)


def _fault(node: Node, reader: Reader, contract: Contract, operation: Operation) -> dict[str, Any]:
    """Both SOAP versions' faults in one shape. A code loses its prefix, which means nothing."""
    codes = [
        _words(value).rpartition(":")[2]
        for holder in children(node, "faultcode", "Code")
        for value in list(holder.iter("{*}Value")) or [holder]
    ]
    reason = child(node, "faultstring", "Reason")
    fault: dict[str, Any] = {"code": codes[0] if codes else "", "message": _words(reason)}
    if codes[1:]:
        fault["subcodes"] = codes[1:]
    if actor := _words(child(node, "faultactor", "Node", "Role")):
        fault["actor"] = actor
    detail = child(node, "detail", "Detail")
    if detail is not None:
        value = reader.value(detail, operation.faults or ANY_TYPE)
        if value and (not isinstance(value, str) or value.strip()):
            fault["detail"] = value
    return fault


def _fault_error(fault: dict[str, Any], response: WebResponse) -> ToolError:
    status, codes = response.status, [fault["code"], *fault.get("subcodes", ())]
    if status in _STATUSES_THAT_SAY_MORE:
        error = failure(response, None)
        error.details["fault"] = fault
        return error
    kind, advice = ToolError, "Read the fault: correct the arguments, or tell the user."
    if any(code in _REFUSED_LOGIN for code in codes):
        kind, advice = CredentialsRejected, "Ask the user to check the server's credentials."
    reason = fault["message"][:_MAX_REASON_CHARS].rstrip(".")
    code = "/".join(codes)[:_MAX_REASON_CHARS]
    message = f"The service answered with a SOAP fault ({code}): {reason}. {advice}"
    return kind("upstream_error", message, status=status, fault=fault)


def _unreadable(response: WebResponse, decoder: Decoder, why: str) -> ToolError:
    text = decoder.text(response.body, response.charset)
    if not 200 <= response.status < 300:
        return failure(response, text)
    advice = "Ask the user to check the service's address."
    if is_html_document(text):
        why = "it is an HTML page, such as a login page, in place of a SOAP envelope"
        advice = "Ask the user to check the service's address and credentials."
    elif "\ufffd" in text and response.media_type != "multipart/related":
        advice = "Tell the user; the overlay's `force_reply_encoding` names a service's encoding."
    message = f"The service's reply cannot be read: {why}. {advice}"
    return AnswerLost("upstream_error", message, status=response.status, body=bounded(text))


def _words(node: Node | None) -> str:
    return "" if node is None else " ".join(filter(None, (str(t).strip() for t in node.itertext())))
