"""Header parameters that route or frame a request, which no argument may set."""

from ...runtime.common.web.media import JSON, is_json
from ...runtime.contract.rest import BodyFormat
from .parameters import Parameter, Unsent
from .replies import media_range


def settle_managed_headers(
    parameters: list[Parameter], accept: str | None, body: BodyFormat | None, unsent: list[Unsent]
) -> str | None:
    """The Accept header to send. A parameter whose value is not sent anyway goes to `unsent`."""
    for parameter in parameters:
        name, stated = parameter.name.lower(), media_range(parameter.stated_value)
        if name == "accept":
            sent = accept or ""
            if is_json(stated) and is_json(sent or stated) and ";" not in sent:
                # It chooses a version of the JSON, where `responses` name none.
                sent = accept = sent if stated == JSON and sent else stated
            is_sent = stated in ("", "*/*", JSON) or stated in sent
        elif name == "content-type":
            is_sent = not stated or body is None or stated == media_range(body.media_type)
        else:
            is_sent = parameter.is_automatic
        if not is_sent:
            reason = "no argument may set that header"
            fix = "if the service needs it, set it with the source's `headers`"
            shown = f"{parameter.name}: {stated}" if stated else parameter.name
            unsent.append(Unsent(shown, reason, parameter.node, fix))
    return accept
