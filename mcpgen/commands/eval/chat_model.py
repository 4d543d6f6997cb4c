"""A model behind an OpenAI-compatible chat completions endpoint."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...diagnostics import unusable
from ...runtime.common.values import json_text, parse_json
from ...runtime.contract.sources import Tls
from ..web import Web, shown, web_address

_PATH = "/chat/completions"
_CHECK_OPTIONS = "check --endpoint, which often ends in /v1, --model and OPENAI_API_KEY"


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]


class ChatModel:
    def __init__(self, endpoint: str, name: str, key: str | None, ca: Path | None) -> None:
        base = web_address(endpoint)
        path = base.path.rstrip("/").removesuffix(_PATH) + _PATH
        self.name = name
        self._url = base.with_path(path, keep_query=True)
        self._key = (key or "").strip()
        self._web = Web(Tls(ca=str(ca) if ca else None), timeout=300)

    def ask(self, messages: list[Any], tools: list[Any]) -> tuple[dict[str, Any], list[ToolCall]]:
        """The model's message, and the calls in it."""
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        body = json_text({"model": self.name, "messages": messages, "tools": tools})
        answer = self._web.send(self._url, headers, body.encode())
        text = answer.body.decode(errors="replace")
        try:
            message = parse_json(text)["choices"][0]["message"]
            return message, [
                ToolCall(
                    str(call.get("id", "")),
                    str(call["function"]["name"]),
                    as_object(call["function"].get("arguments")),
                )
                for call in message.get("tool_calls") or ()
            ]
        except (ValueError, LookupError, TypeError, AttributeError):
            said = " ".join((text.replace(self._key, "***") if self._key else text).split())[:300]
            raise unusable(
                "model-failed",
                f"{shown(self._url)} gave no chat completion (status {answer.status}): {said}",
                fix="lower --parallel" if answer.status == 429 else _CHECK_OPTIONS,
            ) from None


def as_object(arguments: Any) -> dict[str, Any]:
    """Arguments that are no JSON object are the model's mistake, and score as none."""
    try:
        value = parse_json(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
