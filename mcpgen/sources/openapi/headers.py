"""Header parameters that route or frame a request, which no argument may set."""

from typing import Any

from ...runtime.common.web.media import JSON, is_json
from .parameters import Parameter, Unsent
from .replies import media_range


def settle_managed_headers(
    parameters: list[Parameter], binding: dict[str, Any], unsent: list[Unsent]
) -> dict[str, str]:
    """What they change in the binding. One whose value is not sent anyway goes to `unsent`."""
    changes = {}
    for parameter in parameters:
        name, stated = parameter.name.lower(), media_range(parameter.stated_value)
        if name == "accept":
            sent = binding["accept"] or ""
            if is_json(stated) and is_json(sent or stated) and ";" not in sent:
                # It chooses a version of the JSON, where `responses` name none.
                sent = changes["accept"] = sent if stated == JSON and sent else stated
            is_sent = stated in ("", "*/*", JSON) or stated in sent
        elif name == "content-type":
            sent = binding.get("body", {}).get("media_type")
            is_sent = not stated or sent is None or stated == media_range(sent)
        else:
            is_sent = parameter.is_automatic
        if not is_sent:
            reason = "no argument may set that header"
            fix = "if the service needs it, set it with the source's `headers`"
            shown = f"{parameter.name}: {stated}" if stated else parameter.name
            unsent.append(Unsent(shown, reason, parameter.node, fix))
    return changes
